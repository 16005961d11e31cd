import pytest

from lautomata.mapping import Problem, Task, generators, solve
from lautomata.mapping.solvers.slides import CREDITS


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
