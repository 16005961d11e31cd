"""The default policy: links quote their marginal delay, and automata pursue the way on which it is least."""

from typing import NamedTuple

import numpy as np

from lautomata._compile import Floats, inlined
from lautomata.automata.moves import draw, reward
from lautomata.errors import check_number
from lautomata.network.sampling import uniform
from lautomata.packet.events import MESSAGE, NEWS, TIMER, Record
from lautomata.packet.policy import REFUSE, Policy, Setting, View, arcs_of, wait_at
from lautomata.packet.vectors import Vectors, announce, beyond, forget_vectors, new_vectors, set_distance, take_vector

K = np.array([15000, 0.25, 0.001, 0, 0, 0, 0, 0, 0, 0, 0, 0.0])


class _Own(NamedTuple):
    vectors: Vectors
    work: Floats
    used: Floats
    seen: Floats
    queue: Floats
    marginal: Floats
    chance: Floats
    weights: Floats
    step: float
    variability: float
    k: Floats


def automata(a: float = 0.02, period: float | None = None, learning: bool = True) -> Policy:
    step = check_number("a", a, 0, 1) if learning else 0.0

    def prepare(setting: Setting) -> _Own:
        view = setting.view
        arcs = len(view.ports)
        ways = np.diff(view.graph.out.start)[view.graph.tail]
        first = view.map.nearest[:, view.graph.tail] == np.arange(arcs)
        view.p[:] = np.where(first, np.where(ways > 1, 0.9, 1.0), 0.1 / np.maximum(ways - 1, 1))
        return _Own(
            new_vectors(setting, period),
            np.zeros(arcs),
            np.zeros(arcs),
            np.zeros(arcs),
            np.zeros(arcs),
            np.zeros(arcs),
            first * 1.0,
            np.zeros(ways.max()),
            step,
            0.5 if setting.model.sizes == "fixed" else 1.0,
            K.copy(),
        )

    return Policy("automata", _draw, prepare=prepare, hear=_exchange, metric="delay", chances=_chances)


def _draw(view: View, own: _Own, packet: Record) -> int:
    first, ways, total = view.graph.out.start[packet.node], 0, 0.0
    if own.k[3] > 0:
        best, least = REFUSE, np.inf
        for arc in arcs_of(view, packet.node):
            c = own.chance[packet.target, arc]
            if c > 0:
                s = view.ports[arc].service
                score = (
                    wait_at(view, arc, packet.time) / (1 - own.k[5] * min(own.used[arc], 0.95))
                    - own.k[1] * s * np.log(c)
                    + own.k[4]
                    * (
                        beyond(view, own.vectors, packet.target, arc)
                        + view.map.length[arc]
                        + own.k[6] * (own.marginal[arc] - view.map.length[arc])
                    )
                )
                if score < least:
                    best, least = arc, score
        return best
    for arc in arcs_of(view, packet.node):
        x = wait_at(view, arc, packet.time) / (view.ports[arc].service * own.k[1])
        own.weights[ways] = own.chance[packet.target, arc] * np.exp(-min(x, 600.0))
        total += own.weights[ways]
        ways += 1
    return int(first + draw(own.weights[:ways], total * uniform(view.dice, packet.node))) if total > 0 else REFUSE


def _exchange(view: View, own: _Own, event: Record) -> None:
    node = event.node
    if event.kind == MESSAGE:
        take_vector(view, own.vectors, event)
        return
    if event.kind == NEWS:
        forget_vectors(view, own.vectors, node)
    for arc in arcs_of(view, node):
        port = view.ports[arc]
        if event.kind == TIMER:
            period = own.vectors.period[node]
            own.seen[arc] += period
            weight = min(1.0, period / min(own.k[0] * port.service, own.seen[arc] / 2))
            own.used[arc] += weight * ((port.work + port.refused - own.work[arc]) / period - own.used[arc])
            own.queue[arc] += min(1.0, weight * own.k[9]) * (wait_at(view, arc, event.time) - own.queue[arc])
            own.work[arc] = port.work + port.refused
        idle = max(1.0 - own.used[arc], 0.03)
        own.marginal[arc] = (
            view.map.length[arc]
            + own.variability * port.service * (1 / idle ** (2 - own.k[7]) - 1)
            + own.k[8] * own.queue[arc]
        )
    first, last = view.graph.out.start[node], view.graph.out.start[node + 1]
    for target in range(len(view.p)):
        best, least = REFUSE, np.inf
        for arc in arcs_of(view, node):
            distance = own.marginal[arc] + beyond(view, own.vectors, target, arc)
            if distance < least:
                best, least = arc, distance
        if best != REFUSE:
            reward(view.p[target][first:last], best - first, own.step, 1e-6)
        for arc in arcs_of(view, node):
            own.chance[target, arc] = (view.p[target, arc] + own.k[2]) * (
                beyond(view, own.vectors, target, arc) < least
            )
        if event.kind == TIMER:
            set_distance(view, own.vectors, node, target, least)
    if event.kind == TIMER:
        announce(view, own.vectors, event)


def _chances(view: View, own: _Own, node: int, target: int) -> Floats:
    return own.chance[target, view.graph.out.start[node] : view.graph.out.start[node + 1]]
