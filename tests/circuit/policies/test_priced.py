"""The policy `automata`, and its links' prices."""

import numpy as np
import pytest

from lautomata import read_network
from lautomata.circuit import compare, erlang_b, simulate, start
from lautomata.circuit.policies.prices import _improve
from lautomata.circuit.policies.tuning import BID_LEVELS
from lautomata.network import LinkFailure, telephone_network, trunk_groups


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
    assert all(after[path] == pytest.approx(p, rel=0.1) for path, p in before.items() if path in after)
    assert not any("San-Diego - Seattle" in path or "Seattle - San-Diego" in path for path in after)


def test_equal_bids_give_erlangs_prices():
    price, rate = np.array([2.0] + [0.0] * 10), np.array([8.0] * BID_LEVELS + [0.0])
    _improve(price, 10, rate, rate, np.zeros(10))
    assert price[1:] == pytest.approx([erlang_b(8, 10) / erlang_b(8, 10 - free) for free in range(1, 11)])


def test_automata_find_the_final_routes_among_many_thin_groups():
    result = simulate(telephone_network(), "automata", replications=1, seed=1)
    assert result.link_utilisation.mean[result.network.final].min() > 0.3
    assert result.blocking.mean < 0.005
