from types import SimpleNamespace

import pytest

from lautomata.mapping import generators, solve, validate
from lautomata.mapping.solvers import budget, search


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
