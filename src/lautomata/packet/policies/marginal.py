"""The default policy: links quote their marginal delay, and automata pursue the way on which it is least."""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, inlined
from lautomata._core.errors import check_number
from lautomata._core.random import uniform
from lautomata.automata.moves import draw, reward
from lautomata.packet.engine.events import MESSAGE, NEWS, Record, Records
from lautomata.packet.engine.policy import REFUSE, PacketPolicy, PacketView, Setting, Timing, arcs_of, wait_at
from lautomata.packet.model import Scales
from lautomata.packet.policies.link_costs import LASTING, forget, measure, new_meters, quote
from lautomata.packet.policies.tuning import ProtocolTuning, temper_for
from lautomata.packet.policies.vectors import (
    Vectors,
    announce,
    checked_period,
    distance_by,
    longest_period,
    new_vectors,
    take_map,
    take_vector,
    work_out,
)

_FLOOR = 1e-4
_FIRST_STRAY = 0.005
"""The probability of leaving the shortest way at the start."""
_PERIODS_IN_A_LESSON = 5.0
_BARRED = 1e30


class _MarginalState(NamedTuple):
    vectors: Vectors
    meters: Records
    due: Floats
    """By node and destination: when the automaton next learns."""
    regret: Floats
    """By node and destination: what following the automaton, and not the best way, costs on average."""
    step: float
    temper: ProtocolTuning
    free_hops: int
    """After so many a packet gets no more slack, or it could dodge a long queue until the hop limit."""


def automata(a: float = 0.06, period: float | None = None, learning: bool = True) -> PacketPolicy:
    """Each node draws a way from its automaton, and takes it unless its queues and quotes show a clearly better one.

    Neighbours exchange marginal distances every `period` seconds. Every few periods an automaton in use pursues its
    best way, by the step `a` times the share that it could gain. Without `learning` it keeps its first probabilities.
    """
    step, period = check_number("a", a, 0, 1) if learning else 0.0, checked_period(period)

    def prepare(setting: Setting) -> _MarginalState:
        view, temper = setting.view, temper_for(setting.model)
        ways = np.diff(view.graph.out.start)[view.graph.tail]
        first = view.map.nearest[:, view.graph.tail] == np.arange(len(ways))
        view.p[:] = np.where(first, np.where(ways > 1, 1 - _FIRST_STRAY, 1.0), _FIRST_STRAY / np.maximum(ways - 1, 1))
        due, regret = np.zeros((2, *view.map.distance.shape))
        return _MarginalState(
            new_vectors(setting, period),
            new_meters(setting, temper),
            due,
            regret,
            step * temper.pace,
            temper,
            (setting.model.hop_limit or 0) // 5,
        )

    def timing(scales: Scales) -> Timing:
        memory = max(LASTING * scales.typical_service, 2 * scales.crossing)
        return Timing(longest_period(scales, period), memory, gradual=False)

    return PacketPolicy(
        "automata", _draw, prepare=prepare, hear=_exchange, metric="delay", chances=_chances, timing=timing
    )


def _draw(view: PacketView, own: _MarginalState, packet: Record) -> int:
    node, target, arcs = packet.node, packet.target, arcs_of(view, packet.node)
    pursued, distance, best, least, runner_up = _weigh(view, own, packet, np.inf)
    if pursued == REFUSE:
        return REFUSE
    service, excess = view.ports[np.uint32(pursued)].service, distance - own.vectors.empty[node, target]
    head_start = own.temper.head_start * service + own.temper.doubt * max(0.0, excess - own.temper.ordinary * service)
    # Where a toll can arise, traffic must not all rush back the moment that it is lifted.
    head_start += 0.3 * own.meters[np.uint32(pursued)].toll
    if own.step > 0.0 and packet.time >= own.due[node, target]:
        _pursue(view, own, packet, distance, head_start)
    if _too_far(view, own, packet, best, distance):  # seldom, so the first look need not know the distance
        _, _, best, least, runner_up = _weigh(view, own, packet, distance)
    if runner_up - head_start >= least:  # no draw could change the choice
        return best
    drawn = arcs.start + draw(view.p[target][arcs.start : arcs.stop], uniform(view.dice, node))
    return drawn if _cost(view, own, packet, drawn, distance) - head_start < least else best


