"""The `automata` solver: several walks race from different starts, and the better half go on."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, cycle, islice
from threading import Event
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lautomata._core.compiling import Floats
from lautomata._core.estimates import stream
from lautomata._core.interrupts import HeldInterrupts, raise_held
from lautomata._core.parallel import Progress, count_jobs, run_all
from lautomata.mapping.model.graph import Schedule, TaskGraph, new_plan
from lautomata.mapping.model.metrics import COMMUNICATION, MAKESPAN
from lautomata.mapping.scheduling.heuristics import Built, build, by_deadline, forwards, variants
from lautomata.mapping.scheduling.objective import Objective
from lautomata.mapping.scheduling.placing import Guide, new_bench
from lautomata.mapping.solvers.balancing import balanced
from lautomata.mapping.solvers.budget import Budget, OutOfTimeError, within_time
from lautomata.mapping.solvers.local_search import COST, HASTE, LENGTH, MIRRORED, Heat, Held, Terms, Walker, walk

LEARNING = 0.02
_STAGES = 6
_LEAST_WALKS = 4


class SearchOutcome(NamedTuple):
    """What a solver returns. `history` has a row of iterations and cost for each improvement."""

    built: Built
    probabilities: Floats | None = None
    history: Sequence[tuple[int, float]] = ()
    iterations: int = 0
    interrupted: bool = False
    budget: int | None = None
    """The iterations with which it is found again, if they are not those that were done."""
    late: bool = False
    """Whether the clock cut it short."""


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
) -> SearchOutcome:
    """Return a schedule that costs no more than any of `starts`, stopping early at a cost of `enough`."""
    allowed = np.isfinite(objective.graph.times)
    p = allowed / allowed.sum(axis=1, keepdims=True) if probabilities is None else probabilities
    runners, attempts = [_Runner(objective.cost(start), start, p) for start in starts], list[SearchOutcome]()

    def attempt(iterations: int, told: Progress) -> SearchOutcome:
        race, interrupted, late = _Race(objective, runners, iterations, seed, jobs, told), False, False
        try:
            race.run(enough, learning)
        except KeyboardInterrupt:
            interrupted = True
        except OutOfTimeError:
            late = True
        winner = race.runners[0]
        # Turning a plan round can add a rounding error, which must not make the result worse than a start.
        built = min([forwards(objective.graph, winner.built), *starts], key=objective.cost)
        attempts.append(SearchOutcome(built, winner.p, race.history, race.iterations, interrupted, iterations, late))
        return attempts[-1]

    def is_last(found: SearchOutcome) -> bool:
        return found.interrupted or objective.cost(found.built) <= enough

    try:
        found = within_time(attempt, budget, is_last, progress, partial(_pace, objective, runners[0], learning, jobs))
    except KeyboardInterrupt:
        if not attempts:
            raise
        found = attempts[-1]._replace(interrupted=True)
    if found.interrupted or found.late:  # a short attempt that ended may be better than a long one that did not
        return min(attempts, key=lambda each: objective.cost(each.built))._replace(interrupted=found.interrupted)
    return found


def shorten(objective: Objective, start: Built, steps: int, rng: Generator) -> Built:
    """Return a schedule no longer than `start`, after one walk.

    It is for many short searches of a `plain` objective, in each of which a race would cost more than it gains.
    """
    graph, goal, allowed = objective.graph, objective.goal, np.isfinite(objective.graph.times)
    terms, cost = _terms(objective, start, LEARNING, -math.inf), start.makespan * goal.weight[MAKESPAN]
    walker = _new_walker(objective, _Runner(cost, start, allowed / allowed.sum(axis=1, keepdims=True)))
    with HeldInterrupts():  # once for all the stages, which may be very short
        for stage in range(_STAGES):
            raise_held()
            heat = _heat(terms, stage / _STAGES, 0.8)
            if not heat.annealing:
                walker = _new_walker(objective, _best_of(walker))
            walk(graph, goal, terms, heat, walker, (steps + stage) // _STAGES, rng)
    return min(start, forwards(graph, _best_of(walker).built), key=lambda built: built.makespan)


def _pace(objective: Objective, start: _Runner, learning: float, jobs: int | None, seconds: float) -> float:
    """Return the time that a race takes for each iteration, from walks of so many `seconds` on the cores it uses."""
    graph, terms, began = objective.graph, _terms(objective, start.built, learning, -math.inf), perf_counter()

    def run(number: int, stop: Event) -> int:
        walker, rng, done = _new_walker(objective, start), stream(0, number), 0
        for steps, spent in Budget(seconds, None).slices(1):
            heat = _heat(terms, spent, 0.4)
            done += objective.run(walk, walker.gauge, graph, objective.goal, terms, heat, walker, steps, rng)
            if stop.is_set():
                break
        return done

    waves = math.ceil(_LEAST_WALKS / count_jobs(jobs))
    done = sum(run_all(run, range(_LEAST_WALKS // waves), jobs))
    return (perf_counter() - began) / max(done, 1)


def _best_of(walker: Walker) -> _Runner:
    plan, facts = walker.best
    return _Runner(facts[COST], Built(plan, facts[LENGTH], bool(facts[MIRRORED])), walker.p, facts[HASTE])


class _Race:
    def __init__(
        self, objective: Objective, runners: list[_Runner], budget: int, seed: int, jobs: int | None, progress: Progress
    ) -> None:
        self.objective, self.seed, self.jobs, self.progress = objective, seed, count_jobs(jobs), progress
        self.budget = budget
        self.runners = sorted(runners, key=lambda runner: runner.cost)
        self.history, self.iterations, self.rounds = [(0, self.runners[0].cost)], 0, 0

    def run(self, enough: float, learning: float) -> None:
        objective, goal = self.objective, self.objective.goal
        terms = _terms(objective, self.runners[0].built, learning, enough)
        if self.runners[0].cost <= enough:
            return
        walker = _new_walker(objective, self.runners[0])
        # Even a race of no iterations loads the kernels, or compiles them, so that the clock can start after it.
        walk(objective.graph, goal, terms, Heat(False, 0.0, 0.0, 0.0), walker, 0, stream(0))
        if _few_edges(objective.graph):
            balanced(np.ones((1, 1)), 0, stream(0))
        tries = int(min(self._steps(0.1), 4_000) * len(terms.toll))
        self._enrol(_more_starts(objective, self.runners[0].built, terms.toll, tries, stream(self.seed)))
        deadline = goal.limit[MAKESPAN]
        if all(runner.built.makespan > deadline for runner in self.runners) and not (terms.plain or terms.timed):
            # First meet the deadline, which the search for the makespan alone does best.
            alone = terms._replace(plain=True, toll=np.zeros_like(terms.toll), traffic=0.0, level=0.0)
            self._race(alone._replace(enough=deadline / goal.scale[MAKESPAN]), 0.6)
        self._race(terms, 1.0)

    def _steps(self, share: float) -> int:
        """Return a `share` of the iterations that are left."""
        return int(share * max(0, self.budget - self.iterations))

    def _enrol(self, starts: Iterator[Built]) -> None:
        for start in islice(starts, self.budget):  # on a large graph, even the starts may take all the time
            self.progress(0.0)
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
            if self._round(terms, 2**left, self._steps(share / left), annealing):
                return
            share = share * (left - 1) / (left - share) if left > 1 else 0.0  # the same rest, of what is now left

    def _round(self, terms: Terms, starts: int, iterations: int, annealing: float) -> bool:
        """Run walks from the best `starts` runners. Return whether one of them got low enough."""
        self.rounds += 1
        width = max(starts, _LEAST_WALKS)  # whatever the cores, so that the result is the same on any number
        legs = [_Leg(*pair) for pair in enumerate(islice(cycle(self.runners[:starts]), width))]
        finishers = [width]

        def run(leg: _Leg, stop: Event) -> None:
            def overtaken() -> bool:
                self.progress((self.iterations + sum(each.steps for each in legs)) / (self.budget or 1))
                return stop.is_set() or min(finishers) < leg.number

            allowance = Budget(None, (iterations + width - 1 - leg.number) // width)
            if not overtaken() and self._walk(leg, terms, allowance, annealing, overtaken):
                finishers.append(leg.number)

        try:
            run_all(run, legs, self.jobs)
        finally:
            self._settle(legs[: min(finishers) + 1], terms)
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
            if walker.best.facts[COST] <= terms.enough or overtaken():
                break
        return bool(walker.best.facts[COST] <= terms.enough)

    def _settle(self, legs: Sequence[_Leg], terms: Terms) -> None:
        before, outcomes = self.iterations, [leg.outcome() for leg in legs]
        self.iterations = before + sum(leg.steps for leg in legs)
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


def _few_edges(graph: TaskGraph) -> bool:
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
        Held(Schedule._make(map(np.copy, start.built.plan)), np.array(facts)) for _ in range(4)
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
