"""Our own mapping file."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from lautomata.mapping.machines import Machine
from lautomata.mapping.problem import Edge, Problem, Task
from lautomata.schemas import validated

_Number = Annotated[float, Field(strict=True)]


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow", defer_build=True)


class _Task(_Record):
    id: str
    work: _Number | None = None
    time: list[_Number | None] | None = None
    kind: str | None = None
    deadline: _Number | None = None
    pin: str | None = None
    barred: tuple[str, ...] = ()


class _Edge(_Record):
    source: str
    target: str
    size: _Number = 0.0


class _Machine(_Record):
    id: str
    speed: _Number | dict[str, _Number] = 1.0
    power: _Number | None = None
    idle_power: _Number | None = None
    price: _Number | None = None


class _File(_Record):
    name: str | None = None
    unit: str | None = None
    machines: list[Annotated[_Machine, BeforeValidator(lambda m: m if isinstance(m, dict) else {"id": m})]] = []
    bandwidth: _Number | list[list[_Number | None]] | None = None
    tasks: list[_Task]
    edges: list[_Edge] = []


def problem_from(data: Any, name: str) -> Problem:
    """Return the problem in parsed JSON. Keys that we do not use are named in a note, since they may be misspelt."""
    words = None
    if isinstance(data, dict) and type(data.get("machines")) in (str, int):
        words, data = data["machines"], {**data, "machines": []}
    file = validated(_File, data)
    unused = {key for record in (file, *file.machines, *file.tasks, *file.edges) for key in record.model_extra or ()}
    bandwidth: Any = file.bandwidth
    return Problem.build(
        [Task(t.id, t.work, t.time, t.kind, t.deadline, t.pin, t.barred) for t in file.tasks],
        [Edge(edge.source, edge.target, edge.size) for edge in file.edges],
        words or [Machine(m.id, m.speed, m.power, m.idle_power, m.price) for m in file.machines],
        bandwidth,
        unit=file.unit,
        name=file.name or name,
        notes=[f"Ignored the keys {', '.join(sorted(unused)[:20])}."] * bool(unused),
    )
