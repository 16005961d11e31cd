"""Policies that pay no heed to the traffic, though like all others they route round failures."""

from typing import Any

from lautomata.network.sampling import uniform
from lautomata.packet.events import Record
from lautomata.packet.policy import REFUSE, Policy, View, arcs_of, leads_nearer


def shortest() -> Policy:
    """One path, the shortest by `weight`."""
    return Policy("shortest", _nearest)


def random() -> Policy:
    """Equal shares among the neighbours that are nearer to the destination."""
    return Policy("random", _any_nearer, metric="delay")


def _nearest(view: View, own: Any, packet: Record) -> int:
    return int(view.map.nearest[packet.target, packet.node])


def _any_nearer(view: View, own: Any, packet: Record) -> int:
    chosen, suited = REFUSE, 0
    for arc in arcs_of(view, packet.node):
        if leads_nearer(view, packet.node, packet.target, arc):
            suited += 1
            if suited == 1 or uniform(view.dice, packet.node) * suited < 1.0:
                chosen = arc
    return chosen
