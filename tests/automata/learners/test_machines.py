import numpy as np
import pytest

from lautomata import Automaton, InputError, learn
from lautomata.automata import machine, make_rule, own_environment, steady_state, transition_matrices, transitional

EYE = [[1, 0], [0, 1]]
SWAP = [[0, 1], [1, 0]]


def exact_penalty(rule, penalties):
    return steady_state(rule, penalties) @ penalties


def simulated_penalty(rule, penalties, **options):
    return learn(rule, penalties=penalties, steps=250_000, runs=4, seed=1, **options)[0].penalty.mean


@pytest.mark.parametrize(
    ("name", "easy", "hard"),
    [("tsetlin", 0.203741, 0.658533), ("krinsky", 0.204878, 0.648071), ("krylov", 0.203463, 0.644197)],
)
def test_classic_machines(name, easy, hard):
    for depth, expected in {1: (0.3, 0.685714), 2: (0.24, 0.672), 4: (easy, hard)}.items():
        for penalties, penalty in zip([(0.2, 0.6), (0.6, 0.8)], expected, strict=True):
            rule = make_rule(name, depth=depth)
            assert exact_penalty(rule, penalties) == pytest.approx(penalty, abs=5e-7)
            assert simulated_penalty(rule, penalties) == pytest.approx(penalty, abs=0.005)


@pytest.mark.parametrize(("name", "limit"), [("tsetlin", 0.65), ("krinsky", 0.6), ("krylov", 0.6)])
def test_a_deep_tsetlin_machine_is_optimal_only_below_one_half(name, limit):
    rule = make_rule(name, depth=5_000)
    assert exact_penalty(rule, [0.6, 0.8]) == pytest.approx(limit)
    assert exact_penalty(rule, [1.0, 0.0, 0.3]) == pytest.approx(0)


def test_tsetlin_written_as_matrices_has_the_same_steady_state():
    states = np.eye(8)
    inward, outward = states[[1, 2, 3, 3, 5, 6, 7, 7]], states[[4, 0, 1, 2, 0, 4, 5, 6]]
    rule = machine([inward, outward], np.repeat(EYE, 4, axis=0))
    assert exact_penalty(rule, [0.6, 0.8]) == pytest.approx(0.658533, abs=5e-7)
    assert simulated_penalty(rule, [0.6, 0.8]) == pytest.approx(0.658533, abs=0.005)


@pytest.mark.parametrize("responses", "ps")
def test_a_stochastic_machine(responses):
    rule = machine([[[0.9, 0.1], [0.1, 0.9]], [[0.2, 0.8], [0.8, 0.2]]], EYE)
    assert exact_penalty(rule, [0.2, 0.6]) == pytest.approx(0.326316, abs=5e-7)
    assert simulated_penalty(rule, [0.2, 0.6], responses=responses) == pytest.approx(0.326316, abs=0.005)


def test_periodic_and_reducible_machines_have_a_steady_state():
    assert steady_state(machine([SWAP, SWAP], EYE), [0.1, 0.9]) == pytest.approx([0.5, 0.5])
    assert steady_state(machine([EYE, EYE], EYE, start=1), [0.1, 0.9]) == pytest.approx([0, 1])


def test_a_q_model_machine_has_a_matrix_for_each_level():
    automaton, actions = Automaton(2, machine([EYE, SWAP, EYE], EYE)), []
    for beta in (0.0, 0.5, 1.0, 0.5):
        automaton.update(automaton.choose(), beta)
        actions.append(automaton.choose())
    assert actions == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: machine([EYE, [[0.5, 0.4], [0, 1]]], EYE), r"transitions\[1\]\[0\] sums to 0.9"),
        (lambda: machine([EYE], EYE), "two or more 2 x 2"),
        (lambda: machine([EYE, EYE], np.eye(3)), "3 states"),
        (lambda: machine([EYE, EYE], EYE, start=2), "start is 2"),
        (lambda: Automaton(3, machine([EYE, EYE], EYE)), "has 2 actions"),
        (lambda: steady_state("lri", [0.1, 0.2]), "equilibrium"),
        (lambda: transitional("pursuit"), "memory of its own"),
    ],
)
def test_bad_machines_are_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_the_transitional_form_updates_the_row_that_it_drew_from():
    automaton = Automaton(2, transitional(make_rule("lri", a=0.1)))
    automaton.update(1, 1.0)
    automaton.update(0, 0.0)
    expected = np.array([[[0.5, 0.5], [0.5, 0.5]], [[0.5, 0.5], [0.55, 0.45]]])
    assert transition_matrices(automaton.memory) == pytest.approx(expected)


def test_the_transitional_form_learns_to_alternate_where_a_plain_rule_cannot():
    def hates_repeats(action, p, step, uniform, memory):
        repeated, memory[0] = action == memory[0], action
        return float(repeated)

    world = own_environment(hates_repeats, 2, memory=1)
    plain, stateful = learn(["lri", transitional(make_rule(a=0.05))], world, a=0.05, steps=2_000, runs=3, seed=1)
    assert stateful.penalty.mean < 0.02
    assert plain.penalty.mean > 0.4
