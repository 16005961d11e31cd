"""How a figure answers each event, and how long it takes to settle."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lautomata._compile import Floats
from lautomata.network.plan import Plan

_TOLERANCE = 0.1
_STEADY_STRETCHES = 5


@dataclass(frozen=True)
class Recovery:
    """A figure's level `before` an event and `after` it, and the `seconds` that it took to get there.

    `seconds` is None if it had not settled halfway to the next event or the end.
    """

    event: str
    at: float
    before: float
    after: float
    seconds: float | None


def recoveries(plan: Plan, series: Floats) -> tuple[Recovery, ...]:
    """Return the recovery after each start and end of an incident, from a figure's mean over replications."""
    names: dict[float, list[str]] = {}
    for incident in plan.incidents:
        for moment, prefix in ((incident.at, ""), (incident.until, "end of ")):
            if moment is not None and moment < plan.duration:
                names.setdefault(moment, []).append(f"{prefix}{incident}")
    found, level = [], np.nan
    for start, end in pairwise([*sorted({0.0, *names}), plan.duration]):
        first, last = np.searchsorted(plan.edges, [start, end])
        before, (level, seconds) = level, settling(plan.edges[first : last + 1] - start, series[first:last])
        if start in names:
            found.append(Recovery("; ".join(names[start]), start, before, level, seconds))
    return tuple(found)


def settling(edges: Floats, series: Floats) -> tuple[float, float | None]:
    """Return the level of a series in its second half, and the time from which it keeps near that level.

    Near is within a tenth of the level, or three standard deviations of the noise if that is more, for five
    stretches in a row.

    >>> settling(np.arange(21.0), np.array([9, 5, 3, 2] + [1] * 16))
    (1.0, 4.0)
    """
    known = ~np.isnan(series)
    starts, widths, series = edges[:-1][known], np.diff(edges)[known], series[known]
    late = starts + widths > edges[-1] / 2
    if not late.any():
        return np.nan, None
    level = float(np.average(series[late], weights=widths[late]))
    if len(series) < 2 * _STEADY_STRETCHES or late.sum() < 3:
        return level, None
    # Differences between neighbours measure the noise without taking a slow drift for it.
    noise = np.sqrt(np.mean(np.diff(series[late]) ** 2) / 2 * widths[late].mean() / widths)
    near = np.abs(series - level) <= np.maximum(_TOLERANCE * level, 3 * noise)
    steady = np.flatnonzero(np.lib.stride_tricks.sliding_window_view(near, _STEADY_STRETCHES).all(axis=1))
    return level, float(starts[steady[0]]) if len(steady) and not late[steady[0]] else None
