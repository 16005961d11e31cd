"""One suite for every policy under both protocols, and what sets each apart."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from lautomata import InputError, Network, read_network
from lautomata.network import LinkFailure, NodeFailure, Overload, Profile
from lautomata.packet import POLICIES, Policy, arcs_of, compare, dimension, leads_nearer, simulate, start, wait_at
from lautomata.packet.engine.events import COUNT, UNUSED

PROTOCOLS = ["datagram", "virtual-call"]
POLSKA = dimension(read_network("polska"))
nodes = st.sampled_from(POLSKA.nodes)
incidents = st.one_of(
    st.sampled_from([LinkFailure(*(POLSKA.nodes[end] for end in ends)) for ends in POLSKA.links]),
    st.builds(NodeFailure, nodes),
    st.builds(Overload, st.sampled_from([0.0, 0.5, 3.0]), st.none() | nodes),
)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("policy", POLICIES)
@settings(max_examples=8)
@given(st.lists(incidents, max_size=6), st.sampled_from(["poisson", "bursty"]), st.sampled_from([0.0005, 0.1]))
def test_every_packet_is_delivered_dropped_or_in_flight(policy, protocol, scenario, sources, pause):
    run = start(POLSKA, policy, protocol=protocol, sources=sources, buffer=20, seed=1)
    run.start(NodeFailure("Lodz"))
    started = {NodeFailure("Lodz")}
    for incident in [*scenario, *scenario[::2]]:
        run.advance(pause)
        (run.stop if incident in started else run.start)(incident)
        started ^= {incident}
        counts = run.counts()
        assert counts["packets"] == counts["delivered"] + counts["dropped"] + counts["in_flight"]
    for incident in started:
        run.stop(incident)
    # Once the news has spread, every node knows that all is well again.
    run.advance(1.0)
    assert not (run._view.map.changes & 1).any()
    run.start(Overload(0.0))
    run.advance(10.0)
    counts, pool = run.counts(), run._view.events
    assert (counts["in_flight"], counts["packets"]) == (0, counts["delivered"] + counts["dropped"])
    assert pool.free[COUNT] == np.count_nonzero(pool.records["kind"] == UNUSED)
    if protocol == "datagram":
        assert run._state.steps.free[COUNT] == len(run._state.steps.records)


# From S there are two ways to T, each with a first link of one second.
FAR = Network.build(
    "SABT",
    [("S", "A", 8e6, 1.0), ("A", "T", 8e6, 0.001), ("S", "B", 8e6, 1.0), ("B", "T", 8e6, 0.0011, 1.5)],
    [("S", "T", 5e6)],
)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("policy", sorted(set(POLICIES) - {"optimal"}))
def test_news_of_a_distant_failure_changes_nothing_before_it_can_arrive(policy, protocol):
    calm, struck = (start(FAR, policy, protocol=protocol, seed=1) for _ in range(2))
    for run in (calm, struck):
        run.start(LinkFailure("B", "T"))  # so that both have the same loop, and the traffic takes the way through A
        run.advance(5.0)
        run.stop(LinkFailure("B", "T"))
        run.advance(5.3)
    struck.start(LinkFailure("A", "T"))
    for run in (calm, struck):
        run.advance(0.999)
    assert np.array_equal(calm.sent[[0, 2], 0], struck.sent[[0, 2], 0])
    assert calm.probabilities("S", "T") == struck.probabilities("S", "T")
    struck.advance(4.0)
    struck.restart_measuring()
    struck.advance(3.0)
    assert struck.figures()["loss"] < (0.05 if policy in ("random", "thesis") else 1e-9)


def test_feedback_is_lost_with_a_link_that_fails_under_it():
    run = start(FAR, "shortest", seed=1)
    run.start(LinkFailure("A", "T"))
    run.advance(0.5)
    run.start(LinkFailure("S", "A"))
    run.advance(0.501)
    assert run._view.map.changes[0, 1] == 0
    run.advance(0.002)  # the long way round, from T through B
    assert run._view.map.changes[0, 1] == 1


def test_a_failure_moves_only_the_paths_that_it_cuts_and_a_repair_brings_them_back():
    run, cut = start(read_network("germany50"), "shortest", seed=1), LinkFailure()
    known = run._view.map
    distance, nearest = known.distance.copy(), known.nearest.copy()
    run.start(cut)
    run.advance(0.05)
    still_short = np.isclose(known.length[nearest] + np.take_along_axis(known.onward, nearest, 1), distance)
    assert np.array_equal(known.nearest[still_short], nearest[still_short])
    run.stop(cut)
    run.advance(0.05)
    assert np.array_equal(known.nearest, nearest)


def test_frozen_tables_keep_sending_into_the_failure():
    result = simulate(FAR, "shortest", scenario=[LinkFailure("A", "T", at=0)], freeze_tables=True, packets=20_000)
    assert result.loss_by_cause["failure"].mean == pytest.approx(1, abs=1e-3)


def test_virtual_calls_keep_their_packets_in_order_and_datagrams_do_not():
    disorder = {
        protocol: simulate(POLSKA, "random", protocol=protocol, packets=20_000, seed=1, optimum=False)
        .measured.figures["out_of_order"]
        .mean
        for protocol in PROTOCOLS
    }
    assert disorder["virtual-call"] == 0
    assert disorder["datagram"] > 0.02


def test_ecmp_shares_equal_paths_evenly():
    run = start(replace(FAR, weight=np.ones(4)), "ecmp", seed=1)
    run.advance(arrivals=20_000)
    assert run.sent[[0, 2], 0] == pytest.approx([10_000, 10_000], rel=0.03)


@pytest.mark.parametrize(
    "other_way", [(2,), (0.5, 0.5, 1), (0.1 + 0.2, 1.7), (0, 1, 1), (1, 0, 1), (1, 1, 0), (0, 2), (0, 0, 0, 2)]
)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_ecmp_goes_by_weight_alone_and_makes_no_loops(other_way, protocol):
    nodes = ["S", *(f"X{hop}" for hop in range(len(other_way) - 1)), "T"]
    links = [("S", "M"), ("M", "T"), *pairwise(nodes)]
    network = Network.build(["M", *nodes], [(*ends, 1e7, 1e-3) for ends in links], [("S", "T", 4e6)])
    run = start(replace(network, weight=np.array([1.0, 1.0, *other_way])), "ecmp", protocol=protocol, seed=1)
    run.advance(arrivals=200_000)
    assert run.sent[:, 0] == pytest.approx(100_000, rel=0.06)
    assert not run.sent[:, 1].any()


def test_ecmp_takes_the_fewest_hops_if_no_link_has_a_weight():
    hops = [
        simulate(replace(POLSKA, weight=np.full(len(POLSKA.links), weight)), "ecmp", load=0.2, packets=5_000, seed=1)
        .measured.figures["path_length"]
        .mean
        for weight in (0.0, 1.0)
    ]
    assert hops[0] == hops[1]


@pytest.mark.parametrize("seed", range(5))
def test_ecmp_delivers_everything_however_many_links_weigh_nothing(seed):
    weight = np.random.default_rng(seed).integers(0, 2, len(POLSKA.links)).astype(float)
    result = simulate(replace(POLSKA, weight=weight), "ecmp", load=0.05, packets=20_000, seed=1, optimum=False)
    assert result.loss.mean == 0


@pytest.mark.parametrize("option", ["burst", "peak", "call_packets"])
def test_an_option_of_another_kind_of_traffic_is_refused(option):
    with pytest.raises(InputError, match=f'"{option}" has no effect'):
        simulate(FAR, "shortest", **{option: 4})


def test_the_hop_limit_drops_packets():
    result = simulate(FAR, "shortest", hop_limit=1, packets=5_000, optimum=False)
    assert result.loss_by_cause["hop_limit"].mean == 1


def test_all_policies_meet_the_same_packets_whatever_the_cores():
    options = {"duration": 0.5, "warmup": 0, "replications": 2, "seed": 1}
    one, many = (compare(POLSKA, list(POLICIES), jobs=jobs, **options) for jobs in (1, 3))
    assert one.to_dict() == many.to_dict()
    assert len({result.measured.totals["packets"] for result in one}) == 1
    assert one["shortest"].measured.figures["feedback_share"].mean == 0
    assert one["automata"].measured.figures["feedback_share"].mean > 0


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


def test_an_impossible_load_is_called_so_and_delay_comes_with_its_loss():
    finding = simulate(FAR, "shortest", load=4, packets=20_000, seed=1).summary().finding
    assert "lost" in finding
    assert "No routing can carry this load" in finding


def test_a_short_warm_up_is_pointed_out():
    assert any("too short" in note for note in simulate(FAR, "shortest", packets=100, warmup=10).summary().notes)


def test_unconnected_demand_is_lost_and_a_profile_is_followed():
    network = Network.build("ABC", [("A", "B", 8e6, 0)], [("A", "B", 3e6), ("A", "C", 1e6)])
    result = simulate(network, "shortest", scenario=[Profile([0.5, 1])], seed=1)
    assert result.loss_by_cause["no_route"].mean == pytest.approx(0.25, abs=0.005)
    assert result.series["throughput"].mean[[5, -5]] == pytest.approx([1.5e6, 3e6], rel=0.08)


def test_filled_in_figures_make_shortest_busy_but_stable():
    result = simulate(read_network("Abilene"), "shortest", seed=1, optimum=False)
    assert result.link_utilisation.mean.max() == pytest.approx(0.8, abs=0.02)
    assert result.loss.mean == 0


def shortest_queue(view, own, packet):
    best, least = -1, np.inf
    for arc in arcs_of(view, packet.node):
        if leads_nearer(view, packet.node, packet.target, arc) and wait_at(view, arc, packet.time) < least:
            best, least = arc, wait_at(view, arc, packet.time)
    return best


def test_a_users_policy_runs():
    twins = Network.build("AB", [("A", "B", 1, 0), ("A", "B", 1, 0)], [("A", "B", 1)])
    result = simulate(twins, Policy("least-work", shortest_queue), packet_size=1 / 8, seed=1, optimum=False)
    assert result.delay.mean == pytest.approx(4 / 3, rel=0.02)  # as in an M/M/2 queue


@pytest.mark.parametrize(("policy", "protocol"), [("thesis", "virtual-call"), ("automata", "datagram")])
def test_memory_does_not_grow_with_the_packets(policy, protocol):
    run = start(POLSKA, policy, protocol=protocol, load=0.5, seed=1)
    run.advance(arrivals=100_000)
    tracemalloc.start()
    run.advance(arrivals=600_000)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 300_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "virtual"}, 'Did you mean "virtual-call"'),
        ({"buffer": 0}, "buffer is 0"),
        ({"packet_size": float("nan")}, "packet_size is nan"),
        ({"hop_limit": 10**6}, "hop_limit"),
        ({"bufer": 5}, 'unknown option "bufer"'),
        ({"packet_size": 0.001}, "on the links at once"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate(FAR, "shortest", **options)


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
