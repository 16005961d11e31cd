"""Distance-vector routing by queue lengths."""

from typing import NamedTuple

import numpy as np

from lautomata._core.errors import check_number
from lautomata.packet.engine.events import MESSAGE, NEWS, Record
from lautomata.packet.engine.policy import REFUSE, PacketPolicy, PacketView, Setting, Timing, arcs_of, wait_at
from lautomata.packet.policies import vectors
from lautomata.packet.scales import Scales


class _DistanceVector(NamedTuple):
    tables: vectors.VectorTables
    smoothing: float


def distance_vector(period: float | None = None, smoothing: float = 0.002) -> PacketPolicy:
    """As in the early ARPANET: each node adds its queues to its neighbours' delays, and tells them its least.

    Each `period` a queue's figure moves by the share `smoothing` toward its present length. The ARPANET's was 1,
    with which routes swing and loop.
    """
    period, smoothing = vectors.checked_period(period), check_number("smoothing", smoothing, 0, 1, above=True)

    def prepare(setting: Setting) -> _DistanceVector:
        return _DistanceVector(vectors.new_tables(setting, period), smoothing)

    def timing(scales: Scales) -> Timing:
        longest = vectors.longest_period(scales, period)
        return Timing(longest, longest / smoothing)

    return PacketPolicy("distance-vector", _least_delay, prepare=prepare, hear=_hear, metric="delay", timing=timing)


def _least_delay(view: PacketView, own: _DistanceVector, packet: Record) -> int:
    best, least = REFUSE, np.inf
    for arc in arcs_of(view, packet.node):
        distance = vectors.distance_via(own.tables, arc, packet.target)
        best, least = arc if distance < least else best, min(least, distance)
    return best


def _hear(view: PacketView, own: _DistanceVector, event: Record) -> None:
    if event.kind == MESSAGE:
        vectors.receive(view, own.tables, event)
    elif event.kind == NEWS:
        vectors.reset(view, own.tables, event.node)
    else:
        for arc in arcs_of(view, event.node):
            if view.map.length[arc] < np.inf:
                delay = view.map.length[arc] + wait_at(view, arc, event.time)
                own.tables.link_costs[arc] += own.smoothing * (delay - own.tables.link_costs[arc])
        vectors.compute(view, own.tables, event.node)
        vectors.announce(view, own.tables, event)
