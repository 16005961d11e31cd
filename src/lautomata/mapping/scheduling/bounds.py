"""Values that no schedule can get below."""

import math

import numpy as np

from lautomata._core.compiling import Floats, kernel
from lautomata.mapping.model import metrics
from lautomata.mapping.model.graph import TaskGraph
from lautomata.mapping.scheduling.heuristics import time_left
from lautomata.mapping.scheduling.objective import Objective
from lautomata.mapping.scheduling.transfers import transfer_time

_WORK = 20_000_000


def makespan_bound(graph: TaskGraph) -> float:
    """Return the larger of two bounds: the longest path were no machine ever busy, and the load were tasks divisible.

    The load bound is also tried on the tasks that cannot start before some time, and on those that must end early.
    """
    times, delay = graph.times, graph.parents.delay
    quickest = float(delay[delay > 0].min()) if delay.any() else 0.0
    before, after = time_left(times, graph.parents, quickest), time_left(times, graph.children, quickest)
    bound = float((before + times + after).min(axis=1).max())
    prices, barred = machine_prices(times), np.isinf(times)
    work = np.where(barred, np.inf, np.where(barred, 0.0, times) * prices).min(axis=1)
    head, tail = (np.where(barred, np.inf, table).min(axis=1) for table in (before, after))
    for wait, rest in ((head, tail), (tail, head)):
        latest = np.argsort(-wait)
        bound = max(bound, (wait[latest] + work[latest].cumsum() + np.minimum.accumulate(rest[latest])).max())
    return float(math.ceil(bound * (1 - metrics.ROUNDING)) if bound < 1e8 and _whole_numbers(graph) else bound)


def metric_bounds(objective: Objective) -> Floats:
    """Return a bound for each metric of `objective`; minus infinity for a user's own."""
    goal, times = objective.goal, objective.graph.times
    finite = np.where(np.isfinite(times), times, np.nan)
    bounds = np.zeros(len(objective.names))
    bounds[metrics.MAKESPAN] = makespan = makespan_bound(objective.graph)
    active = np.nanmin(finite * (goal.power - goal.idle_power), axis=1).sum()
    bounds[metrics.ENERGY] = max(0.0, active + makespan * goal.idle_power.sum())
    bounds[metrics.MONEY] = np.nanmin(finite * goal.price, axis=1).sum()
    bounds[metrics.IMBALANCE] = 1.0
    bounds[metrics.MOVES] = np.isinf(times[np.arange(len(times)), goal.home])[goal.home >= 0].sum()
    if np.isfinite(goal.deadline).any():
        soonest = (time_left(times, objective.graph.parents, 0.0) + times).min(axis=1)
        bounds[metrics.LATENESS] = np.maximum(soonest - goal.deadline, 0.0).sum()
    bounds[metrics.BUILT_IN :] = -math.inf
    return bounds


def _whole_numbers(graph: TaskGraph) -> bool:
    """If every time and transfer is a whole number, so is the best makespan."""
    edges, delays = graph.parents, np.unique(graph.parents.delay)
    figures = [graph.times, edges.release, *(transfer_time(edges.size, delay) for delay in delays[:3])]
    return len(delays) <= 3 and all((array == np.round(array)).all() for array in figures)


def machine_prices(times: Floats) -> Floats:
    """Return a price for each machine's time, summing to 1, under which the cheapest way to do all work is dear.

    Any prices give a bound (the dual of the linear program). The first are the best if machines differ only in speed.
    """
    allowed = np.isfinite(times)
    speed = allowed.sum(axis=0) / np.maximum(times.sum(axis=0, where=allowed), 1e-200)
    prices = np.maximum(speed / speed.sum(), 1e-12)
    prices /= prices.sum()
    best: Floats = prices.copy()
    _raise_prices(times, prices, best, np.empty(len(prices)), min(400, _WORK // times.size))
    return best


@kernel
def _raise_prices(times: Floats, prices: Floats, best: Floats, load: Floats, rounds: int) -> None:
    highest = 0.0
    for done in range(rounds):
        value = total = 0.0
        for machine in range(len(load)):
            load[machine] = 0.0
        for task in range(len(times)):
            cheapest, least = 0, math.inf
            for machine in range(len(load)):
                if times[task, machine] * prices[machine] < least:
                    cheapest, least = machine, times[task, machine] * prices[machine]
            load[cheapest] += times[task, cheapest]
            value += least
        if value <= 0.0:
            break
        step = 0.3 * 0.003 ** (done / rounds)
        for machine in range(len(load)):
            best[machine] = prices[machine] if value > highest else best[machine]
            prices[machine] *= 1.0 + step * min(load[machine] / value - 1.0, 1.0)
            total += prices[machine]
        for machine in range(len(load)):
            prices[machine] /= total
        highest = max(highest, value)
