"""Our own mapping file."""

from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from lautomata._core.records import Number, Record, lower_keys, unused_keys
from lautomata._core.schemas import validated
from lautomata.mapping.model.machines import Machine
from lautomata.mapping.model.problem import Edge, MappingProblem, Task


class _TaskEntry(Record):
    id: str
    work: Number | None = None
    time: list[Number | None] | None = None
    kind: str | None = None
    deadline: Number | None = None
    pin: str | None = None
    barred: tuple[str, ...] = ()


class _EdgeEntry(Record):
    source: str
    target: str
    size: Number = 0.0


class _MachineEntry(Record):
    id: str
    speed: Number | dict[str, Number] = 1.0
    power: Number | None = None
    idle_power: Number | None = None
    price: Number | None = None


class _MappingFile(Record):
    name: str | None = None
    unit: str | None = None
    machines: list[Annotated[_MachineEntry, BeforeValidator(lambda m: m if isinstance(m, dict) else {"id": m})]] = []
    bandwidth: Number | list[list[Number | None]] | None = None
    tasks: list[_TaskEntry]
    edges: list[_EdgeEntry] = Field([], validation_alias=AliasChoices("edges", "links"))


def problem_from(data: Any, name: str) -> MappingProblem:
    """Return the problem in parsed JSON. Keys that we do not use are named in a note, since they may be misspelt."""
    words, data = None, lower_keys(data)
    if isinstance(data, dict) and type(data.get("machines")) in (str, int):
        words, data = data["machines"], {**data, "machines": []}
    file = validated(_MappingFile, data)
    bandwidth: Any = file.bandwidth
    return MappingProblem.build(
        [Task(t.id, t.work, t.time, t.kind, t.deadline, t.pin, t.barred) for t in file.tasks],
        [Edge(edge.source, edge.target, edge.size) for edge in file.edges],
        words or [Machine(m.id, m.speed, m.power, m.idle_power, m.price) for m in file.machines],
        bandwidth,
        unit=file.unit,
        name=file.name or name,
        notes=unused_keys([file, *file.machines, *file.tasks, *file.edges]),
    )
