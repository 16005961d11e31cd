"""Neighbours tell each other how far every destination is: the part that `distance-vector` and `automata` share.

A node announces only its distance's excess over that of the empty network. The rest follows from each node's own
map, so after a failure nobody counts to infinity. Every table has the destinations side by side, which lets the
processor work on several at once.
"""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, inlined
from lautomata._core.errors import check_number
from lautomata.packet.engine.events import MESSAGE, Record
from lautomata.packet.engine.policy import REFUSE, PacketView, Setting, arcs_of, post, set_timer
from lautomata.packet.model import Scales

_SERVICES = 30
_CROSSINGS = 1.25


class Vectors(NamedTuple):
    period: Floats
    """For each node. It outlasts the node's links, so what it announced has arrived before it is overwritten."""
    quote: Floats
    """Each arc's present length."""
    onward: Floats
    """By arc: the distance from its head in the empty network, as in its tail's map."""
    beyond: Floats
    """By arc: the same, plus the excess last heard."""
    empty: Floats
    """By node: its own distance in the empty network."""
    announced: Floats


def checked_period(period: float | None) -> float | None:
    return None if period is None else check_number("period", period, 1e-9)


def longest_period(scales: Scales, period: float | None) -> float:
    return max(period or scales.period(_SERVICES), _CROSSINGS * float(scales.propagation.max()))


def new_vectors(setting: Setting, period: float | None) -> Vectors:
    """By default nodes announce every 30 service times, or less often on long links and in light traffic."""
    graph, scales, known = setting.topology.graph, setting.scales, setting.view.map
    periods = np.full(len(known.distance), period or scales.period(_SERVICES))
    np.maximum.at(periods, graph.head, _CROSSINGS * scales.propagation)
    onward, empty = known.onward.T.copy(), known.distance.T.copy()
    return Vectors(periods, known.length.copy(), onward, onward.copy(), empty, np.zeros_like(empty))


@inlined
def work_out(view: PacketView, vectors: Vectors, node: int) -> None:
    """Fill in a node's next vector from its quotes and what it has heard."""
    excess, empty = vectors.announced[node], vectors.empty[node]
    for target in range(len(excess)):
        excess[target] = np.inf
    for arc in arcs_of(view, node):
        quote, beyond = vectors.quote[arc], vectors.beyond[arc]
        for target in range(len(excess)):
            excess[target] = min(excess[target], quote + beyond[target])
    for target in range(len(excess)):
        excess[target] = excess[target] - empty[target] if excess[target] < np.inf else 0.0
    excess[node] = 0.0


@inlined
def announce(view: PacketView, vectors: Vectors, timer: Record) -> None:
    """Send a node's vector to its neighbours, and set its next timer."""
    node, into, nodes = timer.node, view.graph.into, len(vectors.period)
    for index in range(into.start[node], into.start[node + 1]):
        post(view, MESSAGE, timer.time, into.arc[index], 0, 0.0, nodes)
    # The first period is stretched by a different share at each node, so that they do not all speak at once.
    set_timer(view, node, timer.time + vectors.period[node] * (1.0 + (timer.time == 0.0) * node / nodes))


@inlined
def take_vector(view: PacketView, vectors: Vectors, message: Record) -> None:
    excess = vectors.announced[view.graph.head[message.arc]]
    onward, beyond = vectors.onward[message.arc], vectors.beyond[message.arc]
    for target in range(len(excess)):
        beyond[target] = onward[target] + excess[target]


@inlined
def take_map(view: PacketView, vectors: Vectors, node: int) -> None:
    """Start again from a node's redrawn map."""
    for target in range(len(vectors.period)):
        vectors.empty[node, target] = view.map.distance[target, node]
        for arc in arcs_of(view, node):
            vectors.onward[arc, target] = vectors.beyond[arc, target] = view.map.onward[target, arc]


@inlined
def distance_by(vectors: Vectors, arc: int, target: int) -> float:
    return float(vectors.quote[np.uint32(arc)] + vectors.beyond[np.uint32(arc), target])


@inlined
def best_way(view: PacketView, vectors: Vectors, node: int, target: int) -> int:
    """Return the arc on which the distance is least."""
    best, least = REFUSE, np.inf
    for arc in arcs_of(view, node):
        distance = distance_by(vectors, arc, target)
        best, least = arc if distance < least else best, min(least, distance)
    return best
