"""The `automata` solver: local searches from many starts, of which the better half go on after each round."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, cycle, islice
from threading import Event
from time import perf_counter
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.estimates import stream
from lautomata._core.system.parallel import Progress, count_jobs, run_all
from lautomata.mapping.model.graph import Solution, even_probabilities
from lautomata.mapping.model.metrics import MAKESPAN
from lautomata.mapping.scheduling.heuristics import build, by_deadline, forwards, variants
from lautomata.mapping.scheduling.objective import Objective
from lautomata.mapping.solvers import tuned
from lautomata.mapping.solvers.balancing import balanced
from lautomata.mapping.solvers.budget import Budget, OutOfTimeError, within_time
from lautomata.mapping.solvers.state import SearchSettings, settings_for
from lautomata.mapping.solvers.trajectory import Incumbent, Trajectory


class SearchOutcome(NamedTuple):
    """What a solver returns. `history` has a row of iterations and cost for each improvement."""

    solution: Solution
    probabilities: Floats | None = None
    history: Sequence[tuple[int, float]] = ()
    iterations: int = 0
    interrupted: bool = False
    budget: int | None = None
    """The iterations with which it is found again, if they are not those that were done."""
    late: bool = False
    """Whether the clock cut it short."""


def search(
    objective: Objective,
    starts: Sequence[Solution],
    budget: Budget,
    *,
    seed: int,
    enough: float = -math.inf,
    learning: float = tuned.LEARNING,
    probabilities: Floats | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> SearchOutcome:
    """Return a schedule that costs no more than any of `starts`, stopping early at a cost of `enough`."""
    p = even_probabilities(objective.graph.times) if probabilities is None else probabilities
    pool = _ranked(Incumbent(objective.cost(start), start, p) for start in starts)
    settings, attempts = settings_for(objective, pool[0].solution, learning, enough), list[SearchOutcome]()

    def attempt(iterations: int, told: Progress) -> SearchOutcome:
        halving, interrupted, late = _SuccessiveHalving(objective, pool, iterations, seed, jobs, told), False, False
        try:
            halving.run(settings)
        except KeyboardInterrupt:
            interrupted = True
        except OutOfTimeError:
            late = True
        best = halving.pool[0]
        # Turning a schedule round can add a rounding error, which must not make the result worse than a start.
        solution = min([forwards(objective.graph, best.solution), *starts], key=objective.cost)
        attempts.append(SearchOutcome(solution, best.p, halving.history, halving.done, interrupted, iterations, late))
        return attempts[-1]

    def is_last(found: SearchOutcome) -> bool:
        return found.interrupted or objective.cost(found.solution) <= enough

    try:
        found = within_time(attempt, budget, is_last, progress, partial(_pace, objective, settings, pool[0], jobs))
    except KeyboardInterrupt:
        if not attempts:
            raise
        found = attempts[-1]._replace(interrupted=True)
    if found.interrupted or found.late:  # a short attempt that ended may be better than a long one that did not
        return min(attempts, key=lambda each: objective.cost(each.solution))._replace(interrupted=found.interrupted)
    return found


def _pace(objective: Objective, settings: SearchSettings, start: Incumbent, jobs: int | None, seconds: float) -> float:
    """Return the time that a round takes for each iteration, from trajectories of so many `seconds` on its cores."""

    def run(number: int, stop: Event) -> int:
        trajectory = Trajectory(objective, settings._replace(enough=-math.inf), start, stream(0, number))
        trajectory.run(Budget(seconds, None), tuned.ANNEALING_SHARES[2], stop.is_set)
        return trajectory.steps

    began, waves = perf_counter(), math.ceil(tuned.LEAST_TRAJECTORIES / count_jobs(jobs))
    done = sum(run_all(run, range(tuned.LEAST_TRAJECTORIES // waves), jobs))
    return (perf_counter() - began) / max(done, 1)


class _SuccessiveHalving:
    """Spends a `budget` of iterations. The `pool` holds the incumbents, best first, whenever it is stopped."""

    def __init__(
        self, objective: Objective, pool: list[Incumbent], budget: int, seed: int, jobs: int | None, progress: Progress
    ) -> None:
        self._objective, self._budget, self._seed, self._progress = objective, budget, seed, progress
        self._jobs, self._rounds = count_jobs(jobs), 0
        self.pool, self.history, self.done = pool, [(0, pool[0].cost)], 0

    def run(self, settings: SearchSettings) -> None:
        if self.pool[0].cost <= settings.enough:
            return
        objective, goal = self._objective, self._objective.goal
        # Even a budget of no iterations loads the kernels, or compiles them, so that the clock can start after it.
        Trajectory(objective, settings, self.pool[0], stream(0)).advance(0, 0.0, 0.0)
        if objective.graph.has_few_edges():
            balanced(np.ones((1, 1)), 0, stream(0))
        self._add_starts(settings.extra_cost)
        misses_deadline = all(each.solution.makespan > goal.limit[MAKESPAN] for each in self.pool)
        if misses_deadline and not (settings.makespan_only or settings.forward_only):
            # First meet the deadline, which the search for the makespan alone does best.
            free, enough = np.zeros_like(settings.extra_cost), goal.limit[MAKESPAN] / goal.scale[MAKESPAN]
            alone = settings._replace(makespan_only=True, extra_cost=free, data_cost=0.0, target=0.0, enough=enough)
            self._halve(alone, tuned.DEADLINE_SHARE)
        self._halve(settings, 1.0)

    def _add_starts(self, extra_cost: Floats) -> None:
        """Add the heuristics' schedules to the pool, unless it holds one of the same cost."""
        objective = self._objective
        for start in islice(self._starts(extra_cost), self._budget):  # on a large graph they may take all the time
            self._progress(0.0)
            start = forwards(objective.graph, start) if objective.forward_only else start
            cost = objective.cost(start)
            if all(cost != each.cost for each in self.pool):
                self.pool = _ranked([*self.pool, Incumbent(cost, start, self.pool[0].p)])
        self._record([(0, self.pool[0].cost)])

    def _starts(self, extra_cost: Floats) -> Iterator[Solution]:
        objective, graph, order = self._objective, self._objective.graph, self.pool[0].solution.schedule.order
        if "lateness" in objective.used:
            yield by_deadline(graph, objective.goal.deadline)
        if extra_cost.any():
            yield from (build(graph, order, extra_cost=factor * extra_cost) for factor in tuned.EXTRA_COST_FACTORS)
        if graph.has_few_edges():
            sweeps = min(self._steps(tuned.BALANCING_SHARE), tuned.MOST_BALANCING_SWEEPS)
            yield build(graph, order, balanced(graph.times, sweeps, stream(self._seed)))
        yield from variants(graph)

    def _halve(self, settings: SearchSettings, share: float) -> None:
        """Spend a `share` of what is left, evenly over the rounds. The more steps for each task, the more rounds."""
        plenty = self._steps(share) / len(self._objective.graph.times) / tuned.ROUND_STEPS
        rounds = min(max(round(math.log(1 + plenty, tuned.ROUND_GROWTH)), 1), max(tuned.ANNEALING_SHARES))
        for left in range(rounds, 0, -1):
            if self._round(settings, 2**left, self._steps(share / left), tuned.ANNEALING_SHARES[rounds]):
                return
            share = share * (left - 1) / (left - share) if left > 1 else 0.0  # the same rest, of what is now left

    def _round(self, settings: SearchSettings, survivors: int, iterations: int, annealing_share: float) -> bool:
        """Run trajectories from the best `survivors` of the pool. Return whether one of them got low enough.

        The result is the same on any number of cores: so many trajectories run whatever the cores, and if some
        finish early, those after the first of them in the list are dropped.
        """
        self._rounds += 1
        count = max(survivors, tuned.LEAST_TRAJECTORIES)
        trajectories = [
            Trajectory(self._objective, settings, start, stream(self._seed, self._rounds, number))
            for number, start in enumerate(islice(cycle(self.pool[:survivors]), count))
        ]
        finished = [count]

        def run(number: int, stop: Event) -> None:
            def should_stop() -> bool:
                self._progress((self.done + sum(each.steps for each in trajectories)) / (self._budget or 1))
                return stop.is_set() or min(finished) < number

            budget = Budget(None, (iterations + count - 1 - number) // count)
            if not should_stop() and trajectories[number].run(budget, annealing_share, should_stop):
                finished.append(number)

        try:
            run_all(run, range(count), self._jobs)
        finally:
            self._collect(trajectories[: min(finished) + 1], settings)
        return min(finished) < count

    def _collect(self, trajectories: Sequence[Trajectory], settings: SearchSettings) -> None:
        """Make a new pool of the trajectories' best, and of any older incumbents that beat them all."""
        before, found = self.done, [each.best() for each in trajectories]
        self.done += sum(each.steps for each in trajectories)
        if settings.makespan_only and self._objective.limits:  # their costs leave out the limits
            found = [each._replace(cost=self._objective.cost(each.solution)) for each in found]
        else:
            marks = sorted(chain.from_iterable(each.history for each in trajectories))
            self._record((min(before + steps * len(trajectories), self.done), cost) for steps, cost in marks)
        least = min(each.cost for each in found)
        self.pool = _ranked([*found, *(each for each in self.pool if each.cost < least)])
        self._record([(self.done, self.pool[0].cost)])

    def _steps(self, share: float) -> int:
        """Return a `share` of the iterations that are left."""
        return int(share * max(0, self._budget - self.done))

    def _record(self, marks: Iterable[tuple[int, float]]) -> None:
        for iterations, cost in marks:
            if cost < self.history[-1][1]:
                self.history.append((iterations, float(cost)))


def _ranked(incumbents: Iterable[Incumbent]) -> list[Incumbent]:
    return sorted(incumbents, key=lambda each: each.cost)
