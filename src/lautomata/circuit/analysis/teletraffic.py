"""Answers that need no simulation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.errors import check_count, check_number
from lautomata.circuit.analysis.bounds import Bound, bound_on
from lautomata.circuit.dimensioning import dimension
from lautomata.network.erlang import circuits_for as circuits_for, erlang_b as erlang_b, losses
from lautomata.network.model import Network
from lautomata.network.topology import Topology


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """Blocking overall, on each link, and for each of the network's pairs."""

    blocking: float
    links: Floats
    pairs: Floats


@dataclass(frozen=True)
class Split:
    """Each group's share of the calls, and the blocking that results."""

    shares: tuple[float, ...]
    blocking: float


def lower_bound(network: Network) -> Bound:
    """Return the share of calls that any routing must lose, by the max-flow LP and by Erlang's cut bound.

    >>> triangle = Network.build(
    ...     "ABC", [("A", "B", 10), ("A", "C", 10), ("B", "C", 10)], [("A", "B", 16), ("A", "C", 6), ("B", "C", 6)]
    ... )
    >>> bound = lower_bound(triangle)
    >>> print(f"{bound.lp:.6f} {bound.cut:.6f}")
    0.071429 0.164250
    """
    network = dimension(network)
    return bound_on(Topology(network, network.capacity > 0), network.demand)


def erlang_fixed_point(network: Network) -> FixedPoint:
    """Approximate the blocking on shortest paths, taking links as independent.

    Each link's blocking is Erlang B of the load that the other links of each route let through.
    """
    network = dimension(network)
    topology = Topology(network, network.capacity > 0)
    table = topology.paths(1)
    table.ensure(np.arange(len(network.pairs)))
    starts, ends = table.paths.bounds.astype(np.int64).T
    route = np.repeat(np.arange(len(starts)), ends - starts)
    link = table.paths.links[np.arange(len(route)) + (ends - np.cumsum(ends - starts))[route]]
    blocking, answer = np.zeros(len(network.links)), np.empty(len(network.links))
    step, last_gap = 0.5, np.inf
    for _ in range(10_000):
        passing = np.exp(np.bincount(route, np.log1p(-blocking[link]), len(starts))) * topology.connected()
        offered = np.bincount(link, (network.demand * passing)[route] / (1 - blocking[link]), len(blocking))
        losses(offered.astype(np.float64), network.capacity, answer)
        gap = np.abs(answer - blocking).max()
        if gap < 1e-11:
            break
        if gap > last_gap:  # on long routes a large step overshoots
            step = max(step / 2, 0.01)
        blocking, last_gap = blocking + step * (answer - blocking), gap
    return FixedPoint(float(1 - network.demand @ passing / network.demand.sum()), blocking, 1 - passing)


def optimal_split(load: float, circuits: Sequence[int]) -> Split:
    """Share `load` erlangs among parallel groups, one try a call, so that fewest are lost.

    At the optimum the groups in use have the same marginal loss, E (1 + C - x (1 - E)) at x erlangs.

    >>> split = optimal_split(16, [20, 4])
    >>> print(f"{split.shares[0]:.6f} {split.blocking:.6f}")
    0.889550 0.037596
    """
    from scipy.optimize import brentq

    load = check_number("load", load, 0, 1e9, above=True)
    check_count("the number of groups", len(circuits), 1)
    groups = [check_count("a group's circuits", size, 1, 10**9) for size in circuits]

    def log_marginal(offered: float, size: int) -> float:
        lost = erlang_b(offered, size)
        return float(np.log(max(lost * (1 + size - offered * (1 - lost)), 1e-300)))

    def offered_at(level: float, size: int) -> float:
        if log_marginal(load, size) <= level:
            return load
        return float(brentq(lambda offered: log_marginal(offered, size) - level, 0.0, load))

    def excess(level: float) -> float:
        return sum(offered_at(level, size) for size in groups) - load

    least = log_marginal(0.0, 1) + 1
    level = least if excess(least) >= 0 else brentq(excess, least, 1.0)
    offered = np.array([offered_at(level, size) for size in groups])
    shares = (offered / offered.sum()).tolist()
    return Split(tuple(shares), sum(p * erlang_b(p * load, size) for p, size in zip(shares, groups, strict=True)))
