"""The thesis's scheme, and `random`, which is that without learning."""

import pytest

from lautomata.automata.moves import reward
from lautomata.automata.rules.rule import own_rule
from lautomata.circuit import simulate
from lautomata.network import trunk_groups


def test_crankback_counts_as_an_attempt():
    result = simulate(trunk_groups([1, 1], 1e4), "random:control=hop,crankback=on", calls=10_000, seed=1)
    assert result.attempts.mean == pytest.approx(2, abs=0.01)


def halfhearted(p, action, beta, uniform, parameters, memory):
    reward(p, action, 0.005 * (1.0 - beta), 0.001)


@pytest.mark.parametrize("rule", ["pursuit", own_rule(halfhearted)])
def test_thesis_takes_any_rule(rule):
    result = simulate(trunk_groups([1, 50], 10), "thesis", rule=rule, calls=50_000, replications=1, seed=1)
    assert result.probabilities("A", "B")["A - B (2)"] > 0.9
