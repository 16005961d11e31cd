"""One suite for every policy, and what sets each apart."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from lautomata import InputError, Network, read_network
from lautomata.automata.moves import reward
from lautomata.automata.rules.rule import own_rule
from lautomata.circuit import POLICIES, compare, erlang_b, simulate, start
from lautomata.circuit.policies.prices import _improve
from lautomata.circuit.policies.tuning import BID_LEVELS
from lautomata.network import Link, LinkFailure, Node, NodeFailure, Overload, telephone_network, trunk_groups

EVERY = [*POLICIES, "thesis:control=source", "thesis:crankback=on,rule=lrp", "random:control=hop"]
TELEPHONE = telephone_network((3, 2, 2), load=20, high_usage=2)
RING = Network.build(
    [Node(name, level=1 + index % 2) for index, name in enumerate("ABCDEFGH")],
    [(a, b, 50) for a, b in zip("ABCDEFGH", "BCDEFGHA", strict=True)],
    [("A", "B", 3), ("B", "D", 3), ("H", "C", 1)],
)
nodes = st.sampled_from(TELEPHONE.nodes)
incidents = st.one_of(
    st.sampled_from([LinkFailure(*(TELEPHONE.nodes[end] for end in ends)) for ends in TELEPHONE.links]),
    st.builds(NodeFailure, nodes),
    st.builds(Overload, st.sampled_from([0.0, 0.5, 3.0]), st.none() | nodes),
)


@pytest.mark.parametrize("policy", EVERY)
@settings(max_examples=10)
@given(st.lists(incidents, max_size=6), st.sampled_from(["exponential", "lognormal"]), st.booleans())
def test_circuits_are_conserved_under_random_scenarios(policy, scenario, holding_times, frozen):
    run = start(TELEPHONE, policy, holding=1, holding_times=holding_times, freeze_tables=frozen, seed=1)
    started = set()
    for incident in [*scenario, *scenario[::2]]:
        run.advance(3)
        (run.stop if incident in started else run.start)(incident)
        started ^= {incident}
        for seconds in (0, 2):
            run.advance(seconds)
            routes = run.routes()
            held = np.bincount([link for route in routes for link in route], minlength=len(run.busy))
            assert np.array_equal(held, run.busy)
            assert np.all(held <= run.network.capacity * run.conditions.up)
            for route in routes[:30]:
                visits = np.bincount(run.network.links[route].ravel())
                assert visits.max() <= 2
                assert np.flatnonzero(visits == 1).tolist() in run.network.pairs.tolist()
    run.start(Overload(0.0, at=None))
    run.advance(10_000)
    assert not run.busy.any()


@pytest.mark.parametrize("policy", EVERY)
@pytest.mark.parametrize("ends", ["AB", "BC", "HA"])
def test_a_pair_that_is_still_connected_is_not_stranded(policy, ends):
    run = start(RING, policy, seed=1)
    run.advance(arrivals=20_000)
    run.start(LinkFailure(*ends))
    run.restart_measuring()
    run.advance(arrivals=5_000)
    assert run.figures()["blocking"] == 0


@pytest.mark.parametrize("policy", EVERY)
def test_a_run_does_not_depend_on_how_it_is_sliced(policy):
    whole, sliced = (start(TELEPHONE, policy, load=1.3, seed=5) for _ in range(2))
    whole.advance(arrivals=30_000)
    for _ in range(7):
        sliced.advance(77.7)
    sliced.advance(arrivals=30_000 - sliced.counts()["calls"])
    assert (sliced.figures(), sliced.routes()) == (whole.figures(), whole.routes())


def test_no_policy_beats_the_bound_and_all_meet_the_same_calls():
    comparison = compare(TELEPHONE, EVERY, load=1.5, duration=20_000, warmup=30_000, replications=2, seed=1)
    assert len({result.calls for result in comparison}) == 1
    assert 0.01 < comparison.bound.blocking < min(result.blocking.mean for result in comparison)


def test_automata_beat_the_classical_schemes_and_learning_helps():
    names = ["automata", "automata:learning=off", "alternate", "dar", "least-busy", "shortest"]
    learned, *others = compare(read_network("nobel-us"), names, load=1.2, calls=200_000, replications=2, seed=1)
    assert learned.attempts.mean <= 3
    assert learned.blocking.mean < 0.95 * min(result.blocking.mean for result in others)


def test_without_learning_the_probabilities_stay_at_their_start():
    result = simulate(trunk_groups([4, 20]), "automata", learning=False, calls=20_000, replications=1, seed=1)
    assert list(result.probabilities("A", "B").values()) == pytest.approx([0.9, 0.1])


def test_what_was_learned_survives_a_failure_elsewhere():
    run = start(read_network("nobel-us"), "automata", load=1.1, seed=1)
    run.advance(arrivals=200_000)
    before = run.probabilities("Ithaca", "Houston")
    run.start(LinkFailure("San-Diego", "Seattle"))
    after = run.probabilities("Ithaca", "Houston")
    assert sum(after.values()) == pytest.approx(1)
    assert all(after[way] == pytest.approx(p, rel=0.1) for way, p in before.items() if way in after)
    assert not any("San-Diego - Seattle" in way or "Seattle - San-Diego" in way for way in after)


def test_equal_bids_give_erlangs_prices():
    price, rate = np.array([2.0] + [0.0] * 10), np.array([8.0] * BID_LEVELS + [0.0])
    _improve(price, 10, rate, rate, np.zeros(10))
    assert price[1:] == pytest.approx([erlang_b(8, 10) / erlang_b(8, 10 - free) for free in range(1, 11)])


def test_hierarchical_overflows_from_the_high_usage_group_to_the_final_route():
    levels = [Node("top", level=1), Node("A", level=2), Node("B", level=2)]
    links = [Link("A", "B", 5), Link("A", "top", 99, final=True), Link("B", "top", 99, final=True)]
    result = simulate(Network.build(levels, links, [("A", "B", 8)]), "hierarchical", calls=300_000, seed=1)
    overflow = 8 * erlang_b(8, 5)
    assert result.link_utilisation.mean * [5, 99, 99] == pytest.approx([8 - overflow, overflow, overflow], rel=0.01)
    assert (result.blocking.mean, result.attempts.mean) == (0, 1)


def test_the_generated_hierarchy_meets_its_grade_of_service():
    assert 0 < simulate(telephone_network(), "hierarchical", calls=100_000, seed=1).blocking.mean < 0.02


def test_automata_find_the_final_routes_among_many_thin_groups():
    result = simulate(telephone_network(), "automata", replications=1, seed=1)
    assert result.link_utilisation.mean[result.network.final].min() > 0.3
    assert result.blocking.mean < 0.005


def test_hierarchical_is_refused_without_levels():
    with pytest.raises(InputError, match='needs a level for every node, and "A" has none'):
        simulate(trunk_groups(), "hierarchical")


def test_crankback_counts_as_an_attempt():
    result = simulate(trunk_groups([1, 1], 1e4), "random:control=hop,crankback=on", calls=10_000, seed=1)
    assert result.attempts.mean == pytest.approx(2, abs=0.01)


def halfhearted(p, action, beta, uniform, parameters, memory):
    reward(p, action, 0.005 * (1.0 - beta), 0.001)


@pytest.mark.parametrize("rule", ["pursuit", own_rule(halfhearted)])
def test_thesis_takes_any_rule(rule):
    result = simulate(trunk_groups([1, 50], 10), "thesis", rule=rule, calls=50_000, replications=1, seed=1)
    assert result.probabilities("A", "B")["A - B (2)"] > 0.9
