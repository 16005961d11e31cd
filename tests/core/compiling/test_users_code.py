"""A user's policy, rule or metric that answers nonsense is refused by name, and the user's own Numba code is spared."""

import math
import subprocess
import sys
from functools import partial

import numba
import numpy as np
import pytest
from numba.experimental import jitclass

import lautomata
from lautomata import Automaton, InputError, Team, circuit, mapping, packet, trade
from lautomata.automata import equilibrium, general_rule, moves, own_environment, own_rule, stationary, transitional
from lautomata.circuit import free_circuits
from lautomata.packet import REFUSE, TIMER, arcs_of, send, wait_at, wake

POLSKA = lautomata.read_network("polska")
NAN = math.nan


def calls(policy, **options):
    run = circuit.start(POLSKA, policy, seed=1, **options)
    run.advance(arrivals=300)
    return run.counts()


def packets(policy, **options):
    run = packet.start(POLSKA, policy, seed=1, **options)
    run.advance(arrivals=300)
    return run.counts()


def holding(*numbers):
    """One compiled policy serves for many mistakes, by answering what `own` holds."""
    return lambda *_: np.array(numbers, dtype=float)


def told_path(view, own, pair):
    view.p[pair, 0] = own[2]
    free_circuits(view, pair, int(own[3]))
    return own[0], own[1]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((4, 1, 1, 0), "it chose path 4, but the pair's are 0 to 3"),
        ((10**9, 1, 1, 0), "it chose path 1000000000"),
        ((-2, 1, 1, 0), "it chose path -2"),
        ((0.5, 1, 1, 0), "it chose path 0.5"),
        ((NAN, 1, 1, 0), "it chose path nan"),
        ((0, -1, 1, 0), "it says that it looked at -1 paths"),
        ((0, NAN, 1, 0), "it says that it looked at nan paths"),
        ((0, 1, NAN, 0), "it left a probability of nan"),
        ((0, 1, -0.5, 0), "it left a probability of -0.5"),
        ((0, 1, 1, 10**12), "IndexError"),
    ],
)
def test_nonsense_at_the_source_is_refused(answer, message):
    with pytest.raises(InputError, match=f"policy mine: {message}"):
        calls(circuit.Policy("mine", told_path, paths=4, learns=True, prepare=holding(*answer)))


def test_a_policy_may_refuse_every_call():
    policy = circuit.Policy("mine", told_path, paths=4, learns=True, prepare=holding(REFUSE, 0, 1, 0))
    assert calls(policy)["blocked"] == 300


def told_next_hop(view, own, node, destination, allowed):
    if own[0] == -3:
        return None
    return own[0]


@pytest.mark.parametrize(
    ("next_hop", "message"),
    [
        (99, "next hop 99, but the node's are 0 to"),
        (-2, "next hop -2"),
        (NAN, "next hop nan"),
        (0, "next hop 0 out of node .* not allowed"),
        (-3, "None"),
    ],
)
def test_nonsense_hop_by_hop_is_refused(next_hop, message):
    with pytest.raises(InputError, match=f"policy mine: .*{message}"):
        calls(circuit.Policy("mine", told_next_hop, control="hop", prepare=holding(next_hop)))


def told_arc(view, own, packet):
    wait_at(view, int(own[1]), packet.time)
    return arcs_of(view, packet.node).start + own[0]


def told_messages(view, own, event):
    if event.kind == TIMER:
        wake(view, event.node + int(own[2]), event.time + own[3])
        for _ in range(int(own[4])):
            send(view, event.time + own[5], int(own[6]), 0, 0.0, int(own[7]))


def told_packets(**changes):
    sound = {"arc": 0, "look_at": 0, "node": 0, "delay": 1, "messages": 1, "sent": 0, "on": 0, "figures": 1}
    return packet.Policy("mine", told_arc, hear=told_messages, prepare=holding(*(sound | changes).values()))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"arc": 10**6}, r"it chose arc 1000\d+, which does not leave node"),
        ({"arc": 5}, r"it chose arc \d+, which does not leave node"),
        ({"arc": -99}, "it chose arc -"),
        ({"arc": NAN}, "it chose arc nan"),
        ({"look_at": 10**9}, "IndexError"),
        ({"node": 12}, r"it set a timer at node \d+, but the nodes are 0 to 11"),
        ({"delay": -1}, "it set a timer for -1 s, but the time is 0 s"),
        ({"delay": NAN}, "it set a timer for nan s"),
        ({"delay": 0, "messages": 0}, "it set 12001 timers for the present"),
        ({"sent": -1}, "it sent a message at -1 s"),
        ({"sent": NAN}, "it sent a message at nan s"),
        ({"on": 36}, "it sent a message on arc 36, but the arcs are 0 to 35"),
        ({"on": -1}, "it sent a message on arc -1"),
        ({"figures": -1}, "it sent a message of -1 figures"),
        ({"messages": 10**6}, "at 0 s it sent more messages at once than there is room for"),
    ],
)
def test_nonsense_about_packets_is_refused(mistake, message):
    with pytest.raises(InputError, match=f"policy mine: {message}"):
        packets(told_packets(**mistake))


def test_a_policy_may_tell_each_neighbour_about_each_node_and_never_wake_again():
    run = packet.start(POLSKA, told_packets(messages=5 * 12, delay=math.inf), seed=1)
    run.advance(arrivals=300)
    assert run.counters()["feedback"][0] == 12 * 5 * 12


