from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st

from lautomata import Network
from lautomata.network import sparse_network
from lautomata.network.topology import Topology
from lautomata.routing.sampling import alias_table


@given(st.integers(0, 10_000), st.booleans(), st.sampled_from([1, 3, 12]), st.sampled_from([1, 4, 1000]))
def test_candidate_paths_are_the_shortest_loopless_ones(seed, directed, most, spread):
    rng = np.random.default_rng(seed)
    graph = nx.gnm_random_graph(12, int(rng.integers(10, 30)), seed, directed)
    nx.set_edge_attributes(graph, {edge: int(rng.integers(spread + 1)) for edge in graph.edges}, "weight")
    graph.graph["demands"] = {source: dict.fromkeys(set(graph) - {source}, 1.0) for source in range(3)}
    network = Network.from_networkx(graph)
    table = Topology(network).paths(most)
    table.ensure(np.arange(len(network.pairs)))
    for pair, (source, target) in enumerate(network.pairs.tolist()):
        paths = nx.shortest_simple_paths(graph, source, target, "weight") if nx.has_path(graph, source, target) else []
        found = table.links(pair)
        assert [network.weight[links].sum() for links in found] == [
            nx.path_weight(graph, path, "weight") for path in islice(paths, most)
        ]
        assert len({tuple(links) for links in found}) == len(found)
        assert all(len(np.unique(network.links[links])) == len(links) + 1 for links in found)


def test_a_failure_leaves_other_paths_as_they_were():
    intact = Topology(Network.from_networkx(nx.grid_2d_graph(5, 5)).with_demands([("(0, 0)", "(4, 4)", 1)]))
    intact.paths(1).ensure(np.array([0]))
    (usual,) = intact.paths(1).links(0)
    for link in set(range(40)) - set(usual.tolist()):
        table = intact.with_links(np.arange(40) != link).paths(1)
        table.ensure(np.array([0]))
        assert np.array_equal(table.links(0)[0], usual)


def test_link_loads_add_up_the_shortest_paths():
    network = sparse_network(30, seed=1)
    network = network.with_demands((a, b, 1.5) for a in network.nodes for b in network.nodes if a < b)
    topology = Topology(network)
    topology.paths(1).ensure(np.arange(len(network.pairs)))
    crossed = np.concatenate([topology.paths(1).links(pair)[0] for pair in range(len(network.pairs))])
    assert topology.link_loads(network.demand) == pytest.approx(1.5 * np.bincount(crossed, minlength=36))


@given(st.lists(st.sampled_from([0.0, 1e-9, 0.3, 1.0, 7.0, 1e6]), min_size=1, max_size=30).filter(any))
def test_an_alias_table_gives_each_index_its_weight(weights):
    keep, other = alias_table(np.array(weights))
    keep = np.clip(keep, 0, 1)
    shares = (keep + np.bincount(other, 1 - keep, len(weights))) / len(weights)
    assert shares == pytest.approx(np.array(weights) / sum(weights), abs=1e-12)
    assert not shares[np.array(weights) == 0].any()


def test_a_sparse_network_is_connected_and_has_the_links_asked_for():
    graph = sparse_network(200, 240).to_networkx()
    assert nx.is_connected(graph)
    assert graph.number_of_edges() == 240
