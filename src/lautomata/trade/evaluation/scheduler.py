"""Schedules the task graph on the processors of a design."""

from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats
from lautomata.mapping.model.graph import Solution, TaskGraph, flatten
from lautomata.mapping.model.machines import Machine
from lautomata.mapping.model.metrics import SCHEDULE_METRICS
from lautomata.mapping.model.problem import MappingProblem, Task
from lautomata.mapping.scheduling.heuristics import heft
from lautomata.mapping.scheduling.objective import Objective
from lautomata.trade.model.space import Choices, Space


class Platform(NamedTuple):
    """A design as a mapping problem, with a schedule. The machines are named after their slots."""

    objective: Objective
    machines: tuple[Machine, ...]
    bandwidth: float
    solution: Solution

    def metrics(self) -> dict[str, float]:
        return dict(zip(SCHEDULE_METRICS, self.objective.values(self.solution).tolist(), strict=False))


class Scheduler:
    """Processors stand in the order of their codes, so designs with the same key get the same schedule."""

    def __init__(self, space: Space, tasks: MappingProblem, every_metric: bool) -> None:
        self._space, self._tasks, goals = space, tasks, space.problem.goals
        bare = tuple(Task(task.name, task.work) for task in tasks.tasks)
        self._graph = flatten(replace(tasks, tasks=bare).with_machines(1))
        self.size = len(tasks.tasks)
        self._work = np.array([task.work for task in tasks.tasks])
        self._sends = any(edge.size for edge in tasks.edges)
        # Tasks of one sort can run in the same places.
        examples = {(task.kind, task.pin, task.barred): task for task in tasks.tasks}
        self._sorts, number = list(examples.values()), {sort: at for at, sort in enumerate(examples)}
        self._sort = np.array([number[task.kind, task.pin, task.barred] for task in tasks.tasks])
        speeds = {
            code: [part.speed_for(t.kind) * (t.pin in (None, slot) and slot not in t.barred) for t in self._sorts]
            for slot, codes, parts in zip(space.slots, space.codes, space.parts, strict=True)
            for code, part in zip(codes, parts, strict=True)
        }
        table = np.array([speeds[code] for code in range(len(speeds))])
        self._speeds, self._barred = np.where(table > 0, table, 1.0), np.where(table > 0, 0.0, np.inf)
        self._runs = [sum(1 << int(sort) for sort in np.flatnonzero(row)) for row in table]
        """By code: a bit for each sort of task that it can run."""
        self._links = any(part.bandwidth for parts in space.parts for part in parts)
        self.counted = [name for name in SCHEDULE_METRICS if every_metric or name in goals.metrics]
        weights = {name: goals.weights.get(name, 1.0) for name in goals.minimize if name in SCHEDULE_METRICS}
        self.minimize = weights if any(weights.values()) else {"makespan": 1.0}
        self.limits = {name: bound for name, bound in goals.limits.items() if name in SCHEDULE_METRICS}

    def obstacles(self, choices: Choices) -> list[str]:
        """Return why the design cannot run the tasks, if it cannot."""
        runs = [self._runs[code] for code in map(list.__getitem__, self._space.codes, choices)]
        covered, found = reduce(or_, runs), []
        if covered + 1 < 1 << len(self._sorts):
            found = [f"nothing can run {task.name}" for at, task in enumerate(self._sorts) if not covered >> at & 1]
        if self._links and self._sends and sum(map(bool, runs)) > 1 and not self._bandwidth(choices):
            found.append("the processors have no interconnect")
        return found

    def rate(self, choices: Choices) -> dict[str, float]:
        """Return the metrics that count, of HEFT's schedule."""
        if self.counted == ["makespan"]:
            return {"makespan": heft(self._on(choices, self._processors(choices))).makespan}
        return self.platform(choices).metrics() if self.counted else {}

    def platform(self, choices: Choices) -> Platform:
        """Return the design with HEFT's schedule."""
        space, processors = self._space, self._processors(choices)
        graph = self._on(choices, processors)
        machines = tuple(space.parts[slot][choices[slot]].as_machine(space.slots[slot]) for _, slot in processors)
        first = heft(graph)
        objective = Objective(replace(self._tasks, machines=machines), graph, first, self.minimize, self.limits)
        return Platform(objective, machines, self._bandwidth(choices) or 1.0, first)

    def _processors(self, choices: Choices) -> list[tuple[int, int]]:
        """Return the code and the slot of each component that can run a task."""
        codes = map(list.__getitem__, self._space.codes, choices)
        return sorted((code, slot) for slot, code in enumerate(codes) if self._runs[code])

    def _bandwidth(self, choices: Choices) -> float | None:
        parts = map(list.__getitem__, self._space.parts, choices) if self._links else ()
        return max((part.bandwidth for part in parts if part.bandwidth), default=self._space.problem.bandwidth)

    def _on(self, choices: Choices, processors: list[tuple[int, int]]) -> TaskGraph:
        codes = [code for code, _ in processors]
        speeds, barred = (table.take(codes, 0).take(self._sort, 1) for table in (self._speeds, self._barred))
        times: Floats = self._work / speeds + barred
        return self._graph.on(times.T, self._bandwidth(choices) or 1.0)
