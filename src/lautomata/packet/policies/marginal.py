"""The default policy: links cost their marginal delay, and automata pursue the next hop of least distance.

A distance sums the links' announced costs. A packet's cost is the same, but heeds the present queue on its first link.
"""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, inlined
from lautomata._core.errors import check_number
from lautomata._core.random import uniform
from lautomata.automata.moves import draw, reward
from lautomata.packet.engine.events import MESSAGE, NEWS, Record, Records
from lautomata.packet.engine.policy import REFUSE, PacketPolicy, PacketView, Setting, Timing, arcs_of, wait_at
from lautomata.packet.policies import tuning, vectors
from lautomata.packet.policies.link_costs import marginal_delay, measure, new_monitors
from lautomata.packet.scales import Scales

_LAST_RESORT = 1e30  # added to the cost of a neighbour that is too far


class _MarginalState(NamedTuple):
    tables: vectors.VectorTables
    monitors: Records
    due: Floats  # by node and destination: when the automaton next learns
    regret: Floats  # likewise: what following the automaton, and not the best next hop, costs on average
    step: float
    protocol: tuning.ProtocolTuning
    slack_hops: int  # after so many a packet gets no more slack


def automata(a: float = 0.06, period: float | None = None, learning: bool = True) -> PacketPolicy:
    """Each node draws a next hop from its automaton, and takes it unless queues and costs show a clearly better one.

    Neighbours exchange marginal distances every `period` seconds. Every few periods an automaton in use pursues its
    best next hop, by the step `a` times the share that it could gain. Without `learning` it stays as it began.
    """
    step, period = check_number("a", a, 0, 1) if learning else 0.0, vectors.checked_period(period)

    def prepare(setting: Setting) -> _MarginalState:
        view, protocol = setting.view, tuning.tuning_for(setting.model)
        others = np.diff(view.graph.out.start)[view.graph.tail] - 1
        shortest = view.map.nearest[:, view.graph.tail] == np.arange(len(others))
        spread = np.where(others > 0, tuning.FIRST_SPREAD, 0.0)
        view.p[:] = np.where(shortest, 1 - spread, tuning.FIRST_SPREAD / np.maximum(others, 1))
        tables, monitors = vectors.new_tables(setting, period), new_monitors(setting, protocol)
        due, regret = np.zeros((2, *view.map.distance.shape))
        slack_hops = (setting.model.hop_limit or 0) // tuning.SLACK_HOPS_DIVISOR
        return _MarginalState(tables, monitors, due, regret, step * protocol.step_factor, protocol, slack_hops)

    def timing(scales: Scales) -> Timing:
        memory = max(tuning.LONG_WINDOW * scales.typical_service, tuning.WINDOW_CROSSINGS * scales.crossing)
        return Timing(vectors.longest_period(scales, period), memory, gradual=False)

    return PacketPolicy("automata", _draw, prepare=prepare, hear=_hear, metric="delay", chances=_chances, timing=timing)


def _draw(view: PacketView, own: _MarginalState, packet: Record) -> int:
    node, target, arcs, protocol = packet.node, packet.target, arcs_of(view, packet.node), own.protocol
    nearest, distance, best, least, runner_up = _scan(view, own, packet, np.inf)
    if nearest == REFUSE:
        return REFUSE
    service, excess = view.ports[np.uint32(nearest)].service, distance - own.tables.empty_distance[node, target]
    swing = max(0.0, excess - protocol.steady_excess * service)
    head_start = protocol.head_start * service + protocol.swing_share * swing
    head_start += tuning.PENALTY_HEAD_START * own.monitors[np.uint32(nearest)].penalty
    if own.step > 0.0 and packet.time >= own.due[node, target]:
        _pursue(view, own, packet, distance, head_start)
    if _too_far(view, own, packet, best, distance):  # seldom, so the first scan need not know the distance
        _, _, best, least, runner_up = _scan(view, own, packet, distance)
    if runner_up - head_start >= least:  # no draw could change the choice
        return best
    drawn = arcs.start + draw(view.p[target][arcs.start : arcs.stop], uniform(view.dice, node))
    return drawn if _cost(view, own, packet, drawn, distance) - head_start < least else best


