"""Improves the schedules of the designs on and near the front."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from threading import Event, Lock
from time import perf_counter

from lautomata._core.estimates import stream
from lautomata._core.system.parallel import Progress, count_jobs, run_all
from lautomata.mapping.solvers.budget import Budget
from lautomata.mapping.solvers.search import search
from lautomata.mapping.solvers.trajectory import shorten
from lautomata.trade.evaluation.scheduler import Platform, Scheduler
from lautomata.trade.model.goals import Goals
from lautomata.trade.model.space import Scored
from lautomata.trade.solvers import tuned
from lautomata.trade.solvers.archive import Archive, undominated

Rescore = Callable[[Scored, Platform], Scored]
NEAREST = 5


class Improver:
    """`designs` and `platforms` are kept up to date, so that Ctrl-C loses nothing."""

    def __init__(self, scheduler: Scheduler, goals: Goals, designs: Sequence[Scored], rescore: Rescore) -> None:
        self._scheduler, self._goals, self._rescore = scheduler, goals, rescore
        self.designs = list(designs)
        self.platforms: dict[int, Platform] = {}
        """By position in `designs`."""
        self.settings: dict[str, int | None] = {"iterations": 0}
        """The iterations, and the number of improvements, with which the same is done again without a clock."""
        self._begun, self._lock = 0, Lock()

    def run(self, budget: Budget, most: int | None, seed: int, jobs: int | None, progress: Progress | None) -> None:
        """Give each design the budget's iterations in each round, until time is up or the `most` have had them."""
        until, steps = perf_counter() + (math.inf if budget.time is None else budget.time), budget.iterations
        if budget.time is not None:
            steps = min(self._steps_within(budget.time, seed, jobs), steps or tuned.MOST_TIMED_STEPS)
        self.settings = {"iterations": steps}
        for done, (gain, limit_gain) in enumerate(tuned.ROUNDS):
            chosen = self._promising(gain, limit_gain)
            usual = tuned.PLACEMENTS // (len(tuned.ROUNDS) * (len(chosen) or 1) * self._scheduler.size)
            usual = min(max(usual, tuned.LEAST_STEPS), tuned.MOST_DEFAULT_STEPS)
            if not self._round(chosen, steps or usual, until, most, seed + done, jobs):
                self.settings["improvements"] = self._begun
                return
            if progress:
                progress((done + 1) / len(tuned.ROUNDS))

    def _round(
        self, chosen: list[int], steps: int, until: float, most: int | None, seed: int, jobs: int | None
    ) -> bool:
        """Return whether every design had its turn. Those that had are the first ones, on any number of cores."""
        waiting = deque(chosen)

        def improve(_: int, stop: Event) -> None:
            with self._lock:
                if stop.is_set() or self._begun == most or perf_counter() > until:
                    return
                number, self._begun = waiting.popleft(), self._begun + 1
            self._keep(number, self._improved(number, steps, seed))

        run_all(improve, chosen, jobs)
        return not waiting

    def _steps_within(self, time: float, seed: int, jobs: int | None) -> int:
        """Return the iterations for each design that about fill the time, by two trials on a few designs."""
        chosen, least = self._promising(*tuned.ROUNDS[0]), tuned.LEAST_STEPS
        sample = chosen[:: max(1, len(chosen) // max(tuned.SAMPLE, count_jobs(jobs)))]

        def trial(steps: int) -> float:
            began = perf_counter()
            run_all(lambda number, _: self._improved(number, steps, seed), sample, jobs)
            return max(perf_counter() - began, 1e-9)

        allowed, short = time * len(sample) / (tuned.TURNS * len(chosen) + len(sample) or 1), trial(least)
        if short >= allowed:
            return least
        steps = min(int(least * min(max(tuned.TRIAL_SHARE * time / short, 4), 100)), tuned.MOST_TIMED_STEPS)
        long = trial(steps)
        each = max(long - short, long / 4) / (steps - least)  # the difference leaves out the set-up, but is noisy
        return max(least, steps + int((allowed - long) / each))

    def _improved(self, number: int, steps: int, seed: int) -> Platform:
        platform = self.platforms.get(number) or self._scheduler.platform(self.designs[number].choices)
        if not platform.objective.makespan_only:
            found = search(platform.objective, [platform.solution], Budget(None, steps), seed=seed, jobs=1)
            if found.interrupted:
                raise KeyboardInterrupt
            return platform._replace(solution=found.solution)
        if len(platform.machines) == 1:
            return platform
        return platform._replace(solution=shorten(platform.objective, platform.solution, steps, stream(seed)))

    def _keep(self, number: int, platform: Platform) -> None:
        # The scheduler knows nothing of lower limits, of the user's metrics, or of metrics to be maximized.
        old, new = self.designs[number], self._rescore(self.designs[number], platform)
        if not new.complete or new.excess > old.excess:
            return
        now, before = self._goals.costs([new.values, old.values])
        if new.excess < old.excess or now <= before:
            self.designs[number], self.platforms[number] = new, platform

    def _promising(self, gain: float, limit_gain: float) -> list[int]:
        """Return the front, then the designs that a better schedule might bring onto it, or else the nearest."""
        goals, designs, counted = self._goals, self.designs, self._scheduler.counted

        def hoped(design: Scored, share: float) -> dict[str, float]:
            return design.values | {name: design.values[name] * (1 - share) for name in counted}

        front = Archive(len(goals.objectives), 1)
        for number, design in enumerate(designs):
            if not design.excess:
                front.add(goals.point(design.values), number)
        chosen: list[int] = sorted(front.labels[: front.size, 0].tolist())
        near = [
            number
            for number, design in enumerate(designs)
            if not (design.excess and goals.excess(hoped(design, limit_gain)))
            and not front.covers(goals.point(hoped(design, gain)))
        ]
        over = [number for number in near if designs[number].excess]
        chosen += [over[at] for at in undominated([goals.point(designs[number].values) for number in over])]
        if not front.size:
            chosen += sorted(range(len(designs)), key=lambda number: designs[number].excess)[:NEAREST]
        return list(dict.fromkeys(chosen + near))[: max(front.size, tuned.MOST_DESIGNS)] if counted else chosen
