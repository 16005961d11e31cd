"""Single steps with known answers, and the suite that every rule must pass. Registering a rule enrols it."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from lautomata import Automaton, InputError, learn
from lautomata.automata import RULES, general_rule, make_rule, own_rule, transitional
from lautomata.automata.moves import reward

START = [0.5, 0.3, 0.2]
REWARDED = [0.55, 0.27, 0.18]
STEPS = [
    ("lri", {"a": 0.1}, REWARDED, START),
    ("lrp", {"a": 0.1}, REWARDED, [0.45, 0.32, 0.23]),
    ("lrp-thesis", {"a": 0.1}, REWARDED, [0.45, 0.325, 0.225]),
    ("lrep", {"a": 0.1}, REWARDED, [0.495, 0.302, 0.203]),
    ("lip", {"b": 0.1}, START, [0.45, 0.32, 0.23]),
    ("lrr", {"a": 0.1}, REWARDED, [0.525, 0.285, 0.19]),
    ("lpp", {"a": 0.05}, [0.475, 0.31, 0.215], [0.45, 0.32, 0.23]),
    ("nonlinear", {"a": 0.1}, [0.525, 0.285, 0.19], [0.475, 0.315, 0.21]),
    ("hybrid", {"a": 0.1}, REWARDED, [0.475, 0.315, 0.21]),
    ("dlri", {"a": 0.1}, [0.7, 0.2, 0.1], START),
]


def after(rule, beta, action=0, **options):
    automaton = Automaton(3, rule, start=START, **options)
    automaton.update(action, beta)
    return automaton.p


@pytest.mark.parametrize(("name", "options", "rewarded", "penalised"), STEPS)
def test_single_step(name, options, rewarded, penalised):
    assert after(name, 0, **options) == pytest.approx(rewarded, abs=1e-12)
    assert after(name, 1, **options) == pytest.approx(penalised, abs=1e-12)


def test_s_model_steps():
    assert after("lri", 0.25, a=0.1) == pytest.approx([0.5375, 0.2775, 0.185], abs=1e-12)
    assert after("lrp", 0.25, a=0.1) == pytest.approx([0.525, 0.2825, 0.1925], abs=1e-12)


@pytest.mark.parametrize(
    ("name", "beta", "expected"),
    [
        ("pursuit", 1.0, [0.45, 0.37, 0.18]),
        ("dpursuit", 1.0, [0.4, 0.5, 0.1]),
        ("pursuit-ri", 0.0, [0.45, 0.37, 0.18]),
        ("dpursuit-ri", 0.0, [0.4, 0.5, 0.1]),
        ("pursuit-ri", 1.0, START),
        ("dpursuit-ri", 1.0, START),
    ],
)
def test_pursuit_moves_toward_the_least_mean_whichever_action_was_taken(name, beta, expected):
    rule, p = make_rule(name, a=0.1), np.array(START)
    rule.update(p, 0, beta, 0.5, rule.parameters, np.array([10, 0.5, 10, 0.1, 10, 0.9]))
    assert p == pytest.approx(expected, abs=1e-12)


def likeliest_after(rule, action, beta, memory):
    winners = []
    for uniform in np.random.default_rng(1).random(20_000):
        p = rule.start(len(memory) // 2)
        rule.update(p, action, beta, uniform, rule.parameters, np.array(memory, dtype=float))
        winners.append(p.argmax())
    return np.bincount(winners) / len(winners)


def test_pursuit_breaks_ties_at_random():
    shares = likeliest_after(make_rule("pursuit"), 0, 0.0, [20, 0, 20, 0, 20, 0])
    assert shares == pytest.approx([1 / 3] * 3, abs=0.015)


def test_bayes_takes_each_action_as_often_as_it_is_likely_to_be_best():
    assert likeliest_after(make_rule("bayes"), 1, 1.0, [1, 0, 0, 0])[0] == pytest.approx(5 / 6, abs=0.01)


def test_discretised_probabilities_reach_zero_exactly():
    automaton = Automaton(3, "dlri", a=1 / 300)
    for _ in range(100):
        automaton.update(0, 0.0)
    assert automaton.p.tolist() == [1, 0, 0]


def textbook_g(p_j, p_i, r):
    return 0.1 * p_j


def textbook_h(p_j, p_i, r):
    return 0.1 / (r - 1) - 0.1 * p_j


def own_lri(p, action, beta, uniform, parameters, memory):
    reward(p, action, parameters[0] * (1.0 - beta), 0.0)


OTHERS = {
    "own": own_rule(own_lri, [0.05]),
    "general": general_rule(textbook_g, textbook_h),
    "transitional": transitional(make_rule("lri", a=0.05)),
}
EVERY_RULE = pytest.mark.parametrize("name", [*RULES, *OTHERS])


def rule_of(name, **options):
    return make_rule(OTHERS.get(name, name), **options)


@pytest.mark.parametrize("beta", [0, 0.25, 1])
def test_the_general_scheme_with_linear_g_and_h_is_lrp(beta):
    assert after(OTHERS["general"], beta) == pytest.approx(after("lrp", beta, a=0.1), abs=1e-12)


def test_a_users_rule_runs_as_the_built_in_one_does():
    own, built_in = learn([OTHERS["own"], "lri"], a=0.05, steps=500, runs=20, seed=1)
    assert own.final == pytest.approx(built_in.final, abs=1e-12)
    stateful = learn([transitional(OTHERS["own"]), OTHERS["transitional"]], steps=500, runs=20, seed=1)
    assert stateful[0].final == pytest.approx(stateful[1].final, abs=1e-12)
    assert own.predicted == pytest.approx([1, 0, 0], abs=1e-6)


@EVERY_RULE
@given(
    actions=st.integers(1, 6),
    a=st.floats(1e-4, 1),
    b=st.floats(0, 1),
    floor=st.sampled_from([0, 0.01, 0.16]),
    steps=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 5), st.sets(st.integers(0, 5))), max_size=40),
)
def test_probabilities_stay_a_distribution(name, actions, a, b, floor, steps):
    automaton = Automaton(actions, rule_of(name, a=a, b=b, floor=floor, tries=0), seed=1)
    for beta, forced, some in steps:
        available = [action for action in some if action < actions] or None
        action = automaton.choose(available)
        assert action in (available or range(actions))
        automaton.update(action if available else forced % actions, beta)
        assert automaton.p.min() >= 0
        assert automaton.p.sum() == pytest.approx(1, abs=1e-9)


@EVERY_RULE
@pytest.mark.parametrize("responses", "pqs")
def test_rule_is_expedient_and_prefers_the_least_penalised_action(name, responses):
    run = learn(rule_of(name), penalties=[0.8, 0.1, 0.6], responses=responses, steps=4_000, runs=30, seed=1)[0]
    assert run.share.mean.argmax() == 1
    assert run.expedient


@pytest.mark.slow
@EVERY_RULE
def test_probabilities_stay_a_distribution_for_a_hundred_million_steps(name):
    final = learn(rule_of(name), penalties=[0.4, 0.41, 0.8], responses="s", steps=10**8, runs=1, seed=1)[0].final
    assert final.min() >= 0
    assert final.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: make_rule("lrii"), 'Did you mean "lri"'),
        (lambda: make_rule("lri", a=1.5), "a is 1.5"),
        (lambda: make_rule("dlri", a=0), "above 0"),
        (lambda: make_rule("tsetlin", depth=0), "depth is 0"),
        (lambda: make_rule(own_lri), "own_rule"),
        (lambda: make_rule("lri", floor=0.4).start(3), "below 0.3333"),
        (lambda: own_rule(lambda p: None), "cannot compile"),
        (lambda: own_rule(own_lri, [np.nan]), r"parameters\[0\] is nan"),
    ],
)
def test_bad_rules_are_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_a_users_mistakes_are_reported():
    def leaky(p, action, beta, uniform, parameters, memory):
        p[:] = p * parameters[0]

    rule = own_rule(leaky, [0.5])
    with pytest.raises(InputError, match="rule leaky left probabilities"):
        learn(rule, steps=10, runs=1)
    with pytest.raises(IndexError):
        Automaton(2, own_rule(leaky)).update(0, 0.0)
