"""HEFT, CPOP and PEFT, and the variants of them that a search starts from."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, kernel
from lautomata.mapping.model.graph import Schedule, Side, TaskGraph, new_plan
from lautomata.mapping.scheduling.placing import EARLIEST, Guide, Scoring, new_bench, place


class Built(NamedTuple):
    """A plan with its makespan. If it is `mirrored`, its times run backwards from the end."""

    plan: Schedule
    makespan: float
    mirrored: bool = False


def heft(graph: TaskGraph) -> Built:
    """Take the tasks by their mean distance to the end, and give each the machine where it ends first.

    Topcuoglu, Hariri and Wu's Heterogeneous Earliest Finish Time. With `TaskGraph.on` it rates a platform cheaply.
    """
    return build(graph, by_priority(graph.ahead, _ranks(graph.times, graph.mirror)))


def cpop(graph: TaskGraph) -> Built:
    """Like HEFT, but by the longest path through each task, and with the critical path on the machine that suits it."""
    upward = _ranks(graph.times, graph.mirror)
    priority = upward + _ranks(graph.times, graph.ahead) - _mean_times(graph.times)
    first, child = graph.mirror.first, graph.mirror.parent
    path, choices = [], np.flatnonzero(np.diff(graph.ahead.first) == 0)
    while len(choices):
        path.append(choices[priority[choices].argmax()])
        choices = child[first[path[-1]] : first[path[-1] + 1]]
    machine, lengths = np.full(len(priority), EARLIEST), graph.times[path].sum(axis=0)
    if np.isfinite(lengths.min()):  # else no machine may run the whole path
        machine[path] = lengths.argmin()
    return build(graph, by_priority(graph.ahead, priority), machine)


def peft(graph: TaskGraph) -> Built:
    """Like HEFT, but looking ahead with a table of the least time left after each task on each machine.

    Arabnejad and Barbosa's Predict Earliest Finish Time.
    """
    table = time_left(graph.times, graph.mirror, _mean_delay(graph.ahead.delay))
    allowed = np.isfinite(graph.times)
    return build(graph, by_priority(graph.ahead, (table * allowed).sum(axis=1) / allowed.sum(axis=1)), toll=table)


def build(graph: TaskGraph, order: Ints, machine: Ints | None = None, toll: Floats | None = None) -> Built:
    """Place the tasks in `order`, each on its `machine`, or else where its end plus its `toll` is least."""
    plan = new_plan(len(order))
    plan.order[:], plan.machine[:] = order, EARLIEST if machine is None else machine
    toll = np.zeros(graph.times.shape) if toll is None else toll
    unguided, bench = Guide(plan.machine, plan.end, plan.machine, plan.end), new_bench(*graph.times.shape)
    return Built(plan, place(graph.times, graph.ahead, graph.mirror, plan, toll, unguided, Scoring(), bench, math.inf))


def forwards(graph: TaskGraph, built: Built) -> Built:
    """Return `built` with time running forwards and every task as early as it can be. It gets no longer."""
    if not built.mirrored:
        return built
    order = built.plan.order[::-1]
    return build(graph, order[np.argsort(-built.plan.end[order], kind="stable")], built.plan.machine)


def variants(graph: TaskGraph) -> Iterator[Built]:
    """Yield HEFT on the graph and its mirror image, with and without looking ahead, on fewer and fewer machines.

    Where transfers are slow, HEFT spreads tasks too eagerly, and one of these is often far better.
    """
    times, machines = graph.times, graph.times.shape[1]
    slowest = np.where(np.isfinite(times), times, 0).max(axis=1, keepdims=True)
    fastest = np.argsort(np.minimum(times, 2 * slowest).sum(axis=0), kind="stable")
    counts = {machines, *(count for count in (1, 2, 3, machines // 2, 3 * machines // 4) if 0 < count < machines)}
    for count in sorted(counts, reverse=True):
        few = times.copy()
        few[np.ix_(np.isfinite(times[:, fastest[:count]]).any(axis=1), fastest[count:])] = np.inf
        for mirrored in (False, True):
            view = TaskGraph(few, graph.mirror, graph.ahead) if mirrored else graph._replace(times=few)
            order = by_priority(view.ahead, _ranks(few, view.mirror))
            for toll in (None, time_left(few, view.mirror, _mean_delay(view.ahead.delay))):
                yield build(view, order, toll=toll)._replace(mirrored=mirrored)


def by_deadline(graph: TaskGraph, deadline: Floats) -> Built:
    """HEFT with the tasks taken by how soon they must start for every deadline to be met."""
    due = np.isfinite(deadline)
    spare = np.where(due, deadline[due].max() - deadline, 0.0) + due * _ranks(graph.times, graph.mirror).max()
    urgent = graph.mirror._replace(release=graph.mirror.release + spare[:, None])
    return build(graph, by_priority(graph.ahead, _ranks(graph.times, urgent)))


def by_priority(side: Side, priority: Floats) -> Ints:
    """Return the tasks by falling priority, each as soon after its parents as its priority allows."""
    # Priorities that differ only by rounding are ties, and go to the task that is listed first.
    ranking = np.argsort(-np.round(priority / (priority.max() or 1.0), 12), kind="stable")
    order = np.empty_like(ranking)
    _ready_first(side, ranking, np.argsort(ranking), order, np.empty((2, len(ranking)), np.int64))
    return order


@kernel(allocates=True)
def _ready_first(side: Side, ranking: Ints, rank: Ints, order: Ints, waiting: Ints) -> None:
    """Go down the `ranking`. A task that lacks a parent waits for it, and those set free go first, by rank."""
    waiter, next_waiter = waiting[0], waiting[1]
    for task in range(len(order)):
        waiter[task] = -1
    count, placed, free = 0, -2, [0]
    for position in range(len(order)):
        if position:
            free.append(position)
        while free:
            task, missing = ranking[heapq.heappop(free)], -1
            for edge in range(side.first[task], side.first[task + 1]):
                parent = side.parent[edge]
                if waiter[parent] != placed and (missing < 0 or rank[parent] > rank[missing]):
                    missing = parent
            if missing >= 0:
                next_waiter[task], waiter[missing] = waiter[missing], task
                continue
            order[count], count = task, count + 1
            freed, waiter[task] = waiter[task], placed
            while freed >= 0:
                heapq.heappush(free, rank[freed])
                freed = next_waiter[freed]


def _mean_times(times: Floats) -> Floats:
    allowed = np.isfinite(times)
    means: Floats = times.sum(axis=1, where=allowed) / allowed.sum(axis=1)
    return means


def _mean_delay(delay: Floats) -> float:
    """The published heuristics divide by the mean bandwidth."""
    return (delay.size - len(delay)) / float((1 / delay[delay > 0]).sum()) if delay.any() else 0.0


def _ranks(times: Floats, side: Side) -> Floats:
    """Return the longest path from the start of `side` to the end of each task, by mean times and transfers."""
    means = _mean_times(times)[:, None]
    alone = side._replace(release=side.release.min(axis=1, keepdims=True))
    return (_longest(means, alone, _mean_delay(side.delay), False) + means)[:, 0]


def time_left(times: Floats, side: Side, delay: float) -> Floats:
    """Return the least time that precedes each task on each machine in `side`, were no machine ever busy.

    On the mirror image that is the time left after the task: PEFT's optimistic cost table.
    """
    return _longest(times, side, delay, True)


def _longest(times: Floats, side: Side, delay: float, may_stay: bool) -> Floats:
    table = side.release.copy()
    _fill_longest(times, side, delay, may_stay, table, np.empty(len(times)))
    return table


@kernel
def _fill_longest(times: Floats, side: Side, delay: float, may_stay: bool, table: Floats, soonest: Floats) -> None:
    for task in side.order:
        for edge in range(side.first[task], side.first[task + 1]):
            parent = side.parent[edge]
            sent = soonest[parent] + side.size[edge] * delay
            for machine in range(times.shape[1]):
                stayed = table[parent, machine] + times[parent, machine] if may_stay else math.inf
                table[task, machine] = max(table[task, machine], min(sent, stayed))
        soonest[task] = math.inf
        for machine in range(times.shape[1]):
            soonest[task] = min(soonest[task], table[task, machine] + times[task, machine])
