"""The figures of a comparison of packet routing."""

from collections.abc import Iterator

import numpy as np

from lautomata._core.reporting.summary import Chart, charts_of
from lautomata._core.reporting.wording import time_unit
from lautomata.packet.analysis.results import PacketComparison
from lautomata.routing.figures import Measure, by_pair, by_policy, learning, over_time, utilisation
from lautomata.routing.results import MOST_TABLED

_LOSS = Measure("loss", "packets lost")


@charts_of.register
def charts(comparison: PacketComparison) -> Iterator[Chart]:
    longest = np.nan_to_num([result.delay.mean for result in comparison]).max()
    delay = Measure("delay", "mean delay", *time_unit(longest))
    optimum = {"static optimum": comparison.optimum.delay} if comparison.optimum else {}
    yield by_policy(comparison, delay, optimum, "Only delivered packets count, so losing packets shortens the delay.")
    yield over_time(comparison, delay)
    if any(result.loss.mean > 0 for result in comparison):
        yield by_policy(comparison, _LOSS, {})
        yield over_time(comparison, _LOSS)
    yield utilisation(comparison, comparison.ranked()[0].policy)
    yield from learning(comparison)
    delays = np.nan_to_num([result.pair_delays.mean for result in comparison]).max(axis=0)
    slowest = np.argsort(-delays, kind="stable")[:MOST_TABLED]
    yield from by_pair(comparison, delay, slowest, "The pairs that wait longest")
    yield from by_pair(comparison, _LOSS, comparison.worst_pairs(), "The pairs that lose most packets")
