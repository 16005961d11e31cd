import itertools
import json
import math
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from hypothesis import given, strategies as st

from lautomata._core.errors import InputError
from lautomata.automata.moves import reward
from lautomata.automata.rules.rule import own_rule
from lautomata.mapping import Machine, Problem, Task, example, generators, remap, solve, validate
from lautomata.mapping.model.metrics import METRICS
from lautomata.mapping.options import SOLVERS
from lautomata.mapping.solvers import budget, search
from lautomata.mapping.solvers.slides import CREDITS


def _paper(times, edges):
    tasks = [Task(str(number), time=row) for number, row in enumerate(zip(*times, strict=True))]
    return Problem.build(tasks, [(ends[0], ends[1], size) for ends, size in edges.items()], bandwidth=1)


# The worked examples of Topcuoglu, Hariri and Wu (HEFT, CPOP) and of Arabnejad and Barbosa (PEFT).
HEFT_PAPER = _paper(
    [
        [14, 13, 11, 13, 12, 13, 7, 5, 18, 21],
        [16, 19, 13, 8, 13, 16, 15, 11, 12, 7],
        [9, 18, 19, 17, 10, 9, 11, 14, 20, 16],
    ],
    {"01": 18, "02": 12, "03": 9, "04": 11, "05": 14, "17": 19, "18": 16, "26": 23}
    | {"37": 27, "38": 23, "48": 13, "57": 15, "69": 17, "79": 11, "89": 13},
)
PEFT_PAPER = _paper(
    [
        [22, 22, 32, 7, 29, 26, 14, 29, 15, 13],
        [21, 18, 27, 10, 27, 17, 25, 23, 21, 16],
        [36, 18, 43, 4, 35, 24, 30, 36, 8, 33],
    ],
    {"01": 17, "02": 31, "03": 29, "04": 13, "05": 7, "17": 3, "18": 30, "26": 16}
    | {"37": 11, "38": 7, "48": 57, "57": 5, "69": 9, "79": 42, "89": 7},
)


