"""Checks on what a user's policy answers. They are bound only into its copy of the loop."""

from dataclasses import replace
from typing import Any

from lautomata._core.compiling import bind, inlined
from lautomata._core.compiling.fingerprint import is_ours
from lautomata._core.compiling.users import is_index, number, own_part, refuse
from lautomata.packet.engine.events import Record
from lautomata.packet.engine.policy import REFUSE, Choose, Handle, PacketPolicy, PacketView

# ruff: noqa: F821 (`bind` supplies these)
choose: Choose
handle: Handle


def with_checks(policy: PacketPolicy) -> PacketPolicy:
    """Return a policy in which each function that a user wrote is checked."""
    if not is_ours(policy.choose):
        policy = replace(policy, choose=bind(_checked_choice, choose=own_part(policy.choose)))
    hear, receive = (
        handler if is_ours(handler) else bind(_checked_handler, handle=own_part(handler))
        for handler in (policy.hear, policy.receive)
    )
    return replace(policy, hear=hear, receive=receive)


def _checked_choice(view: PacketView, own: Any, packet: Record) -> int:
    _set_clock(view, packet.time)
    node = packet.node
    arc = number(choose(view, own, packet))
    if arc != REFUSE and not is_index(arc, view.graph.out.start[node], view.graph.out.start[node + 1]):
        refuse(
            "it chose arc {}, which does not leave node {}. Return one of arcs_of(view, node), or REFUSE.", arc, node
        )
    return int(arc)


def _checked_handler(view: PacketView, own: Any, event: Record) -> None:
    _set_clock(view, event.time)
    handle(view, own, event)


@inlined
def _set_clock(view: PacketView, now: float) -> None:
    """Let `send` and `wake` know what lies in the past."""
    cursor = view.calendar.cursor[0]
    cursor.now, cursor.timers_now = now, cursor.timers_now if now == cursor.now else 0
