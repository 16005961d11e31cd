import math

import numpy as np
import pytest

from lautomata import InputError, Network, read_network
from lautomata.network.model import Node


def test_demands_are_sorted_and_added_and_local_ones_noted():
    demands = [("C", "A", 1), ("A", "B", 2.5), ("C", "A", np.float32(3)), ("B", "B", 9.0), ("B", "C", 0.0)]
    network = Network.build("ABC", [("A", "B"), ("A", "A")], demands)
    assert (network.pairs.tolist(), network.demand.tolist()) == ([[0, 1], [2, 0]], [2.5, 4])
    assert network.notes == ("Dropped 1 link from a node to itself.", "Dropped 1 demand from a node to itself.")


def test_no_demands_keep_the_types_that_kernels_expect():
    network = Network.build("AB", [])
    assert (network.pairs.shape, network.pairs.dtype, network.demand.dtype) == ((0, 2), np.int64, np.float64)


def test_arrays_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        read_network("polska").demand[0] = 1


def test_networkx_round_trip():
    network = read_network("polska")
    back = Network.from_networkx(network.to_networkx())
    assert back.to_node_link()["graph"] == network.to_node_link()["graph"]
    assert (back.nodes, sorted(back.delay)) == (network.nodes, sorted(network.delay))


@pytest.mark.parametrize(
    ("nodes", "links", "demands", "message"),
    [
        ("AA", [], [], 'two nodes are named "A"'),
        ("A", [], [], "the number of nodes is 1"),
        ([Node("A", (0, math.nan)), "B"], [], [], 'position of node "A"'),
        ("AB", [("A", "C")], [], 'names "C", which is not a node'),
        ("AB", [("A", "B", -1)], [], 'capacity of the link from "A" to "B" is -1'),
        ("AB", [], [("A", "B", 1.0), ("C", "A", 1.0)], 'demand from "C" to "A" names "C"'),
        *(
            ("AB", [], [("A", "B", x)], 'demand from "A" to "B" is')
            for x in (-1.0, math.nan, 1e308, True, "1", 10**400)
        ),
    ],
    ids=range(12),
)
def test_wrong_networks(nodes, links, demands, message):
    with pytest.raises(InputError, match=message):
        Network.build(nodes, links, demands)
