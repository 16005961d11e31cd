"""A task graph, and the machines that it is to run on."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lautomata._core.errors import InputError, check_count, check_kind, check_name, check_number, suggest
from lautomata.mapping.model.machines import LARGEST, MAX_MACHINES, Machine, checked_machine, describe_machines

if TYPE_CHECKING:
    import networkx as nx

MAX_TASKS = 200_000
MAX_EDGES = 2_000_000
MAX_TIMES = 10_000_000
"""The limit on tasks times machines."""
DEFAULT_MACHINES = 4
BYTES_PER_SECOND = 125e6

Unit = Literal["bytes"]
Machines = Iterable[Machine | str] | str | int
Bandwidth = float | tuple[tuple[float, ...], ...]


class Task(NamedTuple):
    """A task has either `work`, which a machine's speed divides, or a `time` on each machine (None if barred).

    `kind` picks among a machine's speeds. `pin` names the only machine allowed, and `barred` those that are not.
    """

    name: str
    work: float | None = None
    time: Sequence[float | None] | None = None
    kind: str | None = None
    deadline: float | None = None
    pin: str | None = None
    barred: Sequence[str] = ()


class Edge(NamedTuple):
    """`target` needs `size` of data from `source`. Between two machines that takes `size / bandwidth`."""

    source: str
    target: str
    size: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class MappingProblem:
    """Checked tasks, edges and machines, as they were given. Make one with `build`, `from_networkx` or `read_problem`.

    `machines` may be empty and `bandwidth` None; `filled` supplies the defaults.
    """

    name: str
    tasks: tuple[Task, ...]
    edges: tuple[Edge, ...]
    machines: tuple[Machine, ...] = ()
    bandwidth: Bandwidth | None = None
    """One figure for every pair of machines, or a matrix by sender and receiver whose diagonal is unused."""
    unit: Unit | None = None
    """`"bytes"` if sizes are in bytes and times in seconds."""
    notes: tuple[str, ...] = ()
    """What was merged, dropped, converted or filled in."""

    @classmethod
    def build(
        cls,
        tasks: Iterable[Task | tuple[Any, ...]],
        edges: Iterable[Edge | tuple[Any, ...]] = (),
        machines: Machines = (),
        bandwidth: ArrayLike | None = None,
        *,
        unit: str | None = None,
        name: str = "problem",
        notes: Sequence[str] = (),
    ) -> Self:
        """Check a problem. `machines` may be a count or a few words. Edges between the same tasks add up.

        >>> Problem.build([("read", 2), ("fft", 12)], [("read", "fft", 16)], "cpu, gpu speed=8", bandwidth=8)
        <Problem "problem": 2 tasks, 1 edges, 2 machines>
        """
        given, links = [Task(*task) for task in tasks], [Edge(*edge) for edge in edges]
        check_count("the number of tasks", len(given), 1, MAX_TASKS)
        check_count("the number of edges", len(links), 0, MAX_EDGES)
        check_count("the number of times", sum(len(t.time) for t in given if t.time is not None), 0, MAX_TIMES)
        _check_distinct("task", [task.name for task in given])
        merged = _merged_edges(links, {task.name for task in given})
        if len(merged) < len(links):
            notes = [*notes, f"Merged {len(links) - len(merged)} repeated edges, adding their sizes."]
        unit = None if unit is None else check_name("unit", unit, get_args(Unit))
        graph = cls(name, tuple(map(_checked_task, given)), merged, unit=cast(Unit | None, unit), notes=tuple(notes))
        return graph.with_machines(machines or graph._columns(), bandwidth)

    @classmethod
    def from_dict(cls, data: Any, name: str = "problem") -> "MappingProblem":
        """Return the problem that parsed JSON describes. `name` serves if it gives none."""
        from lautomata.mapping.model.schema import problem_from

        return problem_from(data, name)

    @classmethod
    def from_networkx(
        cls, graph: "nx.DiGraph[Any]", machines: Machines = (), bandwidth: ArrayLike | None = None
    ) -> Self:
        """Return the problem in a directed graph. Attributes are named as the fields of `Task` and `Edge`."""
        if not graph.is_directed():
            raise InputError("the graph is undirected, so its edges give no order. Use a DiGraph.")
        return cls.build(
            [
                Task(str(node), **{key: data[key] for key in Task._fields[1:] if key in data})
                for node, data in graph.nodes(data=True)
            ],
            [Edge(str(source), str(target), data.get("size", 0.0)) for source, target, data in graph.edges(data=True)],
            machines or graph.graph.get("machines", ()),
            graph.graph.get("bandwidth") if bandwidth is None else bandwidth,
            unit=graph.graph.get("unit"),
            name=graph.name or "problem",
        )

    def to_networkx(self) -> "nx.DiGraph[str]":
        """Return the graph that `from_networkx` reads back."""
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.graph.update(name=self.name, machines=self.machines, bandwidth=self.bandwidth, unit=self.unit)
        graph.add_nodes_from((task.name, _given(task)) for task in self.tasks)
        graph.add_weighted_edges_from(self.edges, weight="size")
        return graph

    def to_dict(self) -> dict[str, Any]:
        """Return our JSON for this problem, with nothing filled in. `from_dict` reads it back."""
        bandwidth = [list(row) for row in self.bandwidth] if isinstance(self.bandwidth, tuple) else self.bandwidth
        machines = [{"id": m.name, **figures} if (figures := _given(m)) else m.name for m in self.machines]
        platform = {"unit": self.unit, "machines": machines or None, "bandwidth": bandwidth}
        return {
            "name": self.name,
            **{key: value for key, value in platform.items() if value is not None},
            "tasks": [{"id": task.name, **_given(task)} for task in self.tasks],
            "edges": [edge._asdict() for edge in self.edges],
        }

    def with_machines(self, machines: Machines | None = None, bandwidth: ArrayLike | None = None) -> Self:
        """Return this graph on other machines, or with another bandwidth. What is not given stays.

        Times and bandwidths go with a machine's name, or with its place if the name is new.
        """
        if isinstance(machines, str | int):
            machines = describe_machines(machines)
        given = self.machines if machines is None else [m if isinstance(m, Machine) else Machine(m) for m in machines]
        check_count("the number of machines", len(given), 0, MAX_MACHINES)
        check_count("the number of tasks times machines", len(given) * len(self.tasks), 0, MAX_TIMES)
        _check_distinct("machine", [machine.name for machine in given])
        ordered = self._ordered_as(given)
        bandwidth = ordered.bandwidth if bandwidth is None else bandwidth
        problem = replace(
            ordered,
            machines=tuple(map(checked_machine, given)),
            bandwidth=None if bandwidth is None else _checked_bandwidth(bandwidth, given),
        )
        if given:
            problem.times  # noqa: B018  (working them out checks them)
        return problem

    def filled(self) -> Self:
        """Return this problem with machines and a bandwidth, and a note for each default that matters.

        The default is four machines of speed 1, joined at 1 Gbit/s if sizes are in bytes and else at 1.
        """
        problem, notes = self, self.notes
        if not self.machines:
            problem = problem.with_machines(DEFAULT_MACHINES)
            notes += (
                f"No machines are given, so {DEFAULT_MACHINES} of speed 1 are assumed. Set them with --machines.",
            )
        if self.bandwidth is None:
            problem = replace(problem, bandwidth=BYTES_PER_SECOND if self.unit else 1.0)
            if any(edge.size for edge in self.edges):
                rate = "1 Gbit/s (1.25e8 bytes a second)" if self.unit else "1"
                notes += (f"No bandwidth is given, so {rate} is assumed. Set it with --bandwidth.",)
        return problem if problem is self else replace(problem, notes=notes)

    @cached_property
    def task_number(self) -> Mapping[str, int]:
        return {task.name: number for number, task in enumerate(self.tasks)}

    @cached_property
    def machine_number(self) -> Mapping[str, int]:
        return {machine.name: number for number, machine in enumerate(self.machines)}

    @cached_property
    def times(self) -> NDArray[np.float64]:
        """How long each task (row) takes on each machine (column); infinity where it may not run."""
        times = np.empty((len(self.tasks), len(self.machines)))
        speeds = {kind: self._speeds(kind) for kind in {task.kind for task in self.tasks}}
        for row, task in zip(times, self.tasks, strict=True):
            if task.time is None:
                row[:] = cast(float, task.work) / speeds[task.kind]
            elif len(task.time) == len(row):
                row[:] = task.time
            else:
                raise InputError(
                    f'task "{task.name}" has {len(task.time)} times, but there are {len(row)} machines. '
                    "Give one time for each."
                )
            for machine in task.barred:
                row[self._machine_of(task, machine)] = np.nan
            if task.pin is not None:
                row[np.arange(len(row)) != self._machine_of(task, task.pin)] = np.nan
        if self.machines and (stuck := np.isnan(times).all(axis=1)).any():
            name = self.tasks[stuck.argmax()].name
            raise InputError(f'no machine can run task "{name}". Check its times, kind, pin and barred machines.')
        times[np.isnan(times)] = np.inf
        times.setflags(write=False)
        return times

    def _ordered_as(self, machines: Sequence[Machine]) -> Self:
        """Return this problem with its figures for each machine in the order of as many other `machines`."""
        order = [self.machine_number.get(machine.name) for machine in machines]
        if len(order) != len(self.machines) or all(old in (None, new) for new, old in enumerate(order)):
            return self
        renamed = iter(sorted(set(range(len(order))) - set(order)))
        columns = [next(renamed) if old is None else old for old in order]
        tasks = (t if t.time is None else t._replace(time=tuple(t.time[old] for old in columns)) for t in self.tasks)
        if isinstance(rates := self.bandwidth, tuple):
            rates = tuple(tuple(rates[sender][receiver] for receiver in columns) for sender in columns)
        return replace(self, tasks=tuple(tasks), bandwidth=rates)

    def _speeds(self, kind: str | None) -> NDArray[np.float64]:
        speeds = (m.speed.get(kind or "") if isinstance(m.speed, Mapping) else m.speed for m in self.machines)
        return np.array([speed or np.nan for speed in speeds])

    def _machine_of(self, task: Task, name: str) -> int:
        if name not in self.machine_number:
            raise InputError(
                f'task "{task.name}" names an unknown machine "{name}". {suggest(name, self.machine_number)}'
            )
        return self.machine_number[name]

    def _columns(self) -> Machines:
        """Tasks that list their times tell how many machines there are."""
        return next((len(task.time) for task in self.tasks if task.time), ())

    def __repr__(self) -> str:
        counts = f"{len(self.tasks)} tasks, {len(self.edges)} edges, {len(self.machines)} machines"
        return f'<Problem "{self.name}": {counts}>'


def as_problem(problem: "MappingProblem | nx.DiGraph[Any]") -> MappingProblem:
    """Return what a solver was given as a problem, with its defaults filled in."""
    if hasattr(problem, "adjacency"):
        problem = MappingProblem.from_networkx(cast(Any, problem))
    return check_kind("the problem", problem, MappingProblem, "Read a file or a name with read_problem.").filled()


def _given(record: Task | Machine) -> dict[str, Any]:
    """Return the fields that differ from their defaults."""
    fields = {
        key: value for key, default in record._field_defaults.items() if (value := getattr(record, key)) != default
    }
    return {key: list(value) if isinstance(value, tuple) else value for key, value in fields.items()}


def _check_distinct(what: str, names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if not isinstance(name, str):
            raise InputError(f"the {what} name {name!r} is not a string.")
        if count > 1:
            raise InputError(f'{count} {what}s are called "{name}". Give each its own name.')


def _amount(value: object, what: str, *names: str) -> float:
    if type(value) is float and 0 <= value <= LARGEST:  # spares large graphs the slow check
        return value
    return check_number(what.format(*names), value, 0, LARGEST)


def _checked_task(task: Task) -> Task:
    name, work, time, kind, deadline, pin, barred = task
    if (work is None) == (time is None) or (time is not None and not len(time)):
        raise InputError(f'task "{name}" needs either "work" or a "time" for each machine, and not both.')
    if time is not None:
        time = tuple(None if t is None or t == math.inf else _amount(t, 'a time of task "{}"', name) for t in time)
    work = None if work is None else _amount(work, 'the work of task "{}"', name)
    deadline = None if deadline is None else _amount(deadline, 'the deadline of task "{}"', name)
    return Task(name, work, time, kind, deadline, pin, (barred,) if isinstance(barred, str) else tuple(barred))


def _merged_edges(edges: Sequence[Edge], tasks: set[str]) -> tuple[Edge, ...]:
    sizes: dict[tuple[str, str], float] = {}
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for source, target, size in edges:
        for end in (source, target):
            if end not in tasks:
                raise InputError(
                    f'the edge from "{source}" to "{target}" names an unknown task "{end}". '
                    + suggest(end, sorted(tasks))
                )
        size = _amount(size, 'the size of the edge from "{}" to "{}"', source, target)
        sizes[source, target] = sizes.get((source, target), 0.0) + size
        sorter.add(target, source)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1]
        shown = cycle if len(cycle) <= 20 else [*cycle[:18], "...", cycle[-1]]
        raise InputError(f"the tasks {' -> '.join(shown)} form a cycle. Remove one of its edges.") from None
    return tuple(Edge(*ends, size) for ends, size in sizes.items())


def _checked_bandwidth(bandwidth: Any, machines: Sequence[Machine]) -> Bandwidth:
    if isinstance(bandwidth, Real | str):
        return check_number("the bandwidth", bandwidth, 1 / LARGEST, LARGEST)
    if len(bandwidth) != len(machines) or any(len(row) != len(machines) for row in bandwidth):
        raise InputError(
            f"the bandwidth matrix does not fit {len(machines)} machines. Give it a row and a column for each."
        )
    return tuple(
        tuple(
            0.0 if a is b else check_number(f'the bandwidth from "{a.name}" to "{b.name}"', rate, 1 / LARGEST, LARGEST)
            for b, rate in zip(machines, row, strict=True)
        )
        for a, row in zip(machines, bandwidth, strict=True)
    )


Problem = MappingProblem  # as the package exports it