@inlined
def _scan(view: PacketView, own: _MarginalState, packet: Record, known: float) -> tuple[int, float, int, float, float]:
    """Return the arc of least distance and that distance, then the arc of least cost, its cost and the next least."""
    nearest, distance, best, least, runner_up = REFUSE, np.inf, REFUSE, np.inf, np.inf
    for arc in arcs_of(view, packet.node):
        via, cost = vectors.distance_via(own.tables, arc, packet.target), _cost(view, own, packet, arc, known)
        nearest, distance = arc if via < distance else nearest, min(distance, via)
        best, least, runner_up = arc if cost < least else best, min(least, cost), min(runner_up, max(least, cost))
    return nearest, distance, best, least, runner_up


@inlined
def _too_far(view: PacketView, own: _MarginalState, packet: Record, arc: int, distance: float) -> bool:
    slack = (packet.hops < own.slack_hops) * own.protocol.slack * view.map.length[np.uint32(arc)]
    return bool(distance < np.inf and own.tables.onward[np.uint32(arc), packet.target] > distance + slack)


@inlined
def _cost(view: PacketView, own: _MarginalState, packet: Record, arc: int, distance: float) -> float:
    """Return what an arc costs now. A packet that queues holds up later ones too, the more so the busier the link."""
    link, wait = own.monitors[np.uint32(arc)], wait_at(view, arc, packet.time)
    queueing = wait * (link.per_wait + wait * link.per_wait_squared)
    cost = own.tables.onward[np.uint32(arc), packet.target] + link.idle_cost + queueing
    return float(cost + _LAST_RESORT if _too_far(view, own, packet, arc, distance) else cost)


@inlined
def _pursue(view: PacketView, own: _MarginalState, packet: Record, least: float, head_start: float) -> None:
    """Move an automaton toward its best next hop. That happens as packets pass, so idle ones cost nothing."""
    node, target, arcs = packet.node, packet.target, arcs_of(view, packet.node)
    bonus = own.protocol.hysteresis * max(least - own.tables.empty_distance[node, target], 0.0)
    best, best_score, gain, regret = 0, np.inf, 0.0, 0.0
    for arc in arcs:
        score = vectors.distance_via(own.tables, arc, target) - bonus * view.p[target, arc]
        best, best_score = arc if score < best_score else best, min(best_score, score)
    for arc in arcs:
        distance, p = vectors.distance_via(own.tables, arc, target), view.p[target, arc]
        gain += p * min((distance - bonus * p - best_score) / least, 1.0)
        regret += p * (distance - least) if distance - least < head_start else 0.0
    interval = tuning.PERIODS_PER_STEP * own.tables.period[node]
    steps = min(1.0 + (packet.time - own.due[node, target]) / interval, tuning.MOST_STEPS_AT_ONCE)
    reward(view.p[target][arcs.start : arcs.stop], best - arcs.start, min(steps * own.step * gain, 1.0), tuning.FLOOR)
    own.due[node, target], own.regret[node, target] = packet.time + interval, regret


def _hear(view: PacketView, own: _MarginalState, event: Record) -> None:
    node, tables = event.node, own.tables
    excess, regret = tables.excess[node], own.regret[node]
    if event.kind == MESSAGE:
        vectors.receive(view, tables, event)
    elif event.kind == NEWS:
        vectors.reset(view, tables, node)
        for arc in arcs_of(view, node):  # the loads are about to shift, so let the past count for little
            link = own.monitors[arc]
            link.history = min(link.history, tuning.HISTORY_AFTER_FAILURE * view.ports[arc].service)
        for target in range(len(regret)):
            regret[target] = 0.0
    else:
        for arc in arcs_of(view, node):
            link, port = own.monitors[arc], view.ports[arc]
            measure(link, port, tables.period[node], wait_at(view, arc, event.time))
            tables.link_costs[arc] = marginal_delay(link, port, own.protocol, view.map.length[arc])
        vectors.compute(view, tables, node)
        for target in range(len(regret)):
            excess[target] += regret[target]
        vectors.announce(view, tables, event)


def _chances(view: PacketView, own: _MarginalState, node: int, target: int) -> Floats:
    return np.array([view.p[target, arc] * (view.map.onward[target, arc] < np.inf) for arc in arcs_of(view, node)])
