"""Our own network file: NetworkX's node-link JSON."""

from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from lautomata.files import validated
from lautomata.network.model import Link, Network, Node


class _Named(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Node(_Named):
    id: str
    pos: tuple[float, float] | None = None
    level: int | None = None


class _Edge(_Named):
    source: str
    target: str
    capacity: float | None = None
    delay: float | None = None
    weight: float | None = None
    final: bool = False


class _Graph(_Named):
    name: str | None = None
    unit: str | None = None
    demands: dict[str, dict[str, float]] = {}


class _File(_Named):
    directed: bool = False
    graph: _Graph = _Graph()
    nodes: list[_Node]
    edges: list[_Edge] = Field(validation_alias=AliasChoices("edges", "links"))


def from_node_link(data: Any, name: str) -> Network:
    """Return the network that parsed JSON describes. `name` serves if it gives none."""
    file = validated(_File, data)
    return Network.build(
        [Node(node.id, node.pos, node.level) for node in file.nodes],
        [Link(**edge.model_dump()) for edge in file.edges],
        [(source, target, amount) for source, row in file.graph.demands.items() for target, amount in row.items()],
        directed=file.directed,
        unit=file.graph.unit,
        name=file.graph.name or name,
    )
