"""A problem as the flat arrays that kernels take."""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, kernel
from lautomata.mapping.model.problem import MappingProblem


class Side(NamedTuple):
    """The graph as seen from its start, or its mirror image: the same graph with time running backwards."""

    first: Ints
    """The edges into task `t` are those from `first[t]` up to `first[t + 1]`."""
    parent: Ints
    size: Floats
    delay: Floats
    """The time that a unit of data takes, by sender and receiver."""
    release: Floats
    """The earliest start, by task and machine. In the mirror image it is the time needed after the task."""
    order: Ints
    """Parents come before their children."""


class TaskGraph(NamedTuple):
    times: Floats
    """By task and machine; infinite where the task may not run."""
    ahead: Side
    mirror: Side

    def on(self, times: Floats, bandwidth: float | Floats) -> "TaskGraph":
        """Return the same tasks and edges on other machines. Nothing is checked: each task needs a finite time."""
        times, delay = np.array(times, dtype=np.float64, order="C"), _delays(bandwidth, times.shape[1])
        release = np.zeros(times.shape)
        return TaskGraph(
            times,
            self.ahead._replace(delay=delay, release=release),
            self.mirror._replace(delay=delay.T.copy(), release=release),
        )


class Schedule(NamedTuple):
    """A schedule, by task number, with the order in which the tasks were placed."""

    machine: Ints
    start: Floats
    end: Floats
    order: Ints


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
    bare = TaskGraph(unset, Side(*inward, unset, unset, order), Side(*outward, unset, unset, order[::-1].copy()))
    return bare.on(problem.times, np.array(problem.bandwidth))


def new_plan(tasks: int) -> Schedule:
    return Schedule(np.zeros(tasks, dtype=np.int64), np.zeros(tasks), np.zeros(tasks), np.arange(tasks))


def _delays(bandwidth: float | Floats, machines: int) -> Floats:
    return np.divide(1.0, bandwidth, out=np.zeros((machines, machines)), where=~np.eye(machines, dtype=np.bool_))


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
