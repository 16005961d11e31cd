from collections import Counter

from hypothesis import given, strategies as st

from lautomata.study.execution.dispatch import dispatch
from lautomata.study.sweep import Run, RunOutcome


class Pretend:
    """Workers that finish in any order, do at most `most` runs of a batch, and die of the `deadly` runs."""

    def __init__(self, count, most, deadly, random):
        self.count, self.most, self.deadly, self.random = count, most, deadly, random
        self.busy, self.batches, self.deaths = [], 0, Counter()

    def capacity(self):
        return self.count

    def submit(self, batch):
        assert batch
        assert len(self.busy) < self.count
        self.busy.append(batch)
        self.batches += 1

    def collect(self):
        batch = self.busy.pop(self.random.randrange(len(self.busy)))
        done = batch[: self.most]
        self.deaths.update([run for run in done if run.combination in self.deadly][:1])
        return batch, None if any(run.combination in self.deadly for run in done) else [
            RunOutcome(r, [{}]) for r in done
        ]


@given(st.integers(0, 60), st.integers(1, 5), st.integers(1, 20), st.sets(st.integers(0, 59)), st.randoms())
def test_each_run_ends_once_and_only_the_deadly_fail(size, count, most, deadly, random):
    runs = [Run(number, 0) for number in range(size)]
    workers = Pretend(count, most, deadly, random)
    outcomes = [each for batch in dispatch(runs, workers) for each in batch]
    assert set(workers.deaths.values()) <= {1, 2}
    assert sorted(outcome.run for outcome in outcomes) == runs
    assert {outcome.run.combination for outcome in outcomes if outcome.error} == deadly & set(range(size))


@given(st.randoms())
def test_tiny_runs_travel_in_large_batches(random):
    workers = Pretend(2, 200, set(), random)
    assert sum(map(len, dispatch([Run(number, 0) for number in range(10_000)], workers))) == 10_000
    assert workers.batches < 150
