"""Improves the schedules of the designs on and near the front."""

import math
from collections.abc import Callable, Sequence
from threading import Event
from time import perf_counter

from lautomata.estimates import stream
from lautomata.mapping.budget import Account, Budget
from lautomata.mapping.search import search, shorten
from lautomata.parallel import Progress, count_jobs, run_all
from lautomata.trade.archive import Archive, undominated
from lautomata.trade.goals import Goals
from lautomata.trade.scheduler import Platform, Scheduler
from lautomata.trade.space import Scored

Rescore = Callable[[Scored, Platform], Scored]
_ROUNDS = ((0.02, 0.15, 0.45), (0.0, 0.03, 1.0))
"""For each round: the gains hoped for in an objective and against a limit, and its share of what is left."""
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
        self._pace = 4e7 / scheduler.size
        """Iterations a second, times a measure of the machines. It starts as a guess, and follows what is seen."""

    def run(self, budget: Budget, seed: int, jobs: int | None, progress: Progress | None) -> None:
        """Spend the budget's time in all, and its iterations on each design in each round."""
        account = Account(Budget(budget.time, None))
        for done, (gain, reach, share) in enumerate(_ROUNDS):
            self._round(self._promising(gain, reach), budget._replace(time=account.left(share).time), seed + done, jobs)
            if progress:
                progress((done + 1) / len(_ROUNDS))

    def _round(self, chosen: list[int], budget: Budget, seed: int, jobs: int | None) -> None:
        account, workers = Account(Budget(budget.time, None)), count_jobs(jobs)
        steps = _MOST_ITERATIONS if budget.iterations is None else budget.iterations
        if budget == (None, None):
            steps = min(max(_WORK // (len(_ROUNDS) * (len(chosen) or 1) * self._scheduler.size), _FEWEST), 2_000)

        def improve(turn: int, stop: Event) -> None:
            time = account.left(min(1.0, workers / (len(chosen) - turn))).time
            if not stop.is_set() and time != 0:
                self._improve(chosen[turn], time, steps, seed)

        run_all(improve, range(len(chosen)), jobs)

    def _improve(self, number: int, time: float | None, steps: int, seed: int) -> None:
        began = perf_counter()
        platform = self.platforms.get(number) or self._scheduler.platform(self.designs[number].choices)
        if not platform.objective.plain:
            found = search(platform.objective, [platform.built], Budget(time, steps), seed=seed, jobs=1)
            self._keep(number, platform._replace(built=found.built))
            if found.interrupted:
                raise KeyboardInterrupt
        elif len(platform.machines) > 1:
            until, size = math.inf, len(platform.machines) + 4
            if time is not None:
                until, steps = began + max(2 * time, 0.05), min(steps, max(int(time * self._pace / size), _FEWEST))
            built = shorten(platform.objective, platform.built, steps, stream(seed), until)
            self._keep(number, platform._replace(built=built))
            self._pace += 0.2 * (steps * size / (perf_counter() - began) - self._pace)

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
