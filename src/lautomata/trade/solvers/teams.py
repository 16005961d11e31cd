"""The `automata` solver: teams of automata, one for each slot, that pursue different parts of a shared archive."""

import math
from collections.abc import Mapping

import numpy as np

from lautomata._core.compiling import Floats, Ints, kernel
from lautomata._core.estimates import stream
from lautomata.automata.moves import draw, reward
from lautomata.trade.model.catalogue import NONE
from lautomata.trade.model.space import Choices, Scored, Space
from lautomata.trade.solvers import tuned
from lautomata.trade.solvers.archive import Archive

_BLOCK = 256  # draws whose random numbers are made at once


class Teams:
    """Each team has weights of its own, and its automata pursue the archive's best design under them.

    A slot that explores draws evenly, or from one more automaton, which learns what the archive's newcomers hold.
    The archive has a column for each objective, and one for each limit, in which all designs well within it are equal.
    """

    def __init__(self, space: Space, seed: int, step: float) -> None:
        self._space, self._goals, self._rng, self._step = space, space.problem.goals, stream(seed, 0), step
        self._objectives, limits = len(self._goals.objectives), len(self._goals.bounds)
        self._shared = (np.arange(space.hashes.shape[1]) < space.counts[:, None]) / space.counts[:, None]
        self._p = np.tile(self._shared, (tuned.TEAMS, 1, 1))
        self._empty = np.array([names.index(NONE) if NONE in names else -1 for names in space.options])
        if step:  # the teams begin with designs of every size
            for p, emptiness in zip(self._p, np.linspace(0, tuned.MOST_EMPTINESS, tuned.TEAMS), strict=True):
                _reward_all(p, space.counts, self._empty, emptiness)
        self._directions = np.ones((tuned.TEAMS, self._objectives + limits))
        """By team: a weight for each objective, then a shift for each limit."""
        self._archive = Archive(2 * self._objectives + limits, len(space.slots))
        self._nearest: Scored | None = None
        self._turn, self._drawn = 0, np.zeros(len(space.slots), dtype=np.int64)
        self._uniforms: list[Floats] = []
        self._rest, self._tries = space.every_design(), tuned.TRIES

    def propose(self, seen: Mapping[int, Scored | None]) -> Choices | None:
        """Return a design whose key is not `seen`, or None if there is none."""
        space, team = self._space, self._turn % tuned.TEAMS
        p, self._turn = self._p[team], self._turn + 1
        for attempt in range(self._tries):
            if attempt % tuned.DIRECTION_TRIES == 0:
                if attempt > 0 or self._turn <= tuned.TEAMS or self._rng.random() * tuned.DIRECTION_TURNS < 1:
                    self._redirect(team)
                self._pursue(team)
            self._uniforms = self._uniforms or list(self._rng.random((_BLOCK, 3, len(space.slots) + 1)))
            growth = 1 + attempt / tuned.EXPLORERS_DOUBLE + (attempt / tuned.EXPLORERS_SOAR) ** 4
            share, uniforms = tuned.EXPLORERS / len(space.slots) * growth, self._uniforms.pop()
            key = _draw(p, self._shared, space.counts, self._empty, space.hashes, share, uniforms, self._drawn)
            if key not in seen:
                self._tries = tuned.TRIES
                return tuple(self._drawn.tolist())
        self._tries = tuned.FEW_TRIES  # few designs are left, and drawing seldom finds them
        return next((choices for choices in self._rest if space.key(choices) not in seen), None)

    def learn(self, scored: Scored) -> None:
        if not scored.complete:
            if scored.error is None and (self._nearest is None or scored.excess <= self._nearest.excess):
                self._nearest = scored
            return
        point = self._goals.point(scored.values)
        # Logarithms ride along, to be taken only once. This form of them keeps the order of any numbers.
        logs = [math.asinh(value * 1e100) for value in point]
        over = [max(limit.overshoot(scored.values[limit.metric]), -tuned.MOST_LEEWAY) for limit in self._goals.bounds]
        if self._archive.add(point + logs + over, scored.choices) and self._step:
            _reward_all(self._shared, self._space.counts, np.array(scored.choices), tuned.SHARED_STEP)

    def _redirect(self, team: int) -> None:
        direction, objectives = self._directions[team], self._objectives
        direction[:] = self._rng.standard_normal(len(direction))
        direction[:objectives] = np.abs(direction[:objectives]) + 1e-6
        if self._rng.random() < tuned.EXTREME_CHANCE:
            direction[self._rng.integers(objectives)] = tuned.EXTREME_WEIGHT
        direction[objectives:] *= tuned.LEEWAY if team % tuned.STRICT_TEAMS else 0.0

    def _pursue(self, team: int) -> None:
        """Reward the archive's best design in the team's direction, or else the design that is nearest to feasible."""
        archive, ends = self._archive, np.empty((2, self._objectives))
        if archive.size:
            target = archive.labels[_best(archive.points, archive.size, self._directions[team], self._objectives, ends)]
        elif self._nearest is not None:
            target = np.array(self._nearest.choices)
        else:
            return
        step = self._step if self._turn > tuned.RANDOM_TURNS * tuned.TEAMS else 0.0
        _reward_all(self._p[team], self._space.counts, target, step)


