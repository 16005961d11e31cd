"""Learners to drive from Python, a step at a time: one automaton, or a team."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from lautomata._core.compiling import Bools, Floats, has_users_code
from lautomata._core.errors import InputError, check_count, check_number
from lautomata._core.estimates import settle_seed, stream
from lautomata.automata.checks import check_distributions
from lautomata.automata.moves import draw, nth_available, restore, restrict
from lautomata.automata.rules.rule import Rule, make_rule


class Learner(Protocol):
    """What `Automaton`, `Hierarchy` and `Cala` share, and all that a `Team` needs of a member."""

    def choose(self) -> Any: ...

    def check(self, action: Any, beta: float) -> tuple[Any, float]:
        """Return the arguments if `update` would accept them."""
        ...

    def update(self, action: Any, beta: float) -> None: ...


def uniforms(seed: int | None) -> Iterator[float]:
    """Return an endless supply of uniform numbers. They are drawn in blocks, as single draws are slow."""
    generator = stream(settle_seed(seed))
    # Ctrl-C would end a Python generator for good, and cannot reach these iterators.
    return chain.from_iterable(map(np.ndarray.tolist, map(generator.random, repeat(128))))


def check_step(action: int, beta: float, actions: int) -> tuple[int, float]:
    """Return an action and a response that compiled code can trust."""
    if type(action) is int and type(beta) is float and 0 <= action < actions and 0.0 <= beta <= 1.0:
        return action, beta
    response = float(beta) if isinstance(beta, bool | np.bool_) else beta
    return check_count("action", action, 0, actions - 1), check_number("beta", response, 0, 1)


class Automaton:
    """Chooses among actions numbered from 0, and learns by `rule` from responses in [0, 1], 0 being favourable.

    `options` are those of `make_rule`, and `start` gives the first probabilities.

    >>> automaton = Automaton(3, "lri", a=0.1, start=[0.5, 0.3, 0.2])
    >>> automaton.update(0, beta=0.25)
    >>> automaton.p
    array([0.5375, 0.2775, 0.185 ])
    """

    def __init__(
        self,
        actions: int,
        rule: str | Rule = "lri",
        *,
        start: ArrayLike | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self._rule = make_rule(rule, **options)
        for option, value in options.items():
            if value is not None and self._rule.settings.get(option) != value:
                raise InputError(f"rule {self._rule.name} does not take {option}={value}. Leave it out.")
        self._p = first_probabilities(self._rule, actions, start)
        self._memory = np.zeros(self._rule.memory_size(len(self._p)))
        self._uniforms = uniforms(seed)
        self._available: Bools | None = None
        self._may_fail = has_users_code(self._rule.update)

    @property
    def rule(self) -> Rule:
        return self._rule

    @property
    def p(self) -> Floats:
        """A copy of the probabilities with which the next action is drawn."""
        return self._p.copy()

    @property
    def memory(self) -> Floats:
        """A copy of what the rule keeps besides `p`."""
        return self._memory.copy()

    def choose(self, available: Iterable[int] | None = None) -> int:
        """Draw an action. If only some are `available`, the draw and the next update leave the others alone.

        Available actions that hold no probability between them are drawn evenly.
        """
        if available is None:
            self._available = None
            return draw(self._p, next(self._uniforms))
        mask = np.zeros(len(self._p), dtype=np.bool_)
        mask[[check_count("an available action", action, 0, len(mask) - 1) for action in available]] = True
        if not mask.any():
            raise InputError("no action is available. Give at least one.")
        self._available = mask
        return nth_available(mask, draw(self._packed(mask)[0], next(self._uniforms)))

    def check(self, action: int, beta: float) -> tuple[int, float]:
        """Return the arguments if `update` would accept them."""
        action, beta = check_step(action, beta, len(self._p))
        if self._available is not None and not self._available[action]:
            raise InputError(f"action {action} was not available at the last choice. Update the action that was taken.")
        return action, beta

    def update(self, action: int, beta: float) -> None:
        """Learn that `action` drew the response `beta`."""
        action, beta = self.check(action, beta)
        if not self._may_fail:
            self._step(action, beta)
            return
        before = self._p.copy(), self._memory.copy()
        try:
            self._step(action, beta)
        except Exception:
            self._p, self._memory = before
            raise

    def _step(self, action: int, beta: float) -> None:
        rule, mask, uniform = self._rule, self._available, next(self._uniforms)
        if mask is None or callable(rule.memory):
            rule.update(self._p, action, beta, uniform, rule.parameters, self._memory)
            return
        packed, held = self._packed(mask)
        rows = self._memory.reshape(len(mask), rule.memory)
        memory = rows[mask]
        rule.update(packed, int(mask[:action].sum()), beta, uniform, rule.parameters, memory.ravel())
        rows[mask] = memory
        if not rule.gradual:  # `p` only names the next action, so there is nothing in it to keep
            self._p[:], held = 0.0, 1.0
        restore(self._p, mask, packed, held)

    def __repr__(self) -> str:
        return f"<Automaton {self._rule}, p={np.array2string(self._p, precision=3, threshold=10)}>"

    def _packed(self, mask: Bools) -> tuple[Floats, float]:
        packed = np.empty_like(self._p)
        number, held = restrict(self._p, mask, packed)
        return packed[:number], held


def first_probabilities(rule: Rule, actions: int, start: ArrayLike | None) -> Floats:
    """Return the user's `start`, or else the rule's own."""
    p = rule.start(actions)
    if start is None:
        return p
    given = check_distributions("start", start)
    if len(given) != len(p):
        raise InputError(f"start has {len(given)} probabilities, but there are {len(p)} actions.")
    return given


class Team:
    """Learners that act together. A member is a `Learner`, or the number of actions of an `Automaton` to be made.

    >>> team = Team([2, 3], "lri", a=0.1, seed=1)
    >>> team.update([0, 2], beta=0.0)  # one response for all, or a list with one for each
    >>> team.members[0].p
    array([0.55, 0.45])
    """

    def __init__(
        self, members: Iterable[int | Learner], rule: str | Rule = "lri", *, seed: int | None = None, **options: Any
    ) -> None:
        seeds = stream(settle_seed(seed))
        self.members: tuple[Any, ...] = tuple(
            Automaton(int(each), rule, seed=int(seeds.integers(2**62)), **options)
            if isinstance(each, Integral)
            else each
            for each in members
        )
        if not self.members or not all(hasattr(each, "choose") for each in self.members):
            raise InputError("a team needs one or more members, each a learner or a whole number of actions.")

    def choose(self) -> list[Any]:
        """Return each member's action."""
        return [member.choose() for member in self.members]

    def update(self, actions: Sequence[Any], beta: Any) -> None:
        """Learn from a common response, or from one for each member. If any is refused, no member changes."""
        size = len(self.members)
        responses = list(beta) if np.ndim(beta) else [beta] * size
        if not len(actions) == len(responses) == size:
            raise InputError(
                f"the team has {size} members, but got {len(actions)} actions and {len(responses)} responses."
            )
        steps = [member.check(*step) for member, *step in zip(self.members, actions, responses, strict=True)]
        for member, step in zip(self.members, steps, strict=True):
            member.update(*step)
