"""The part of an unknown cost that comes from tasks together: data that crosses machines, and tasks that crowd one."""

import numpy as np

from lautomata._core.compiling import Floats, Ints
from lautomata.mapping.model.graph import flatten
from lautomata.mapping.model.problem import MappingProblem

_MEMORY = 0.998


class Interactions:
    """Learns by least squares how much each of the two costs. Every task's evidence counts toward both weights."""

    def __init__(self, problem: MappingProblem) -> None:
        edges, tasks = flatten(problem).parents, len(problem.tasks)
        self._child, self._parent = np.repeat(np.arange(tasks), np.diff(edges.first)), edges.task
        self._size = edges.size / (edges.size.mean() if edges.size.any() else 1.0)
        self._depth = np.zeros(tasks, dtype=np.int64)
        for task in edges.order:
            self._depth[task] = 1 + self._depth[self._parent[slice(*edges.first[task : task + 2])]].max(initial=-1)
        self._squares, self._products, self._weights = np.zeros((2, 2)), np.zeros(2), np.zeros(2)

    def surprise(self, machine: Ints, p: Floats) -> Floats:
        """Return by how much a mapping has more of each than a draw from `p` is expected to."""
        chosen = (machine[:, None] == np.arange(p.shape[1])).astype(np.float64)
        return self._amounts(chosen) - self._amounts(p)

    def learn(self, surprise: Floats, excess: float) -> float:
        """Fit the `excess` of a cost over its expectation, and return the part that stays unexplained."""
        self._squares = _MEMORY * self._squares + np.outer(surprise, surprise)
        self._products = _MEMORY * self._products + surprise * excess
        self._weights[:] = np.linalg.solve(self._squares + 100 * np.eye(2), self._products)
        return excess - float(self._weights @ surprise)

    def effects(self, p: Floats) -> Floats:
        """Return the expected cost of each task on each machine, if the others draw from `p`."""
        together, crowding = self._fields(p)
        effects: Floats = self._weights[0] * together + self._weights[1] * crowding
        return effects

    def _amounts(self, p: Floats) -> Floats:
        return np.array([(field * p).sum() / 2 for field in self._fields(p)])

    def _fields(self, p: Floats) -> tuple[Floats, Floats]:
        """By task and machine: the data shared with tasks there, and the number there at the same depth."""
        together, crowd = np.zeros((2, *p.shape))
        np.add.at(together, self._child, self._size[:, None] * p[self._parent])
        np.add.at(together, self._parent, self._size[:, None] * p[self._child])
        np.add.at(crowd, self._depth, p)
        return together, crowd[self._depth] - p
