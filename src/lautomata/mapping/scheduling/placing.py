"""The list scheduler that builds every schedule: tasks go one by one into the earliest gap that holds them."""

import math
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, inlined, kernel
from lautomata.mapping.model.graph import Schedule, Side

EARLIEST = -1
"""In place of a machine: take the one where the task ends first, counting its toll."""
GUIDED = -2
"""In place of a machine: take the one that adds least to the long paths, given where later tasks stood before."""


class Guide(NamedTuple):
    """What the last schedule tells about the tasks that are still to be placed."""

    machine: Ints
    tail: Floats
    """The time from each task's start to the end of that schedule, were everything as late as it can be."""
    favourite: Ints
    """A machine for each task, whose score is lowered by its `bonus`."""
    bonus: Floats


class Scoring(NamedTuple):
    """How a guided task rates machines. The unit is that of time."""

    width: float = 1.0
    """A path this much shorter than the longest counts about a third as much."""
    level: float = 0.0
    """The makespan aimed at; it stands in for the longest path while that is shorter."""
    haste: float = 1.0
    """The weight of path lengths."""
    eagerness: float = 0.0
    """The weight of the task's own path through the graph, whether or not that is long."""
    traffic: float = 0.0
    """The charge for a unit of data that changes machine."""


class Bench(NamedTuple):
    """Working space. The first five are by machine; a gap takes the number of the task that ends it."""

    free: Floats
    pending: Floats
    ready: Floats
    needed: Floats
    last_gap: Ints
    gap_from: Floats
    gap_to: Floats
    gap_before: Ints
    following: Floats


def new_bench(tasks: int, machines: int) -> Bench:
    free, pending, ready, needed = np.zeros((4, machines))
    gap_from, gap_to, following = np.zeros((3, tasks))
    last_gap, gap_before = np.zeros(machines, dtype=np.int64), np.zeros(tasks, dtype=np.int64)
    return Bench(free, pending, ready, needed, last_gap, gap_from, gap_to, gap_before, following)


@kernel
def place(
    times: Floats,
    side: Side,
    other: Side,
    plan: Schedule,
    toll: Floats,
    guide: Guide,
    scoring: Scoring,
    bench: Bench,
    limit: float,
) -> float:
    """Schedule the tasks in `plan.order`, and return the makespan, or infinity as soon as it passes `limit`.

    `plan.machine` holds each task's machine, or `EARLIEST` or `GUIDED`, and is left holding the machines taken.
    `other` is the mirror image of `side`. `toll` is added to each task's score on each machine.
    """
    guided = _prepare(times, plan, guide, bench)
    makespan = 0.0
    for task in plan.order:
        machine = plan.machine[task]
        if guided:
            bench.pending[guide.machine[task]] = bench.following[task]
        if machine >= 0:
            ready = arrival(side, task, machine, plan.machine, plan.end)
        else:
            _arrivals(side, task, plan.machine, plan.end, bench.ready)
            if machine == EARLIEST:
                machine = _earliest(times[task], toll[task], bench)
            else:
                _arrivals(other, task, guide.machine, guide.tail, bench.needed)
                machine = _least_harmful(times, side, other, task, plan, toll, guide, scoring, bench)
            ready = bench.ready[machine]
        duration = times[task, machine]
        start, gap = _opening(bench, machine, ready, duration)
        if duration > 0.0:
            _occupy(bench, machine, task, gap, start, start + duration)
        plan.machine[task], plan.start[task], plan.end[task] = machine, start, start + duration
        makespan = max(makespan, start + duration + other.release[task, machine])
        if makespan > limit:
            return math.inf
    return makespan


@inlined
def arrival(side: Side, task: int, machine: int, machines: Ints, end: Floats) -> float:
    """Return when the last input of `task` reaches `machine`."""
    ready: float = side.release[task, machine]
    for edge in range(side.first[task], side.first[task + 1]):
        parent = side.parent[edge]
        ready = max(ready, end[parent] + side.size[edge] * side.delay[machines[parent], machine])
    return ready


@inlined
def _arrivals(side: Side, task: int, machines: Ints, end: Floats, ready: Floats) -> None:
    """`arrival` for all machines at once, which reads each edge only once."""
    for machine in range(len(ready)):
        ready[machine] = side.release[task, machine]
    for edge in range(side.first[task], side.first[task + 1]):
        parent = side.parent[edge]
        sent, size, delay = end[parent], side.size[edge], side.delay[machines[parent]]
        for machine in range(len(ready)):
            ready[machine] = max(ready[machine], sent + size * delay[machine])


