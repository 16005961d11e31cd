"""The options and output that every command shares. Like the commands, it imports heavy modules only when called."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lautomata.parallel import Progress

Seed = Annotated[int | None, typer.Option(help="Fixes the result.  [default: a fresh one, which the output gives]")]
Jobs = Annotated[int | None, typer.Option(help="Cores to use.  [default: all]")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of the tables.")]
Demands = Annotated[str | None, typer.Option(metavar="FILE", help="Demands to use in place of the network's own.")]
Edges = Annotated[str | None, typer.Option(metavar="FILE", help="The CSV table of edges for a CSV table of tasks.")]
Unit = Annotated[str | None, typer.Option(help="Take a network's figures as circuits, bit/s or relative.")]


@contextmanager
def progress_bar(description: str) -> Iterator["Progress | None"]:
    """Show a bar on standard error while the block runs, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=1.0)
        yield lambda done: bar.update(task, completed=done)
