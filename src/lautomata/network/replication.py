"""Carries out a plan: every policy, every replication, on all cores."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import pairwise, product
from threading import Event
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from lautomata._compile import Floats
from lautomata.estimates import Estimate, Estimates, ceiling, estimate, estimates
from lautomata.network.plan import Plan
from lautomata.network.scenario import conditions_at
from lautomata.network.simulator import UNLIMITED, Simulator, difference
from lautomata.parallel import Progress, run_all


@dataclass(frozen=True, eq=False)
class Measurements:
    """What the replications of one policy showed."""

    samples: Mapping[str, tuple[float, ...]]
    """Each main figure in each replication."""
    figures: Mapping[str, Estimate]
    series: Mapping[str, Estimates]
    """The main figures between each two of the plan's `edges`."""
    breakdown: Mapping[str, Estimates]
    """Figures for each link or pair."""
    learning: Mapping[str, Floats]
    """The watched node's probability of each way at the end of each stretch, in the first replication."""
    totals: Mapping[str, int]
    """Counts over all that was simulated, warm-up included."""
    simulation: Simulator
    """The first replication as it ended."""


class Experiment(NamedTuple):
    """A comparison whose options are checked, and of which nothing has run yet."""

    plan: Plan
    starters: Mapping[str, Callable[[int, int], Simulator]]
    """By policy, what makes its simulator for a seed and a replication's number."""
    settings: Mapping[str, Any]
    """Those that the plan does not hold."""

    def sample(self, policy: str, seed: int, replication: int) -> dict[str, float]:
        """Return the main figures of one replication: the same as it gives among all the others."""
        return _record(self.plan, self.starters[policy](seed, replication), lambda _: None, first=False).figures


class _Record(NamedTuple):
    figures: dict[str, float]
    series: list[dict[str, float]]
    breakdown: dict[str, Floats]
    learning: list[dict[str, float]]
    counts: dict[str, int]
    simulation: Simulator | None


def replicate(
    plan: Plan, starters: Sequence[Callable[[int], Simulator]], jobs: int | None, progress: Progress | None
) -> list[Measurements]:
    """Measure each policy. A starter makes its policy's simulator for a replication's number."""
    pieces = list(product(starters, range(plan.replications)))
    arrived, expected = [0] * len(pieces), len(pieces) * (plan.warmup + plan.expected)

    def work(piece: int, stop: Event) -> _Record:
        def pulse(arrivals: int) -> None:
            if stop.is_set():
                raise CancelledError
            arrived[piece] += arrivals
            if progress:
                progress(min(1.0, sum(arrived) / (expected or 1)))

        start, replication = pieces[piece]
        return _record(plan, start(replication), pulse, first=replication == 0)

    records = run_all(work, range(len(pieces)), jobs)
    return [_combine(records[first : first + plan.replications]) for first in range(0, len(pieces), plan.replications)]


def _record(plan: Plan, simulator: Simulator, pulse: Callable[[int], None], *, first: bool) -> _Record:
    if plan.events:
        simulator.change(conditions_at(plan.network, plan.events, -1.0))
    simulator.run(math.inf, plan.warmup, pulse)
    origin, left, moments = simulator.clock, plan.count or UNLIMITED, set(plan.moments if plan.events else ())
    before = simulator.tally()
    baseline = before | simulator.pair_tally()
    series, learning = [], []
    for start, end in pairwise(plan.edges.tolist()):
        began = simulator.clock
        if start in moments and left:
            simulator.change(conditions_at(plan.network, plan.events, start))
        left -= simulator.run(math.inf if plan.count and end == plan.duration else origin + end, left, pulse)
        after = simulator.tally()
        series.append(simulator.figures_of(difference(after, before), simulator.clock - began))
        before = after
        if first:
            learning.append(simulator.probabilities(*plan.watched))
    whole, seconds = difference(before | simulator.pair_tally(), baseline), simulator.clock - origin
    figures, breakdown = simulator.figures_of(whole, seconds), simulator.breakdown_of(whole, seconds)
    return _Record(figures, series, breakdown, learning, simulator.counts(), simulator if first else None)


def _combine(records: list[_Record]) -> Measurements:
    first = records[0]
    assert first.simulation is not None
    samples = {name: tuple(record.figures[name] for record in records) for name in first.figures}
    series = {name: [[stretch[name] for stretch in record.series] for record in records] for name in first.figures}
    breakdown = {name: [record.breakdown[name] for record in records] for name in first.breakdown}
    ways = dict.fromkeys(way for moment in first.learning for way in moment)
    return Measurements(
        samples=MappingProxyType(samples),
        figures=MappingProxyType({name: estimate(rows, 0.0, ceiling(name)) for name, rows in samples.items()}),
        series=MappingProxyType({name: estimates(rows, 0.0, ceiling(name)) for name, rows in series.items()}),
        breakdown=MappingProxyType({name: estimates(rows, 0.0, ceiling(name)) for name, rows in breakdown.items()}),
        learning=MappingProxyType({way: np.array([now.get(way, 0.0) for now in first.learning]) for way in ways}),
        totals=MappingProxyType({name: sum(record.counts[name] for record in records) for name in first.counts}),
        simulation=first.simulation,
    )
