"""Simulated and computed figures against known answers."""

import numpy as np
import pytest

from lautomata import Network
from lautomata.circuit import (
    REFUSE,
    Policy,
    circuits_for,
    erlang_b,
    erlang_fixed_point,
    free_circuits,
    lower_bound,
    optimal_split,
    simulate,
    start,
    uniform,
)
from lautomata.network import Overload, full_mesh, trunk_groups

LINE = Network.build("ABC", [("A", "B", 5), ("B", "C", 5)], [("A", "B", 2), ("B", "C", 2), ("A", "C", 1)])
TRIANGLE = Network.build(
    "ABC", [("A", "B", 10), ("A", "C", 10), ("B", "C", 10)], [("A", "B", 16), ("A", "C", 6), ("B", "C", 6)]
)
LONG = {"calls": 1_000_000, "replications": 2, "seed": 1}


@pytest.mark.parametrize(
    ("load", "circuits", "lost"),
    [(2, 2, 0.4), (5, 10, 0.018385), (10, 10, 0.214582), (90, 100, 0.026957), (3, 0, 1), (0, 4, 0), (1, 10**6, 0)],
)
def test_erlang_b(load, circuits, lost):
    assert erlang_b(load, circuits) == pytest.approx(lost, abs=5e-7)


@pytest.mark.parametrize("load", [0.01, 3, 84, 12_345.6])
def test_dimensioning_finds_the_fewest_circuits(load):
    circuits = circuits_for(load, 0.005)
    assert erlang_b(load, circuits) <= 0.005 < erlang_b(load, circuits - 1)


@pytest.mark.parametrize("holding_times", ["exponential", "fixed", "lognormal"])
def test_one_group_loses_erlang_b_whatever_the_holding_times(holding_times):
    result = simulate(trunk_groups([10], 10), "shortest", holding_times=holding_times, **LONG)
    assert result.blocking.mean == pytest.approx(0.214582, abs=0.003)
    assert result.link_utilisation.mean[0] == pytest.approx(1 - 0.214582, abs=0.003)


@pytest.mark.parametrize(("directed", "lost"), [(False, erlang_b(10, 10)), (True, erlang_b(5, 10))])
def test_both_directions_share_only_an_undirected_link(directed, lost):
    links = [("A", "B", 10), ("B", "A", 10)][: 1 + directed]
    network = Network.build("AB", links, [("A", "B", 5), ("B", "A", 5)], directed=directed)
    assert simulate(network, "shortest", **LONG).blocking.mean == pytest.approx(lost, abs=0.003)


def test_a_line_follows_the_product_form():
    lost = simulate(LINE, "shortest", **LONG).pair_losses.mean
    assert lost == pytest.approx([0.100875, 0.183982, 0.100875], abs=0.003)


def test_the_fixed_point_on_a_line():
    assert erlang_fixed_point(LINE).pairs == pytest.approx([0.101461, 0.192628, 0.101461], abs=1e-6)


@pytest.mark.parametrize(
    ("policy", "lost"), [("shortest", 0.270239), ("alternate:reserve=0", 0.243), ("alternate:reserve=1", 0.228)]
)
def test_overflow_and_reservation_on_a_triangle(policy, lost):
    result = simulate(TRIANGLE, policy, **LONG)
    assert result.blocking.mean == pytest.approx(lost, abs=0.003)
    assert (result.bound.lp, result.bound.cut) == pytest.approx((0.071429, 0.164250), abs=1e-6)


def test_one_way_links_add_a_cut_term_for_each_direction():
    network = Network.build("AB", [("A", "B", 10), ("B", "A", 2)], [("A", "B", 10), ("B", "A", 2)], directed=True)
    assert lower_bound(network).cut == pytest.approx((10 * 0.214582 + 2 * 0.4) / 12, abs=1e-6)


def test_sampled_cuts_find_the_bridge_of_a_large_network():
    sides = [[f"{side}{index}" for index in range(10)] for side in "LR"]
    links = [(a, b, 500) for side in sides for a in side for b in side if a < b] + [("L0", "R0", 90)]
    network = Network.build(sides[0] + sides[1], links, [(a, b, 1.0) for a in sides[0] for b in sides[1]])
    bound = lower_bound(network)
    assert (bound.lp, bound.cut) == pytest.approx((0.1, erlang_b(100, 90)), abs=1e-6)


def test_the_optimal_split():
    split = optimal_split(16, [20, 4])
    assert (split.shares[0], split.blocking) == pytest.approx((0.889550, 0.037596), abs=1e-6)
    assert optimal_split(30, [10, 10, 10]).shares == pytest.approx([1 / 3] * 3)
    assert optimal_split(1, [1000, 1000]).blocking == 0


@pytest.mark.parametrize("control", ["hop", "source"])
@pytest.mark.parametrize(("rule", "share", "lost"), [("lri", 0.913246, 0.039141), ("lrp", 0.849513, 0.042009)])
def test_equilibria_on_two_trunk_groups(control, rule, share, lost):
    options = {"rule": rule, "a": 0.0005, "floor": 0.0, "control": control}
    result = simulate(trunk_groups(), "thesis", calls=3_200_000, warmup=800_000, replications=1, seed=1, **options)
    assert result.measured.learning["A - B"].mean() == pytest.approx(share, abs=0.01)
    assert result.blocking.mean == pytest.approx(lost, abs=0.002)


@pytest.mark.parametrize("policy", ["alternate:reserve=0", "thesis:crankback=on", "automata"])
def test_trying_both_groups_pools_them(policy):
    assert simulate(trunk_groups(), policy, **LONG).blocking.mean == pytest.approx(erlang_b(16, 24), abs=0.001)


def five_random_detours(view, reserve, pair):
    if free_circuits(view, pair, 0) > 0:
        return 0, 1
    for attempt in range(5):
        path = 1 + int(uniform(view.dice) * (view.paths[pair] - 1))
        if free_circuits(view, pair, path) > reserve[0]:
            return path, attempt + 2
    return REFUSE, 6


@pytest.mark.parametrize(
    ("reserve", "after_surge"), [(0, pytest.approx(0.175, abs=0.02)), (5, pytest.approx(0, abs=1e-3))]
)
def test_a_mesh_without_reservation_is_bistable(reserve, after_surge):
    policy = Policy("detours", five_random_detours, paths=29, prepare=lambda topology, previous: np.array([reserve]))
    mesh = start(full_mesh(30, 100, 84), policy, holding=1, seed=1)

    def lost_over(holding_times, factor=1.0):
        mesh.start(Overload(factor))
        mesh.advance(holding_times / 2)
        mesh.restart_measuring()
        mesh.advance(holding_times / 2)
        mesh.stop(Overload(factor))
        return mesh.figures()["blocking"]

    assert lost_over(40) < 0.001
    lost_over(10, 100 / 84)
    assert lost_over(40) == after_surge
    assert lost_over(40, 70 / 84) < 0.001
