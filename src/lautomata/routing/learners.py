"""An automaton at each node for each destination, whose actions are the node's ways out. Any rule will do."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lautomata._core.compiling import Bools, Floats, Ints, Ints32, bind, inlined
from lautomata._core.errors import InputError, check_count
from lautomata.automata.moves import draw, nth_available, restore, restrict
from lautomata.automata.rules.rule import Rule
from lautomata.network.graph import Graph

MAX_TABLE = 200_000_000
"""The most numbers that a policy may keep in one run."""

update: Any = None


class Learners(NamedTuple):
    """All but the probabilities, which the simulator keeps by destination and arc."""

    parameters: Floats
    first_arc: Ints32
    first_cell: Ints
    memory: Floats
    packed: Floats


def even_chances(graph: Graph) -> Floats:
    """Return probabilities, by destination and arc, that favour no way."""
    nodes = len(graph.out.start) - 1
    check_count(
        "the number of nodes times arcs, in a policy that works hop by hop,", nodes * len(graph.tail), 0, MAX_TABLE
    )
    return np.tile(1 / np.diff(graph.out.start)[graph.tail], (nodes, 1))


def check_rule(rule: Rule, most_ways: int) -> None:
    if rule.first is not None:
        raise InputError(f"rule {rule.name} fixes the number of actions, but nodes differ in their numbers of ways.")
    rule.start(most_ways)


def new_learners(graph: Graph, rule: Rule) -> Learners:
    ways = np.diff(graph.out.start)
    check_rule(rule, int(ways.max()))
    first_cell = np.cumsum([0, *map(rule.memory_size, ways.tolist())])
    check_count(f"the memory of rule {rule.name} over all nodes", len(ways) * first_cell[-1], 0, MAX_TABLE)
    memory = np.zeros((len(ways), first_cell[-1]))
    return Learners(rule.parameters, graph.out.start, first_cell, memory, np.zeros(ways.max()))


def teacher(rule: Rule) -> Callable[..., None]:
    """Return `teach(learners, p, node, destination, allowed, way, beta, chance)` for compiled code."""
    return bind(_teach, update=rule.update)


@inlined
def draw_way(learners: Learners, p: Floats, allowed: Bools, chance: float) -> int:
    """Draw one of the allowed ways, or return -1 if there is none."""
    number, _ = restrict(p, allowed, learners.packed)
    return nth_available(allowed, draw(learners.packed[:number], chance) if number > 1 else 0)


def _teach(
    learners: Learners, table: Floats, node: int, destination: int, allowed: Bools, way: int, beta: float, chance: float
) -> None:
    p = table[destination][learners.first_arc[node] : learners.first_arc[node + 1]]
    memory = learners.memory[destination][learners.first_cell[node] : learners.first_cell[node + 1]]
    if len(memory):  # it is kept by action, so the rule must see them all
        update(p, way, beta, chance, learners.parameters, memory)
        return
    number, held = restrict(p, allowed, learners.packed)
    if number > 1:
        position = 0
        for earlier in range(way):
            position += allowed[earlier]
        update(learners.packed[:number], position, beta, chance, learners.parameters, memory)
        restore(p, allowed, learners.packed, held)
