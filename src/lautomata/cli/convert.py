"""`lautomata convert`."""

from typing import Annotated

import typer

from lautomata.cli.common import Demands, Edges, Json, Unit, deliver
from lautomata.cli.info import File


def convert(
    file: File,
    output: Annotated[
        str, typer.Argument(metavar="OUTPUT", help="Ends in .json, .graphml (a network) or .dot (a task graph).")
    ],
    demands: Demands = None,
    edges: Edges = None,
    unit: Unit = None,
    as_json: Json = False,
) -> None:
    """Write a network or task graph in another format, with nothing filled in.

    \b
    lautomata convert Abilene.graph abilene.json
    lautomata convert montage.xml montage.dot
    """

    from lautomata.formats import describe, write

    description = describe(file, unit=unit, demands=demands, edges=edges)
    write(description.content, output)
    deliver(description, as_json=as_json)
