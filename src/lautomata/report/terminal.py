"""Prints a result as tables or as JSON."""

import io
import json
import shutil
import sys
import textwrap
from collections.abc import Mapping
from typing import Any, TextIO

from lautomata._core.errors import printable
from lautomata._core.reporting.summary import Reportable, Table
from lautomata.report.streams import say

_GAP = 2
_LEAST_NAME = 12


def show(
    result: Reportable, *, as_json: bool = False, detail: bool = False, settings: Mapping[str, Any] | None = None
) -> None:
    """Print a result on standard output, and its notes on standard error. `settings` stand in place of its own."""
    summary = result.summary()
    for note in summary.notes:
        say(_wrapped(f"Note: {note}", sys.stderr), sys.stderr)
    if as_json:
        say(json.dumps(result.to_dict() | ({"settings": settings} if settings else {}), allow_nan=False), sys.stdout)
        return
    for table in [*summary.tables, *(result.details() if detail else ())]:
        print_table(table)
    say(f"\n{_wrapped(summary.finding, sys.stdout)}", sys.stdout)


def print_table(table: Table) -> None:
    """Print a table. In a terminal too narrow for it, intervals go under their means, and then names wrap."""
    from rich import box, console, table as rich
    from rich.cells import cell_len

    lines, room = [list(map(printable, row)) for row in (table.header, *table.rows)], _room(sys.stdout)

    def widths() -> list[int]:
        columns = zip(*lines, strict=True)
        return [_GAP + max(cell_len(part) for cell in column for part in cell.split("\n")) for column in columns]

    if sum(widths()) - _GAP > room:
        lines[0] = [_halved(name) for name in lines[0]]
    if sum(widths()) - _GAP > room:
        lines = [row[: table.labels] + [cell.replace(" (", "\n(") for cell in row[table.labels :]] for row in lines]
    figures_fit = sum(widths()[table.labels :]) + _LEAST_NAME * table.labels <= room
    grid = rich.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, _GAP - 1))
    for index, name in enumerate(lines[0]):
        figure = index >= table.labels
        grid.add_column(name, justify="right" if figure else "left", overflow="fold", no_wrap=figure and figures_fit)
    for row in lines[1:]:
        grid.add_row(*row)
    # Rich would end the program if the reader has left, so it draws on a stand-in for standard output.
    drawn = io.TextIOWrapper(io.BytesIO(), sys.stdout.encoding, "backslashreplace", newline="")
    terminal = sys.stdout.isatty() or None
    console.Console(file=drawn, force_terminal=terminal, markup=False, emoji=False, highlight=False, width=room).print(
        grid
    )
    drawn.seek(0)
    say(f"\n{_wrapped(table.title, sys.stdout)}\n{drawn.read()}", sys.stdout, end="")


def _room(stream: TextIO) -> int:
    return shutil.get_terminal_size().columns if stream.isatty() else 10_000  # a pipe gets whole lines


def _wrapped(text: str, stream: TextIO) -> str:
    return textwrap.fill(printable(text), _room(stream), break_on_hyphens=False)


def _halved(heading: str) -> str:
    return "\n".join(heading.rsplit(" ", 1))
