"""The compiled loop that sets calls up and clears them down."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lautomata._core.compiling import Bools, Floats, Ints, Ints32, bind, inlined, kernel, specialise
from lautomata._core.compiling.users import guarded
from lautomata._core.errors import located
from lautomata.circuit.engine.checks import with_checks
from lautomata.circuit.engine.policy import (
    REFUSE,
    CallPolicy,
    CallView,
    ChooseNextHop,
    ChoosePath,
    Learn,
    Tick,
    links_of,
)
from lautomata.circuit.engine.traffic import END, CallBlock

Route = NDArray[Any]
"""A call's number of links, then the links."""

# ruff: noqa: F821 (each policy's copy of the loop has its own functions under these names)
connect: Callable[[CallView, Any, "SetupWorkspace", np.uint32, Route], int]
choose_path: ChoosePath
choose_next_hop: ChooseNextHop
learn: Learn
tick: Tick


class CallCounters(NamedTuple):
    """What the loop counts. Busy circuits are sampled every `interval` seconds."""

    calls: Ints
    """Offered and blocked, for each pair."""
    busy: Floats
    ticks: Ints
    interval: float
    holding: float


class SetupWorkspace(NamedTuple):
    """Room for setting a call up hop by hop. Marks are the call's `stamp`, so the next call need not clear them."""

    fewest_hops: Floats
    detour: int
    crankback: bool
    stamp: Ints
    visited: Ints  # by node
    refused: Ints  # by arc: the call came back along it
    arcs: Ints32  # the route so far
    allowed: Bools  # by depth and next hop


def loop_for(policy: CallPolicy) -> Callable[..., tuple[int, int]]:
    with located(f"policy {policy.name}"):
        policy = with_checks(policy)
    if policy.control == "source":
        connector = bind(_connect_at_source, choose_path=policy.choose)
    else:
        connector = bind(_connect_by_hops, choose_next_hop=policy.choose, learn=policy.learn)
    return guarded(specialise(_switch, connect=connector, tick=policy.tick), f"policy {policy.name}")


def _switch(
    view: CallView,
    own: Any,
    setup: SetupWorkspace,
    routes: Route,
    counters: CallCounters,
    block: CallBlock,
    events: int,
    reached: float,
) -> tuple[int, int]:
    """Handle a block of events, and return the calls blocked and the attempts made."""
    blocked = attempts = 0
    next_tick = (counters.ticks[0] + 1) * counters.interval
    for event in range(events + 1):  # the last turn only ticks up to the time `reached`
        while next_tick <= (block.when[event] if event < events else reached):
            for link in range(len(view.free)):
                counters.busy[link] += view.capacity[link] - view.free[link]
            counters.ticks[0] += 1
            next_tick = (counters.ticks[0] + 1) * counters.interval
            tick(view, own, counters.interval / counters.holding)
        if event == events:
            break
        pair, route = block.pair[event], routes[np.uint32(block.slot[event])]
        if pair == END:
            _release(view.free, route)
        else:
            attempts += connect(view, own, setup, np.uint32(pair), route)
            lost = route[0] == 0
            counters.calls[pair, 0] += 1
            counters.calls[pair, 1] += lost
            blocked += lost
    return blocked, attempts


@inlined
def _release(free: Ints32, route: Route) -> None:
    for place in range(route[0]):
        free[route[place + 1]] += 1
    route[0] = 0


def _connect_at_source(view: CallView, own: Any, setup: SetupWorkspace, pair: int, route: Route) -> int:
    """Seize the path that the policy chooses, if it is free, and return the attempts."""
    if view.paths[pair] == 0:
        return 1
    path, attempts = choose_path(view, own, pair)
    if 0 <= path < view.paths[pair]:
        # Most paths are free, so one pass seizes the links and gathers the sign bits of what is left.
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


def _connect_by_hops(view: CallView, own: Any, setup: SetupWorkspace, pair: int, route: Route) -> int:
    """Let each exchange choose the next link, tell each how the call fared, and return the attempts."""
    graph, node, target = view.graph, view.pairs[pair, 0], view.pairs[pair, 1]
    longest = min(setup.fewest_hops[target, node] + setup.detour, len(route) - 1)
    setup.stamp[0] += 1
    depth, attempts, cranked_back = 0, 1, False
    while node != target:
        setup.visited[node] = setup.stamp[0]
        allowed = _allowed_at(view, setup, node, depth)
        choices = _mark_allowed(view, setup, node, target, longest - depth - 1, allowed)
        hop = choose_next_hop(view, own, node, target, allowed) if choices else REFUSE
        if 0 <= hop < len(allowed) and allowed[hop]:
            arc = setup.arcs[depth] = graph.out.start[node] + hop
            depth, attempts, cranked_back = depth + 1, attempts + cranked_back, False
            if view.free[graph.link[arc]] > 0:
                node = graph.head[arc]
                continue
        if depth == 0 or not setup.crankback:
            break
        depth, cranked_back = depth - 1, True
        arc = setup.arcs[depth]
        node, setup.refused[arc] = graph.tail[arc], setup.stamp[0]
        learn(view, own, node, target, _allowed_at(view, setup, node, depth), arc - graph.out.start[node], 1.0)
    connected = node == target  # used as 0 or 1 below, which spares a branch at each link
    for step in range(depth):
        arc = setup.arcs[step]
        node = graph.tail[arc]
        taken = arc - graph.out.start[node]
        learn(view, own, node, target, _allowed_at(view, setup, node, step), taken, 1.0 - connected)
        view.free[graph.link[arc]] -= connected
        route[step + 1] = graph.link[arc]
    route[0] = depth * connected
    return attempts


@inlined(returns_slice=True)
def _allowed_at(view: CallView, setup: SetupWorkspace, node: int, depth: int) -> Any:
    return setup.allowed[depth][: view.graph.out.start[node + 1] - view.graph.out.start[node]]


@inlined
def _mark_allowed(view: CallView, setup: SetupWorkspace, node: int, target: int, left: float, allowed: Bools) -> int:
    """Allow the working links that do not loop, and from whose far end the hops `left` suffice. Return their number."""
    count = 0
    for hop in range(len(allowed)):
        arc = view.graph.out.start[node] + hop
        head = view.graph.head[arc]
        allowed[hop] = (  # `and` would branch on each test
            (view.capacity[view.graph.link[arc]] > 0)
            & (setup.visited[head] != setup.stamp[0])
            & (setup.refused[arc] != setup.stamp[0])
            & (setup.fewest_hops[target, head] <= left)
        )
        count += allowed[hop]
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
