"""Neighbours tell each other how far every destination is: the part that `distance-vector` and `automata` share.

A node announces only its distance's excess over that of the empty network. The rest follows from each node's own
map, so after a failure nobody counts to infinity.
"""

from typing import NamedTuple

import numpy as np

from lautomata._compile import Floats, inlined
from lautomata.errors import check_number
from lautomata.packet.events import Record
from lautomata.packet.policy import Setting, View, arcs_of, send, wake


class Vectors(NamedTuple):
    period: Floats
    """For each node. It outlasts the node's links, so what it announced has arrived before it is overwritten."""
    announced: Floats
    """By node and destination."""
    heard: Floats
    """By destination and arc."""


def checked_period(period: float | None) -> float | None:
    return None if period is None else check_number("period", period, 1e-9)


def new_vectors(setting: Setting, period: float | None, services: int) -> Vectors:
    """By default nodes announce every so many service times, or less often on long links and in light traffic."""
    graph, scales = setting.topology.graph, setting.scales
    periods = np.full(len(graph.out.start) - 1, period or scales.period(services))
    np.maximum.at(periods, graph.head, 2.0 * scales.propagation)
    return Vectors(periods, np.zeros((len(periods), len(periods))), np.zeros_like(setting.view.p))


@inlined
def announce(view: View, vectors: Vectors, timer: Record) -> None:
    """Send a node's vector to its neighbours, and set its next timer."""
    node, into, nodes = timer.node, view.graph.into, len(vectors.period)
    for index in range(into.start[node], into.start[node + 1]):
        send(view, timer.time, into.arc[index], 0, 0.0, nodes)
    # The first period is stretched by a different share at each node, so that they do not all speak at once.
    wake(view, node, timer.time + vectors.period[node] * (1.0 + (timer.time == 0.0) * node / nodes))


@inlined
def take_vector(view: View, vectors: Vectors, message: Record) -> None:
    announced = vectors.announced[view.graph.head[message.arc]]
    for target in range(len(announced)):
        vectors.heard[target, np.uint32(message.arc)] = announced[target]


@inlined
def forget_vectors(view: View, vectors: Vectors, node: int) -> None:
    for target in range(len(vectors.period)):
        for arc in arcs_of(view, node):
            vectors.heard[target, arc] = 0.0


@inlined
def beyond(view: View, vectors: Vectors, target: int, arc: int) -> float:
    """Return the distance from an arc's head, as last heard."""
    return float(view.map.onward[target, arc] + vectors.heard[target, arc])


@inlined
def set_distance(view: View, vectors: Vectors, node: int, target: int, distance: float) -> None:
    """Put a distance into the next vector."""
    excess = distance - view.map.distance[target, node]
    vectors.announced[node, target] = excess if target != node and distance < np.inf else 0.0
