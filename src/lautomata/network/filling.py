"""Fills in what a network lacks, in ways that calls and packets share. Each step leaves a note."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.errors import InputError
from lautomata._core.reporting.wording import counted
from lautomata.network.graph import arc_lengths, connected, graph_of, shortest_trees
from lautomata.network.model import Network
from lautomata.network.topology import Topology

if TYPE_CHECKING:
    import networkx as nx

NetworkLike: TypeAlias = "Network | nx.Graph[Any]"
MAX_GRAVITY_NODES = 2_000


class Dimensioning(NamedTuple):
    """How a simulator fits demands and capacities to each other."""

    both_ways: np.ufunc
    """Makes one load of a link's two directions."""
    worded: Callable[[float], str]
    """An amount of traffic."""
    typical_load: float
    """Of the mean link, if neither demands nor capacities have a size."""
    typical_aim: str
    scale_to_fit: Callable[[Network, Floats], float]
    """From the links' loads, the factor on the demands that reaches `fitted_aim`."""
    fitted_aim: str
    with_capacities: Callable[[Network, Floats], Network]
    """Sizes the links for their loads."""


def as_network(network: NetworkLike) -> Network:
    if isinstance(network, Network):
        return network
    if not hasattr(network, "adjacency"):
        raise InputError(
            f"{network!r:.60} is not a Network or a NetworkX graph. Read a file or a name with read_network."
        )
    return Network.from_networkx(network)


def amended(network: Network, note: str, **changes: Any) -> Network:
    return replace(network, notes=(*network.notes, note), **changes)


def with_demands(network: Network) -> tuple[Network, bool]:
    """Return the network with demands, and with all capacities or none. Tell whether the demands lack a unit."""
    network = _with_known_capacities(network)
    return (network, network.unit == "relative") if len(network.pairs) else (_with_gravity_demands(network), True)


def fitted(network: Network, rules: Dimensioning, *, relative: bool) -> Network:
    """Scale demands that are `relative`, and size links that have no capacity, by what shortest paths offer them."""
    sized = not np.isnan(network.capacity).any()
    if sized and not relative:
        return network
    loads = Topology(network, network.capacity != 0).link_loads(network.demand, rules.both_ways)
    if not loads.any():
        raise InputError("no demand joins two connected nodes, so nothing can be sized. Check the links.")
    if relative:
        scale = rules.scale_to_fit(network, loads) if sized else rules.typical_load / loads.mean()
        total, aim = rules.worded(network.demand.sum() * scale), rules.fitted_aim if sized else rules.typical_aim
        note = f"Demands have no unit: scaled to {total} in all, so that {aim}."
        network, loads = amended(network, note, demand=network.demand * scale), loads * scale
    return network if sized else rules.with_capacities(network, loads)


def _with_known_capacities(network: Network) -> Network:
    """Give links without a capacity the median of the others, if there are any."""
    missing = np.isnan(network.capacity)
    if missing.all() or not missing.any():
        return network
    median = float(np.median(network.capacity[~missing]))
    if np.all(network.capacity[~missing] % 1 == 0):
        median = float(np.ceil(median))
    note = f"Gave {counted(int(missing.sum()), 'link')} without a capacity the median of the others, {median:g}."
    return amended(network, note, capacity=np.where(missing, median, network.capacity))


def _with_gravity_demands(network: Network) -> Network:
    """Give every connected pair a demand, without a unit, in proportion to the product of the nodes' masses.

    A node's mass is the capacity of its links, or their number if there are no capacities.
    """
    if len(network.nodes) > MAX_GRAVITY_NODES:
        raise InputError(
            f"there are no demands, and they are filled in for at most {MAX_GRAVITY_NODES:,} nodes. Give some."
        )
    sized = not np.isnan(network.capacity).any()
    size = network.capacity if sized else np.ones(len(network.links))
    mass = np.bincount(network.links.ravel(), np.repeat(size, 2), len(network.nodes))
    graph = graph_of(network)
    pairs = np.argwhere(np.outer(mass > 0, mass > 0))
    pairs = pairs[connected(shortest_trees(graph, arc_lengths(graph, network.weight, size > 0)), pairs)]
    if not len(pairs):
        raise InputError("no two nodes are connected, so there is nothing to route. Add links with some capacity.")
    note = f"No demands: every connected pair gets one by a gravity model on the {'capacity' if sized else 'number'} of"
    return amended(network, f"{note} each node's links.", pairs=pairs, demand=(mass / mass.max())[pairs].prod(axis=1))