@kernel(keeps_gil=True)
def _draw(
    p: Floats, shared: Floats, counts: Ints, empty: Ints, hashes: Ints, share: float, uniforms: Floats, drawn: Ints
) -> int:
    """Fill `drawn` with a design, in which about a `share` of the slots explore, and return its key.

    `empty` is each slot's choice for staying empty, or -1. The last column of `uniforms` decides on a swap.
    """
    key, leaving, least, filled = 0, -1, 1.0, False
    for slot in range(len(counts)):
        explores, uniform = uniforms[0, slot], uniforms[1, slot]
        if explores < tuned.EVEN_SHARE * share:
            drawn[slot] = min(int(uniform * counts[slot]), counts[slot] - 1)
        else:
            drawn[slot] = draw(shared[slot] if explores < share else p[slot], uniform)
        if explores < share:
            filled |= drawn[slot] != empty[slot]
        elif empty[slot] >= 0 and drawn[slot] != empty[slot] and uniforms[2, slot] < least:
            leaving, least = slot, uniforms[2, slot]
    if filled and leaving >= 0 and uniforms[2, len(counts)] < tuned.SWAP_CHANCE:
        drawn[leaving] = empty[leaving]
    for slot in range(len(counts)):
        key = (key + hashes[slot, drawn[slot]]) & (2**62 - 1)
    return key


@kernel(keeps_gil=True)
def _reward_all(p: Floats, counts: Ints, target: Ints, step: float) -> None:
    for slot in range(len(counts)):
        if target[slot] >= 0:
            reward(p[slot, : counts[slot]], target[slot], step, tuned.FLOOR)


@kernel(keeps_gil=True)
def _best(points: Floats, size: int, direction: Floats, objectives: int, ends: Floats) -> int:
    """Return the member that passes the shifted limits least, and then has the least Tchebycheff score.

    The score is measured from a corner just beyond the archive's worst values, so that random weights favour members
    as the hypervolume does. An objective of one sign throughout is on a log scale.
    """
    for column in range(objectives):
        low = high = 0
        for member in range(size):
            low = member if points[member, column] < points[low, column] else low
            high = member if points[member, column] > points[high, column] else high
        ends[0, column], ends[1, column] = low, high
    chosen, least_excess, least = 0, math.inf, math.inf
    for member in range(size):
        excess, score = 0.0, -math.inf
        for limit in range(objectives, len(direction)):
            excess += max(0.0, points[member, objectives + limit] - direction[limit])
        for column in range(objectives if excess <= least_excess else 0):
            low, high = int(ends[0, column]), int(ends[1, column])
            scale = column + objectives * (points[low, column] * points[high, column] > 0.0)
            span = max(points[high, scale] - points[low, scale], 1e-300)
            distance = (points[member, scale] - points[low, scale]) / span - tuned.CORNER
            score = max(score, distance / direction[column])
        if excess < least_excess or (excess == least_excess and score < least):
            chosen, least_excess, least = member, excess, score
    return chosen
