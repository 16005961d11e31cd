import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from lautomata import InputError, trade

DIGITS = trade.Problem.build({slot: list("0123456789") for slot in "abcd"})


def distance(design):
    return sum(abs(int(digit) - 7) for digit in design.values())


class Counting:
    """An evaluator that remembers its designs, and is interrupted after `most` of them."""

    def __init__(self, most=None):
        self.designs, self.most = [], most

    def __call__(self, design):
        if len(self.designs) == self.most:
            raise KeyboardInterrupt
        self.designs.append("".join(design.values()))
        if design["a"] == "3":
            raise ZeroDivisionError("three")
        return distance(design)


@pytest.mark.parametrize("solver", ["automata", "slides", "exhaustive"])
def test_no_design_is_scored_twice_and_failures_are_recorded(solver):
    evaluator = Counting()
    result = trade.solve(DIGITS, solver, evaluator=evaluator, evaluations=3_200, seed=1)
    assert len(set(evaluator.designs)) == len(evaluator.designs) == result.evaluations
    assert len(result.failures) == sum(design[0] == "3" for design in evaluator.designs) > 0
    assert result.failures[0][1] == "ZeroDivisionError: three"


@pytest.mark.parametrize(("solver", "evaluations"), [("automata", 500), ("slides", 3_000)])
def test_learning_finds_the_one_best_of_ten_thousand(solver, evaluations):
    result = trade.solve(DIGITS, solver, evaluator=distance, evaluations=evaluations, seed=1)
    assert [design.metrics for design in result.front] == [{"cost": 0}]


def test_a_knapsack_reaches_the_optimum_of_dynamic_programming():
    rng = np.random.default_rng(1)
    weights = rng.integers(1, 20, (12, 8))
    values = np.sqrt(weights) + rng.random((12, 8))
    best = {0: 0.0}
    for row in range(12):
        reached = sorted((v + values[row, k], w + weights[row, k]) for w, v in best.items() for k in range(8))
        best = {weight: value for value, weight in reached if weight <= 100}

    def evaluator(design):
        picked = range(12), [int(choice) for choice in design.values()]
        return {"value": values[picked].sum(), "weight": weights[picked].sum()}

    slots = {str(row): list("01234567") for row in range(12)}
    problem = trade.Problem.build(slots, maximize="value", limits={"weight": 100})
    result = trade.solve(problem, evaluator=evaluator, evaluations=5_000, seed=1)
    assert result.front[0].metrics["value"] == pytest.approx(max(best.values()))


def test_interchangeable_slots_count_as_one_design():
    problem = trade.Problem.build({slot: list("012") for slot in "abc"}, interchangeable=[["a", "b"]])
    assert trade.solve(problem, evaluator=distance).evaluations == 6 * 3


def test_parallel_evaluations_give_the_same_result():
    one, four = (trade.solve(DIGITS, evaluator=Counting(), evaluations=200, seed=3, jobs=jobs) for jobs in (1, 4))
    assert (one.scored, one.to_dict()) == (four.scored, four.to_dict())


def test_an_evaluation_is_logged_while_an_earlier_one_still_runs(tmp_path):
    log, third, lines = tmp_path / "log", Event(), []

    def evaluator(design):
        if design["d"] == "0":
            assert third.wait(60)
        elif design["d"] == "2":
            lines.extend(log.read_text().splitlines())
            third.set()
        return 1

    with ThreadPoolExecutor(2) as pool:
        trade.solve(DIGITS, "exhaustive", evaluator=evaluator, evaluations=3, log=log, executor=pool)
    assert [json.loads(line)["design"]["d"] for line in lines[1:]] == ["1"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_interrupted_search_resumes_and_repeats_only_its_failures(tmp_path, jobs):
    log, before, after = tmp_path / "log", Counting(most=60), Counting()
    cut = trade.solve(DIGITS, evaluator=before, evaluations=150, log=log, seed=1, jobs=jobs)
    assert cut.evaluations == len(before.designs) == 60
    assert any("Interrupted" in note for note in cut.notes)
    log.write_text(log.read_text() + '{"design": {"a"')  # as a crash would leave it
    whole = trade.solve(DIGITS, evaluator=after, evaluations=150, log=log, seed=1, jobs=jobs)
    assert whole.evaluations == len({*before.designs, *after.designs}) == 150
    assert {*before.designs} & {*after.designs} == {design for design in before.designs if design[0] == "3"}
    assert len([json.loads(line) for line in log.read_text().splitlines()]) == 151 + len(cut.failures)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "my notes", "is not the log of a trade"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3"),
        (lambda text: text.replace('["cost"]', '["time"]'), "other metrics"),
        (lambda text: text.replace(', "9"]', "]"), "other slots"),
        (lambda text: text + "{oops\n", "line 4: is damaged"),
        (lambda text: text + "[]\n", 'line 4: has no "design"'),
    ],
)
def test_a_foreign_or_damaged_log_is_refused_and_left_alone(tmp_path, change, message):
    log = tmp_path / "log"
    trade.solve(DIGITS, evaluator=distance, evaluations=2, log=log)
    log.write_text(text := change(log.read_text()))
    with pytest.raises(InputError, match=message):
        trade.Search(DIGITS, log=log)
    assert log.read_text() == text


def test_two_searches_cannot_share_a_log(tmp_path):
    with trade.Search(DIGITS, log=tmp_path / "log"), pytest.raises(InputError, match="another search"):
        trade.Search(DIGITS, log=tmp_path / "log")


def test_ask_and_tell_in_any_order():
    search = trade.Search(trade.Problem.build({"a": list("678"), "b": list("78")}, maximize="score"), seed=1)
    designs = list(iter(search.ask, None))
    assert len({tuple(design.values()) for design in designs}) == len(designs) == 6
    assert not search.result().front
    with pytest.raises(InputError, match="finite number"):
        search.tell(designs[0], float("nan"))
    with pytest.raises(InputError, match='lacks "score"'):
        search.tell(designs[0], {"scores": 1})
    for design in reversed(designs):
        search.tell(design, -distance(design))
    assert search.result().front[0].design == {"a": "7", "b": "7"}
    with pytest.raises(InputError, match="told already"):
        search.fail(designs[0])


def test_an_evaluator_that_never_works_is_reported_early():
    calls = []
    with pytest.raises(InputError, match=r"every evaluation failed.*the answer is None"):
        trade.solve(DIGITS, evaluator=calls.append)
    assert len(calls) == 50


def test_a_tight_limit_on_attributes_is_reached_without_evaluating_what_breaks_it():
    parts = {str(digit): {"price": digit} for digit in range(10)}
    problem = trade.Problem.build({str(n): parts for n in range(20)}, parts, own="cost", minimize="cost")
    result = trade.solve(problem, evaluator=distance, limits={"price": 5}, evaluations=100, seed=1)
    assert len(result.scored) == 100
    assert result.front[0].metrics == {"price": 5, "cost": 135}
