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
from lautomata.packet.engine.policy import PacketView, Setting, arcs_of, post, set_timer
from lautomata.packet.scales import Scales

_PERIOD_SERVICES = 30
_PERIOD_CROSSINGS = 1.25  # the least period, in propagation delays of a node's longest link


class VectorTables(NamedTuple):
    period: Floats  # by node. It outlasts the node's links, so its last vector has arrived before it is overwritten
    link_costs: Floats  # by arc
    empty_onward: Floats  # by arc: the distance from its head in the empty network, as in its tail's map
    onward: Floats  # by arc: the same, plus the excess last heard
    empty_distance: Floats  # by node
    excess: Floats  # by node: the vector that it last announced


def checked_period(period: float | None) -> float | None:
    return None if period is None else check_number("period", period, 1e-9)


def longest_period(scales: Scales, period: float | None) -> float:
    return max(period or scales.period(_PERIOD_SERVICES), _PERIOD_CROSSINGS * float(scales.propagation.max()))


def new_tables(setting: Setting, period: float | None) -> VectorTables:
    """By default nodes announce every 30 service times, or less often on long links and in light traffic."""
    graph, scales, known = setting.topology.graph, setting.scales, setting.view.map
    periods = np.full(len(known.distance), period or scales.period(_PERIOD_SERVICES))
    np.maximum.at(periods, graph.head, _PERIOD_CROSSINGS * scales.propagation)
    onward, empty = known.onward.T.copy(), known.distance.T.copy()
    return VectorTables(periods, known.length.copy(), onward, onward.copy(), empty, np.zeros_like(empty))


@inlined
def compute(view: PacketView, tables: VectorTables, node: int) -> None:
    """Fill in a node's next vector from its link costs and what it has heard."""
    excess, empty = tables.excess[node], tables.empty_distance[node]
    for target in range(len(excess)):
        excess[target] = np.inf
    for arc in arcs_of(view, node):
        cost, onward = tables.link_costs[arc], tables.onward[arc]
        for target in range(len(excess)):
            excess[target] = min(excess[target], cost + onward[target])
    for target in range(len(excess)):
        excess[target] = excess[target] - empty[target] if excess[target] < np.inf else 0.0
    excess[node] = 0.0


@inlined
def announce(view: PacketView, tables: VectorTables, timer: Record) -> None:
    """Send a node's vector to its neighbours, and set its next timer."""
    node, into, nodes = timer.node, view.graph.into, len(tables.period)
    for index in range(into.start[node], into.start[node + 1]):
        post(view, MESSAGE, timer.time, into.arc[index], 0, 0.0, nodes)
    # The first period is stretched by a different share at each node, so that they do not all speak at once.
    stagger = node / nodes if timer.time == 0.0 else 0.0
    set_timer(view, node, timer.time + tables.period[node] * (1.0 + stagger))


@inlined
def receive(view: PacketView, tables: VectorTables, message: Record) -> None:
    excess = tables.excess[view.graph.head[message.arc]]
    empty, onward = tables.empty_onward[message.arc], tables.onward[message.arc]
    for target in range(len(excess)):
        onward[target] = empty[target] + excess[target]


@inlined
def reset(view: PacketView, tables: VectorTables, node: int) -> None:
    """Start again from a node's new map."""
    for target in range(len(tables.period)):
        tables.empty_distance[node, target] = view.map.distance[target, node]
        for arc in arcs_of(view, node):
            tables.empty_onward[arc, target] = tables.onward[arc, target] = view.map.onward[target, arc]


@inlined
def distance_via(tables: VectorTables, arc: int, target: int) -> float:
    return float(tables.link_costs[np.uint32(arc)] + tables.onward[np.uint32(arc), target])
