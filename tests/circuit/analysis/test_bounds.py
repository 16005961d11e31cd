"""Lower bounds on blocking against known answers."""

import pytest

from lautomata import Network
from lautomata.circuit import (
    erlang_b,
    lower_bound,
)


def test_one_way_links_add_a_cut_term_for_each_direction():
    network = Network.build("AB", [("A", "B", 10), ("B", "A", 2)], [("A", "B", 10), ("B", "A", 2)], directed=True)
    assert lower_bound(network).cut == pytest.approx((10 * 0.214582 + 2 * 0.4) / 12, abs=1e-6)


def test_sampled_cuts_find_the_bridge_of_a_large_network():
    sides = [[f"{side}{index}" for index in range(10)] for side in "LR"]
    links = [(a, b, 500) for side in sides for a in side for b in side if a < b] + [("L0", "R0", 90)]
    network = Network.build(sides[0] + sides[1], links, [(a, b, 1.0) for a in sides[0] for b in sides[1]])
    bound = lower_bound(network)
    assert (bound.lp, bound.cut) == pytest.approx((0.1, erlang_b(100, 90)), abs=1e-6)
