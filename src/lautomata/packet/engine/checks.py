"""Checks on what a user's policy answers. They are bound only into its copy of the loop."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lautomata._core.compiling import bind, inlined
from lautomata._core.compiling.fingerprint import is_ours
from lautomata._core.compiling.users import is_index, number, own_part, refuse
from lautomata.packet.engine.events import Record
from lautomata.packet.engine.policy import REFUSE, PacketPolicy, PacketView

users: Any = None


def with_checks(policy: PacketPolicy) -> PacketPolicy:
    """Return a policy in which each function that a user wrote is checked."""

    def part(checker: Callable[..., Any], function: Callable[..., Any]) -> Any:
        return function if is_ours(function) else bind(checker, users=own_part(function))

    return replace(
        policy, choose=part(_choose, policy.choose), hear=part(_tell, policy.hear), receive=part(_tell, policy.receive)
    )


def _choose(view: PacketView, own: Any, packet: Record) -> int:
    _set_clock(view, packet.time)
    node = packet.node
    arc = number(users(view, own, packet))
    if arc != REFUSE and not is_index(arc, view.graph.out.start[node], view.graph.out.start[node + 1]):
        refuse(
            "it chose arc {}, which does not leave node {}. Return one of arcs_of(view, node), or REFUSE.", arc, node
        )
    return int(arc)


def _tell(view: PacketView, own: Any, event: Record) -> None:
    _set_clock(view, event.time)
    users(view, own, event)


@inlined
def _set_clock(view: PacketView, now: float) -> None:
    """Let `send` and `wake` know what lies in the past."""
    cursor = view.calendar.cursor[0]
    cursor.now, cursor.timers_now = now, cursor.timers_now * (now == cursor.now)
