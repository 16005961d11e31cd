"""`lautomata info`."""

from typing import Annotated

import typer

from lautomata.cli.common import Demands, Edges, Json, Report, Unit, deliver

File = Annotated[str, typer.Argument(metavar="FILE", help="A network or task graph, or a built-in name.")]


def info(
    file: File,
    demands: Demands = None,
    edges: Edges = None,
    unit: Unit = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Say what a file holds, in which units, and what will be filled in.

    \b
    lautomata info Geant2012.graphml
    lautomata info links.csv --demands demands.csv
    """
    from lautomata.formats import describe

    deliver(describe(file, unit=unit, demands=demands, edges=edges), as_json=as_json, report=report)