@inlined
def _weigh(view: PacketView, own: _MarginalState, packet: Record, known: float) -> tuple[int, float, int, float, float]:
    """Return the way of least distance and that distance, then the way of least cost, its cost and the next least."""
    pursued, distance, best, least, runner_up = REFUSE, np.inf, REFUSE, np.inf, np.inf
    for arc in arcs_of(view, packet.node):
        quoted, cost = distance_by(own.vectors, arc, packet.target), _cost(view, own, packet, arc, known)
        pursued, distance = arc if quoted < distance else pursued, min(distance, quoted)
        best, least, runner_up = arc if cost < least else best, min(least, cost), min(runner_up, max(least, cost))
    return pursued, distance, best, least, runner_up


@inlined
def _too_far(view: PacketView, own: _MarginalState, packet: Record, arc: int, distance: float) -> bool:
    slack = (packet.hops < own.free_hops) * own.temper.slack * view.map.length[np.uint32(arc)]
    return bool(distance < np.inf and own.vectors.beyond[np.uint32(arc), packet.target] > distance + slack)


@inlined
def _cost(view: PacketView, own: _MarginalState, packet: Record, arc: int, distance: float) -> float:
    """Return what a way costs now. A packet that queues holds up later ones too, the more so the busier the link."""
    meter, wait = own.meters[np.uint32(arc)], wait_at(view, arc, packet.time)
    cost = (
        own.vectors.beyond[np.uint32(arc), packet.target] + meter.cost + wait * (meter.stretch + wait * meter.crowding)
    )
    return float(cost + _BARRED if _too_far(view, own, packet, arc, distance) else cost)


@inlined
def _pursue(view: PacketView, own: _MarginalState, packet: Record, least: float, head_start: float) -> None:
    """Move an automaton toward its best way. That happens as packets pass, so idle ones cost nothing."""
    node, target, arcs = packet.node, packet.target, arcs_of(view, packet.node)
    habit = own.temper.habit * max(least - own.vectors.empty[node, target], 0.0)
    best, lead, gain, regret = 0, np.inf, 0.0, 0.0
    for arc in arcs:
        felt = distance_by(own.vectors, arc, target) - habit * view.p[target, arc]
        best, lead = arc if felt < lead else best, min(lead, felt)
    for arc in arcs:
        distance, p = distance_by(own.vectors, arc, target), view.p[target, arc]
        gain += p * min((distance - habit * p - lead) / least, 1.0)
        regret += p * (distance - least) if distance - least < head_start else 0.0
    lesson = _PERIODS_IN_A_LESSON * own.vectors.period[node]
    lessons = min(1.0 + (packet.time - own.due[node, target]) / lesson, 4.0)
    reward(view.p[target][arcs.start : arcs.stop], best - arcs.start, min(lessons * own.step * gain, 1.0), _FLOOR)
    own.due[node, target], own.regret[node, target] = packet.time + lesson, regret


def _exchange(view: PacketView, own: _MarginalState, event: Record) -> None:
    node, vectors = event.node, own.vectors
    excess, regret = vectors.announced[node], own.regret[node]
    if event.kind == MESSAGE:
        take_vector(view, vectors, event)
    elif event.kind == NEWS:
        take_map(view, vectors, node)
        for arc in arcs_of(view, node):
            forget(own.meters[arc], view.ports[arc])
        for target in range(len(regret)):
            regret[target] = 0.0
    else:
        for arc in arcs_of(view, node):
            meter, port = own.meters[arc], view.ports[arc]
            measure(meter, port, vectors.period[node], wait_at(view, arc, event.time))
            vectors.quote[arc] = quote(meter, port, own.temper, view.map.length[arc])
        work_out(view, vectors, node)
        for target in range(len(regret)):
            excess[target] += regret[target]
        announce(view, vectors, event)


def _chances(view: PacketView, own: _MarginalState, node: int, target: int) -> Floats:
    return np.array([view.p[target, arc] * (view.map.onward[target, arc] < np.inf) for arc in arcs_of(view, node)])
