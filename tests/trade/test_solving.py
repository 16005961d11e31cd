import math
from itertools import product

import numpy as np
import pytest

from lautomata import InputError, mapping, trade
from lautomata.mapping import Machine, Task
from lautomata.mapping.model.metrics import METRICS, SCHEDULE_METRICS

PAIR = mapping.Problem.build([Task("a", 12, kind="x"), Task("b", 12, kind="y")], [("a", "b", 6)])
PARTS = {
    "cpu": {"price": 1, "power": 2, "idle_power": 1, "speed": 1},
    "gpu": {"price": 5, "power": 9, "speed": {"y": 12}},
    "bus": {"price": 2, "power": 0, "bandwidth": 3},
}


def pair(**options):
    slots = {"p": ["cpu", "none"], "q": ["gpu", "none"], "link": ["bus", "none"]}
    return trade.Problem.build(slots, PARTS, PAIR, **{"minimize": ["makespan", "price"], **options})


def points(result):
    return [[design.metrics[name] for name in result.problem.goals.objectives] for design in result.front]


def test_the_metrics_are_named_in_the_order_of_mapping():
    assert (*SCHEDULE_METRICS, "moves") == METRICS


def test_a_front_worked_out_by_hand():
    result = trade.solve(pair(), seed=1)
    assert points(result) == [[12 + 6 / 3 + 1, 8], [24, 1]]
    assert result.front[0].metrics["energy"] == 12 * 2 + 3 * 1 + 1 * 9
    assert result.evaluations == 3  # the others lack a processor for task a, or an interconnect
    assert result.usage["q"] == {"gpu": 1, "none": 1}


@pytest.mark.parametrize("seed", range(4))
def test_the_front_is_that_of_exhaustive_before_half_the_designs_are_scored(seed):
    problem = trade.generate(5, 12, choices=4, seed=seed)
    every = trade.solve(problem, "exhaustive", iterations=0)
    found = trade.solve(problem, evaluations=every.evaluations // 2, iterations=0, seed=seed)
    assert points(found) == points(every)


def test_a_small_space_is_scored_once_and_improved_alike():
    problem = trade.generate(3, 12, choices=3, seed=5)
    distinct = {tuple(sorted(design)) for design in product(*problem.slots.values())} - {("none",) * 3}
    every, found = (trade.solve(problem, solver, iterations=40, seed=1) for solver in ("exhaustive", "automata"))
    assert every.evaluations == found.evaluations == len(distinct)
    assert points(found) == points(every)


@pytest.mark.parametrize("solver", ["automata", "slides", "exhaustive"])
def test_every_design_keeps_its_rules_and_limits_and_has_a_valid_schedule(solver):
    problem = trade.example().with_goals(limits={"makespan": 90, "weight": 300}, at_least={"price": 250})
    result = trade.solve(problem, solver, evaluations=1_500, iterations=20, seed=2)
    assert result.front
    for number, design in enumerate(result.front):
        parts = {slot: problem.components[name] for slot, name in design.design.items() if name != "none"}
        held = set(design.design.values())
        assert all(held.issuperset(part.needs) and held.isdisjoint(part.excludes) for part in parts.values())
        assert design.metrics["price"] == sum(part.attributes["price"] for part in parts.values()) >= 250
        assert design.metrics["weight"] <= 300
        machines = [Machine(slot, part.speed) for slot, part in parts.items() if part.speed]
        graph = problem.tasks.with_machines(machines, parts["bus"].bandwidth if "bus" in parts else 1)
        assert mapping.validate(graph, result.schedule(number)) == pytest.approx(design.metrics["makespan"])
        assert design.metrics["makespan"] <= 90.000001


def test_a_seed_fixes_the_result_on_any_number_of_cores():
    problem = trade.generate(6, 20, seed=1)
    one, three = (trade.solve(problem, evaluations=150, iterations=30, seed=4, jobs=jobs) for jobs in (1, 3))
    assert one.to_dict() == three.to_dict()


def test_improving_shortens_schedules_and_loses_no_ground():
    problem = trade.generate(5, 30, seed=3)
    plain, better = (np.array(points(trade.solve(problem, evaluations=200, iterations=n, seed=1))) for n in (0, 100))
    assert all((better <= point).all(axis=1).any() for point in plain)
    assert better[:, 0].min() < plain[:, 0].min()


def test_learning_beats_chance():
    problem = trade.generate(12, 20, seed=2)
    on, off = (
        np.array(points(trade.solve(problem, iterations=0, learning=learning, seed=1))) for learning in (True, False)
    )
    assert np.mean([(on <= point).all(axis=1).any() for point in off]) > 0.9
    assert np.mean([(off <= point).all(axis=1).any() for point in on]) < 0.1


def test_a_time_alone_ends_the_search():
    assert trade.solve(trade.generate(16, 20), time=0.2).front


def test_weights_recommend_a_design():
    assert trade.solve(pair()).recommended is None
    # The fast design takes 0.625 of the time and costs 8 times as much, so it wins above a weight of 4.42.
    assert [trade.solve(pair(), weights={"makespan": w, "price": 1}).recommended for w in (4.4, 4.5)] == [1, 0]


def test_the_nearest_designs_name_the_limit_that_they_break():
    result = trade.solve(pair(limits={"makespan": 10}))
    assert not result.feasible
    assert result.nearest[0].violations == ("makespan is 15, which is 5 over its limit of 10",)
    result = trade.solve(pair(at_least={"price": 9}))
    assert result.evaluations == 0
    assert result.nearest[0].violations == ("price is 8, which is 1 under its limit of 9",)
    assert "price is 8" in result.summary().finding


def test_a_formula_is_an_objective_and_follows_the_schedule():
    problem = pair(own="product", minimize="product")
    result = trade.solve(problem, metrics={"product": lambda m: m["makespan"] * math.sqrt(m["price"])})
    assert points(result) == [[24]]


def test_pins_and_bars_name_slots():
    graph = mapping.Problem.build([Task("a", 4, pin="q"), Task("b", 4, barred="q")])
    slots = {"p": ["cpu", "none"], "q": ["cpu", "none"]}
    result = trade.solve(trade.Problem.build(slots, PARTS, graph))
    assert {slot.task: slot.machine for slot in result.schedule(0)} == {"a": "q", "b": "p"}
    assert [loss.violations for loss in result.degradation(0)] == [("nothing can run b",), ("nothing can run a",)]


def test_degradation_remaps_without_each_component():
    losses = trade.solve(pair(limits={"makespan": 20})).degradation(0, iterations=50)
    assert [(loss.slot, loss.metrics.get("makespan")) for loss in losses] == [("p", None), ("q", 24), ("link", 24)]
    assert losses[1].violations == ("makespan is 24, which is 4 over its limit of 20",)


def test_exhaustive_refuses_a_large_space():
    with pytest.raises(InputError, match="too many to try"):
        trade.solve(trade.Problem.build({str(n): list("abcd") for n in range(30)}), "exhaustive", evaluator=len)


def test_figures_and_frame_show_the_front():
    result = trade.solve(pair(weights={"price": 1}))
    front = next(trace for trace in result.plot().data if trace.name == "front")
    assert (list(front.x), list(front.y)) == ([8, 1], [15, 24])
    assert "q: gpu" in front.hovertext[0]
    assert len(result.plot("parallel").data) == 2
    assert result.to_frame()[["makespan", "q"]].to_numpy().tolist() == [[15, "gpu"], [24, "none"]]
