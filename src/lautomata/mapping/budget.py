"""How long a search may go on, and the slices in which it advances."""

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

from lautomata.errors import check_count, check_number

_SLICE_SECONDS = 0.004
_SLICE_WORK = 1_000_000
_LEAST_SLICES = 24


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


class Account:
    """What is left of a budget, from the moment that it is opened."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.iterations, self._opened = budget, 0, perf_counter()

    def left(self, share: float = 1.0) -> Budget:
        """Return a share of what is left."""
        time, iterations = self.budget
        return Budget(
            None if time is None else share * max(0.0, self._opened + time - perf_counter()),
            None if iterations is None else int(share * max(0, iterations - self.iterations)),
        )

    def spent(self) -> float:
        """Return the share that is spent."""
        pairs = zip(self.left(), self.budget, strict=True)
        return max(1 - left / whole if whole else 1.0 for left, whole in pairs if left is not None)
