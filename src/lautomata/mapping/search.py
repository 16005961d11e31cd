"""The `automata` solver: several walks race from different starts, and the better half go on."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle, islice
from threading import Event
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lautomata._compile import Floats
from lautomata.estimates import stream
from lautomata.interrupts import HeldInterrupts, raise_held
from lautomata.mapping.balancing import balanced
from lautomata.mapping.budget import Account, Budget
from lautomata.mapping.graph import Graph, Plan, new_plan
from lautomata.mapping.heuristics import Built, build, by_deadline, forwards, variants
from lautomata.mapping.metrics import COMMUNICATION, MAKESPAN
from lautomata.mapping.objective import Objective
from lautomata.mapping.placing import Guide, new_bench
from lautomata.mapping.walk import COST, HASTE, LENGTH, MIRRORED, Heat, Held, Terms, Walker, walk
from lautomata.parallel import Progress, count_jobs, run_all

LEARNING = 0.02
_STAGES = 6
_PLACED_A_SECOND = 1e7
"""Roughly how many tasks are placed in a second. It only shapes the race."""


class Found(NamedTuple):
    """What a solver returns. `history` has a row of iterations and cost for each improvement."""

    built: Built
    probabilities: Floats | None = None
    history: Sequence[tuple[int, float]] = ()
    iterations: int = 0
    interrupted: bool = False


class _Runner(NamedTuple):
    cost: float
    built: Built
    p: Floats
    haste: float = 1.0


@dataclass
class _Leg:
    """One walk in one round. It is filled in as it goes, so that Ctrl-C loses nothing."""

    number: int
    start: _Runner
    walker: Walker | None = None
    steps: int = 0
    history: list[tuple[int, float]] = field(default_factory=list)

    def outcome(self) -> _Runner:
        return self.start if self.walker is None else _best_of(self.walker)


def search(
    objective: Objective,
    starts: Sequence[Built],
    budget: Budget,
    *,
    seed: int,
    enough: float = -math.inf,
    learning: float = LEARNING,
    probabilities: Floats | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Found:
    """Return a schedule that costs no more than any of `starts`, stopping early at a cost of `enough`."""
    allowed = np.isfinite(objective.graph.times)
    p = allowed / allowed.sum(axis=1, keepdims=True) if probabilities is None else probabilities
    race = _Race(objective, [_Runner(objective.cost(start), start, p) for start in starts], seed, jobs, progress)
    interrupted = False
    try:
        race.run(budget, enough, learning)
    except KeyboardInterrupt:
        interrupted = True
    winner = race.runners[0]
    # Turning a plan round can add a rounding error, which must not make the result worse than a start.
    built = min([forwards(objective.graph, winner.built), *starts], key=objective.cost)
    return Found(built, winner.p, race.history, race.iterations, interrupted)


def shorten(objective: Objective, start: Built, steps: int, rng: Generator, until: float = math.inf) -> Built:
    """Return a schedule no longer than `start`, after one walk that ends early if `perf_counter` passes `until`.

    It is for many short searches of a `plain` objective, in each of which a race would cost more than it gains.
    """
    graph, goal, allowed = objective.graph, objective.goal, np.isfinite(objective.graph.times)
    terms, cost = _terms(objective, start, LEARNING, -math.inf), start.makespan * goal.weight[MAKESPAN]
    walker = _new_walker(objective, _Runner(cost, start, allowed / allowed.sum(axis=1, keepdims=True)))
    with HeldInterrupts():  # once for all the stages, which may be very short
        for stage in range(_STAGES):
            raise_held()
            if perf_counter() < until:
                heat = _heat(terms, stage / _STAGES, 0.8)
                if not heat.annealing:
                    walker = _new_walker(objective, _best_of(walker))
                walk(graph, goal, terms, heat, walker, (steps + stage) // _STAGES, rng)
    return min(start, forwards(graph, _best_of(walker).built), key=lambda built: built.makespan)


def _best_of(walker: Walker) -> _Runner:
    plan, facts = walker.best
    return _Runner(facts[COST], Built(plan, facts[LENGTH], bool(facts[MIRRORED])), walker.p, facts[HASTE])


class _Race:
    def __init__(
        self, objective: Objective, runners: list[_Runner], seed: int, jobs: int | None, progress: Progress | None
    ) -> None:
        self.objective, self.seed, self.jobs, self.progress = objective, seed, count_jobs(jobs), progress
        self.runners = sorted(runners, key=lambda runner: runner.cost)
        self.history, self.iterations, self.rounds = [(0, self.runners[0].cost)], 0, 0

    def run(self, budget: Budget, enough: float, learning: float) -> None:
        objective, goal = self.objective, self.objective.goal
        terms = _terms(objective, self.runners[0].built, learning, enough)
        if self.runners[0].cost <= enough:
            return
        walker = _new_walker(objective, self.runners[0])
        # Kernels are loaded, or compiled, before the clock starts.
        walk(objective.graph, goal, terms, Heat(False, 0.0, 0.0, 0.0), walker, 0, stream(0))
        if _few_edges(objective.graph):
            balanced(np.ones((1, 1)), 0, stream(0))
        self.account = Account(budget)
        tries = int(min(self._steps(0.1), 4_000) * len(terms.toll))
        self._enrol(_more_starts(objective, self.runners[0].built, terms.toll, tries, stream(self.seed)))
        deadline = goal.limit[MAKESPAN]
        if all(runner.built.makespan > deadline for runner in self.runners) and not (terms.plain or terms.timed):
            # First meet the deadline, which the search for the makespan alone does best.
            alone = terms._replace(plain=True, toll=np.zeros_like(terms.toll), traffic=0.0, level=0.0)
            self._race(alone._replace(enough=deadline / goal.scale[MAKESPAN]), 0.6)
        self._race(terms, 1.0)

    def _steps(self, share: float) -> float:
        """Return about how many iterations a `share` of the remaining budget allows."""
        time, iterations = self.account.left(share)
        by_time = math.inf if time is None else time * _PLACED_A_SECOND / len(self.objective.graph.times)
        return min(by_time, math.inf if iterations is None else iterations)

    def _enrol(self, starts: Iterator[Built]) -> None:
        while self.account.spent() < 0.25 and (start := next(starts, None)):
            start = forwards(self.objective.graph, start) if self.objective.timed else start
            cost = self.objective.cost(start)
            if all(cost != runner.cost for runner in self.runners):
                self._rank([*self.runners, _Runner(cost, start, self.runners[0].p)])
        self._record([(0, self.runners[0].cost)])

    def _race(self, terms: Terms, share: float) -> None:
        """Spend a `share` of what is left. The larger the budget for the size of the graph, the more walks start."""
        rounds = min(max(round(math.log(1 + self._steps(share) / len(terms.toll) / 12, 4)), 1), 5)
        annealing = {1: 0.8, 2: 0.4}.get(rounds, 0.15)  # it gains most where steps are scarce
        for left in range(rounds, 0, -1):
            # A budget of iterations must give the same result on any number of cores.
            width = max(2**left, 4 if self.account.budget.time is None else self.jobs)
            if self._round(terms, 2**left, width, self.account.left(share / left), annealing):
                return
            share = share * (left - 1) / (left - share) if left > 1 else 0.0  # the same rest, of what is now left

    def _round(self, terms: Terms, starts: int, width: int, budget: Budget, annealing: float) -> bool:
        """Run `width` walks from the best `starts` runners. Return whether one of them got low enough."""
        self.rounds += 1
        legs = [_Leg(*pair) for pair in enumerate(islice(cycle(self.runners[:starts]), width))]
        time, iterations = budget
        waves, finishers, whole = math.ceil(width / self.jobs), [width], Account(budget)

        def run(leg: _Leg, stop: Event) -> None:
            def overtaken() -> bool:
                return stop.is_set() or min(finishers) < (leg.number if time is None else width)

            allowance = Budget(
                whole.left(1 / (waves - leg.number // self.jobs)).time,
                None if iterations is None else (iterations + width - 1 - leg.number) // width,
            )
            if not overtaken() and self._walk(leg, terms, allowance, annealing, overtaken):
                finishers.append(leg.number)

        try:
            run_all(run, legs, self.jobs)
        finally:
            self._settle(legs if time is not None else legs[: min(finishers) + 1], terms)
        return min(finishers) < width

    def _walk(self, leg: _Leg, terms: Terms, budget: Budget, annealing: float, overtaken: Callable[[], bool]) -> bool:
        graph, goal, start = self.objective.graph, self.objective.goal, leg.start
        if terms.plain:
            goal = goal._replace(weight=1 / goal.scale)
            start = start._replace(cost=start.built.makespan * goal.weight[MAKESPAN], haste=1.0)
        walker = leg.walker = _new_walker(self.objective, start)
        rng, was_annealing = stream(self.seed, self.rounds, leg.number), False
        for steps, spent in budget.slices(graph.times.size + len(graph.ahead.size)):
            heat = _heat(terms, spent, annealing)
            if was_annealing and not heat.annealing:
                walker = leg.walker = _new_walker(self.objective, leg.outcome())
            was_annealing = heat.annealing
            leg.steps += self.objective.run(walk, walker.gauge, graph, goal, terms, heat, walker, steps, rng)
            if not leg.history or walker.best.facts[COST] < leg.history[-1][1]:
                leg.history.append((leg.steps, walker.best.facts[COST]))
            if self.progress:
                self.progress(self.account.spent())
            if walker.best.facts[COST] <= terms.enough or overtaken():
                break
        return bool(walker.best.facts[COST] <= terms.enough)

    def _settle(self, legs: Sequence[_Leg], terms: Terms) -> None:
        before, outcomes = self.iterations, [leg.outcome() for leg in legs]
        self.account.iterations = self.iterations = before + sum(leg.steps for leg in legs)
        if not (terms.plain and self.objective.limits):  # else the walks knew nothing of the limits
            marks = sorted(chain.from_iterable(leg.history for leg in legs))
            self._record((min(before + steps * len(legs), self.iterations), cost) for steps, cost in marks)
        else:
            outcomes = [runner._replace(cost=self.objective.cost(runner.built)) for runner in outcomes]
        self._rank([*outcomes, *(runner for runner in self.runners if runner.cost < min(o.cost for o in outcomes))])
        self._record([(self.iterations, self.runners[0].cost)])

    def _rank(self, runners: list[_Runner]) -> None:
        self.runners = sorted(runners, key=lambda runner: runner.cost)

    def _record(self, marks: Iterable[tuple[int, float]]) -> None:
        for iterations, cost in marks:
            if cost < self.history[-1][1]:
                self.history.append((iterations, float(cost)))


def _heat(terms: Terms, spent: float, annealing: float) -> Heat:
    """Anneal for a part of a leg, and otherwise walk with a tolerance that falls.

    A mix of metrics walks first, to find its haste. Annealing is blind to deadlines and to a user's metrics.
    """
    begin, end, noise = (0.0, annealing, 0.5) if terms.plain else (0.2, 0.6, 0.25)
    if begin <= spent < end and not terms.timed:
        done = (spent - begin) / (end - begin)
        return Heat(True, noise * terms.reach * 0.04**done, 1.5 * terms.reach * 0.15**done, 0.0)
    tolerance = 2.2 * 0.1 ** ((spent - end) / (1 - end)) if terms.plain else 0.5 * 0.02**spent
    return Heat(False, 0.0, 0.0, tolerance / len(terms.toll))


def _terms(objective: Objective, start: Built, learning: float, enough: float) -> Terms:
    ahead, deadline = objective.graph.ahead, float(objective.goal.limit[MAKESPAN])
    unit = float((start.plan.end - start.plan.start).mean()) or float(objective.goal.scale[MAKESPAN])
    transfer = float(ahead.size.mean() * ahead.delay.mean()) if len(ahead.size) else 0.0
    return Terms(
        plain=objective.plain,
        timed=objective.timed,
        toll=objective.toll(),
        traffic=float(objective.pressure()[COMMUNICATION]),
        level=deadline if deadline < math.inf and "makespan" not in objective.weights else 0.0,
        unit=unit,
        reach=unit + 0.3 * transfer,
        learning=float(learning),
        enough=float(enough),
    )


def _few_edges(graph: Graph) -> bool:
    return len(graph.ahead.size) < len(graph.times)


def _more_starts(objective: Objective, first: Built, toll: Floats, tries: int, rng: Generator) -> Iterator[Built]:
    graph = objective.graph
    if "lateness" in objective.used:
        yield by_deadline(graph, objective.goal.deadline)
    if toll.any():
        for factor in (1.0, 4.0, 16.0, 1e9):
            yield build(graph, first.plan.order, toll=factor * toll)
    if _few_edges(graph):
        yield build(graph, first.plan.order, balanced(graph.times, tries, rng))
    yield from variants(graph)


def _new_walker(objective: Objective, start: _Runner) -> Walker:
    tasks, machines = objective.graph.times.shape
    facts = [start.cost, start.built.makespan, start.built.mirrored, 0.0, start.haste]
    trial, current, accepted, best = (
        Held(Plan._make(map(np.copy, start.built.plan)), np.array(facts)) for _ in range(4)
    )
    machine, tail, bonus, favourite = new_plan(tasks)
    return Walker(
        trial,
        current,
        accepted,
        best,
        start.p.copy(),
        Guide(machine, tail, favourite, bonus),
        new_bench(tasks, machines),
        objective.new_gauge(),
        key=np.zeros(tasks),
        spare=np.zeros(tasks, dtype=np.int64),
    )
