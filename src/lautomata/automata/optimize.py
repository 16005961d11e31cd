"""`minimize`: find the lowest of several minima of a noisy function."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lautomata._compile import Floats
from lautomata.automata.automaton import Automaton
from lautomata.automata.cala import cala_step
from lautomata.automata.checks import check_numbers
from lautomata.errors import InputError, check_count, check_number
from lautomata.estimates import Estimate, estimate, settle_seed, stream
from lautomata.summary import Summary, Table, plain

MAX_VARIABLES = 100
# Shares of the budget. The rest measures the answer.
_SURVEY, _RACE, _POLISH = 0.25, 0.42, 0.3
_MOST_VALLEYS = 6
# The least sigma of a search at its start, after the race and at the end, as shares of each variable's range.
_WIDE, _MIDDLE, _NARROW = 0.06, 0.03, 0.02


@dataclass(frozen=True, eq=False)
class Minimum:
    """The point `x`, and its `value` from fresh evaluations, which the search's luck has not biased."""

    x: Floats
    value: Estimate
    valleys: Floats
    """Where each local search ended, a row each."""
    points: Floats
    """Every point evaluated, in order."""
    values: Floats
    settings: Mapping[str, Any]

    def __post_init__(self) -> None:
        for array in (self.x, self.valleys, self.points, self.values):
            array.setflags(write=False)

    def to_dict(self) -> dict[str, Any]:
        return {name: plain(getattr(self, name)) for name in ("x", "value", "valleys", "settings")}

    def summary(self) -> Summary:
        rows = [
            [str(index), f"{x:.6g}", f"{low:g} to {high:g}"]
            for index, (x, (low, high)) in enumerate(zip(self.x, self.settings["bounds"], strict=True))
        ]
        finding = f"The least value found in {len(self.values):,} evaluations is {self.value}."
        return Summary(
            finding, [Table(f"Minimum (seed {self.settings['seed']})", ["variable", "value", "bounds"], rows)]
        )


