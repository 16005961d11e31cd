"""Means with confidence intervals, and the random streams of independent replications."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lautomata.errors import check_count


@dataclass(frozen=True)
class Estimate:
    """A mean over replications with its 95% interval. The ends are `None` if there was only one."""

    mean: float
    low: float | None
    high: float | None

    def __format__(self, spec: str) -> str:
        spec = spec or ".4g"
        if math.isnan(self.mean):
            return "-"
        if self.low is None:
            return format(self.mean, spec)
        return f"{self.mean:{spec}} ({self.low:{spec}} to {self.high:{spec}})"

    def __str__(self) -> str:
        return format(self)


@dataclass(frozen=True, eq=False)
class Estimates:
    """Many estimates, one for each link, pair or moment, as arrays. An unknown figure is NaN."""

    mean: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]

    def __post_init__(self) -> None:
        for array in (self.mean, self.low, self.high):
            array.setflags(write=False)

    def __len__(self) -> int:
        return len(self.mean)

    def __getitem__(self, index: int) -> Estimate:
        mean, low, high = (float(array[index]) for array in (self.mean, self.low, self.high))
        return Estimate(mean, None, None) if math.isnan(low) else Estimate(mean, low, high)


def estimates(samples: ArrayLike, least: float = -math.inf, most: float = math.inf) -> Estimates:
    """Return Student's interval for each column of `samples`, whose rows are replications. NaNs are left out.

    The intervals are cut to the range of possible values, `least` to `most`.
    """
    values = np.asarray(samples, dtype=np.float64)
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=0) / counts
        error = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / (counts * (counts - 1)))
    if len(values) > 1:
        from scipy.special import stdtrit

        distinct, position = np.unique(counts, return_inverse=True)
        error *= stdtrit(np.maximum(distinct - 1, 1), 0.975)[position]
    return Estimates(mean, np.maximum(mean - error, least), np.minimum(mean + error, most))


def estimate(samples: ArrayLike, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """Return the mean of one figure for each replication, with Student's 95% interval.

    >>> print(f"{estimate([1, 2, 3]):.2f}")
    2.00 (-0.48 to 4.48)
    """
    return estimates(np.asarray(samples, dtype=np.float64).reshape(-1, 1), least, most)[0]


def ceiling(figure: str) -> float:
    """Return the most that a figure of that name can be: 1 for a share."""
    shares = ("blocking", "loss", "out_of_order", "utilisation", "penalty", "accuracy")
    return 1.0 if any(word in figure for word in shares) else math.inf


def settle_seed(seed: int | None) -> int:
    """Return the user's seed, or a fresh one that the result can report."""
    return int(np.random.default_rng().integers(2**31)) if seed is None else check_count("seed", seed)


def stream(seed: int, *key: int) -> np.random.Generator:
    """Return the independent stream that `key` (replication, purpose, ...) names under `seed`."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))
