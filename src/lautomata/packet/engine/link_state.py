"""News of failures and repairs. It spreads from the link's ends at the speed of the links, under every policy."""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, Ints32, inlined, kernel
from lautomata.network.graph import Graph, SearchWorkspace, new_search, search, shortest_trees
from lautomata.network.topology import Topology
from lautomata.packet.engine.events import NEWS, Record
from lautomata.packet.engine.policy import ROUNDING, Map, PacketView, flood


class ShortestPathWorkspace(NamedTuple):
    """Room for a node to redraw its map. `editions` counts how often each node has."""

    search: SearchWorkspace
    length: Floats
    zeros: Floats
    editions: Ints
    usual: Ints32


def first_map(topology: Topology, length: Floats) -> Map:
    """Return what all nodes know at the start, when arcs have these lengths."""
    graph = topology.graph
    trees = topology.derived(("trees", length.tobytes()), lambda: shortest_trees(graph, length))
    onward = np.ascontiguousarray(np.where(length < np.inf, trees.distance[:, graph.head], np.inf))
    changes = np.zeros((len(trees.arc), len(topology.up)), dtype=np.int32)
    return Map(length, trees.distance.copy(), trees.arc.copy(), onward, changes)


def new_desk(graph: Graph, known: Map) -> ShortestPathWorkspace:
    nodes = len(graph.out.start) - 1
    editions = np.zeros(nodes, dtype=np.int64)
    return ShortestPathWorkspace(
        new_search(graph), np.empty(len(graph.tail)), np.zeros(nodes), editions, known.nearest.copy()
    )


@inlined
def take_news(view: PacketView, desk: ShortestPathWorkspace, event: Record) -> bool:
    """Pass news on and redraw the node's map, unless it has heard this before. Tell whether it was new."""
    if event.value <= view.map.changes[event.node, event.subject]:
        return False
    view.map.changes[event.node, event.subject] = event.value
    flood(view, NEWS, event)
    _redraw(view.graph, view.map, desk, int(event.node))
    return True


@kernel
def _redraw(graph: Graph, known: Map, desk: ShortestPathWorkspace, node: int) -> None:
    desk.editions[node] += 1
    for arc in range(len(desk.length)):
        desk.length[arc] = np.inf if known.changes[node, graph.link[arc]] & 1 else known.length[arc]
    for target in range(len(desk.zeros)):
        known.distance[target, node], known.nearest[target, node] = 0.0 if target == node else np.inf, -1
    for arc in range(graph.out.start[node], graph.out.start[node + 1]):
        search(graph.out, desk.length, graph.head[arc], -1, desk.zeros, np.inf, desk.search)
        for target in range(len(desk.zeros)):
            onward = desk.search.distance[target] if desk.length[arc] < np.inf else np.inf
            known.onward[target, arc] = onward
            way, least = desk.length[arc] + onward, known.distance[target, node]
            # Among equal ways the usual one stays, since the links were sized for it.
            if way < least * (1.0 - ROUNDING) or (
                arc == desk.usual[target, node] and way <= least * (1.0 + ROUNDING) and way < np.inf
            ):
                known.distance[target, node], known.nearest[target, node] = way, arc
