import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from lautomata._core.errors import InputError
from lautomata.automata.moves import reward
from lautomata.automata.rules.rule import own_rule
from lautomata.mapping import Problem, Task, example, solve, validate
from lautomata.mapping.model.metrics import METRICS
from lautomata.mapping.options import SOLVERS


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
@given(st.data(), st.sets(st.sampled_from(METRICS[:-1]), min_size=1, max_size=2).map(sorted))
def test_every_solver_gives_valid_schedules_above_the_bounds(solver, problems, data, minimize):
    problem = data.draw(problems())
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


@pytest.mark.parametrize(("solver", "jobs"), [("automata", 1), ("automata", 2), ("slides", 1)])
def test_ctrl_c_returns_the_best_so_far(solver, jobs):

    def interrupt(done):
        if done > 0:
            raise KeyboardInterrupt

    result = solve(example("layered"), solver, iterations=10**12, seed=1, jobs=jobs, progress=interrupt)
    assert validate(result.problem, result.schedule) == result.makespan
    assert result.iterations > 0
    assert "Interrupted" in result.notes[-1]


@pytest.mark.parametrize("solver", ["automata", "slides"])
def test_an_error_in_an_own_metric_reaches_the_caller(solver):
    calls = itertools.count()
    with pytest.raises(ZeroDivisionError):
        solve(HEFT_PAPER, solver, minimize="x", metrics={"x": lambda *_: 1 / (99 - next(calls))}, iterations=999)
    with pytest.raises(InputError, match='metric "x" is nan'):
        solve(HEFT_PAPER, solver, metrics={"x": lambda *_: math.nan})


@pytest.mark.slow
def test_slides_take_any_rule():
    def always_the_first(p, action, beta, uniform, parameters, memory):
        reward(p, 0, 0.5, 0.0)

    assert solve(HEFT_PAPER, "slides", rule=own_rule(always_the_first), iterations=99).probabilities[:, 0].min() > 0.99
    for rule in ("pursuit", "tsetlin"):
        assert validate(HEFT_PAPER, solve(HEFT_PAPER, "slides", rule=rule, iterations=500).schedule) >= 73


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
