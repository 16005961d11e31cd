"""The default policy: links quote their marginal delay, and automata pursue the way on which it is least."""

from typing import NamedTuple

import numpy as np

from lautomata._compile import Floats, inlined
from lautomata.automata.moves import draw, reward
from lautomata.errors import check_number
from lautomata.network.sampling import uniform
from lautomata.packet.events import MESSAGE, NEWS, TIMER, Record
from lautomata.packet.policy import REFUSE, Policy, Setting, View, arcs_of, wait_at
from lautomata.packet.vectors import (
    Vectors,
    announce,
    beyond,
    checked_period,
    forget_vectors,
    new_vectors,
    set_distance,
    take_vector,
)

_METER = np.dtype(
    (np.record, [("work", "f8"), ("watched", "f8"), ("used", "f8"), ("stretch", "f8"), ("marginal", "f8")])
)
_KNEE = 0.9
"""Past this utilisation the quote grows in a straight line. A steeper one sends traffic on ruinous detours."""
_FLOOR = 1e-4


class _Temper(NamedTuple):
    """A datagram can dodge a queue that happens to be long. A virtual call outlasts the queue, and should not."""

    window: float
    """The service times over which a link measures its utilisation."""
    head_start: float
    """Of the way that the automaton drew, in service times."""
    slack: float
    """How much farther than this node, in its link's delays, a neighbour may be and still get packets."""
    follows_p: bool


_TEMPERS = {"datagram": _Temper(15_000.0, 0.15, 1.5, False), "virtual-call": _Temper(4_000.0, 30.0, 0.0, True)}


class _Own(NamedTuple):
    vectors: Vectors
    meters: Record
    cost: Floats
    """By destination and arc: what the way costs if its queue is empty. It is infinite if the way is barred."""
    step: float
    variability: float
    temper: _Temper


def automata(a: float = 0.06, period: float | None = None, learning: bool = True) -> Policy:
    """Each node draws a way from its automaton, and takes it unless its own queues show a better one.

    Every `period` seconds neighbours exchange marginal distances, and each automaton pursues its best way by the
    step `a` times the share that it could gain. Without `learning` it keeps its first probabilities.
    """
    step, period = check_number("a", a, 0, 1) if learning else 0.0, checked_period(period)

    def prepare(setting: Setting) -> _Own:
        view, model = setting.view, setting.model
        ways = np.diff(view.graph.out.start)[view.graph.tail]
        first = view.map.nearest[:, view.graph.tail] == np.arange(len(ways))
        view.p[:] = np.where(first, np.where(ways > 1, 0.9, 1.0), 0.1 / np.maximum(ways - 1, 1))
        meters, cost = np.zeros(len(ways), dtype=_METER), np.zeros_like(view.p)
        variability = 0.5 if model.sizes == "fixed" else 1.0
        return _Own(new_vectors(setting, period, 150), meters, cost, step, variability, _TEMPERS[model.protocol])

    return Policy("automata", _draw, prepare=prepare, hear=_exchange, metric="delay", chances=_chances)


def _draw(view: View, own: _Own, packet: Record) -> int:
    arcs, best, least = arcs_of(view, packet.node), REFUSE, np.inf
    lowest = runner_up = np.inf
    for arc in arcs:
        cost, favoured = _costs(view, own, packet, arc)
        best, least = arc if cost < least else best, min(least, cost)
        lowest, runner_up = min(lowest, favoured), min(runner_up, max(lowest, favoured))
    if runner_up >= least:  # no draw could change the choice
        return best
    drawn = arcs.start + draw(view.p[packet.target][arcs.start : arcs.stop], uniform(view.dice, packet.node))
    return drawn if _costs(view, own, packet, drawn)[1] < least else best


@inlined
def _costs(view: View, own: _Own, packet: Record, arc: int) -> tuple[float, float]:
    """Return what a way costs now, without and with the head start."""
    # A packet that queues holds up later ones too, and the more so the busier the link.
    cost = (
        own.cost[packet.target, np.uint32(arc)] + wait_at(view, arc, packet.time) * own.meters[np.uint32(arc)].stretch
    )
    return cost, cost - own.temper.head_start * view.ports[np.uint32(arc)].service


def _exchange(view: View, own: _Own, event: Record) -> None:
    node = event.node
    if event.kind == MESSAGE:
        take_vector(view, own.vectors, event)
        return
    if event.kind == NEWS:
        forget_vectors(view, own.vectors, node)
    for arc in arcs_of(view, node):
        if event.kind == TIMER:
            _measure(view.ports[arc], own.meters[arc], own, own.vectors.period[node], view.map.length[arc])
        else:  # the loads are about to shift, so the past counts for less
            own.meters[arc].watched = min(own.meters[arc].watched, 8.0 * own.vectors.period[node])
    for target in range(len(view.p)):
        distance = _pursue(view, own, node, target)
        if event.kind == TIMER:
            set_distance(view, own.vectors, node, target, distance)
    if event.kind == TIMER:
        announce(view, own.vectors, event)


@inlined
def _measure(port: Record, meter: Record, own: _Own, period: float, length: float) -> None:
    """Update a link's utilisation u and its quote.

    One more packet costs an M/M/1 queue 1 / (1 - u) ** 2 service times. The power here is 1.5, because queues that
    packets can dodge build up less.
    """
    offered = port.work + port.refused
    meter.watched += period
    weight = min(1.0, period / min(own.temper.window * port.service, meter.watched / 2.0))
    meter.used, meter.work = max(meter.used + weight * ((offered - meter.work) / period - meter.used), 1e-9), offered
    idle = 1.0 - min(meter.used, _KNEE)
    meter.stretch = idle**-0.75
    queueing = meter.stretch**2 * (1.0 + 1.5 * max(meter.used - _KNEE, 0.0) / idle) - 1.0
    meter.marginal = length + own.variability * port.service * queueing


@inlined
def _pursue(view: View, own: _Own, node: int, target: int) -> float:
    """Cost a node's ways to a destination, move its automaton, and return its marginal distance."""
    arcs, best, least, mean = arcs_of(view, node), REFUSE, np.inf, 0.0
    for arc in arcs:
        distance = own.meters[arc].marginal + beyond(view, own.vectors, target, arc)
        best, least = arc if distance < least else best, min(least, distance)
    for arc in arcs:
        meter, length, rest = own.meters[arc], view.map.length[arc], beyond(view, own.vectors, target, arc)
        cost = rest + length + view.ports[arc].service * (meter.stretch - 1.0)
        own.cost[target, arc] = cost if rest < least + own.temper.slack * length else np.inf
        mean += view.p[target, arc] * min(meter.marginal + rest, 2.0 * least)
    if best == REFUSE:
        return least
    reward(view.p[target][arcs.start : arcs.stop], best - arcs.start, own.step * max(mean / least - 1.0, 0.0), _FLOOR)
    return mean if own.temper.follows_p else least


def _chances(view: View, own: _Own, node: int, target: int) -> Floats:
    return np.array([view.p[target, arc] * (view.map.onward[target, arc] < np.inf) for arc in arcs_of(view, node)])
