"""The default policy: links quote prices, and an automaton learns which paths are worth asking."""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, inlined
from lautomata._core.errors import check_count, check_number
from lautomata._core.random import uniform
from lautomata.automata.moves import draw, reward
from lautomata.circuit.engine.policy import MAX_PATHS, REFUSE, CallPolicy, CallView, links_of
from lautomata.circuit.policies.prices import LinkPrices, bid, forget, new_market, price_of, refresh
from lautomata.network.topology import Topology

_CHEAP = 0.12
"""Below this price, in calls displaced, it is not worth asking further."""
_DOUBT = 0.15
"""Added to the runner-up's price in a bid. The paths often share links, so it is less of a way out than it seems."""
_DETOUR, _LONG_DETOUR = 0.08, 0.2
"""Charged for each link more than the first path has, and at most. Otherwise calls spread while links are idle."""
_FLOOR = 0.0005


class _PricedState(NamedTuple):
    market: LinkPrices
    untried: Floats
    attempts: int
    step: float


def automata(paths: int | None = None, attempts: int = 3, a: float = 0.005, learning: bool = True) -> CallPolicy:
    """Ask the price of up to `attempts` paths, drawn by the pair's automaton, and take the cheapest if it pays.

    The automaton then pursues that path by the step `a`. Without `learning` it keeps its first probabilities.
    """
    attempts, step = check_count("attempts", attempts, 1, MAX_PATHS), check_number("a", a, 0, 1) if learning else 0.0

    def prepare(topology: Topology, previous: _PricedState | None) -> _PricedState:
        if previous is None:
            return _PricedState(new_market(topology.network.capacity), np.zeros(2 * MAX_PATHS), attempts, step)
        forget(previous.market)
        return previous

    return CallPolicy(
        "automata", _ask, paths=paths, wide=True, first_share=0.9, learns=True, prepare=prepare, tick=_reprice
    )


def _ask(view: CallView, own: _PricedState, pair: int) -> tuple[int, int]:
    p = view.p[pair][: view.paths[pair]]
    best = path = draw(p, uniform(view.dice))
    least, next_least, attempts = _cost(view, own.market, pair, best), np.inf, 1
    if least > _CHEAP:
        untried, left = own.untried[: len(p)], 1.0
        for other in range(len(p)):
            untried[other] = p[other]
        while attempts < min(own.attempts, len(p)) and least > _CHEAP:
            left -= untried[path]
            untried[path] = 0.0
            path = draw(untried, uniform(view.dice) * left)
            cost, attempts = _cost(view, own.market, pair, path), attempts + 1
            best = path if cost < least else best
            least, next_least = min(least, cost), min(next_least, max(least, cost))
    bid(view, own.market, links_of(view, pair, best), min(1.0, next_least + _DOUBT) - least)
    if least >= 1.0:  # it would displace more than itself
        return REFUSE, attempts
    reward(p, best, own.step, _FLOOR)
    return best, attempts


@inlined
def _cost(view: CallView, market: LinkPrices, pair: int, path: int) -> float:
    links = links_of(view, pair, path)
    cost = min(_DETOUR * max(len(links) - len(links_of(view, pair, 0)), 0), _LONG_DETOUR)
    for link in links:
        cost += price_of(view, market, link)
    return cost


def _reprice(view: CallView, own: _PricedState, elapsed: float) -> None:
    refresh(view, own.market, elapsed)
