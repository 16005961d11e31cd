"""The thesis's scheme: an automaton at each node for each destination, fed with acknowledged delay."""

from typing import Any, NamedTuple

import numpy as np

from lautomata._core.compiling import Bools, Floats, bind, inlined
from lautomata._core.errors import check_count, check_number
from lautomata._core.random import uniform
from lautomata.automata.rules.rule import Rule, make_rule
from lautomata.packet.engine.events import ACK, Record
from lautomata.packet.engine.policy import REFUSE, PacketPolicy, PacketView, Setting, arcs_of, leads_nearer
from lautomata.routing.learners import Learners, draw_way, new_learners, teacher

_WORST_OVER_USUAL = 4.0
_HABIT = 0.01

teach: Any = None


class _ThesisState(NamedTuple):
    learners: Learners
    allowed: Bools
    usual: Floats
    """By destination and node: the mean delay acknowledged lately."""
    scale: float
    levels: int


def thesis(
    rule: str | Rule = "lri",
    a: float = 0.01,
    b: float | None = None,
    floor: float = 0.002,
    scale: float | None = None,
    levels: int | None = None,
    learning: bool = True,
) -> PacketPolicy:
    """Each node draws among its nearer neighbours. The response is the delay over `scale` seconds, at most 1.

    By default the scale is four times the mean delay that the node has lately had to that destination. With `levels`
    the response is rounded to so many values (a Q-model); without, it is an S-model. A dropped packet gives 1.
    """
    chosen = make_rule(rule, a=a, b=b, floor=floor)
    scale = 0.0 if scale is None else check_number("scale", scale, above=True)
    levels = 0 if levels is None else check_count("levels", levels, 2, 1_000)

    def prepare(setting: Setting) -> _ThesisState:
        learners = new_learners(setting.topology.graph, chosen)
        allowed = np.zeros(len(learners.packed), dtype=np.bool_)
        return _ThesisState(learners, allowed, np.zeros_like(setting.view.map.distance), scale, levels)

    hear = bind(_learn, teach=teacher(chosen))
    return PacketPolicy(
        "thesis", _draw, prepare=prepare, hear=hear, metric="delay", acknowledged=learning, chances=_chances
    )


@inlined
def _allow(view: PacketView, own: _ThesisState, node: int, target: int) -> int:
    """Mark the ways that lead nearer, and return the number of the node's ways."""
    ways = 0
    for arc in arcs_of(view, node):
        own.allowed[ways] = leads_nearer(view, node, target, arc)
        ways += 1
    return ways


def _draw(view: PacketView, own: _ThesisState, packet: Record) -> int:
    first, ways = view.graph.out.start[packet.node], _allow(view, own, packet.node, packet.target)
    p = view.p[packet.target][first : first + ways]
    way = draw_way(own.learners, p, own.allowed[:ways], uniform(view.dice, packet.node))
    return int(first + way) if way >= 0 else REFUSE


def _learn(view: PacketView, own: _ThesisState, event: Record) -> None:
    if event.kind != ACK:
        return
    node, target, delay = event.node, event.target, event.value
    usual = max(own.usual[target, node], view.map.distance[target, node])
    beta = min(1.0, delay / (own.scale if own.scale else _WORST_OVER_USUAL * usual)) if delay < np.inf else 1.0
    if delay < np.inf and usual < np.inf:
        own.usual[target, node] = usual + _HABIT * (delay - usual)
    if own.levels:
        beta = np.rint(beta * (own.levels - 1)) / (own.levels - 1)
    ways, way = _allow(view, own, node, target), event.arc - view.graph.out.start[node]
    if own.allowed[way]:
        teach(own.learners, view.p, node, target, own.allowed[:ways], way, beta, uniform(view.dice, node))


def _chances(view: PacketView, own: _ThesisState, node: int, target: int) -> Floats:
    return np.array([view.p[target, arc] * leads_nearer(view, node, target, arc) for arc in arcs_of(view, node)])