def minimize(
    function: Callable[[Floats], float], bounds: ArrayLike, *, evaluations: int = 2_000, seed: int | None = None
) -> Minimum:
    """Minimise `function(x)` with `x` inside `bounds`, a `(low, high)` pair for each variable. Values need no scaling.

    A survey finds the likeliest valleys. A team of continuous-action automata descends each, while a pursuit automaton
    shifts the evaluations toward the valley that proves lowest. That team then goes on alone, with shrinking steps.

    >>> noise = np.random.default_rng(0)
    >>> found = minimize(lambda x: np.sin(3 * x[0]) + 0.1 * x[0] ** 2 + noise.normal(0, 0.2), [(-4, 4)], seed=1)
    >>> found.x.round(1)
    array([-0.5])
    """
    box = _check_bounds(bounds)
    evaluations, seed = check_count("evaluations", evaluations, 100, 20_000_000 // len(box)), settle_seed(seed)
    score, generator = _Scorer(function, box, evaluations), stream(seed)
    starts = _survey(score, int(_SURVEY * evaluations), generator)
    searches = [_Search(start, score, generator) for start in starts]
    winner = _race(searches, int(_RACE * evaluations) // 2, score.values[: score.used].copy(), seed)
    best = winner.polish(int(_POLISH * evaluations) // 2)
    value = estimate([score(best) for _ in range(evaluations - score.used)])
    valleys = score.place(np.array([best if search is winner else search.mean for search in searches]))
    settings = MappingProxyType({"bounds": box.tolist(), "evaluations": evaluations, "seed": seed})
    return Minimum(score.place(best), value, valleys, score.points, score.values, settings)


def _check_bounds(bounds: ArrayLike) -> Floats:
    box = check_numbers("bounds", bounds, low=-1e150, high=1e150, dimensions=2)
    if box.shape[1] != 2 or (box[:, 0] > box[:, 1]).any():
        raise InputError(f"bounds is {box.tolist()!r:.60}. Give a pair (low, high) for each variable, low first.")
    check_count("the number of variables", len(box), 1, MAX_VARIABLES)
    return box


class _Scorer:
    """Evaluates the user's function at points of the unit cube, and keeps the record."""

    def __init__(self, function: Callable[[Floats], float], box: Floats, evaluations: int) -> None:
        self.function, self.low, self.high = function, box[:, 0], box[:, 1]
        self.points, self.values, self.used = np.empty((evaluations, len(box))), np.empty(evaluations), 0

    def place(self, point: Floats) -> Floats:
        return np.clip(self.low + point * (self.high - self.low), self.low, self.high)

    def __call__(self, point: Floats) -> float:
        self.points[self.used] = x = self.place(point)
        value: Any = self.function(x)
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if not (isinstance(value, float) and abs(value) < 1e150):
            value = check_number(f"the function's value at {self.points[self.used]}", value, -1e150, 1e150)
        self.values[self.used] = value
        self.used += 1
        return float(value)


class _Search:
    """One continuous-action automaton for each variable, all learning from a common response."""

    def __init__(self, start: Floats, score: _Scorer, generator: np.random.Generator) -> None:
        self.mean, self.sigma = start.copy(), np.full(len(start), _WIDE)
        self.score, self.generator = score, generator
        self.values: list[float] = []  # at the mean, step by step
        self.typical = 0.0  # the recent size of the difference that a trial makes

    def step(self, least_sigma: float, rate: float) -> float:
        """Try one point against the mean, and return the mean's value."""
        width = np.maximum(self.sigma, least_sigma)
        trial = self.mean + width * self.generator.standard_normal(len(width))
        at_trial, at_mean = self.score(trial), self.score(self.mean)
        self.values.append(at_mean)
        self.typical += (abs(at_trial - at_mean) - self.typical) / min(len(self.values), 10)
        # Scaled so, a step is the same share of sigma whatever the function's units.
        excess = min(max((at_trial - at_mean) / self.typical, -2.0), 2.0) if self.typical else 0.0
        rate /= math.sqrt(len(width))
        for index, each in enumerate(width):
            mean, sigma = cala_step(self.mean[index], each, trial[index], excess * each**2, rate, 1.0, least_sigma)
            self.mean[index], self.sigma[index] = min(max(mean, 0.0), 1.0), min(sigma, 2 * least_sigma)
        return at_mean

    def level(self) -> float:
        """Return the mean value over the later half of the search."""
        return float(np.mean(self.values[len(self.values) // 2 :])) if self.values else math.inf

    def polish(self, steps: int) -> Floats:
        """Go on with shrinking steps, and return the mean's average over the later half, where noise cancels."""
        trail = []
        for least_sigma, rate in zip(
            np.geomspace(_MIDDLE, _NARROW, steps), np.geomspace(0.2, 0.03, steps), strict=True
        ):
            self.step(least_sigma, rate)
            trail.append(self.mean.copy())
        centre: Floats = np.array(trail[steps // 2 :]).mean(axis=0)
        return centre


def _survey(score: _Scorer, count: int, generator: np.random.Generator) -> Floats:
    """Evaluate a Latin hypercube, and return the lowest points that lie apart from each other."""
    variables = len(score.low)
    strata = generator.permuted(np.tile(np.arange(count), (variables, 1)), axis=1).T
    points = (strata + generator.random((count, variables))) / count
    values = np.array([score(point) for point in points])
    starts: list[Floats] = []
    while np.isfinite(values).any() and len(starts) < min(_MOST_VALLEYS, count // 12):
        starts.append(points[values.argmin()])
        values[abs(points - starts[-1]).max(axis=1) < 2 * _WIDE] = np.inf
    return np.array(starts)


def _race(searches: list[_Search], steps: int, surveyed: Floats, seed: int) -> _Search:
    """Share the steps among the searches, evenly at first and then by pursuit. Return the lowest."""
    fair = steps // len(searches)
    chooser = Automaton(
        len(searches), "pursuit", a=min(5 / steps, 1), tries=fair // 2, forget=min(5 / fair, 1), seed=seed
    )
    lowest = surveyed.min()
    span = float(np.median(surveyed) - lowest) or float(np.ptp(surveyed)) or 1.0
    for _ in range(steps):
        search = searches[action := chooser.choose()]
        gone = min(len(search.values) / fair, 1.0)
        value = search.step(_WIDE * (_MIDDLE / _WIDE) ** gone, 0.3 - 0.1 * gone)
        chooser.update(action, 0.5 + math.atan((value - lowest) / span) / math.pi)
    return min(searches, key=_Search.level)
