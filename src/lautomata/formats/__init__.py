"""Reads users' files. Each format has a module."""

from pathlib import Path
from typing import TYPE_CHECKING

from lautomata.errors import located
from lautomata.files import PathLike, read_json
from lautomata.formats.builtin import read_builtin
from lautomata.formats.node_link import from_node_link
from lautomata.network.model import Network

if TYPE_CHECKING:
    from lautomata.mapping.problem import Problem


def read_network(source: PathLike, *, unit: str | None = None) -> Network:
    """Read a network file, or a built-in network by name. `unit` overrides the file's.

    >>> read_network("nobel-us")
    <Network "nobel-us": 14 nodes, 21 links, 91 demands>
    """
    path = Path(source)
    with located(source):
        network = from_node_link(read_json(path), path.stem) if path.exists() else read_builtin(str(source))
    return network if unit is None else network.with_unit(unit)


def read_problem(source: PathLike) -> "Problem":
    """Read a task graph's file, or a built-in example by name."""
    from lautomata.mapping.examples import example
    from lautomata.mapping.problem import Problem

    path = Path(source)
    with located(source):
        return Problem.from_dict(read_json(path), name=path.stem) if path.exists() else example(str(source))
