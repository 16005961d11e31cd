"""The compiled loop that moves packets and messages."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, bind, inlined, kernel, specialise
from lautomata._core.compiling.fingerprint import is_ours
from lautomata._core.compiling.users import guarded
from lautomata._core.errors import located
from lautomata._core.random import scramble
from lautomata.network.graph import Graph
from lautomata.packet.engine.checks import with_checks
from lautomata.packet.engine.events import ACK, NEWS, NONE, PACKET, UNUSED, Pool, Record, enter, give_back, next_event
from lautomata.packet.engine.link_state import ShortestPathWorkspace, take_news
from lautomata.packet.engine.policy import PacketPolicy, PacketView, post, schedule
from lautomata.packet.engine.traffic import PacketBlock
from lautomata.packet.engine.virtual_calls import Calls, free_steps, join_call, leave_call, new_step

CAUSES = ("buffer", "failure", "no_route", "hop_limit")
BUFFER, FAILURE, NO_ROUTE, HOP_LIMIT, DELIVERED, DELAY, PATH_HOPS, OUT_OF_ORDER, DELIVERED_SIZE = range(9)
"""The places in `PacketCounters.totals`."""
PAIR_DELIVERED, PAIR_LOST, PAIR_DELAY, _PAIR_LATEST = range(4)
# A delay's bin is read off its floating-point bits: 64 bins in each octave from 2 ** -40 seconds up.
BIN_SHIFT, FIRST_BIN, BINS = 46, (1023 - 40) * 64, 80 * 64
BATCH = 32
_SENT = -1
_EVENTS_IN_A_SLICE = 1 << 19

# Each policy's copy of the loop has its own functions in place of these.
choose: Any = None
hear: Any = None
receive: Any = None
route: Any = None
decide: Any = None
acknowledge: Any = None
retrace: Any = None
is_news: Any = None


class PacketCounters(NamedTuple):
    totals: Floats
    pairs: Floats
    delays: Floats


class EngineState(NamedTuple):
    """All that the loop needs and policies do not see."""

    ends: Ints
    departures: Floats
    """For each arc, a ring as long as the buffer, of the times at which its latest packets leave."""
    steps: Pool
    calls: Calls
    desk: ShortestPathWorkspace
    ledger: PacketCounters
    hop_limit: int
    redraws: bool
    spare: int
    """The unused events that one event may need."""


def loop_for(policy: PacketPolicy, protocol: str, *, with_news: bool) -> Callable[..., tuple[int, bool]]:
    """Return a policy's loop. What it has no use for is left out, which shortens compiling."""
    with located(f"policy {policy.name}"):
        policy = with_checks(policy)
    chooser = bind(_decide, choose=policy.choose)
    if policy.acknowledged:
        chooser = bind(_decide_and_mark, decide=chooser)
    loop = specialise(
        _forward,
        route=chooser if protocol == "datagram" else bind(_follow_call, decide=chooser),
        hear=policy.hear,
        receive=policy.receive,
        acknowledge=_acknowledge if policy.acknowledged else _skip,
        retrace=_retrace if policy.acknowledged else _pass,
        is_news=_is_news if with_news else _pass,
    )
    return guarded(loop, f"policy {policy.name}")


def spare_events(policy: PacketPolicy, graph: Graph) -> int:
    """Return the unused events that one event may need.

    Our policies send at most a message an arc. A user's may also tell each neighbour twice about each node.
    """
    ways, users = np.diff(graph.into.start), not all(map(is_ours, (policy.choose, policy.hear, policy.receive)))
    return len(graph.tail) + BATCH + 2 + (2 * int(ways.max()) * len(ways) if users else 0)


def _forward(
    view: PacketView, own: Any, works: EngineState, block: PacketBlock, made: int, count: int, reached: float
) -> tuple[int, bool]:
    """Handle events up to the time `reached`, with the block's packets from `made` to `count` among them.

    Return how many of those are made, and whether the time was reached. If not, a pool may need to grow.
    """
    events, horizon = view.events.records, -1.0
    for _ in range(_EVENTS_IN_A_SLICE):
        if view.events.stock[1] < works.spare or min(works.steps.stock[1], works.calls.pool.stock[1]) < 3:
            break
        index = next_event(view.calendar, events, horizon) if horizon >= 0.0 else NONE
        if index == NONE:
            if horizon == reached and made == count:
                return made, True
            # New packets go into the calendar a few at a time, so that it stays small.
            last = min(made + BATCH, count)
            for packet in range(made, last):
                _make(view, works, block.when[packet], block.pair[packet], block.size[packet])
            made, horizon = last, reached if last == count else block.when[last - 1]
            continue
        event = events[np.uint32(index)]
        if event.kind == PACKET:
            if event.arc != NONE:
                receive(view, own, event)
            if event.node == event.target:
                fate = DELIVERED
            elif event.hops >= works.hop_limit:
                fate = HOP_LIMIT
            else:
                fate = _transmit(view, works, event, route(view, own, works, event))
            if fate == _SENT:
                enter(view.calendar, events, index)
                continue
            _finish(view, works, event, fate)
            acknowledge(view, works, event, event.time if fate == DELIVERED else np.inf)
        else:
            if event.kind == ACK:
                retrace(view, works, event)
            if event.kind != NEWS or is_news(view, works, event):
                hear(view, own, event)
        event.kind = UNUSED
        give_back(view.events, index)
    return made, False


def _is_news(view: PacketView, works: EngineState, event: Record) -> bool:
    return take_news(view, works.desk, event)


def _pass(view: PacketView, works: EngineState, event: Record) -> bool:
    return False


