"""Policies that pay no heed to the traffic, though like all others they route round failures."""

from typing import Any

from lautomata._core.random import uniform
from lautomata.packet.engine.events import Record
from lautomata.packet.engine.policy import REFUSE, PacketPolicy, PacketView, arcs_of, leads_nearer


def shortest() -> PacketPolicy:
    """One path, the shortest by `weight`."""
    return PacketPolicy("shortest", _nearest)


def random() -> PacketPolicy:
    """Equal shares among the neighbours that are nearer to the destination."""
    return PacketPolicy("random", _any_nearer, metric="delay")


def _nearest(view: PacketView, own: Any, packet: Record) -> int:
    return int(view.map.nearest[packet.target, packet.node])


def _any_nearer(view: PacketView, own: Any, packet: Record) -> int:
    chosen, candidates = REFUSE, 0
    for arc in arcs_of(view, packet.node):
        if leads_nearer(view, packet.node, packet.target, arc):
            candidates += 1
            if candidates == 1 or uniform(view.dice, packet.node) * candidates < 1.0:
                chosen = arc
    return chosen
