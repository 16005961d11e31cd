"""The list scheduler that builds every schedule: tasks go one by one into the earliest gap that holds them."""

import math
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, inlined, kernel
from lautomata.mapping.model.graph import EdgeLists, Schedule, TaskGraph
from lautomata.mapping.scheduling.transfers import arrival, arrivals

EARLIEST = -1
"""In place of a machine: take the one where the task ends first, counting its extra cost."""
GUIDED = -2
"""In place of a machine: take the one that adds least to the long paths, given where later tasks stood before."""


class Lookahead(NamedTuple):
    """What the last schedule tells about the tasks that are still to be placed."""

    machine: Ints
    tail: Floats
    """The time from each task's start to the end of that schedule, were everything as late as it can be."""
    proposal: Ints
    """A machine for each task, whose score is lowered by its `bonus`."""
    bonus: Floats


class Scoring(NamedTuple):
    """How a guided task rates machines. The unit is that of time."""

    smoothing: float = 1.0
    """A path this much shorter than the longest counts about a third as much."""
    target: float = 0.0
    """The makespan resolved at; it stands in for the longest path while that is shorter."""
    time_weight: float = 1.0
    """The weight of path lengths."""
    own_path_weight: float = 0.0
    """The weight of the task's own path through the graph, whether or not that is long."""
    data_cost: float = 0.0
    """The charge for a unit of data that changes machine."""


class Workspace(NamedTuple):
    """The scheduler's arrays. The first five are by machine; an idle gap takes the number of the task that ends it."""

    free: Floats
    """The end of the last task."""
    pending: Floats
    """The longest tail of the tasks that the lookahead still expects here."""
    ready: Floats
    """When the inputs of the task at hand would arrive."""
    needed: Floats
    """The time that its children would need after its end."""
    last_gap: Ints
    gap_from: Floats
    gap_to: Floats
    gap_before: Ints
    following: Floats
    """By task: what `pending` becomes on its old machine once the task is placed."""
    lookahead: Lookahead


def new_workspace(tasks: int, machines: int) -> Workspace:
    free, pending, ready, needed = np.zeros((4, machines))
    gap_from, gap_to, following, tail, bonus = np.zeros((5, tasks))
    last_gap, (gap_before, machine, proposal) = np.zeros(machines, np.int64), np.zeros((3, tasks), np.int64)
    lookahead = Lookahead(machine, tail, proposal, bonus)
    return Workspace(free, pending, ready, needed, last_gap, gap_from, gap_to, gap_before, following, lookahead)


@kernel
def place(
    graph: TaskGraph, schedule: Schedule, extra_cost: Floats, scoring: Scoring, workspace: Workspace, limit: float
) -> float:
    """Schedule the tasks in `schedule.order`, and return the makespan, or infinity as soon as it passes `limit`.

    `schedule.machine` holds each task's machine, or `EARLIEST` or `GUIDED`, and is left holding the machines taken.
    `extra_cost` is added to each task's score on each machine.
    """
    (times, parents, children), lookahead = graph, workspace.lookahead
    guided = _prepare(times, schedule, workspace)
    makespan = 0.0
    for task in schedule.order:
        machine = schedule.machine[task]
        if guided:
            workspace.pending[lookahead.machine[task]] = workspace.following[task]
        if machine >= 0:
            ready = arrival(parents, task, machine, schedule.machine, schedule.end)
        else:
            arrivals(parents, task, schedule.machine, schedule.end, workspace.ready)
            if machine == EARLIEST:
                machine = _earliest_machine(times[task], extra_cost[task], workspace)
            else:
                arrivals(children, task, lookahead.machine, lookahead.tail, workspace.needed)
                machine = _guided_machine(graph, task, schedule.machine, extra_cost, scoring, workspace)
            ready = workspace.ready[machine]
        duration = times[task, machine]
        start, gap = _earliest_start(workspace, machine, ready, duration)
        if duration > 0.0:
            _occupy(workspace, machine, task, gap, start, start + duration)
        schedule.machine[task], schedule.start[task], schedule.end[task] = machine, start, start + duration
        makespan = max(makespan, start + duration + children.release[task, machine])
        if makespan > limit:
            return math.inf
    return makespan


@inlined
def _prepare(times: Floats, schedule: Schedule, workspace: Workspace) -> bool:
    """Empty the machines. If any task is guided, note the longest tail that waits behind each task on its machine."""
    for machine in range(times.shape[1]):
        workspace.free[machine], workspace.pending[machine], workspace.last_gap[machine] = 0.0, 0.0, -1
    least = 0
    for task in range(len(times)):
        least = min(least, schedule.machine[task])
    if least == GUIDED:
        for position in range(len(times) - 1, -1, -1):
            task = schedule.order[position]
            machine = workspace.lookahead.machine[task]
            workspace.following[task] = workspace.pending[machine]
            if times[task, machine] > 0.0:
                workspace.pending[machine] = max(workspace.pending[machine], workspace.lookahead.tail[task])
    return least == GUIDED