def _skip(view: PacketView, works: EngineState, event: Record, delivered: float) -> None:
    pass


@inlined
def _make(view: PacketView, works: EngineState, now: float, pair: int, size: float) -> None:
    ends = works.ends[np.uint32(pair)]
    packet = view.events.records[np.uint32(schedule(view, PACKET, now, ends[0], NONE, pair, size))]
    packet.born, packet.target, packet.hops = now, ends[1], 0


def _decide(view: PacketView, own: Any, works: EngineState, packet: Record) -> int:
    arc = choose(view, own, packet)
    return int(arc) if view.graph.out.start[packet.node] <= arc < view.graph.out.start[packet.node + 1] else NONE


def _decide_and_mark(view: PacketView, own: Any, works: EngineState, packet: Record) -> int:
    """Decide, and leave a mark for the acknowledgement to find."""
    arc = decide(view, own, works, packet)
    if arc != NONE:
        packet.trail = new_step(works.steps, arc, packet.time, packet.trail)
    return int(arc)


def _follow_call(view: PacketView, own: Any, works: EngineState, packet: Record) -> int:
    if packet.hops == 0:
        join_call(view, works.calls, works.steps, works.desk.editions[packet.node], packet)
    here = works.steps.records[packet.label]
    if here.next == NONE:
        arc = decide(view, own, works, packet)
        if arc == NONE:
            return NONE
        here.next = new_step(works.steps, arc, packet.time, NONE)
    packet.label = here.next
    return int(works.steps.records[packet.label].arc)


@inlined
def _transmit(view: PacketView, works: EngineState, packet: Record, arc: int) -> int:
    """Queue a packet on an arc, or return why it is dropped. A FIFO link needs only the time at which it falls idle."""
    if arc == NONE:
        return NO_ROUTE
    port, ring, now = view.ports[np.uint32(arc)], works.departures[np.uint32(arc)], packet.time
    if not port.up:
        return FAILURE
    service = port.service * packet.value
    # Starting the ring afresh with each busy period keeps the little that is used of it in the cache.
    place = np.uint32(port.place * (port.idle_at > now))
    if ring[place] > now:
        port.refused += service
        return BUFFER
    begins = max(port.idle_at, now)
    port.idle_at = ring[place] = begins + service
    port.place = place + 1 if place + 1 < len(ring) else 0
    port.work, port.waited, port.packets = port.work + service, port.waited + (begins - now), port.packets + 1
    packet.sent, packet.time, packet.arc = now, port.idle_at + port.propagation, arc
    packet.node, packet.hops = port.head, packet.hops + 1
    if works.redraws:
        packet.value = -math.log(scramble(packet.value))
    return _SENT


@inlined
def _finish(view: PacketView, works: EngineState, packet: Record, fate: int) -> None:
    """Count a packet as delivered or dropped."""
    totals, pair = works.ledger.totals, works.ledger.pairs[np.uint32(packet.subject)]
    totals[fate] += 1.0
    if fate == DELIVERED:
        delay = packet.time - packet.born
        totals[DELAY] += delay
        totals[DELIVERED_SIZE] += packet.value
        totals[PATH_HOPS] += packet.hops
        pair[PAIR_DELIVERED] += 1.0
        pair[PAIR_DELAY] += delay
        place = int(np.float64(delay).view(np.int64) >> BIN_SHIFT) - FIRST_BIN
        works.ledger.delays[np.uint32(min(max(place, 0), BINS - 1))] += 1.0
        if packet.call == NONE:
            latest, pair[_PAIR_LATEST] = pair[_PAIR_LATEST], max(pair[_PAIR_LATEST], packet.born)
        else:
            call = works.calls.pool.records[packet.call]
            latest, call.latest = call.latest, max(call.latest, packet.born)
        totals[OUT_OF_ORDER] += packet.born < latest
    else:
        pair[PAIR_LOST] += 1.0
    if packet.call != NONE:
        if fate in (NO_ROUTE, HOP_LIMIT):  # a refusal goes back, and takes as long as the packet did
            call = works.calls.pool.records[packet.call]
            call.cleared = min(call.cleared, 2.0 * packet.time - packet.born)
        leave_call(works.calls, works.steps, packet.call)


@inlined
def _acknowledge(view: PacketView, works: EngineState, event: Record, delivered: float) -> None:
    """Send word of a packet's fate one step back along its trail."""
    if event.trail == NONE:
        return
    arc = works.steps.records[event.trail].arc
    if view.graph.tail[arc] == event.node:  # it was dropped at this node's own port
        index = schedule(view, ACK, event.time, event.node, arc, event.subject, delivered)
    else:
        index = post(view, ACK, event.time, arc, event.subject, delivered, 1)
    if index == NONE:
        free_steps(works.steps, event.trail)
    else:
        view.events.records[index].trail, view.events.records[index].target = event.trail, event.target


@inlined
def _retrace(view: PacketView, works: EngineState, ack: Record) -> None:
    """Send an acknowledgement on its way, and leave in it the delay from this node."""
    step = ack.trail
    chosen_at, ack.trail = works.steps.records[step].time, works.steps.records[step].next
    give_back(works.steps, step)
    _acknowledge(view, works, ack, ack.value)
    ack.value -= chosen_at


@kernel
def lose(view: PacketView, works: EngineState, lost: Ints) -> None:
    """Drop packets and messages that were on links which have failed. The calendar must then be made anew."""
    for index in lost:
        event = view.events.records[index]
        if event.kind == PACKET:
            _finish(view, works, event, FAILURE)
        free_steps(works.steps, event.trail)
        event.kind = UNUSED
        give_back(view.events, index)
