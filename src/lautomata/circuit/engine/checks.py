"""Checks on what a user's policy answers. They are bound only into its copy of the loop."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lautomata._core.compiling import Bools, Floats, bind
from lautomata._core.compiling.fingerprint import is_ours
from lautomata._core.compiling.users import is_index, number, own_part, refuse
from lautomata.automata.checks import ROUNDING
from lautomata.circuit.engine.policy import REFUSE, CallPolicy, CallView

_MAX_ATTEMPTS = 1 << 30

choose: Any = None
check_p: Any = None


def with_checks(policy: CallPolicy) -> CallPolicy:
    """Return a policy in which each function that a user wrote is checked."""

    def part(function: Callable[..., Any]) -> Any:
        return function if is_ours(function) else own_part(function)

    chooser = part(policy.choose)
    if not is_ours(chooser):
        checker = _choose_path if policy.control == "source" else _choose_way
        chooser = bind(checker, choose=chooser, check_p=_check_p if policy.learns else _ignore_p)
    return replace(policy, choose=chooser, learn=part(policy.learn), tick=part(policy.tick))


def _choose_path(view: CallView, own: Any, pair: int) -> tuple[int, int]:
    path, attempts = choose(view, own, pair)
    path, attempts = number(path), number(attempts)
    if not is_index(path, REFUSE, view.paths[pair]):
        refuse(
            "it chose path {}, but the pair's are 0 to {}. Return one of them, or REFUSE.", path, view.paths[pair] - 1
        )
    if not is_index(attempts, 0, _MAX_ATTEMPTS):
        refuse("it says that it looked at {} paths. Return a whole number of at least {}.", attempts, 0)
    check_p(view.p[pair], 0, view.paths[pair])
    return int(path), int(attempts)


def _choose_way(view: CallView, own: Any, node: int, destination: int, allowed: Bools) -> int:
    way = number(choose(view, own, node, destination, allowed))
    if not is_index(way, REFUSE, len(allowed)):
        refuse("it chose way {}, but the node's are 0 to {}. Return one of them, or REFUSE.", way, len(allowed) - 1)
    if way != REFUSE and not allowed[int(way)]:
        refuse("it chose way {} out of node {}, which is not allowed. Return one that is, or REFUSE.", way, node)
    check_p(view.p[destination], view.graph.out.start[node], view.graph.out.start[node + 1])
    return int(way)


def _check_p(p: Floats, first: int, last: int) -> None:
    for place in range(first, last):
        if not -ROUNDING <= p[place] < math.inf:
            refuse("it left a probability of {} in view.p. Keep each finite, and at least {}.", p[place], 0)


def _ignore_p(p: Floats, first: int, last: int) -> None:
    pass
