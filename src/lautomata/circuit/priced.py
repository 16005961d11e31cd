"""The default policy: links quote prices, and an automaton learns which paths are worth asking."""

from typing import NamedTuple

import numpy as np

from lautomata._compile import Floats, Ints, Ints32, inlined
from lautomata.automata.moves import draw, reward
from lautomata.circuit.policy import MAX_PATHS, REFUSE, Policy, View, links_of
from lautomata.errors import check_count, check_number
from lautomata.network.sampling import uniform
from lautomata.network.topology import Topology


class Market(NamedTuple):
    price: Floats
    first_price: Ints32
    mean_busy: Floats
    offered: Floats
    ticks: Ints
    untried: Floats
    attempts: int
    step: float
    k: Floats


K = np.array([0.3, 2.0, 0.02, 0.002, 0.9, 1, 0, 0, 0, 0])


def automata(paths: int | None = None, attempts: int = 3, a: float = 0.003, learning: bool = True) -> Policy:
    check_count("attempts", attempts, 1, MAX_PATHS)
    step = check_number("a", a, 0, 1) * learning

    def prepare(topology: Topology, previous: Market | None) -> Market:
        if previous is not None:
            return previous
        circuits = topology.network.capacity.astype(np.int64)
        first_price = (np.cumsum(circuits + 1) - circuits - 1).astype(np.int32)
        price = np.zeros(int((circuits + 1).sum()))
        price[first_price] = np.inf
        links = len(circuits)
        return Market(
            price,
            first_price,
            np.zeros(links),
            np.zeros(links),
            np.zeros(1, dtype=np.int64),
            np.zeros(MAX_PATHS),
            attempts,
            step,
            K.copy(),
        )

    return Policy("automata", _ask, paths=paths, first_share=K[4], learns=True, prepare=prepare, tick=_measure)


@inlined
def _cost(view: View, market: Market, pair: int, path: int) -> float:
    cost = 0.0
    for link in links_of(view, pair, path):
        cost += market.price[np.uint32(market.first_price[link] + view.free[link])]
    return cost


def _ask(view: View, market: Market, pair: int) -> tuple[int, int]:
    p = view.p[pair][: view.paths[pair]]
    best = path = draw(p, uniform(view.dice))
    least, attempts = _cost(view, market, pair, best), 1
    if least > market.k[0]:
        untried, left = market.untried[: len(p)], 1.0
        for other in range(len(p)):
            untried[other] = p[other]
        while attempts < min(market.attempts, len(p)) and least > market.k[0]:
            left -= untried[path]
            untried[path] = 0.0
            path = draw(untried, uniform(view.dice) * left)
            cost, attempts = _cost(view, market, pair, path), attempts + 1
            if cost < least:
                best, least = path, cost
    if least >= market.k[1]:
        return REFUSE, attempts
    reward(p, best, market.step, market.k[3])
    return best, attempts


def _measure(view: View, market: Market) -> None:
    market.ticks[0] += 1
    weight = max(market.k[2], 2.0 / (market.ticks[0] + 1))
    for link in range(len(view.free)):
        circuits = view.capacity[link]
        if circuits > 0:
            market.mean_busy[link] += weight * (circuits - view.free[link] - market.mean_busy[link])
            if (link + market.ticks[0]) % 8 == 0:
                _reprice(market, link, circuits)


@inlined
def _reprice(market: Market, link: int, circuits: int) -> None:
    prices = market.price[market.first_price[link] :]
    offered = max(market.offered[link], market.mean_busy[link], 1e-9)
    blocking = 1.0
    for busy in range(circuits):
        prices[circuits - busy] = blocking
        blocking = max(offered * blocking / (busy + 1 + offered * blocking), 1e-200)
    for free in range(1, circuits + 1):
        prices[free] = blocking / prices[free]
    carried = offered * (1.0 - blocking)
    slope = 1.0 - blocking * (1.0 + circuits - carried)
    market.offered[link] = min(offered + (market.mean_busy[link] - carried) / max(slope, 1e-3), 3.0 * circuits + 10)
