"""The options and output that every command shares. Like the commands, it imports heavy modules only when called."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from lautomata._core.errors import InputError, printable
from lautomata.cli.command import RUNNING
from lautomata.report.streams import say

if TYPE_CHECKING:
    from lautomata._core.parallel import Progress
    from lautomata._core.summary import Reportable


Words = list[str] | None


def option(text: str, metavar: str | None = None) -> Any:
    """Return an option whose help states its own default."""
    return typer.Option(help=text, metavar=metavar, show_default=False)


def writable(path: Path | None) -> Path | None:
    """Refuse an output file that cannot be written, before the work that would fill it."""
    if path is None:
        return None
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot be written: it is a folder or a device. Name a file.")
        with TemporaryFile(dir=target.parent):
            return path
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Name a file in a folder of yours.") from None


def _page(path: Path | None) -> Path | None:
    # The ending also keeps `--report network.gml` from overwriting an input.
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report {path}: a report is a web page. End its name with .html.")
    return writable(path)


Seed = Annotated[int | None, typer.Option(help="Fixes the result.  [default: a fresh one, which the output gives]")]
Jobs = Annotated[int | None, typer.Option(help="Cores to use.  [default: all]")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of the tables.")]
Learning = Annotated[bool | None, typer.Option("--learning/--no-learning", help="Let automata learn.  [default: on]")]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", callback=_page, help="Also write a page with figures.")
]
Csv = Annotated[
    Path | None,
    typer.Option(metavar="FILE.csv", callback=writable, help="Also write the schedule, or the front, as a table."),
]
Detail = Annotated[bool, typer.Option("--detail", help="Also show the report's further tables.")]
SlidesRule = Annotated[str | None, option("The learning rule of the solver slides.  [default: lri]")]
StepOnReward = Annotated[float | None, option("The automata's step on reward.")]
StepOnPenalty = Annotated[float | None, option("The step on penalty, for the solver slides.")]
Timeout = Annotated[float | None, option("Seconds allowed for each run of the evaluator.  [default: 60]")]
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


def deliver(result: "Reportable", *, as_json: bool, report: Path | str | None = None, detail: bool = False) -> None:
    """End a command: write its files, and then print its result, even if one of them could not be written."""
    from lautomata.cli.repeating import repeating_settings
    from lautomata.report.terminal import show

    try:
        write_files(result, report)
    finally:
        show(result, as_json=as_json, detail=detail, settings=repeating_settings(RUNNING.get(), result.settings))
    if report is not None:
        say(f"Report: {printable(str(report))}", sys.stderr)


def write_files(result: "Reportable", report: Path | str | None) -> None:
    """Write the page and the table, if they were asked for."""
    from lautomata.cli.repeating import repeating_command, repeating_settings

    context = RUNNING.get()
    try:
        if table := context.params.get("csv"):
            cast(Any, result).write_csv(table)
    finally:
        if report is not None:
            from lautomata.report.page import write_report

            command = repeating_command(context, result.settings, outputs=True)
            write_report(result, report, command=command, settings=repeating_settings(context, result.settings))
