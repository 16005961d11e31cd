"""REPETITA's `.graph` files, and the `.demands` files beside them."""

import glob
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lautomata._core.errors import InputError
from lautomata._core.system.files import MAX_RECORDS
from lautomata.formats.networks.builder import Demands, NetworkBuilder
from lautomata.formats.parsing.lines import Line, lines
from lautomata.formats.parsing.source import Source
from lautomata.network.model import MAX_LINKS, MAX_NODES, Link, Network, Node


def read(source: Source) -> Network:
    notes = ["Converted capacities from kbit/s to bit/s, and delays from microseconds to seconds."]
    topology = NetworkBuilder(source.name, directed=True, unit="bit/s", notes=notes)
    rest = lines(source.text, comments=True)  # a label may hold "#"
    for index, line in enumerate(_section(rest, "NODES", "label x y", MAX_NODES)):
        place = line.figure(1, "x", -math.inf), line.figure(2, "y", -math.inf)
        topology.add_node(line.number, str(index), Node(line.words[0], place if any(place) else None))
    for line in _section(rest, "EDGES", "label src dest weight bw delay", MAX_LINKS):
        start, end = _ends(line, len(topology.nodes))
        figures = line.figure(4, "bw") * 1e3, line.figure(5, "delay") / 1e6, line.figure(3, "weight")
        topology.add_link(line.number, Link(str(start), str(end), *figures))
    _check_end(rest)
    return topology.network()


def demands_beside(path: Path) -> list[Path]:
    """Return the demand files of a graph: those of `Abilene.graph` are `Abilene.0000.demands` and so on."""
    stem = glob.escape(path.stem)
    return sorted([*path.parent.glob(f"{stem}.demands"), *path.parent.glob(f"{stem}.[0-9]*.demands")])


def read_demands(source: Source, network: Network) -> Demands:
    rest = lines(source.text, comments=True)
    rows = []
    for line in _section(rest, "DEMANDS", "label src dest bw", MAX_RECORDS):
        start, end = _ends(line, len(network.nodes))
        rows.append((network.nodes[start], network.nodes[end], line.figure(3, "bw") * 1e3))
    _check_end(rest)
    return Demands(rows, "bit/s", ["Converted demands from kbit/s to bit/s."])


def _section(rest: Iterator[Line], title: str, columns: str, limit: int) -> Iterator[Line]:
    rest = (line for line in rest if not line.words[0].startswith("#"))
    head, names = next(rest, None), next(rest, None)
    if head is None or names is None:
        raise InputError(f"the file ends before its section {title} begins.")
    if head.words[0] != title:
        raise head.misfit(f"{title} count")
    if [name.lower() for name in names.words] != columns.split():
        raise names.misfit(columns)
    count, found = head.whole(1, f"the number of {title.lower()}", limit), 0
    for line in islice(rest, count):
        if len(line.words) != len(names.words):
            raise line.misfit(columns)
        found += 1
        yield line
    if found < count:
        raise head.error(f"announces {count} {title.lower()}, but the file ends after {found}.")


def _ends(line: Line, nodes: int) -> tuple[int, int]:
    return line.whole(1, "src, a node's position,", nodes - 1), line.whole(2, "dest, a node's position,", nodes - 1)


def _check_end(rest: Iterator[Line]) -> None:
    for line in rest:
        if not line.words[0].startswith("#"):
            raise line.error("there are more rows than the section announces. Correct its count.")