@inlined
def _prepare(times: Floats, plan: Schedule, guide: Guide, bench: Bench) -> bool:
    """Empty the machines. If any task is guided, note the longest tail that waits behind each task on its machine."""
    for machine in range(times.shape[1]):
        bench.free[machine], bench.pending[machine], bench.last_gap[machine] = 0.0, 0.0, -1
    least = 0
    for task in range(len(times)):
        least = min(least, plan.machine[task])
    if least == GUIDED:
        for position in range(len(times) - 1, -1, -1):
            task = plan.order[position]
            machine = guide.machine[task]
            bench.following[task] = bench.pending[machine]
            if times[task, machine] > 0.0:
                bench.pending[machine] = max(bench.pending[machine], guide.tail[task])
    return least == GUIDED


@inlined
def _opening(bench: Bench, machine: int, ready: float, duration: float) -> tuple[float, int]:
    """Return the earliest start on a machine, and the gap that it lies in, or -1 if it is after every task."""
    if duration == 0.0:
        return ready, -1
    start, found, gap = max(ready, bench.free[machine]), -1, bench.last_gap[machine]
    while gap >= 0 and bench.gap_to[gap] >= ready + duration:
        if bench.gap_from[gap] + duration <= bench.gap_to[gap]:
            start, found = max(ready, bench.gap_from[gap]), gap
        gap = bench.gap_before[gap]
    return start, found


@inlined
def _occupy(bench: Bench, machine: int, task: int, gap: int, start: float, end: float) -> None:
    if gap < 0:
        bench.gap_from[task], bench.gap_to[task] = bench.free[machine], start
        bench.gap_before[task] = bench.last_gap[machine]
        if start > bench.free[machine]:
            bench.last_gap[machine] = task
        bench.free[machine] = end
    else:
        if start > bench.gap_from[gap]:
            bench.gap_from[task], bench.gap_to[task] = bench.gap_from[gap], start
            bench.gap_before[task], bench.gap_before[gap] = bench.gap_before[gap], task
        bench.gap_from[gap] = end


@inlined
def _earliest(times: Floats, toll: Floats, bench: Bench) -> int:
    chosen, least = 0, math.inf
    for machine in range(len(times)):
        ready, duration = bench.ready[machine], times[machine]
        if ready + duration + toll[machine] < least:
            score = _opening(bench, machine, ready, duration)[0] + duration + toll[machine]
            if score < least:
                chosen, least = machine, score
    return chosen


@inlined
def _least_harmful(
    times: Floats,
    side: Side,
    other: Side,
    task: int,
    plan: Schedule,
    toll: Floats,
    guide: Guide,
    scoring: Scoring,
    bench: Bench,
) -> int:
    """Return the machine on which `task` adds least to a smooth maximum of the paths that cross this moment.

    What is placed gives the exact time up to here, and the guide the time from here on. So each choice is
    judged by the whole schedule, at the price of one step of HEFT.
    """
    chosen: int = guide.machine[task]
    least = math.inf
    level = max(bench.ready[chosen], bench.free[chosen]) + times[task, chosen]
    level = max(scoring.level, level + max(bench.needed[chosen], bench.pending[chosen]))
    for machine in range(times.shape[1]):
        level = max(level, bench.free[machine] + bench.pending[machine])
    slope = 0.25 / scoring.width
    for machine in range(times.shape[1]):
        duration, needed, pending = times[task, machine], bench.needed[machine], bench.pending[machine]
        start, gap = _opening(bench, machine, bench.ready[machine], duration)
        if gap >= 0 or duration == 0.0:
            harm = _stress((start + duration + needed - level) * slope)
        else:
            harm = _stress((start + duration + max(needed, pending) - level) * slope)
            harm -= _stress((bench.free[machine] + pending - level) * slope)
        score = scoring.haste * scoring.width * harm + scoring.eagerness * (start + duration + needed)
        score += toll[task, machine] - (guide.bonus[task] if machine == guide.favourite[task] else 0.0)
        if scoring.traffic > 0.0:
            kept = _local(side, task, machine, plan.machine) + _local(other, task, machine, guide.machine)
            score -= scoring.traffic * kept
        if score < least:  # never true of a barred machine, whose score is infinite or NaN
            chosen, least = machine, score
    return chosen


@inlined
def _stress(excess: float) -> float:
    """A cheap stand-in for exp(4 `excess`)."""
    root = max(0.0, 1.0 + excess)
    return (root * root) * (root * root)


@inlined
def _local(side: Side, task: int, machine: int, machines: Ints) -> float:
    volume = 0.0
    for edge in range(side.first[task], side.first[task + 1]):
        volume += side.size[edge] if machines[side.parent[edge]] == machine else 0.0
    return volume
