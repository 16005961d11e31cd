"""Tests a simulated figure for a transient that has not died away."""

from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats

_FEWEST_BATCHES = 4


class Drift(NamedTuple):
    """How far a figure moved within a stretch of time, as a share of its level, and the chance that noise did it."""

    size: float
    p_value: float

    def exceeds(self, tolerance: float, significance: float) -> bool:
        return self.size > tolerance and self.p_value < significance


_NO_DRIFT = Drift(0.0, 1.0)


def drift_of(series: Floats, edges: Floats) -> Drift:
    """Test a figure, given by replication and by stretch between the `edges`, for initialisation bias.

    This is the test of Schruben, Singh and Tierney (Operations Research 31, 1983), on batch means: it looks for a
    transient that dies away as a parabola. Replications are independent, so they all tell of the noise.

    >>> noise = np.random.default_rng(1).normal(1, 0.01, (6, 50))
    >>> drift_of(noise, np.arange(51.0)).exceeds(0.01, 0.001)
    False
    >>> drift_of(noise - 0.2 * np.exp(-np.arange(50) / 10), np.arange(51.0)).exceeds(0.01, 0.001)
    True
    """
    from scipy.special import stdtr

    if not edges[-1] > edges[0]:
        return _NO_DRIFT
    # Few batches are long enough to be independent, but few replications need more to tell the noise.
    means, times = _batch_means(series, edges, 5 if len(series) > 2 else 10)
    if len(times) < _FEWEST_BATCHES or not means.mean() > 0:
        return _NO_DRIFT
    shape = (1 - times) ** 2 - np.mean((1 - times) ** 2)
    deviations = means - means.mean(axis=1, keepdims=True)
    bias = float(deviations.mean(axis=0) @ shape / (shape @ shape))
    # Against each other where there are several, so that a transient of another shape is not taken for noise.
    if len(means) > 2:
        residuals, freedom = deviations - deviations.mean(axis=0), (len(means) - 1) * (len(times) - 1)
    else:
        residuals, freedom = deviations - bias * shape, len(means) * (len(times) - 1) - 1
    error = np.sqrt((residuals**2).sum() / freedom / (len(means) * (shape @ shape)))
    return Drift(abs(bias) / float(means.mean()), float(2 * stdtr(freedom, -abs(bias) / max(error, 1e-300))))


def _batch_means(series: Floats, edges: Floats, batches: int) -> tuple[Floats, Floats]:
    """Return the means over equal times, by replication and batch, and each batch's middle on a scale of 0 to 1."""
    middles = ((edges[:-1] + edges[1:]) / 2 - edges[0]) / (edges[-1] - edges[0])
    member = ((middles * batches).astype(int)[:, None] == np.arange(batches)) * np.diff(edges)[:, None]
    sums, weights = np.nan_to_num(series) @ member, ~np.isnan(series) @ member
    known = (weights > 0).all(axis=0)
    return sums[:, known] / weights[:, known], ((np.arange(batches) + 0.5) / batches)[known]
