"""How long a search may go on, and the slices in which it advances."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import NamedTuple, TypeVar

from lautomata._core.errors import check_count, check_number
from lautomata._core.system.parallel import Progress

T = TypeVar("T")

LATE_NOTE = "The machine slowed, so the search was cut short, and its settings do not repeat it exactly."
_SLICE_SECONDS, _SLICE_WORK, _LEAST_SLICES = 0.004, 1_000_000, 24
_FIRST_TRIAL, _TRIAL_SHARE = 4, 0.03  # the fewest iterations of an attempt that is timed, and its share of the time
_SET_UP = 32  # the iterations beyond which an attempt's set-up grows no more
_GRACE, _GRACE_SECONDS = 0.15, 0.5  # an attempt may overrun by this share of its time, or these seconds if more


class Budget(NamedTuple):
    """A search ends at whichever comes first. One iteration builds one schedule."""

    time: float | None
    iterations: int | None

    @classmethod
    def checked(cls, time: float | None, iterations: int | None) -> "Budget":
        """With neither given, the budget is one second."""
        if iterations is None:
            return cls(1.0 if time is None else check_number("time", time, 0, 1e9), None)
        return cls(None if time is None else check_number("time", time, 0, 1e9), check_count("iterations", iterations))

    def slices(self, size: int) -> Iterator[tuple[int, float]]:
        """Yield a number of iterations to do, and the share of the budget that is spent, until it all is.

        `size` is the work in one iteration. Without a time the slices are the same on every machine.
        """
        began = last = perf_counter()
        done, count, spent = 0, 1, 0.0
        if self.time is None and self.iterations:
            count = max(1, min(_SLICE_WORK // size, self.iterations // _LEAST_SLICES))
        while spent < 1.0 and self.time != 0 and self.iterations != 0:
            count = count if self.iterations is None else min(count, self.iterations - done)
            yield count, spent
            done += count
            spent = done / self.iterations if self.iterations else 0.0
            if self.time is not None:
                now = perf_counter()
                each, last = max(now - last, 1e-9) / count, now
                spent = max(spent, (now + each / 2 - began) / self.time)
                count = max(1, min(4 * count, int(min(_SLICE_SECONDS, self.time / _LEAST_SLICES) / each)))


class OutOfTimeError(Exception):
    """Ends an attempt that has gone far over its time, because the machine has slowed."""


def within_time(
    attempt: Callable[[int, Progress], T],
    budget: Budget,
    is_last: Callable[[T], bool],
    progress: Progress | None,
    pace: Callable[[float], float] | None = None,
) -> T:
    """Return the outcome of an `attempt` with as many iterations as the budget allows.

    A search that followed the clock could never be repeated. So short attempts are timed, and a last one gets the
    iterations that fill the time. `pace`, given some seconds to measure in, returns those of one iteration. An attempt
    must often call the function that it is given, and return what it has if that raises `OutOfTimeError`.
    """
    if (time := budget.time) is None:
        return attempt(budget.iterations or 0, progress or (lambda _: None))
    most = 2**62 if budget.iterations is None else budget.iterations
    done, outcome = 0, attempt(0, lambda _: None)  # this loads the kernels, before the clock starts
    if not (time and most) or is_last(outcome):
        return outcome
    began, trial, took_before = perf_counter(), _TRIAL_SHARE * time, 0.0
    measured = pace(2 * trial) if pace else None
    count = min(max(_FIRST_TRIAL, int(trial / 2 / measured) if measured else 0), most)

    def pulse(_: float) -> None:
        if (spent := perf_counter() - began) > time + max(_GRACE * time, _GRACE_SECONDS):
            raise OutOfTimeError
        if progress:
            progress(min(1.0, spent / time))

    while count > done and not is_last(outcome):
        started = perf_counter()
        outcome, ended = attempt(count, pulse), perf_counter()
        took = max(ended - started, 1e-9)
        # The difference of two attempts leaves out the cost of setting up, but is noisy.
        each = min(max((took - took_before) / (count - done), 0.5 * took / count), took / count)
        if measured and not done and count >= _SET_UP:
            each = measured
        aim = trial if took < trial / 2 and not measured else 0.97 * (began + time - ended)
        done, took_before = count, took
        count = min(done + int((aim - took) / each), most) if aim > 1.25 * took else done
    return outcome
