"""What a design loses when one of its components fails."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lautomata.mapping.model.metrics import SCHEDULE_METRICS
from lautomata.mapping.online.remapping import remap
from lautomata.mapping.result import MappingResult as Mapped
from lautomata.mapping.scheduling.bounds import metric_bounds
from lautomata.mapping.solvers.search import SearchOutcome
from lautomata.mapping.solving import conclude
from lautomata.trade.evaluation.scheduler import Platform
from lautomata.trade.model.problem import TradeProblem


class Loss(NamedTuple):
    """The schedule's metrics without the component in `slot`, which are empty if the tasks can no longer run."""

    slot: str
    component: str
    metrics: Mapping[str, float]
    violations: tuple[str, ...]


def find_losses(
    problem: TradeProblem, design: Mapping[str, str], platform: Platform, iterations: int, seed: int, jobs: int | None
) -> tuple[Loss, ...]:
    """Remap without each component in turn. What needs the component fails with it."""
    parts = {slot: problem.components[name] for slot, name in design.items() if name in problem.components}
    times, names, found = platform.objective.graph.times, [machine.name for machine in platform.machines], []
    for slot in parts:
        working = _survivors(problem, {other: design[other] for other in parts if other != slot})
        links = [rate for other in working if (rate := parts[other].bandwidth)]
        bandwidth, alive = max(links, default=problem.bandwidth), np.isin(names, working)
        if bandwidth is None and platform.objective.graph.parents.size.any():  # so one processor must do it all
            alive &= np.arange(len(names)) == np.where(alive, times.sum(axis=0), np.inf).argmin()
        stuck = np.isinf(times[:, alive]).all(axis=1)
        if stuck.any() and problem.tasks:
            found.append(Loss(slot, design[slot], {}, (f"nothing can run {problem.tasks.tasks[stuck.argmax()].name}",)))
            continue
        after = _mapped(problem, platform, bandwidth or platform.bandwidth)
        if not alive.all() or (bandwidth or platform.bandwidth) != platform.bandwidth:
            failed = [name for name, works in zip(names, alive, strict=True) if not works]
            after = remap(after, fail=failed, iterations=iterations, seed=seed, jobs=jobs)
        metrics = {name: after.metrics[name] for name in SCHEDULE_METRICS}
        broken = tuple(limit.describe(metrics[limit.metric]) for limit in problem.goals.broken(metrics))
        found.append(Loss(slot, design[slot], metrics, broken))
    return tuple(found)


def _survivors(problem: TradeProblem, held: Mapping[str, str]) -> list[str]:
    """Return the slots whose components still have all that they need."""
    kept = {slot: name for slot, name in held.items() if set(problem.components[name].needs) <= set(held.values())}
    return list(kept) if len(kept) == len(held) else _survivors(problem, kept)


def _mapped(problem: TradeProblem, platform: Platform, bandwidth: float) -> Mapped:
    """Return the design's schedule as a result of `mapping`, to be remapped at `bandwidth`."""
    assert problem.tasks is not None
    objective, names = platform.objective, {machine.name for machine in platform.machines}
    tasks = tuple(task._replace(barred=tuple(names.intersection(task.barred))) for task in problem.tasks.tasks)
    graph = replace(problem.tasks, tasks=tasks).with_machines(platform.machines, bandwidth)
    return conclude(graph, objective, SearchOutcome(platform.solution), metric_bounds(objective), {})
