"""Task graphs of well-known shapes, with random times and sizes.

All take the same options. There are `machines` of them. A task's mean time is drawn from 10 to 90, and its time on
each machine lies within `heterogeneity` / 2 of that mean, as a share (0 to 2). The mean transfer takes `ccr` times
as long as the mean task. Faster machines draw more power, and prices are unrelated to speed.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TypedDict, Unpack

import numpy as np

from lautomata._core.errors import InputError, check_count, check_number
from lautomata._core.estimates import settle_seed, stream
from lautomata.mapping.model.machines import MAX_MACHINES, Machine
from lautomata.mapping.model.problem import MAX_EDGES, MAX_TASKS, MAX_TIMES, Edge, MappingProblem, Task


class Costs(TypedDict, total=False):
    machines: int
    heterogeneity: float
    ccr: float


def layered(
    tasks: int, *, width: int | None = None, parents: int = 3, seed: int = 0, **costs: Unpack[Costs]
) -> MappingProblem:
    """Return layers of `width` tasks (the square root of `tasks`), each with up to `parents` in the layer before.

    >>> layered(100, machines=8, ccr=5, seed=1)
    <Problem "layered-100": 100 tasks, ... edges, 8 machines>
    """
    tasks = check_count("tasks", tasks, 1, MAX_TASKS)
    width = check_count("width", math.isqrt(tasks) if width is None else width, 1, MAX_TASKS)
    parents = min(check_count("parents", parents, 0, MAX_EDGES // tasks), width)
    rng, edges = stream(settle_seed(seed), 0), []
    for task in range(width, tasks if parents else 0):
        before = (task // width - 1) * width
        edges += [(before + int(at), task) for at in rng.choice(width, rng.integers(parents) + 1, replace=False)]
    return _costed(f"layered-{tasks}", [f"t{task}" for task in range(tasks)], edges, seed, **costs)


def fork_join(width: int, stages: int = 1, *, seed: int = 0, **costs: Unpack[Costs]) -> MappingProblem:
    """Return `stages` in a row, each of which forks into `width` tasks and joins them again."""
    width = check_count("width", width, 1, MAX_TASKS - 2)
    stages = check_count("stages", stages, 1, (MAX_TASKS - 1) // (width + 1))
    joins = range(0, stages * (width + 1) + 1, width + 1)
    edges = [e for fork, join in pairwise(joins) for t in range(fork + 1, join) for e in ((fork, t), (t, join))]
    names = [f"join{t // (width + 1)}" if t in joins else f"t{t}" for t in range(joins[-1] + 1)]
    return _costed(f"fork-join-{width}x{stages}", names, edges, seed, **costs)


def fft(points: int, *, seed: int = 0, **costs: Unpack[Costs]) -> MappingProblem:
    """Return the butterflies of a fast Fourier transform of `points`, a power of two."""
    points = check_count("points", points, 2, 8_192)
    if points.bit_count() != 1:
        raise InputError(f"points is {points}, but must be a power of two.")
    stages = points.bit_length()
    edges = [
        (stage * points + source, (stage + 1) * points + point)
        for stage in range(stages - 1)
        for point in range(points)
        for source in (point, point ^ 1 << stage)
    ]
    names = [f"s{stage}p{point}" for stage in range(stages) for point in range(points)]
    return _costed(f"fft-{points}", names, edges, seed, **costs)


def gaussian_elimination(size: int, *, seed: int = 0, **costs: Unpack[Costs]) -> MappingProblem:
    """Return the pivots and column updates that eliminate a matrix of `size` rows."""
    size = check_count("size", size, 2, 600)
    cells = [(step, column) for step in range(size - 1) for column in range(step, size)]
    number = {cell: index for index, cell in enumerate(cells)}
    edges = [(number[step, step], task) for (step, column), task in number.items() if column > step]
    edges += [(number[step - 1, column], task) for (step, column), task in number.items() if step]
    names = [f"pivot{step}" if step == column else f"update{step}.{column}" for step, column in cells]
    return _costed(f"gauss-{size}", names, edges, seed, **costs)


def _costed(
    name: str,
    tasks: Sequence[str],
    edges: Sequence[tuple[int, int]],
    seed: int,
    machines: int = 4,
    heterogeneity: float = 1.0,
    ccr: float = 1.0,
) -> MappingProblem:
    machines = check_count("machines", machines, 1, min(MAX_MACHINES, MAX_TIMES // len(tasks)))
    spread, rng = check_number("heterogeneity", heterogeneity, 0, 2) / 2, stream(settle_seed(seed), 1)
    # Half of the spread belongs to the machine, and half to how well it suits the task.
    slowness = 1 + spread * np.linspace(-0.5, 0.5, machines)
    times = rng.uniform(10, 90, (len(tasks), 1)) * (slowness + spread * rng.uniform(-0.5, 0.5, (len(tasks), machines)))
    sizes = rng.uniform(0.1, 1, len(edges))
    sizes *= check_number("ccr", ccr, 0, 1e9) * times.mean() / (sizes.mean() if edges else 1)
    powers, prices = (10 / slowness**2).round(2), rng.uniform(1, 3, machines).round(2)
    return MappingProblem.build(
        [Task(task, time=row) for task, row in zip(tasks, times.tolist(), strict=True)],
        [Edge(tasks[a], tasks[b], size) for (a, b), size in zip(edges, sizes.tolist(), strict=True)],
        [Machine(f"m{index}", power=powers[index], price=prices[index]) for index in range(machines)],
        bandwidth=1.0,
        name=name,
    )
