"""The figures of a comparison of packet routing."""

from collections.abc import Iterator

import numpy as np

from lautomata.network.figures import Measure, by_pair, by_policy, learning, over_time
from lautomata.network.map_figures import load_map
from lautomata.network.results import MOST_TABLED
from lautomata.packet.results import Comparison
from lautomata.summary import Chart
from lautomata.wording import time_unit

_LOSS = Measure("loss", "packets lost")


def charts(comparison: Comparison) -> Iterator[Chart]:
    longest = np.nan_to_num([result.delay.mean for result in comparison]).max()
    delay = Measure("delay", "mean delay", *time_unit(longest))
    optimum = {"static optimum": comparison.optimum.delay} if comparison.optimum else {}
    yield by_policy(comparison, delay, optimum, "Only delivered packets count, so losing packets shortens the delay.")
    yield over_time(comparison, delay)
    if any(result.loss.mean > 0 for result in comparison):
        yield by_policy(comparison, _LOSS, {})
        yield over_time(comparison, _LOSS)
    yield load_map(comparison, comparison.ranked()[0].policy)
    yield from learning(comparison)
    delays = np.nan_to_num([result.pair_delays.mean for result in comparison]).max(axis=0)
    slowest = np.argsort(-delays, kind="stable")[:MOST_TABLED]
    yield from by_pair(comparison, delay, slowest, "The pairs that wait longest")
    yield from by_pair(comparison, _LOSS, comparison.worst_pairs(), "The pairs that lose most packets")
