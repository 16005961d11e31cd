"""A problem and its schedules, as the flat arrays that kernels take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, kernel
from lautomata.mapping.model.problem import MappingProblem


class EdgeLists(NamedTuple):
    """Each task's parents, or each task's children, which are its parents in the reversed graph."""

    first: Ints
    """The edges of task `t` are those from `first[t]` up to `first[t + 1]`."""
    task: Ints
    """By edge: the task at its other end."""
    size: Floats
    delay: Floats
    """The time that a unit of data takes, by sender and receiver."""
    release: Floats
    """The earliest start, by task and machine. Among the children it is the time needed after the task."""
    order: Ints
    """Parents come before their children."""


class TaskGraph(NamedTuple):
    times: Floats
    """By task and machine; infinite where the task may not run."""
    parents: EdgeLists
    children: EdgeLists
    """Swapping the two reverses the graph, so that time runs backwards from the end."""

    def has_few_edges(self) -> bool:
        return len(self.parents.size) < len(self.times)

    def on(self, times: Floats, bandwidth: float | Floats) -> "TaskGraph":
        """Return the same tasks and edges on other machines. Nothing is checked: each task needs a finite time."""
        times, release, machines = np.array(times, dtype=np.float64, order="C"), np.zeros(times.shape), times.shape[1]
        delay = np.divide(1.0, bandwidth, out=np.zeros((machines, machines)), where=~np.eye(machines, dtype=np.bool_))
        return TaskGraph(
            times,
            self.parents._replace(delay=delay, release=release),
            self.children._replace(delay=delay.T.copy(), release=release),
        )


class Schedule(NamedTuple):
    """A schedule, by task number, with the order in which the tasks were placed."""

    machine: Ints
    start: Floats
    end: Floats
    order: Ints

    def rows(self, tasks: Sequence[str], machines: Sequence[str]) -> list[tuple[str, str, float, float]]:
        """Return each task's name, machine, start and end, in order of start."""
        order = self.order[np.argsort(self.start[self.order], kind="stable")]
        rows = zip(order.tolist(), *(column[order].tolist() for column in self[:3]), strict=True)
        return [(tasks[task], machines[machine], start, end) for task, machine, start, end in rows]


class Solution(NamedTuple):
    """A schedule with its makespan. If it is `backward` it is one of the reversed graph, timed from the end."""

    schedule: Schedule
    makespan: float
    backward: bool = False


def flatten(problem: MappingProblem) -> TaskGraph:
    """Return the arrays of `problem`, with defaults for what it lacks."""
    problem = problem.filled()
    number, tasks, unset = problem.task_number, len(problem.tasks), np.empty((0, 0))
    source = np.array([number[edge.source] for edge in problem.edges], dtype=np.int64)
    target = np.array([number[edge.target] for edge in problem.edges], dtype=np.int64)
    size = np.array([edge.size for edge in problem.edges], dtype=np.float64)

    def edges_into(ends: Ints, others: Ints) -> tuple[Ints, Ints, Floats]:
        grouped = np.argsort(ends, kind="stable")
        return np.searchsorted(ends[grouped], np.arange(tasks + 1)), others[grouped], size[grouped]

    inward, outward = edges_into(target, source), edges_into(source, target)
    order = np.empty(tasks, dtype=np.int64)
    _topological(np.diff(inward[0]), outward[0], outward[1], order)
    parents, children = EdgeLists(*inward, unset, unset, order), EdgeLists(*outward, unset, unset, order[::-1].copy())
    return TaskGraph(unset, parents, children).on(problem.times, np.array(problem.bandwidth))


def new_schedule(tasks: int) -> Schedule:
    return Schedule(np.zeros(tasks, dtype=np.int64), np.zeros(tasks), np.zeros(tasks), np.arange(tasks))


def even_probabilities(times: Floats) -> Floats:
    """Return, for each task, the same probability for every machine that may run it."""
    p: Floats = np.isfinite(times) / np.isfinite(times).sum(axis=1, keepdims=True)
    return p


@kernel
def _topological(waiting: Ints, first: Ints, child: Ints, order: Ints) -> None:
    count = 0
    for task in range(len(waiting)):
        if waiting[task] == 0:
            order[count] = task
            count += 1
    for position in range(len(order)):
        for edge in range(first[order[position]], first[order[position] + 1]):
            waiting[child[edge]] -= 1
            if waiting[child[edge]] == 0:
                order[count] = child[edge]
                count += 1
