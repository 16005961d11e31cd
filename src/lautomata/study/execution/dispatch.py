"""Hands runs to workers in batches, whether these are local processes or a cluster's."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Protocol

from lautomata.study.sweep import Run, RunOutcome

_LARGEST_BATCH = 2_000
_TRIES = 2


class Workers(Protocol):
    def capacity(self) -> int:
        """Return how many batches can be worked on at once."""

    def submit(self, batch: list[Run]) -> None: ...

    def collect(self) -> tuple[list[Run], list[RunOutcome] | None] | None:
        """Wait a while for a batch, and return it with the outcomes of its first runs: None if its worker died."""


def dispatch(runs: Sequence[Run], workers: Workers) -> Iterator[list[RunOutcome]]:
    """Yield outcomes as they come in, one for each run.

    Batches grow while workers finish them within their slice of time, so long runs go singly and tiny ones by the
    hundred. The runs of a dead worker go out again singly, and one whose worker then dies again has failed.
    """
    waiting, suspects, deaths = deque(runs), deque[Run](), Counter[Run]()
    busy, size, finished = 0, 1, list[RunOutcome]()
    while waiting or suspects or busy or finished:
        capacity = workers.capacity()
        while (waiting or suspects) and busy < capacity:
            count = min(size, -(-len(waiting) // capacity))
            workers.submit([suspects.popleft()] if suspects else [waiting.popleft() for _ in range(count)])
            busy += 1
        if finished:  # only now, so that no worker waits for the disk
            yield finished
            finished = []
        if not busy or (answer := workers.collect()) is None:
            continue
        busy, (batch, outcomes) = busy - 1, answer
        if outcomes is not None:
            waiting.extendleft(reversed(batch[len(outcomes) :]))
            size, finished = min(2 * len(outcomes), _LARGEST_BATCH), outcomes
            continue
        deaths.update(batch)
        if len(batch) > 1 or deaths[batch[0]] < _TRIES:
            suspects.extend(batch)
        else:
            finished = [RunOutcome(batch[0], [], "its worker died twice. It may need more memory than there is.")]
