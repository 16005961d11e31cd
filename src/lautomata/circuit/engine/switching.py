"""The compiled loop that sets calls up and clears them down."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lautomata._core.compiling import Bools, Floats, Ints, Ints32, bind, inlined, kernel, specialise
from lautomata._core.compiling.users import guarded
from lautomata._core.errors import located
from lautomata.circuit.engine.checks import with_checks
from lautomata.circuit.engine.policy import CallPolicy, CallView, links_of
from lautomata.circuit.engine.traffic import END, CallBlock

Route = NDArray[Any]
"""A call's number of links, then the links."""

# Each policy's copy of the loop has its own functions in place of these.
choose: Any = None
connect: Any = None
learn: Any = None
tick: Any = None


class CallCounters(NamedTuple):
    """What the loop counts. Busy circuits are sampled every `interval` seconds."""

    calls: Ints
    """Offered and blocked, for each pair."""
    busy: Floats
    ticks: Ints
    interval: float
    holding: float


class SetupWorkspace(NamedTuple):
    """Room for setting a call up hop by hop. A node or arc is spent if it bears the current call's stamp."""

    fewest_hops: Floats
    detour: int
    crankback: bool
    stamp: Ints
    visited: Ints
    refused: Ints
    arcs: Ints32
    allowed: Bools


def loop_for(policy: CallPolicy) -> Callable[..., tuple[int, int]]:
    with located(f"policy {policy.name}"):
        policy = with_checks(policy)
    if policy.control == "source":
        connector = bind(_connect_at_source, choose=policy.choose)
    else:
        connector = bind(_connect_by_hops, choose=policy.choose, learn=policy.learn)
    return guarded(specialise(_switch, connect=connector, tick=policy.tick), f"policy {policy.name}")


def _switch(
    view: CallView,
    own: Any,
    trail: SetupWorkspace,
    routes: Route,
    ledger: CallCounters,
    block: CallBlock,
    events: int,
    reached: float,
) -> tuple[int, int]:
    """Handle a block of events, and return the calls blocked and the attempts made."""
    blocked = attempts = 0
    next_tick = (ledger.ticks[0] + 1) * ledger.interval
    for event in range(events + 1):
        while next_tick <= (block.when[event] if event < events else reached):
            for link in range(len(view.free)):
                ledger.busy[link] += view.capacity[link] - view.free[link]
            ledger.ticks[0] += 1
            next_tick = (ledger.ticks[0] + 1) * ledger.interval
            tick(view, own, ledger.interval / ledger.holding)
        if event == events:
            break
        pair, route = block.pair[event], routes[np.uint32(block.slot[event])]
        if pair == END:
            _release(view.free, route)
        else:
            attempts += connect(view, own, trail, np.uint32(pair), route)
            lost = route[0] == 0
            ledger.calls[pair, 0] += 1
            ledger.calls[pair, 1] += lost
            blocked += lost
    return blocked, attempts


@inlined
def _release(free: Ints32, route: Route) -> None:
    for place in range(route[0]):
        free[route[place + 1]] += 1
    route[0] = 0


def _connect_at_source(view: CallView, own: Any, trail: SetupWorkspace, pair: int, route: Route) -> int:
    """Seize the path that the policy chooses, if it is free, and return the attempts."""
    if view.paths[pair] == 0:
        return 1
    path, attempts = choose(view, own, pair)
    if 0 <= path < view.paths[pair]:
        hops, shortfall = 0, 0
        for link in links_of(view, pair, path):
            view.free[link] -= 1
            shortfall |= int(view.free[link])
            hops += 1
            route[hops] = link
        route[0] = hops
        if shortfall < 0:
            _release(view.free, route)
    return int(attempts)


def _connect_by_hops(view: CallView, own: Any, trail: SetupWorkspace, pair: int, route: Route) -> int:
    """Let each exchange choose the next link, tell each how the call fared, and return the attempts."""
    graph, node, target = view.graph, view.pairs[pair, 0], view.pairs[pair, 1]
    longest = min(trail.fewest_hops[target, node] + trail.detour, len(route) - 1)
    trail.stamp[0] += 1
    depth, attempts, stopped = 0, 1, False
    while node != target:
        trail.visited[node] = trail.stamp[0]
        allowed = _ways(view, trail, node, depth)
        open_ways = _mark_allowed(view, trail, node, target, longest - depth - 1, allowed)
        way = choose(view, own, node, target, allowed) if open_ways else -1
        if 0 <= way < len(allowed) and allowed[way]:
            arc = graph.out.start[node] + way
            trail.arcs[depth], attempts, stopped = arc, attempts + stopped, False
            depth += 1
            if view.free[graph.link[arc]] > 0:
                node = graph.head[arc]
                continue
        if depth == 0 or not trail.crankback:
            break
        depth, stopped = depth - 1, True
        arc = trail.arcs[depth]
        node, trail.refused[arc] = graph.tail[arc], trail.stamp[0]
        learn(view, own, node, target, _ways(view, trail, node, depth), arc - graph.out.start[node], 1.0)
    through = node == target
    for step in range(depth):
        arc = trail.arcs[step]
        node = graph.tail[arc]
        learn(view, own, node, target, _ways(view, trail, node, step), arc - graph.out.start[node], 1.0 - through)
        view.free[graph.link[arc]] -= through
        route[step + 1] = graph.link[arc]
    route[0] = depth * through
    return attempts


@inlined(returns_slice=True)
def _ways(view: CallView, trail: SetupWorkspace, node: int, depth: int) -> Any:
    return trail.allowed[depth][: view.graph.out.start[node + 1] - view.graph.out.start[node]]


@inlined
def _mark_allowed(
    view: CallView, trail: SetupWorkspace, node: int, target: int, hops_left: float, allowed: Bools
) -> int:
    """Allow the working links that neither loop nor stray too far, and return their number."""
    count = 0
    for way in range(len(allowed)):
        arc = view.graph.out.start[node] + way
        head = view.graph.head[arc]
        allowed[way] = (
            (view.capacity[view.graph.link[arc]] > 0)
            & (trail.visited[head] != trail.stamp[0])
            & (trail.refused[arc] != trail.stamp[0])
            & (trail.fewest_hops[target, head] <= hops_left)
        )
        count += allowed[way]
    return count


@kernel
def drop_calls(free: Ints32, routes: Route, up: Bools) -> int:
    """Clear down every call that crosses a link that is down, and return their number."""
    dropped = 0
    for slot in range(len(routes)):
        for place in range(routes[slot, 0]):
            if not up[routes[slot, place + 1]]:
                _release(free, routes[slot])
                dropped += 1
                break
    return dropped
