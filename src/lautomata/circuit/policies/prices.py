"""What a link charges for its next circuit: the number of later calls that taking it is expected to displace.

Calls bid for the links on their path. A link that knows how often each bid comes is a small decision problem of
its own, and its prices are that problem's relative values. If every call bid 1, the price with k of C circuits
busy would be E(a, C) / E(a, k), E being Erlang B.
"""

from typing import Any, NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints32, inlined
from lautomata.circuit.engine.policy import CallView

_LEVELS = 32
_FULL = 2.0
"""The price of a circuit that is not there: more than any call pays."""
_PERIOD = 2.0
_MEMORY = 20.0
"""In holding times, like `_PERIOD`."""
_SLOWING = 0.02
"""How much longer each period is than the last, up to `_PERIOD`. Prices and bids need many rounds to agree."""
_QUIET_ROUNDS = 8
_NEGLIGIBLE = 1e-9
_WAITED, _OBSERVED, _ROUNDS = range(3)


class LinkPrices(NamedTuple):
    """With f circuits free, link l charges `price[first[l] + f]`. `bids` counts recent bids by link and level."""

    price: Floats
    first: Ints32
    bids: Floats
    clock: Floats
    work: Floats


def new_market(circuits: Floats) -> LinkPrices:
    sizes = circuits.astype(np.int64) + 1
    first, price = (np.cumsum(sizes) - sizes).astype(np.int32), np.zeros(sizes.sum())
    price[first] = _FULL
    return LinkPrices(price, first, np.zeros((len(sizes), _LEVELS)), np.zeros(3), np.zeros((3, sizes.max() + _LEVELS)))


def forget(market: LinkPrices) -> None:
    """Let the past count for little, as when links have failed or returned."""
    kept = min(1.0, _PERIOD / 4 / max(market.clock[_OBSERVED], _NEGLIGIBLE))
    market.bids[:] *= kept
    market.clock[_OBSERVED] *= kept
    market.clock[_ROUNDS] = 0


@inlined
def price_of(view: CallView, market: LinkPrices, link: int) -> float:
    return float(market.price[np.uint32(market.first[link] + view.free[link])])


@inlined
def bid(view: CallView, market: LinkPrices, links: Any, surplus: float) -> None:
    """Record the most that a call would have paid each link: its price, plus the call's `surplus` on this path."""
    for link in links:
        most = (surplus + price_of(view, market, link)) * _LEVELS
        market.bids[link, np.uint32(min(max(most, 0.0), _LEVELS - 1.0))] += most > 0.0


@inlined
def refresh(view: CallView, market: LinkPrices, elapsed: float) -> None:
    """Let `elapsed` holding times pass, and now and then bring the prices up to date."""
    clock = market.clock
    clock[_WAITED] += elapsed
    clock[_OBSERVED] += elapsed
    if clock[_WAITED] < min(_PERIOD, _SLOWING * clock[_ROUNDS]):
        return
    kept = _MEMORY / (_MEMORY + clock[_WAITED])
    for link in range(len(view.free)):
        circuits, rate, income = view.capacity[link], market.work[0], market.work[1]
        rate[_LEVELS] = income[_LEVELS] = 0.0
        for level in range(_LEVELS - 1, -1, -1):
            calls = market.bids[link, level] / clock[_OBSERVED]
            rate[level], income[level] = rate[level + 1] + calls, income[level + 1] + calls * (level + 0.5) / _LEVELS
            market.bids[link, level] = max(market.bids[link, level] * kept, _NEGLIGIBLE)
        # A link that is far from full seldom quotes a price that matters.
        if rate[0] + 4.0 * np.sqrt(rate[0]) > circuits or int(clock[_ROUNDS]) % _QUIET_ROUNDS == 0:
            _improve(market.price[market.first[link] :], circuits, rate, income, market.work[2])
    clock[_WAITED], clock[_OBSERVED], clock[_ROUNDS] = 0.0, clock[_OBSERVED] * kept, clock[_ROUNDS] + 1


@inlined
def _improve(price: Floats, circuits: int, rate: Floats, income: Floats, upper: Floats) -> None:
    """One step of Howard's policy iteration. `rate` and `income` sum the bids at or above each level.

    With k busy, the link takes the bids above its price p(k), and so earns income(k) - rate(k) p(k) + k p(k - 1)
    in the long run. That is the same for every k: a tridiagonal system, solved by Thomas's algorithm.
    """
    level = min(int(price[circuits] * _LEVELS + 0.5), _LEVELS)
    coupling = partial = 0.0
    for busy in range(circuits):
        above = min(int(price[circuits - busy - 1] * _LEVELS + 0.5), _LEVELS)
        pivot = 1.0 / (rate[level] + 1.0 + busy * (1.0 - coupling))
        coupling, partial = rate[above] * pivot, (income[level] - income[above] + busy * partial) * pivot
        upper[busy], price[circuits - busy], level = coupling, partial, above
    for free in range(1, circuits + 1):
        price[free] = min(max(price[free] + upper[circuits - free] * price[free - 1], _NEGLIGIBLE), 1.0)
