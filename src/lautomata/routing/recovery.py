"""How a figure answers each event, and how long it takes to settle."""

from dataclasses import dataclass

import numpy as np

from lautomata._core.compiling import Floats
from lautomata.routing.runs.measurements import Measurements

_TOLERANCE = 0.1
_STEADY_STRETCHES = 5


@dataclass(frozen=True)
class Recovery:
    """A figure's level `before` an event and `after` it, and the `seconds` that it took to get there.

    A level that was still moving is NaN, and `steady_before` or `steady_after` is then false. `seconds` is None if
    the figure had not settled halfway to the next event or the end.
    """

    event: str
    at: float
    before: float
    after: float
    seconds: float | None
    steady_before: bool
    steady_after: bool


def recoveries(measured: Measurements, figure: str) -> tuple[Recovery, ...]:
    """Return the recovery after each start and end of an incident, from a figure's mean over replications."""
    plan, series = measured.plan, measured.series[figure].mean
    names: dict[float, list[str]] = {}
    for incident in plan.incidents:
        for moment, prefix in ((incident.at, ""), (incident.until, "end of ")):
            if moment is not None:
                names.setdefault(moment, []).append(f"{prefix}{incident}")
    found, level, steady = [], np.nan, True
    for span, (start, end) in enumerate(plan.spans):
        first, last = np.searchsorted(plan.edges, [start, end])
        before, steady_before, steady = level, steady, measured.level_is_steady(span)
        level, seconds = (
            settling(plan.edges[first : last + 1] - start, series[first:last]) if steady else (np.nan, None)
        )
        if start in names:
            found.append(Recovery("; ".join(names[start]), start, before, level, seconds, steady_before, steady))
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
