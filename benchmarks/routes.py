"""What the routing benchmarks share: fixed routes for the peers, and timing."""

import time
from collections.abc import Callable
from itertools import pairwise

import networkx as nx

from lautomata import Network


def with_unique_paths(network: Network) -> Network:
    """Weigh links by their delay, so that every simulator finds the same shortest paths."""
    graph = network.to_networkx()
    nx.set_edge_attributes(graph, nx.get_edge_attributes(graph, "delay"), "weight")
    return Network.from_networkx(graph)


def routes_of(network: Network) -> list[tuple[float, list[tuple[str, str]]]]:
    """Return each demand with the hops of its shortest path, as NetworkX finds it."""
    graph = network.to_networkx()
    paths = dict(nx.all_pairs_dijkstra_path(graph))
    demands = graph.graph["demands"]
    return [(amount, list(pairwise(paths[a][b]))) for a, row in demands.items() for b, amount in row.items()]


def cpu_rate(work: Callable[[], tuple[int, float]]) -> tuple[float, float]:
    """Return the best work per CPU second of three runs, and the figure that the work gave."""
    rates = []
    for _ in range(3):
        began = time.process_time()
        done, figure = work()
        rates.append(done / (time.process_time() - began))
    return max(rates), figure
