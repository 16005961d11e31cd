"""The static optimum against known answers."""

import math

import pytest

from lautomata import Network
from lautomata.packet import static_optimum

TWO_QUEUES = Network.build("AB", [("A", "B", 4, 0), ("A", "B", 1, 0)], [("A", "B", 3.5)])


def test_a_light_load_uses_only_the_faster_queue():
    assert static_optimum(TWO_QUEUES, packet_size=1 / 8, load=1 / 3.5).delay == pytest.approx(1 / 3)


@pytest.mark.parametrize("load", [1.4, 1.425])
def test_the_optimum_near_capacity(load):
    rate = 3.5 * load
    expected = (9 / (5 - rate) - 2) / rate
    assert static_optimum(TWO_QUEUES, packet_size=1 / 8, load=load).delay == pytest.approx(expected, rel=0.002)


def test_no_routing_carries_more_than_the_links():
    optimum = static_optimum(TWO_QUEUES, packet_size=1 / 8, load=2)
    assert optimum.delay == math.inf
    assert 5 / 7 <= optimum.most_load < 1
