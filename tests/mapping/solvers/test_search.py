import itertools
import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from lautomata.mapping import Problem, Task, example, generators, solve, validate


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


@given(st.data())
def test_the_search_matches_brute_force(problems, data):
    problem = data.draw(problems(most_tasks=5, most_machines=3))
    optimum = brute_force(problem)
    assert solve(problem, iterations=3_000, seed=1, jobs=1).makespan == pytest.approx(optimum)
    assert solve(problem, "heft").bound <= optimum + 1e-9


@given(st.data())
def test_the_search_is_never_worse_than_heft(problems, data):
    problem = data.draw(problems())
    assert solve(problem, iterations=7, seed=1).makespan <= solve(problem, "heft").makespan


@pytest.mark.parametrize("problem", [example("layered"), Problem.build([(str(n), n) for n in range(1, 17)], [], 4)])
def test_iterations_repeat_on_any_number_of_cores(problem):
    one, many = (solve(problem, iterations=1_000, seed=3, jobs=jobs).to_dict() for jobs in (1, 3))
    assert one == many


def test_the_search_stops_at_the_bound():
    result = solve(Problem.build([(str(n), w) for n, w in enumerate([3, 3, 2, 2, 2])], [], 2), iterations=10**12)
    assert (result.makespan, result.bound, result.heft["makespan"]) == (6, 6, 7)


def test_independent_tasks_come_near_the_bound():
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(1, 3000, (300, 1)) * rng.uniform(1, 1000, (300, 10)), axis=1)
    result = solve(Problem.build([Task(str(n), time=row) for n, row in enumerate(times)]), iterations=6_000, seed=1)
    assert result.makespan < 1.02 * result.bound


def test_learning_off_freezes_the_automata():
    on, off = (solve(example("fft"), learning=learning, iterations=2_000, seed=1) for learning in (True, False))
    assert (off.probabilities == 0.25).all()
    assert on.probabilities.max(axis=1).mean() > 0.3


@pytest.mark.slow
def test_ten_thousand_tasks_beat_heft():
    result = solve(generators.layered(10_000, machines=32), iterations=200, seed=1)
    assert validate(result.problem, result.schedule) < result.heft["makespan"]
