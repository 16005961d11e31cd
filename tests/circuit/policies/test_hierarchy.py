"""Hierarchical routing."""

import pytest

from lautomata import InputError, Network
from lautomata.circuit import erlang_b, simulate
from lautomata.network import Link, Node, telephone_network, trunk_groups


def test_hierarchical_overflows_from_the_high_usage_group_to_the_final_route():
    levels = [Node("top", level=1), Node("A", level=2), Node("B", level=2)]
    links = [Link("A", "B", 5), Link("A", "top", 99, final=True), Link("B", "top", 99, final=True)]
    result = simulate(Network.build(levels, links, [("A", "B", 8)]), "hierarchical", calls=300_000, seed=1)
    overflow = 8 * erlang_b(8, 5)
    assert result.link_utilisation.mean * [5, 99, 99] == pytest.approx([8 - overflow, overflow, overflow], rel=0.01)
    assert (result.blocking.mean, result.attempts.mean) == (0, 1)


def test_the_generated_hierarchy_meets_its_grade_of_service():
    assert 0 < simulate(telephone_network(), "hierarchical", calls=100_000, seed=1).blocking.mean < 0.02


def test_hierarchical_is_refused_without_levels():
    with pytest.raises(InputError, match='needs a level for every node, and "A" has none'):
        simulate(trunk_groups(), "hierarchical")
