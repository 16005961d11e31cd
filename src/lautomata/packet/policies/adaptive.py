"""The adaptive rivals: distance vector, link state and Q-routing."""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints32, inlined, kernel
from lautomata._core.errors import check_number
from lautomata.network.graph import Graph, SearchWorkspace, new_search, search
from lautomata.packet.engine.events import MESSAGE, NEWS, NONE, TIMER, Record
from lautomata.packet.engine.policy import (
    REFUSE,
    PacketPolicy,
    PacketView,
    Setting,
    Timing,
    arcs_of,
    flood,
    leads_nearer,
    post,
    set_timer,
    wait_at,
)
from lautomata.packet.model import Scales
from lautomata.packet.policies.vectors import (
    Vectors,
    announce,
    best_way,
    checked_period,
    longest_period,
    new_vectors,
    take_map,
    take_vector,
    work_out,
)

_EDITIONS = 8
_TURNS = 4
"""Link-state nodes report in so many groups, so that routes do not all shift at once."""


class _DistanceVector(NamedTuple):
    vectors: Vectors
    smoothing: float


def distance_vector(period: float | None = None, smoothing: float = 0.002) -> PacketPolicy:
    """As in the early ARPANET: each node adds its queues to its neighbours' delays, and tells them its least.

    Each `period` a queue's figure moves by the share `smoothing` toward its present length. The ARPANET's was 1,
    with which routes swing and loop.
    """
    period, smoothing = checked_period(period), check_number("smoothing", smoothing, 0, 1, above=True)
    return PacketPolicy(
        "distance-vector",
        _least_delay,
        prepare=lambda setting: _DistanceVector(new_vectors(setting, period), smoothing),
        hear=_exchange,
        metric="delay",
        timing=lambda scales: Timing(longest_period(scales, period), longest_period(scales, period) / smoothing),
    )


def _least_delay(view: PacketView, own: _DistanceVector, packet: Record) -> int:
    return best_way(view, own.vectors, packet.node, packet.target)


def _exchange(view: PacketView, own: _DistanceVector, event: Record) -> None:
    if event.kind == MESSAGE:
        take_vector(view, own.vectors, event)
    elif event.kind == NEWS:
        take_map(view, own.vectors, event.node)
    else:
        for arc in arcs_of(view, event.node):
            if view.map.length[arc] < np.inf:
                delay = view.map.length[arc] + wait_at(view, arc, event.time)
                own.vectors.quote[arc] += own.smoothing * (delay - own.vectors.quote[arc])
        work_out(view, own.vectors, event.node)
        announce(view, own.vectors, event)


class _LinkState(NamedTuple):
    period: float
    smoothing: float
    cap: float
    waited: Floats
    """For each arc: the sum of packets' waits since its last report, their number, and the smoothed mean."""
    reported: Floats
    """By edition, in a ring, and arc."""
    edition: Floats
    """By node and reporting node."""
    waits: Floats
    """By node and arc."""
    arc: Ints32
    length: Floats
    zeros: Floats
    search: SearchWorkspace


def link_state(period: float | None = None, smoothing: float = 0.03, cap: float = 16.0) -> PacketPolicy:
    """As in the ARPANET from 1979: each node floods its links' measured delays, and follows its own shortest paths.

    By default it reports every 500 service times, or less often where a report takes long to cross the network.
    A report moves by the share `smoothing` toward the last period's mean wait, which counts for at most `cap` times
    the empty link's delay. Both keep routes from swinging.
    """
    period, smoothing = checked_period(period), check_number("smoothing", smoothing, 0, 1, above=True)

    cap = check_number("cap", cap)

    def timing(scales: Scales) -> Timing:
        between_reports = max(period or scales.period(500), _TURNS * scales.crossing)
        return Timing(between_reports, between_reports / smoothing)

    def prepare(setting: Setting) -> _LinkState:
        graph, scales = setting.topology.graph, setting.scales
        nodes, arcs = setting.view.p.shape
        return _LinkState(
            timing(scales).period,
            smoothing,
            cap,
            np.zeros((arcs, 3)),
            np.zeros((_EDITIONS, arcs)),
            np.zeros((nodes, nodes)),
            np.zeros((nodes, arcs)),
            setting.view.map.nearest.copy(),
            np.zeros(arcs),
            np.zeros(nodes),
            new_search(graph),
        )

    return PacketPolicy("link-state", _tabled, prepare=prepare, hear=_report, metric="delay", timing=timing)


