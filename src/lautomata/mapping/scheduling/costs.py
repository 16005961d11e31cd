"""The compiled measurement of a schedule, and its cost under weights and limits."""

from typing import NamedTuple

from lautomata._core.compiling import Floats, Ints, inlined, kernel
from lautomata._core.compiling.intrinsics import call_metric
from lautomata.mapping.model import metrics
from lautomata.mapping.model.graph import Schedule, TaskGraph

BROKEN = 1e6
"""A schedule that breaks a limit costs at least this, so any that keeps them all is better."""


class Goal(NamedTuple):
    """What is wanted. The first three are by metric: those of `METRICS`, then the user's own."""

    weight: Floats
    """The cost of one unit."""
    limit: Floats
    scale: Floats
    power: Floats
    idle_power: Floats
    price: Floats
    deadline: Floats
    home: Ints
    """The machine on which each task counts as not moved, or -1."""
    own: Ints
    """The addresses of the user's metrics, as C functions of machines, starts, ends and their length."""


class MetricBuffer(NamedTuple):
    """Each metric's value, each machine's busy time, and a copy of the schedule for the user's code."""

    values: Floats
    load: Floats
    copy: Schedule


@kernel
def measure(graph: TaskGraph, goal: Goal, schedule: Schedule, makespan: float, buffer: MetricBuffer) -> float:
    """Put every metric of `schedule` in `buffer.values`, and return its cost."""
    values, load, parents = buffer.values, buffer.load, graph.parents
    for machine in range(len(load)):
        load[machine] = 0.0
    volume = lateness = moves = 0.0
    for task in range(len(schedule.machine)):
        machine = schedule.machine[task]
        load[machine] += graph.times[task, machine]
        lateness += max(0.0, schedule.end[task] - goal.deadline[task])
        moves += goal.home[task] >= 0 and goal.home[task] != machine
        for edge in range(parents.first[task], parents.first[task + 1]):
            volume += parents.size[edge] if schedule.machine[parents.task[edge]] != machine else 0.0
    energy = money = total = most = 0.0
    for machine in range(len(load)):
        energy += load[machine] * goal.power[machine] + max(0.0, makespan - load[machine]) * goal.idle_power[machine]
        money += load[machine] * goal.price[machine]
        total, most = total + load[machine], max(most, load[machine])
    values[metrics.MAKESPAN], values[metrics.ENERGY], values[metrics.MONEY] = makespan, energy, money
    values[metrics.IMBALANCE] = most * len(load) / total if total > 0.0 else 1.0
    values[metrics.COMMUNICATION], values[metrics.LATENESS], values[metrics.MOVES] = volume, lateness, moves
    for index in range(len(goal.own)):
        copy = buffer.copy
        copy_schedule(schedule, copy)
        values[metrics.BUILT_IN + index] = call_metric(goal.own[index], copy.machine, copy.start, copy.end)
    return cost_of(goal, values)


@kernel(inline=True)
def cost_of(goal: Goal, values: Floats) -> float:
    """Return the weighted sum of `values`, plus a charge that grows with how far they pass their limits."""
    cost = excess = 0.0
    for metric in range(len(values)):
        cost += goal.weight[metric] * values[metric]
        over = (values[metric] - goal.limit[metric]) / goal.scale[metric]
        excess += over if over > metrics.ROUNDING else 0.0
    return cost + BROKEN * (1.0 + excess) if excess > 0.0 else cost


@inlined
def copy_schedule(source: Schedule, target: Schedule) -> None:
    for task in range(len(source.order)):
        target.machine[task], target.order[task] = source.machine[task], source.order[task]
    for task in range(len(source.order)):
        target.start[task], target.end[task] = source.start[task], source.end[task]
