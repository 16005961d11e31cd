"""The thesis's scheme: an automaton for each destination, rewarded when the call gets through."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lautomata._core.compiling import Bools, Floats, Ints, bind
from lautomata._core.random import uniform
from lautomata.automata.moves import draw
from lautomata.automata.rules.rule import Rule, make_rule
from lautomata.circuit.engine.policy import CallPolicy, CallView, Control, free_circuits
from lautomata.network.topology import Topology
from lautomata.routing.learners import Learners, check_rule, draw_way, new_learners, teacher

update: Any = None
teach: Any = None


class _AtSource(NamedTuple):
    parameters: Floats
    memory_size: Ints
    """By the number of paths."""


def thesis(
    rule: str | Rule = "lri",
    a: float = 0.01,
    b: float | None = None,
    floor: float = 0.001,
    control: Control = "hop",
    crankback: bool = False,
    detour: int = 1,
    paths: int = 4,
    learning: bool = True,
) -> CallPolicy:
    """A P-model automaton at each exchange for each destination picks the next link, or at the source the path."""
    chosen = make_rule(rule, a=a, b=b, floor=floor) if learning else make_rule("lri", a=0.0)
    if control == "hop":
        return CallPolicy(
            "thesis",
            _draw_link,
            control=control,
            learn=bind(_hear, teach=teacher(chosen)),
            prepare=lambda topology, previous: previous or new_learners(topology.graph, chosen),
            crankback=crankback,
            detour=detour,
            learns=True,
        )

    def prepare(topology: Topology, previous: Any) -> _AtSource:
        check_rule(chosen, paths)
        return _AtSource(chosen.parameters, np.array([chosen.memory_size(count) for count in range(paths + 1)]))

    choose = bind(_draw_path, update=chosen.update)
    return CallPolicy(
        "thesis", choose, control=control, paths=paths, memory=chosen.memory_size(paths), prepare=prepare, learns=True
    )


def random(control: Control = "source", crankback: bool = False, detour: int = 1, paths: int = 4) -> CallPolicy:
    """Any candidate path, or hop by hop any allowed link, with equal chances."""
    unlearned = thesis(control=control, crankback=crankback, detour=detour, paths=paths, learning=False)
    return replace(unlearned, name="random", learns=False)


def _draw_path(view: CallView, own: _AtSource, pair: int) -> tuple[int, int]:
    p = view.p[pair][: view.paths[pair]]
    path = draw(p, uniform(view.dice))
    beta = 0.0 if free_circuits(view, pair, path) > 0 else 1.0
    update(p, path, beta, uniform(view.dice), own.parameters, view.memory[pair][: own.memory_size[len(p)]])
    return path, 1


def _draw_link(view: CallView, own: Learners, node: int, destination: int, allowed: Bools) -> int:
    return draw_way(
        own, view.p[destination][own.first_arc[node] : own.first_arc[node + 1]], allowed, uniform(view.dice)
    )


def _hear(view: CallView, own: Learners, node: int, destination: int, allowed: Bools, way: int, beta: float) -> None:
    teach(own, view.p, node, destination, allowed, way, beta, uniform(view.dice))