@inlined
def _earliest_start(workspace: Workspace, machine: int, ready: float, duration: float) -> tuple[float, int]:
    """Return the earliest start on a machine, and the gap that it lies in, or -1 if it is after every task."""
    if duration == 0.0:
        return ready, -1
    start, found, gap = max(ready, workspace.free[machine]), -1, workspace.last_gap[machine]
    while gap >= 0 and workspace.gap_to[gap] >= ready + duration:
        if workspace.gap_from[gap] + duration <= workspace.gap_to[gap]:
            start, found = max(ready, workspace.gap_from[gap]), gap
        gap = workspace.gap_before[gap]
    return start, found


@inlined
def _occupy(workspace: Workspace, machine: int, task: int, gap: int, start: float, end: float) -> None:
    if gap < 0:
        workspace.gap_from[task], workspace.gap_to[task] = workspace.free[machine], start
        workspace.gap_before[task] = workspace.last_gap[machine]
        if start > workspace.free[machine]:
            workspace.last_gap[machine] = task
        workspace.free[machine] = end
    else:
        if start > workspace.gap_from[gap]:
            workspace.gap_from[task], workspace.gap_to[task] = workspace.gap_from[gap], start
            workspace.gap_before[task], workspace.gap_before[gap] = workspace.gap_before[gap], task
        workspace.gap_from[gap] = end


@inlined
def _earliest_machine(times: Floats, extra_cost: Floats, workspace: Workspace) -> int:
    chosen, least = 0, math.inf
    for machine in range(len(times)):
        ready, duration = workspace.ready[machine], times[machine]
        if ready + duration + extra_cost[machine] < least:
            score = _earliest_start(workspace, machine, ready, duration)[0] + duration + extra_cost[machine]
            if score < least:
                chosen, least = machine, score
    return chosen


@inlined
def _guided_machine(
    graph: TaskGraph, task: int, machines: Ints, extra_cost: Floats, scoring: Scoring, workspace: Workspace
) -> int:
    """Return the machine on which `task` adds least to a smooth maximum of the paths that cross this moment.

    What is placed gives the exact time up to here, and the lookahead the time from here on. So each choice is
    judged by the whole schedule, at the price of one step of HEFT.
    """
    (times, parents, children), lookahead, least = graph, workspace.lookahead, math.inf
    chosen: int = lookahead.machine[task]
    longest = max(workspace.ready[chosen], workspace.free[chosen]) + times[task, chosen]
    longest = max(scoring.target, longest + max(workspace.needed[chosen], workspace.pending[chosen]))
    for machine in range(times.shape[1]):
        longest = max(longest, workspace.free[machine] + workspace.pending[machine])
    slope = 0.25 / scoring.smoothing
    for machine in range(times.shape[1]):
        duration, needed, pending = times[task, machine], workspace.needed[machine], workspace.pending[machine]
        start, gap = _earliest_start(workspace, machine, workspace.ready[machine], duration)
        if gap >= 0 or duration == 0.0:
            rise = _soft_exp((start + duration + needed - longest) * slope)
        else:
            rise = _soft_exp((start + duration + max(needed, pending) - longest) * slope)
            rise -= _soft_exp((workspace.free[machine] + pending - longest) * slope)
        score = scoring.time_weight * scoring.smoothing * rise + scoring.own_path_weight * (start + duration + needed)
        score += extra_cost[task, machine] - (lookahead.bonus[task] if machine == lookahead.proposal[task] else 0.0)
        if scoring.data_cost > 0.0:
            kept = _local_data(parents, task, machine, machines)
            kept += _local_data(children, task, machine, lookahead.machine)
            score -= scoring.data_cost * kept
        if score < least:  # never true of a barred machine, whose score is infinite or NaN
            chosen, least = machine, score
    return chosen


@inlined
def _soft_exp(excess: float) -> float:
    """A cheap stand-in for exp(4 `excess`)."""
    root = max(0.0, 1.0 + excess)
    return (root * root) * (root * root)


@inlined
def _local_data(parents: EdgeLists, task: int, machine: int, machines: Ints) -> float:
    """Return the data that `task` would have from parents on `machine`, and so without a transfer."""
    volume = 0.0
    for edge in range(parents.first[task], parents.first[task + 1]):
        volume += parents.size[edge] if machines[parents.task[edge]] == machine else 0.0
    return volume