@pytest.mark.parametrize("function", [None, partial(told_path)])
def test_a_policy_must_be_a_function(function):
    with pytest.raises(InputError, match=r"policy mine: .* cannot be compiled"):
        calls(circuit.Policy("mine", function))


def spoiling(p, action, beta, uniform, parameters, memory):
    p[0] = p[0] * parameters[0] + parameters[1]
    p[-1] -= parameters[1]


SPOILING = own_rule(spoiling, [1, 0])
LEARNERS = {
    "Automaton": lambda rule: Automaton(3, rule).update(0, 0.0),
    "Team": lambda rule: Team([2, 3], rule).update([0, 0], 0.0),
    "transitional": lambda rule: [each.update(0, 0.0) for each in [Automaton(3, transitional(rule))] * 2],
    "equilibrium": lambda rule: equilibrium(rule, stationary([0.2, 0.4])),
    "learn": lambda rule: lautomata.learn(rule, steps=10, runs=2),
    "slides": lambda rule: mapping.solve(mapping.example("gauss"), "slides", rule=rule, iterations=20),
    "trade": lambda rule: trade.solve(trade.example(), "slides", rule=rule, evaluations=20, iterations=0),
    "calls by hop": lambda rule: calls("thesis", rule=rule),
    "calls at the source": lambda rule: calls("thesis", rule=rule, control="source"),
    "packets": lambda rule: packets("thesis", rule=rule),
}


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_rule_that_leaves_no_distribution_is_refused_wherever_it_runs(learner):
    mistakes = [((NAN, 0), "number 0 is nan"), ((1, -2), "number 0 is -1"), ((0.5, 0), "sum to 0"), ((1e999, 0), "inf")]
    for parameters, message in mistakes:
        SPOILING.parameters[:] = parameters
        with pytest.raises(InputError, match=f"rule spoiling left probabilities .*{message}"):
            LEARNERS[learner](SPOILING)


def test_a_refused_step_changes_nothing():
    SPOILING.parameters[:] = NAN, 0
    automaton = Automaton(2, SPOILING)
    with pytest.raises(InputError):
        automaton.update(0, 0.0)
    assert automaton.p.tolist() == [0.5, 0.5]


def test_a_general_rule_that_gives_nan_is_refused():
    rule = general_rule(lambda p_j, p_i, r: NAN, lambda p_j, p_i, r: 0.0, name="{mine}")
    with pytest.raises(InputError, match=r"rule \{mine\} left probabilities"):
        Automaton(2, rule).update(0, 0.0)


def test_the_moves_check_their_indices_for_a_user():
    def far_out(p, action, beta, uniform, parameters, memory):
        moves.linear(p, 10**12, beta, 0.1, 0.0, 0.0, False)

    with pytest.raises(IndexError):
        Automaton(2, own_rule(far_out)).update(0, 0.0)


def test_an_environment_that_gives_nonsense_is_refused():
    with pytest.raises(InputError, match="environment <lambda> gave the response nan"):
        own_environment(lambda *_: NAN, 2).open()(0, [0.5, 0.5])
    with pytest.raises(InputError, match="rule lri in environment <lambda> left probabilities"):
        lautomata.learn("lri", own_environment(lambda action, p, *_: p.fill(NAN) or 0.0, 2), steps=5, runs=1)


@pytest.mark.parametrize(
    ("metric", "message"),
    [(lambda machine, start, end: end, "Return one number"), (lambda machine, start, end: NAN, "no finite number")],
)
def test_a_compiled_metric_that_gives_no_number_is_refused(metric, message):
    with pytest.raises(InputError, match=f'metric "mine".*{message}'):
        mapping.solve(mapping.example("gauss"), metrics={"mine": numba.njit(metric)}, iterations=10)


def test_a_users_jitclass_and_functions_without_a_module_compile():
    @jitclass([("count", numba.int64)])
    class Counter:
        def __init__(self):
            self.count = 3

    made = {}
    exec("def twice(x): return 2 * x\ndef direct(view, own, pair): return 0, 1", made)
    assert numba.njit(made["twice"])(Counter().count) == 6
    assert calls(circuit.Policy("mine", made["direct"], paths=1)) == calls("shortest")


@numba.njit
def ratio(above, below):
    return above / below if above < 2.0 else ratio(above - 1.0, below)


def test_a_users_helper_keeps_its_own_options_after_a_policy_has_used_it():
    def with_helper(view, own, pair):
        return int(ratio(0.0, 1.0)), 1

    assert calls(circuit.Policy("mine", with_helper, paths=1))["calls"] == 300
    with pytest.raises(ZeroDivisionError):
        ratio(1.0, 0.0)


def test_a_rule_can_be_sent_to_another_process_and_stays_off_the_disk(tmp_path, monkeypatch):
    def eager(p, action, beta, uniform, parameters, memory):
        moves.reward(p, action, 1.0 - beta, 0.0)

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = "import lautomata, pickle, sys; print(lautomata.learn(pickle.load(sys.stdin.buffer), runs=1)[0].final.max())"
    pickled = pytest.importorskip("cloudpickle").dumps(own_rule(eager))
    assert subprocess.check_output([sys.executable, "-c", code], input=pickled).strip() == b"1.0"
    assert not list(tmp_path.rglob("*_advance*"))
