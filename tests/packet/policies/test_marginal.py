"""The policy `automata`."""

from dataclasses import replace

import pytest

from lautomata import read_network
from lautomata.network import LinkFailure
from lautomata.packet import compare, dimension, simulate

POLSKA = dimension(read_network("polska"))


def test_automata_beat_the_static_optimum():
    result = simulate(read_network("nobel-us"), "automata", sizes="per-hop", replications=2, seed=1)
    assert result.optimum.simulated is None
    assert result.loss.mean == 0
    assert result.delay.mean < result.optimum.formula.at_least


def test_learning_helps_virtual_calls():
    names = ["automata", "automata:learning=off"]
    on, off = compare(read_network("geant"), names, protocol="virtual-call", replications=4, seed=1, optimum=False)
    assert on.minus(off, "delay").high < 0


def test_after_the_busiest_link_fails_automata_lose_no_more_than_link_state():
    options = {"scenario": [LinkFailure()], "replications": 2, "seed": 1, "optimum": False}
    automata, link_state = compare(read_network("geant"), ["automata", "link-state"], **options)
    assert 0 < automata.loss.mean < link_state.loss.mean


@pytest.mark.parametrize(("speed", "distance"), [(1e-3, 1), (1, 1e-4), (1e4, 1e-4), (30, 1)])
def test_defaults_hold_at_any_speed_and_distance(speed, distance):
    network = replace(
        POLSKA, capacity=POLSKA.capacity * speed, demand=POLSKA.demand * speed, delay=POLSKA.delay * distance
    )
    shortest, automata = compare(network, ["shortest", "automata"], replications=1, seed=1, optimum=False)
    assert automata.loss.mean < 1e-4
    assert automata.delay.mean < shortest.delay.mean


def test_automata_do_not_swing_into_loss_on_fast_continental_links():
    network = dimension(read_network("abilene"))
    factor = 1e10 / network.capacity.max()
    fast = replace(network, capacity=network.capacity * factor, demand=network.demand * factor)
    result = simulate(fast, "automata", warmup=2_000_000, packets=2_000_000, replications=1, seed=1, optimum=False)
    assert result.loss.mean < 0.002


@pytest.mark.parametrize(("protocol", "load", "most"), [("datagram", 1.15, 1.0), ("virtual-call", 1.0, 1.5)])
def test_detours_do_not_feed_on_each_other_in_a_busy_mesh(protocol, load, most):
    options = {"protocol": protocol, "load": load, "replications": 2, "seed": 1, "optimum": False}
    direct, learned = compare(read_network("mesh"), ["shortest", "automata"], **options)
    assert learned.loss.mean < 1e-4
    assert learned.delay.mean < most * direct.delay.mean