def _tabled(view: PacketView, own: _LinkState, packet: Record) -> int:
    return int(own.arc[packet.target, packet.node])


def _report(view: PacketView, own: _LinkState, event: Record) -> None:
    """All nodes work out their paths at the same moments, from reports that have reached all, so paths do not loop."""
    node = event.node
    if event.kind != MESSAGE:
        for arc in range(len(own.length)):
            down = view.map.changes[node, view.graph.link[arc]] & 1
            own.length[arc] = np.inf if down else view.map.length[arc] + own.waits[node, arc]
        _first_arcs(view.graph, own.length, own.zeros, own.search, int(node), own.arc)
    if event.kind == TIMER:
        turn = int(event.time / own.period * _TURNS + 0.5)
        set_timer(view, node, (turn + 1) * own.period / _TURNS)
        if (turn + int(node)) % _TURNS:
            return
        event.subject, event.value = node, own.edition[node, node] + 1
        for arc in arcs_of(view, node):
            port, waited = view.ports[arc], own.waited[arc]
            mean = min((port.waited - waited[0]) / max(port.packets - waited[1], 1.0), own.cap * view.map.length[arc])
            waited[0], waited[1], waited[2] = port.waited, port.packets, waited[2] + own.smoothing * (mean - waited[2])
            own.reported[int(event.value) % _EDITIONS, arc] = waited[2]
    if event.kind != NEWS and event.value > own.edition[node, event.subject]:
        own.edition[node, event.subject] = event.value
        for arc in arcs_of(view, event.subject):
            own.waits[node, arc] = own.reported[int(event.value) % _EDITIONS, arc]
        flood(view, MESSAGE, event)


@kernel
def _first_arcs(graph: Graph, length: Floats, zeros: Floats, work: SearchWorkspace, node: int, first: Ints32) -> None:
    search(graph.out, length, node, -1, zeros, np.inf, work)
    for target in range(len(zeros)):
        arc = work.via[target] if work.distance[target] < np.inf else NONE
        while arc != NONE and graph.tail[arc] != node:
            arc = work.via[graph.tail[arc]]
        first[target, node] = arc


class _Estimates(NamedTuple):
    excess: Floats
    """By destination and arc: the estimated delay, less that of the empty network."""
    rate: float
    anywhere: bool


def q_routing(rate: float = 0.5, anywhere: bool = False) -> PacketPolicy:
    """Boyan and Littman's scheme: each node sends to the neighbour with the least estimated delay, which answers.

    An answer moves the estimate by the share `rate`. Only nearer neighbours count, unless packets may go `anywhere`,
    as first published. That loops, and about doubles the delay under heavy load.
    """
    rate = check_number("rate", rate, 0, 1)
    return PacketPolicy(
        "q-routing",
        _soonest,
        prepare=lambda setting: _Estimates(np.zeros_like(setting.view.p), rate, anywhere),
        receive=_answer,
        hear=_revise,
        metric="delay",
    )


@inlined
def _best_estimate(view: PacketView, own: _Estimates, node: int, target: int) -> tuple[int, float]:
    best, least = REFUSE, np.inf
    for arc in arcs_of(view, node):
        delay = view.map.length[arc] + view.map.onward[target, arc] + own.excess[target, arc]
        if delay < least and (own.anywhere or leads_nearer(view, node, target, arc)):
            best, least = arc, delay
    return best, least


def _soonest(view: PacketView, own: _Estimates, packet: Record) -> int:
    return _best_estimate(view, own, packet.node, packet.target)[0]


def _answer(view: PacketView, own: _Estimates, packet: Record) -> None:
    rest = 0.0 if packet.node == packet.target else _best_estimate(view, own, packet.node, packet.target)[1]
    if rest < np.inf:
        excess = packet.time - packet.sent - view.map.length[packet.arc] + rest
        excess -= view.map.distance[packet.target, packet.node]
        post(view, MESSAGE, packet.time, packet.arc, packet.target, excess, 1)


def _revise(view: PacketView, own: _Estimates, event: Record) -> None:
    if event.kind == MESSAGE:
        own.excess[event.subject, event.arc] += own.rate * (event.value - own.excess[event.subject, event.arc])
