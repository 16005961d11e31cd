import itertools
import math

import numpy as np
import pytest
from hypothesis import strategies as st

from lautomata.mapping import Machine, Problem, Task


@st.composite
def _problems(draw, most_tasks=14, most_machines=4):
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


@pytest.fixture(scope="session")
def problems():
    """The strategy that draws small problems."""
    return _problems
