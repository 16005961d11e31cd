"""Prints a result as tables or as JSON."""

import json
import shutil
import sys
import textwrap
from typing import TextIO

from lautomata.errors import printable
from lautomata.summary import Reportable, Table

_GAP = 2
_LEAST_NAME = 12


def show(result: Reportable, *, as_json: bool = False, detail: bool = False) -> None:
    """Print a result on standard output, and its notes on standard error."""
    summary = result.summary()
    for note in summary.notes:
        print(_wrapped(f"Note: {note}", sys.stderr), file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
        return
    for table in [*summary.tables, *(result.details() if detail else ())]:
        print_table(table)
    print(f"\n{_wrapped(summary.finding, sys.stdout)}")


def print_table(table: Table) -> None:
    """Print a table. In a terminal too narrow for it, intervals go under their means, and then names wrap."""
    from rich import box, console
    from rich import table as rich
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
    print(f"\n{_wrapped(table.title, sys.stdout)}")
    console.Console(markup=False, emoji=False, highlight=False, width=room).print(grid)


def _room(stream: TextIO) -> int:
    return shutil.get_terminal_size().columns if stream.isatty() else 10_000  # a pipe gets whole lines


def _wrapped(text: str, stream: TextIO) -> str:
    return textwrap.fill(printable(text), _room(stream), break_on_hyphens=False)


def _halved(heading: str) -> str:
    return "\n".join(heading.rsplit(" ", 1))