@st.composite
def problems(draw, most_tasks=14, most_machines=4):
    """Tasks of no length, barred machines and links that differ by direction are all common."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    tasks, machines = rng.integers(1, most_tasks + 1), rng.integers(1, most_machines + 1)
    times = rng.choice([0, 0.1, 1, 2, 3.3, 7, math.inf], (tasks, machines))
    times[np.isinf(times).all(axis=1)] = 0
    names, density = [str(name) for name in rng.permutation(tasks)], rng.random()
    edges = [(a, b, rng.choice([0, 1, 4.5])) for a, b in itertools.combinations(names, 2) if rng.random() < density]
    return Problem.build(
        [Task(str(task), time=row, deadline=rng.uniform(0, 20)) for task, row in enumerate(times)],
        edges,
        [Machine(f"m{m}", 1, rng.uniform(0, 9), rng.random(), rng.random()) for m in range(machines)],
        rng.choice([0.5, 1, 3], (machines, machines)),
    )


def brute_force(problem):
    """Try every order and mapping, appending each task to its machine."""
    number, best = problem.task_number, math.inf
    edges = [(number[source], number[target], size) for source, target, size in problem.edges]
    orders = [o for o in itertools.permutations(number.values()) if all(o.index(s) < o.index(t) for s, t, _ in edges)]
    for order, machine in itertools.product(
        orders, itertools.product(range(len(problem.machines)), repeat=len(number))
    ):
        end, free = {}, {}
        for task in order:
            here, length = machine[task], problem.times[task, machine[task]]
            inputs = [(end[s], machine[s], size) for s, t, size in edges if t == task]
            arrivals = [sent + (size / problem.bandwidth[m][here] if m != here else 0) for sent, m, size in inputs]
            end[task] = max([free.get(here, 0) if length else 0, *arrivals]) + length
            if length:
                free[here] = end[task]
        best = min(best, max(end.values()))
    return best


@pytest.mark.parametrize(
    ("problem", "solver", "makespan"),
    [
        (HEFT_PAPER, "heft", 80),
        (HEFT_PAPER, "cpop", 86),
        (HEFT_PAPER, "automata", 73),
        (PEFT_PAPER, "peft", 122),
        (PEFT_PAPER, "heft", 133),
        (PEFT_PAPER, "automata", 113),
    ],
)
def test_published_examples(problem, solver, makespan):
    assert solve(problem, solver, iterations=10_000, seed=1).makespan == makespan


@pytest.mark.parametrize("solver", SOLVERS)
@given(problems(), st.sets(st.sampled_from(METRICS[:-1]), min_size=1, max_size=2).map(sorted))
def test_every_solver_gives_valid_schedules_above_the_bounds(solver, problem, minimize):
    result = solve(problem, solver, minimize=minimize, iterations=100, seed=1, jobs=1)
    assert validate(problem, result.schedule) == result.makespan
    assert result.bounds == pytest.approx(solve(problem, "heft").bounds)  # none was cut down to the result
    assert result.cost <= result.history[-1, 1] + 1e-9
    json.dumps(result.to_dict(), allow_nan=False)
    if solver == "automata":
        assert result.cost <= solve(problem, "heft", minimize=minimize).cost
    if result.probabilities is not None:
        assert result.probabilities.sum(axis=1) == pytest.approx(1)
        assert not result.probabilities[np.isinf(problem.times)].any()


@given(problems(most_tasks=5, most_machines=3))
def test_the_search_matches_brute_force(problem):
    optimum = brute_force(problem)
    assert solve(problem, iterations=3_000, seed=1, jobs=1).makespan == pytest.approx(optimum)
    assert solve(problem, "heft").bound <= optimum + 1e-9


@given(problems())
def test_the_search_is_never_worse_than_heft(problem):
    assert solve(problem, iterations=7, seed=1).makespan <= solve(problem, "heft").makespan


def test_metrics_and_critical_path_by_hand():
    problem = Problem.build(
        [Task("a", 2, pin="x"), Task("b", 3, pin="y", deadline=5), Task("c", 1, pin="x")],
        [("a", "b", 4)],
        "x power=2 idle_power=1 price=5, y power=10 price=1, z",
        bandwidth=2,
    )
    result = solve(problem, "heft")
    assert result.metrics == dict(makespan=7, energy=40, money=18, communication=4, imbalance=1.5, lateness=2)  # noqa: C408
    assert (result.critical_path, result.gap) == (("a", "b"), 0)


@pytest.mark.parametrize("problem", [example("layered"), Problem.build([(str(n), n) for n in range(1, 17)], [], 4)])
def test_iterations_repeat_on_any_number_of_cores(problem):
    one, many = (solve(problem, iterations=1_000, seed=3, jobs=jobs).to_dict() for jobs in (1, 3))
    assert one == many


def test_the_search_stops_at_the_bound():
    result = solve(Problem.build([(str(n), w) for n, w in enumerate([3, 3, 2, 2, 2])], [], 2), iterations=10**12)
    assert (result.makespan, result.bound, result.heft["makespan"]) == (6, 6, 7)


@pytest.mark.parametrize(("solver", "jobs"), [("automata", 1), ("automata", 2), ("slides", 1)])
def test_ctrl_c_returns_the_best_so_far(solver, jobs):

    def interrupt(done):
        if done > 0:
            raise KeyboardInterrupt

    result = solve(example("layered"), solver, iterations=10**12, seed=1, jobs=jobs, progress=interrupt)
    assert validate(result.problem, result.schedule) == result.makespan
    assert result.iterations > 0
    assert "Interrupted" in result.notes[-1]


def test_independent_tasks_come_near_the_bound():
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(1, 3000, (300, 1)) * rng.uniform(1, 1000, (300, 10)), axis=1)
    result = solve(Problem.build([Task(str(n), time=row) for n, row in enumerate(times)]), iterations=6_000, seed=1)
    assert result.makespan < 1.02 * result.bound


def test_weights_trade_one_metric_for_another_whatever_the_units():
    problem = example("radar")
    fast, frugal = (solve(problem, minimize={"makespan": w, "energy": 1}, iterations=5_000, seed=1) for w in (9, 0.1))
    assert fast.makespan < frugal.makespan
    assert fast.metrics["energy"] > frugal.metrics["energy"]
    machines = [m._replace(power=m.power * 1024, idle_power=m.idle_power * 1024) for m in problem.machines]
    scaled = solve(problem.with_machines(machines), minimize={"makespan": 9, "energy": 1}, iterations=5_000, seed=1)
    assert scaled.schedule == fast.schedule


@pytest.mark.parametrize("share", [0.97, 1.3])
def test_least_energy_within_a_deadline(share):
    problem = example("layered")
    first = solve(problem, "heft")
    result = solve(problem, minimize="energy", limits={"makespan": share * first.makespan}, iterations=10_000, seed=1)
    assert result.feasible
    assert result.makespan <= share * first.makespan
    assert result.metrics["energy"] < first.metrics["energy"] * (1 if share < 1 else 0.95)


def test_a_broken_limit_is_named_with_its_excess():
    result = solve(Problem.build([("a", 5)], [], 2), limits={"makespan": 3}, iterations=50)
    assert result.violations == (("makespan", 3, 5),)
    assert "makespan is 5, which is 2 over its limit of 3" in result.summary().finding


def _flow_time(machine, start, end):
    return end.sum()


def test_own_metrics_in_python_and_compiled_agree():
    problem = Problem.build([(str(n), n) for n in (4, 1, 5, 2, 3)], machines=1)
    for function in (_flow_time, numba.njit(_flow_time)):
        result = solve(problem, minimize="flow", metrics={"flow": function}, iterations=2_000, seed=1)
        assert [slot.task for slot in result.schedule] == list("12345")  # shortest first is optimal
        assert (result.metrics["flow"], result.gap) == (35, None)


@pytest.mark.parametrize("solver", ["automata", "slides"])
def test_an_error_in_an_own_metric_reaches_the_caller(solver):
    calls = itertools.count()
    with pytest.raises(ZeroDivisionError):
        solve(HEFT_PAPER, solver, minimize="x", metrics={"x": lambda *_: 1 / (99 - next(calls))}, iterations=999)
    with pytest.raises(InputError, match='metric "x" is nan'):
        solve(HEFT_PAPER, solver, metrics={"x": lambda *_: math.nan})


def test_learning_off_freezes_the_automata():
    on, off = (solve(example("fft"), learning=learning, iterations=2_000, seed=1) for learning in (True, False))
    assert (off.probabilities == 0.25).all()
    assert on.probabilities.max(axis=1).mean() > 0.3


@pytest.mark.parametrize("credit", CREDITS)
def test_slides_learn(credit):
    problem = generators.layered(30, ccr=0.2)
    on, off = (
        solve(problem, "slides", minimize="energy", credit=credit, learning=learning, iterations=10_000, seed=1)
        for learning in (True, False)
    )
    assert on.cost < 0.95 * off.cost


def test_slides_settle_on_the_known_optimum():
    times = [(2, 4), (3, 1), (4, 5), (1, 3)]
    # A user's metric has no bound, so the team plays on after it first draws the optimum.
    problem, metrics = Problem.build([Task(str(t), time=t) for t in times]), {"last": lambda m, s, end: end.max()}
    result = solve(problem, "slides", minimize="last", metrics=metrics, iterations=10_000, seed=1)
    assert result.probabilities.argmax(axis=1).tolist() == [1, 1, 0, 0]


@pytest.mark.slow
def test_slides_take_any_rule():
    def always_the_first(p, action, beta, uniform, parameters, memory):
        reward(p, 0, 0.5, 0.0)

    assert solve(HEFT_PAPER, "slides", rule=own_rule(always_the_first), iterations=99).probabilities[:, 0].min() > 0.99
    for rule in ("pursuit", "tsetlin"):
        assert validate(HEFT_PAPER, solve(HEFT_PAPER, "slides", rule=rule, iterations=500).schedule) >= 73


@pytest.mark.slow
def test_ten_thousand_tasks_beat_heft():
    result = solve(generators.layered(10_000, machines=32), iterations=200, seed=1)
    assert validate(result.problem, result.schedule) < result.heft["makespan"]


@pytest.mark.parametrize(
    "options",
    [
        {"solver": "hefty"},
        {"minimize": "energie"},
        {"minimize": {"energy": 0}},
        {"minimize": "lateness"},
        {"time": -1},
        {"iterations": 1.5},
        {"limits": {"money": math.nan}},
        {"rule": "lri"},
        {"a": 2},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        solve(HEFT_PAPER, **options)


@given(problems(), st.floats(0, 1.1), st.sampled_from([0.5, 3]))
def test_remap_keeps_the_past_and_obeys_the_change(problem, share, factor):
    result = solve(problem, iterations=50, seed=1, jobs=1)
    at = share * result.makespan
    for spare, failed in (("new", "m0"), ("newer", "new")):
        before = result
        change = {"fail": failed, "slow": {spare: factor, problem.machines[-1].name: factor}}
        result = remap(before, at=at, add=spare, like=failed, iterations=50, seed=1, jobs=1, **change)
        assert validate(result.problem, result.schedule) == result.makespan
        now = {slot.task: slot for slot in result.schedule}
        for slot in before.schedule:
            if slot.start < at and slot.end <= at:
                assert now[slot.task] == slot
            elif slot.start < at and slot.machine != failed:
                assert now[slot.task][:3] == slot[:3]
            else:
                assert now[slot.task].start >= at
                assert now[slot.task].machine != failed
        at += 1


def test_remap_stretches_a_running_task_and_resends_data():
    before = solve(Problem.build([Task("a", 4, pin="x"), ("b", 4)], [("a", "b", 3)], "x, y"), "heft")
    assert remap(before, at=2, slow={"x": 1.5}, iterations=99).schedule == (("a", "x", 0, 5), ("b", "x", 5, 11))
    assert remap(before, at=6, fail="x", iterations=99).schedule[1] == ("b", "y", 9, 13)
    with pytest.raises(InputError, match='no machine can run task "a"'):
        remap(before, at=2, fail="x")


def test_a_charge_for_moves_reduces_them():
    before = solve(example("layered"), iterations=2_000, seed=1)
    free, charged, barred = (
        remap(before, slow={"m0": 2}, move_cost=cost, iterations=2_000, seed=1) for cost in (0, 0.005, 1)
    )
    assert free.metrics["moves"] > charged.metrics["moves"] > barred.metrics["moves"] == 0
    assert charged.makespan < barred.makespan


@pytest.fixture
def clock(monkeypatch):
    """A clock that only the test moves."""
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(budget, "perf_counter", lambda: now.seconds)
    return now


@pytest.mark.parametrize("pace", [None, lambda seconds: 1e-4])
@pytest.mark.parametrize("set_up", [0, 0.02])
def test_the_last_attempt_fills_most_of_the_time_and_no_more(clock, pace, set_up):
    def attempt(iterations, pulse):
        clock.seconds += set_up * bool(iterations) + 1e-4 * iterations
        pulse(1.0)
        return iterations

    assert budget.within_time(attempt, budget.Budget(1.0, None), lambda _: False, None, pace) > 6_000
    assert clock.seconds <= 1
    assert budget.within_time(attempt, budget.Budget(1.0, 500), lambda _: False, None, pace) == 500


def test_a_search_on_a_machine_that_slows_is_cut_short_with_a_valid_schedule(clock, monkeypatch):
    def slow(_):
        clock.seconds += 1

    monkeypatch.setattr(search, "_pace", lambda *_: 1e-9)
    result = solve(generators.layered(30), time=30, seed=1, jobs=1, progress=slow)
    assert clock.seconds <= 36
    assert validate(result.problem, result.schedule) < result.heft["makespan"]
    assert budget.LATE_NOTE in result.notes
