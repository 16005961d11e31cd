"""The classical schemes in which the source picks a whole path."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lautomata._core.compiling import Ints32, inlined
from lautomata._core.errors import check_count
from lautomata._core.random import uniform
from lautomata.circuit.engine.policy import REFUSE, CallPolicy, CallView, free_circuits, links_of
from lautomata.network.topology import Topology

_USUAL_RESERVE = 0.3  # times the root of a link's circuits, since its occupancy swings by that root


def shortest() -> CallPolicy:
    """One path, the shortest by `weight`."""
    return CallPolicy("shortest", _shortest, paths=1)


def alternate(paths: int | None = None, reserve: int | None = None) -> CallPolicy:
    """The candidate paths in order. All but the first need more than `reserve` free circuits on every link."""
    return CallPolicy("alternate", _alternate, paths=paths, wide=True, prepare=_reserves(reserve))


def dar(paths: int | None = 4, reserve: int | None = None) -> CallPolicy:
    """Dynamic alternative routing: the first path, then one remembered alternative, redrawn when it fails."""
    return CallPolicy("dar", _dar, paths=paths, wide=True, memory=1, prepare=_reserves(reserve))


def least_busy(paths: int | None = None, reserve: int | None = None) -> CallPolicy:
    """The first path, or else the alternative with most circuits to spare on its fullest link."""
    return CallPolicy("least-busy", _least_busy, paths=paths, wide=True, prepare=_reserves(reserve))


def _reserves(reserve: int | None) -> Callable[[Topology, Any], Ints32]:
    if reserve is not None:
        check_count("reserve", reserve, 0, 10**9)

    def prepare(topology: Topology, previous: Any) -> Ints32:
        circuits = topology.network.capacity
        kept = np.rint(_USUAL_RESERVE * np.sqrt(circuits)) if reserve is None else np.full(len(circuits), reserve)
        return kept.astype(np.int32)

    return prepare


@inlined
def _spare(view: CallView, reserve: Ints32, pair: int, path: int) -> int:
    least = 1 << 30
    for link in links_of(view, pair, path):
        least = min(least, int(view.free[link] - reserve[link]))
    return least


def _shortest(view: CallView, own: Any, pair: int) -> tuple[int, int]:
    return 0, 1


def _alternate(view: CallView, reserve: Ints32, pair: int) -> tuple[int, int]:
    if free_circuits(view, pair, 0) > 0:
        return 0, 1
    for path in range(1, view.paths[pair]):
        if _spare(view, reserve, pair, path) > 0:
            return path, path + 1
    return REFUSE, int(view.paths[pair])


def _dar(view: CallView, reserve: Ints32, pair: int) -> tuple[int, int]:
    if view.paths[pair] == 1 or free_circuits(view, pair, 0) > 0:
        return 0, 1
    remembered = 1 + int(view.memory[pair, 0])
    if _spare(view, reserve, pair, remembered) > 0:
        return remembered, 2
    view.memory[pair, 0] = int(uniform(view.dice) * (view.paths[pair] - 1))
    return REFUSE, 2


def _least_busy(view: CallView, reserve: Ints32, pair: int) -> tuple[int, int]:
    if free_circuits(view, pair, 0) > 0:
        return 0, 1
    best, most = REFUSE, 0
    for path in range(1, view.paths[pair]):
        spare = _spare(view, reserve, pair, path)
        if spare > most:
            best, most = path, spare
    return best, int(view.paths[pair])
