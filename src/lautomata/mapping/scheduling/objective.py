"""What a schedule is to achieve: a weighted mix of metrics, within hard limits."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from lautomata._core.compiling import Floats, Ints
from lautomata._core.errors import InputError, check_kind, check_name, check_number
from lautomata._core.reporting.wording import counted
from lautomata._core.system.interrupts import uninterrupted
from lautomata.mapping.model.graph import Solution, TaskGraph, new_schedule
from lautomata.mapping.model.metrics import COMMUNICATION, ENERGY, LATENESS, MAKESPAN, METRICS, MONEY, MOVES
from lautomata.mapping.model.problem import MappingProblem
from lautomata.mapping.scheduling.costs import Goal, MetricBuffer, cost_of, measure
from lautomata.mapping.scheduling.own_metric import Metric, OwnMetric

Minimize = str | Iterable[str] | Mapping[str, float]
"""One metric, several of equal weight, or each with its weight."""
Outcome = TypeVar("Outcome")


def shares(minimize: Minimize, known: Collection[str] | None = None) -> dict[str, float]:
    """Return the weights, scaled to sum to 1.

    >>> shares({"makespan": 3, "energy": 1})
    {'makespan': 0.75, 'energy': 0.25}
    """
    if not isinstance(minimize, Mapping):
        minimize = dict.fromkeys([minimize] if isinstance(minimize, str) else minimize, 1.0)
    for name, weight in minimize.items():
        check_name("metric", name, minimize if known is None else known)
        check_number(f'the weight of "{name}"', weight)
    if not (total := sum(minimize.values())):
        raise InputError("there is nothing to minimize. Give a metric a weight above 0.")
    return {name: weight / total for name, weight in minimize.items() if weight}


class Objective:
    """Measures and costs the schedules of one problem, which must be `filled`.

    Each metric is divided by its value in the `reference` schedule, so a weight of 0.7 against 0.3 means that
    3% of the first is worth 7% of the second. A task whose machine is not its `home` adds `move_cost`.
    """

    def __init__(
        self,
        problem: MappingProblem,
        graph: TaskGraph,
        reference: Solution,
        minimize: Minimize = "makespan",
        limits: Mapping[str, float] | None = None,
        metrics: Mapping[str, Metric] | None = None,
        home: Ints | None = None,
        move_cost: float = 0.0,
    ) -> None:
        if taken := set(metrics or ()) & set(METRICS):
            raise InputError(f'"{min(taken)}" is a built-in metric. Give yours another name.')
        self.graph, self._own = graph, [OwnMetric(*pair) for pair in (metrics or {}).items()]
        self.names = (*METRICS, *(metric.name for metric in self._own))
        self.reported = [name for name in self.names if name != "moves" or home is not None]
        self.weights = shares(minimize, self.reported)
        limits = check_kind("limits", limits or {}, Mapping, 'Give them like {"makespan": 70}.')  # type: ignore[type-abstract]
        self.limits = {
            check_name("metric", name, self.reported): check_number(f'the limit on "{name}"', limit, -math.inf)
            for name, limit in limits.items()
        }
        self.used = {*self.weights, *self.limits}
        if check_number("move_cost", move_cost, 0, 1e3) > 0:
            self.used.add("moves")
        self.makespan_only = self.used == {"makespan"} and not self._own
        self.forward_only = "lateness" in self.used or bool(self._own)
        """Whether the cost depends on when each task runs, so that a backward schedule cannot be costed."""
        self.notes = _notes(problem, self.used)
        self.goal = self._unscaled(problem, home)
        self.reference = self.values(reference)
        self.goal.scale[:] = _scales(graph, self.reference)
        self.goal.weight[:] = [self.weights.get(name, 0.0) for name in self.names] / self.goal.scale
        self.goal.weight[MOVES] += move_cost

    def new_buffer(self) -> MetricBuffer:
        tasks, machines = self.graph.times.shape
        return MetricBuffer(np.zeros(len(self.names)), np.zeros(machines), new_schedule(tasks if self._own else 0))

    def values(self, solution: Solution) -> Floats:
        """Return every metric, in the order of `names`."""
        buffer = self.new_buffer()
        self.run(measure, buffer, self.graph, self.goal, solution.schedule, solution.makespan, buffer)
        return buffer.values

    def cost(self, solution: Solution) -> float:
        return cost_of(self.goal, self.values(solution))

    def run(self, kernel: Callable[..., Outcome], buffer: MetricBuffer, *arguments: Any) -> Outcome:
        """Call a kernel that measures into `buffer`, and raise the error of any user's metric that failed in it."""
        if not self._own:
            return kernel(*arguments)
        outcome = (uninterrupted(kernel) if any(metric.in_python for metric in self._own) else kernel)(*arguments)
        for metric, value in zip(self._own, buffer.values[len(METRICS) :], strict=True):
            if math.isnan(value):
                raise metric.explain()
        return outcome

    def worth(self) -> Floats:
        """Return what a unit of each metric is roughly worth, in units of makespan. A limit counts as a weight of 1."""
        goal = self.goal
        worth: Floats = (goal.weight + np.isfinite(goal.limit) / goal.scale) * goal.scale[MAKESPAN]
        return worth

    def extra_cost(self) -> Floats:
        """Return the part of `worth` that depends only on each task's own machine."""
        goal, worth, times = self.goal, self.worth(), self.graph.times
        rate = worth[ENERGY] * (goal.power - goal.idle_power) + worth[MONEY] * goal.price
        moved = (goal.home[:, None] >= 0) & (goal.home[:, None] != np.arange(times.shape[1]))
        extra_cost: Floats = np.where(np.isfinite(times), times, 0.0) * rate + worth[MOVES] * moved
        return extra_cost

    def _unscaled(self, problem: MappingProblem, home: Ints | None) -> Goal:
        def column(values: Iterable[float | None], default: float) -> Floats:
            return np.array([default if value is None else value for value in values])

        return Goal(
            weight=np.zeros(len(self.names)),
            limit=column(map(self.limits.get, self.names), math.inf),
            scale=np.ones(len(self.names)),
            power=column((machine.power for machine in problem.machines), 1.0),
            idle_power=column((machine.idle_power for machine in problem.machines), 0.0),
            price=column((machine.price for machine in problem.machines), 1.0),
            deadline=column((task.deadline for task in problem.tasks), math.inf),
            home=np.full(len(problem.tasks), -1) if home is None else home,
            own=np.array([metric.address for metric in self._own], dtype=np.int64),
        )


def _scales(graph: TaskGraph, reference: Floats) -> Floats:
    """A metric that happens to be near 0 in the reference would swamp the others, so it gets a least scale."""
    least = np.zeros(len(reference))
    least[COMMUNICATION] = 0.1 * graph.parents.size.sum()
    least[LATENESS] = 0.1 * reference[MAKESPAN]
    least[MOVES] = 0.1 * len(graph.times)
    scales = np.maximum(np.abs(reference), least)
    return np.where(scales > 1e-200, scales, 1.0)


def _notes(problem: MappingProblem, used: Collection[str]) -> list[str]:
    if "lateness" in used and all(task.deadline is None for task in problem.tasks):
        raise InputError('lateness needs deadlines, but no task has one. Give some a "deadline", or limit makespan.')
    return [
        f"For the {metric}, a {figure} of 1 is assumed for {counted(missing, 'machine')} without one."
        for metric, figure in (("energy", "power"), ("money", "price"))
        if metric in used and (missing := sum(getattr(machine, figure) is None for machine in problem.machines))
    ]
