"""The Pareto archive: the points that no other beats in every column. Less is better."""

import numpy as np
from numpy.typing import ArrayLike

from lautomata._core.compiling import Floats, Ints, kernel


class Archive:
    """The first `size` rows of `points` are the members, and the same rows of `labels` are what they came with."""

    def __init__(self, columns: int, label_size: int) -> None:
        self.points, self.labels, self.size = np.zeros((64, columns)), np.zeros((64, label_size), dtype=np.int64), 0

    def add(self, point: ArrayLike, label: ArrayLike) -> bool:
        """Admit a point unless a member is as good in every column, and drop the members that it beats."""
        if self.size == len(self.points):
            self.points, self.labels = np.vstack([self.points] * 2), np.vstack([self.labels] * 2)
        self.points[self.size], self.labels[self.size] = point, label
        size = _admit(self.points, self.labels, self.size)
        self.size = size or self.size
        return size > 0

    def covers(self, point: ArrayLike) -> bool:
        """Tell whether a member is as good in every column."""
        return _covered(self.points, self.size, np.asarray(point, dtype=np.float64))


def undominated(points: ArrayLike) -> list[int]:
    """Return the rows that no other beats. Of equal rows the first stands for all.

    >>> undominated([[1, 5], [2, 2], [3, 3], [2, 2]])
    [0, 1]
    """
    rows = np.asarray(points, dtype=np.float64)
    archive = Archive(rows.shape[-1], 1)
    for number, row in enumerate(rows):
        archive.add(row, number)
    return sorted(archive.labels[: archive.size, 0].tolist())


@kernel(keeps_gil=True)
def _as_good(first: Floats, second: Floats) -> bool:
    good = True
    for column in range(len(first)):
        good &= first[column] <= second[column]
    return good


@kernel(keeps_gil=True)
def _covered(points: Floats, size: int, point: Floats) -> bool:
    member = size - 1
    while member >= 0 and not _as_good(points[member], point):
        member -= 1
    return member >= 0


@kernel(keeps_gil=True)
def _admit(points: Floats, labels: Ints, size: int) -> int:
    """Judge the candidate in row `size`. Return the new size, or 0 if it is turned away."""
    if _covered(points, size, points[size]):
        return 0
    kept = 0
    for member in range(size + 1):
        if member == size or not _as_good(points[size], points[member]):
            if kept < member:
                for column in range(points.shape[1]):
                    points[kept, column] = points[member, column]
                for column in range(labels.shape[1]):
                    labels[kept, column] = labels[member, column]
            kept += 1
    return kept
