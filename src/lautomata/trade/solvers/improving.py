"""Improves the schedules of the designs on and near the front."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from threading import Event, Lock
from time import perf_counter

from lautomata._core.estimates import stream
from lautomata._core.parallel import Progress, count_jobs, run_all
from lautomata.mapping.solvers.budget import Budget
from lautomata.mapping.solvers.search import search
from lautomata.mapping.solvers.trajectory import shorten
from lautomata.trade.evaluation.scheduler import Platform, Scheduler
from lautomata.trade.model.goals import Goals
from lautomata.trade.model.space import Scored
from lautomata.trade.solvers.archive import Archive, undominated

Rescore = Callable[[Scored, Platform], Scored]
_ROUNDS = ((0.02, 0.15), (0.0, 0.03))
"""For each round: the gains hoped for in an objective and against a limit."""
_TURNS = 1.7
"""About how many turns both rounds have, for each design of the first."""
_SAMPLE, _TRIAL_SHARE = 8, 0.03
"""The designs on which the pace is measured, and about the share of the time that this may take."""
_WORK = 20_000_000
"""About how many tasks are placed in all, if no budget is given."""
_MOST_DESIGNS = 500
_FEWEST, _MOST_ITERATIONS = 18, 20_000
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
            steps = min(self._steps_within(budget.time, seed, jobs), steps or _MOST_ITERATIONS)
        self.settings = {"iterations": steps}
        for done, (gain, reach) in enumerate(_ROUNDS):
            chosen = self._promising(gain, reach)
            usual = min(max(_WORK // (len(_ROUNDS) * (len(chosen) or 1) * self._scheduler.size), _FEWEST), 2_000)
            if not self._round(chosen, steps or usual, until, most, seed + done, jobs):
                self.settings["improvements"] = self._begun
                return
            if progress:
                progress((done + 1) / len(_ROUNDS))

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
        chosen = self._promising(*_ROUNDS[0])
        sample = chosen[:: max(1, len(chosen) // max(_SAMPLE, count_jobs(jobs)))]

        def trial(steps: int) -> float:
            began = perf_counter()
            run_all(lambda number, _: self._improved(number, steps, seed), sample, jobs)
            return max(perf_counter() - began, 1e-9)

        allowed, short = time * len(sample) / (_TURNS * len(chosen) + len(sample) or 1), trial(_FEWEST)
        if short >= allowed:
            return _FEWEST
        steps = min(int(_FEWEST * min(max(_TRIAL_SHARE * time / short, 4), 100)), _MOST_ITERATIONS)
        long = trial(steps)
        each = max(long - short, long / 4) / (steps - _FEWEST)  # the difference leaves out the set-up, but is noisy
        return max(_FEWEST, steps + int((allowed - long) / each))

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
        if new.complete and (new.excess < old.excess or (new.excess == old.excess and not self._worse(new, old))):
            self.designs[number], self.platforms[number] = new, platform

    def _worse(self, new: Scored, old: Scored) -> bool:
        now, before = self._goals.costs([new.values, old.values])
        return bool(now > before)

    def _promising(self, gain: float, reach: float) -> list[int]:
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
            if not (design.excess and goals.excess(hoped(design, reach)))
            and not front.covers(goals.point(hoped(design, gain)))
        ]
        over = [number for number in near if designs[number].excess]
        chosen += [over[at] for at in undominated([goals.point(designs[number].values) for number in over])]
        if not front.size:
            chosen += sorted(range(len(designs)), key=lambda number: designs[number].excess)[:NEAREST]
        return list(dict.fromkeys(chosen + near))[: max(front.size, _MOST_DESIGNS)] if counted else chosen
