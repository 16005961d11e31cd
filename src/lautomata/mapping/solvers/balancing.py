"""A start for graphs with few edges, where the makespan is little more than the largest load."""

import math

import numpy as np
from numpy.random import Generator

from lautomata._core.compiling import Floats, Ints, inlined, kernel
from lautomata.mapping.scheduling.bounds import machine_prices
from lautomata.mapping.solvers.changes import pick


def balanced(times: Floats, tries: int, rng: Generator) -> Ints:
    """Return a machine for each task such that the largest load is low, after so many `tries` at a move or swap.

    The prices of the load bound say where each task belongs. Annealing then evens out what rounding leaves.
    """
    prices = machine_prices(times)
    machine: Ints = (times * prices).argmin(axis=1)
    lengths = times[np.arange(len(times)), machine]
    load, best = np.bincount(machine, lengths, times.shape[1]).astype(np.float64), machine.copy()
    if lengths.any():
        _anneal(times, prices, machine, load, best, float(lengths.mean()), tries, rng)
    return best


@kernel
def _anneal(
    times: Floats, prices: Floats, machine: Ints, load: Floats, best: Ints, unit: float, tries: int, rng: Generator
) -> None:
    """Minimise the priced loads, plus the squares of their excess over the mean, which weigh ever more."""
    tasks, machines = times.shape
    rounds, lowest = tries // tasks, math.inf
    for done in range(rounds):
        level = largest = 0.0
        for one in range(machines):
            level, largest = level + prices[one] * load[one], max(largest, load[one])
        if largest < lowest:
            lowest = largest
            for task in range(tasks):
                best[task] = machine[task]
        heat = 0.05 * unit / machines * 0.02 ** (done / rounds)
        stiffness = 0.1 / unit * 30.0 ** (done / rounds)
        for task in range(tasks):
            partner = pick(rng, tasks + tasks // 2)  # past the last task, there is none
            source, target = machine[task], machine[partner] if partner < tasks else pick(rng, machines)
            if source == target:
                continue
            left, right = load[source] - times[task, source], load[target] + times[task, target]
            if partner < tasks:
                left, right = left + times[partner, source], right - times[partner, target]
            rise = prices[source] * (_strain(left - level, stiffness) - _strain(load[source] - level, stiffness))
            rise += prices[target] * (_strain(right - level, stiffness) - _strain(load[target] - level, stiffness))
            if rise < 10 * heat and rise < -heat * math.log(1.0 - rng.random()):
                machine[task], load[source], load[target] = target, left, right
                if partner < tasks:
                    machine[partner] = source


@inlined
def _strain(excess: float, stiffness: float) -> float:
    return excess + stiffness * excess * excess
