"""Link-state updates about failures and repairs. Under every policy they are flooded from the link's two ends."""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, Ints32, inlined, kernel
from lautomata.network.graph import Graph, SearchWorkspace, new_search, search, shortest_trees
from lautomata.network.topology import Topology
from lautomata.packet.engine.events import NEWS, Record
from lautomata.packet.engine.policy import ROUNDING, Map, PacketView, flood


class ShortestPathWorkspace(NamedTuple):
    """Room for a node to work out its map anew."""

    search: SearchWorkspace
    length: Floats
    versions: Ints  # how often each node has done so
    first_nearest: Ints32  # `Map.nearest` at the start


def first_map(topology: Topology, length: Floats) -> Map:
    """Return what all nodes know at the start, when arcs have these lengths."""
    graph = topology.graph
    trees = topology.derived(("trees", length.tobytes()), lambda: shortest_trees(graph, length))
    onward = np.ascontiguousarray(np.where(length < np.inf, trees.distance[:, graph.head], np.inf))
    changes = np.zeros((len(trees.arc), len(topology.up)), dtype=np.int32)
    return Map(length, trees.distance.copy(), trees.arc.copy(), onward, changes)


def new_workspace(graph: Graph, known: Map) -> ShortestPathWorkspace:
    versions = np.zeros(len(known.nearest), dtype=np.int64)
    return ShortestPathWorkspace(new_search(graph), np.empty(len(graph.tail)), versions, known.nearest.copy())


@inlined
def apply_link_state(view: PacketView, work: ShortestPathWorkspace, event: Record) -> bool:
    """Pass an update on and bring the node's map up to date, unless it has had it before. Tell whether it was new."""
    if event.value <= view.map.changes[event.node, event.subject]:
        return False
    view.map.changes[event.node, event.subject] = event.value
    flood(view, NEWS, event)
    _recompute_map(view.graph, view.map, work, int(event.node))
    return True


@kernel
def _recompute_map(graph: Graph, known: Map, work: ShortestPathWorkspace, node: int) -> None:
    work.versions[node] += 1
    for arc in range(len(work.length)):
        work.length[arc] = np.inf if known.changes[node, graph.link[arc]] & 1 else known.length[arc]
    for target in range(len(known.distance)):
        known.distance[target, node], known.nearest[target, node] = 0.0 if target == node else np.inf, -1
    for arc in range(graph.out.start[node], graph.out.start[node + 1]):
        search(graph.out, work.length, graph.head[arc], -1, work.search.zeros, np.inf, work.search)
        for target in range(len(known.distance)):
            onward = work.search.distance[target] if work.length[arc] < np.inf else np.inf
            known.onward[target, arc] = onward
            distance, least = work.length[arc] + onward, known.distance[target, node]
            # Among equal paths the first one stays, since the links were sized for it.
            stays = arc == work.first_nearest[target, node] and distance <= least * (1.0 + ROUNDING)
            if distance < least * (1.0 - ROUNDING) or (stays and distance < np.inf):
                known.distance[target, node], known.nearest[target, node] = distance, arc
