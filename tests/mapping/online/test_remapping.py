import pytest
from hypothesis import given, strategies as st

from lautomata._core.errors import InputError
from lautomata.mapping import Problem, Task, example, remap, solve, validate


@given(st.data(), st.floats(0, 1.1), st.sampled_from([0.5, 3]))
def test_remap_keeps_the_past_and_obeys_the_change(problems, data, share, factor):
    problem = data.draw(problems())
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
