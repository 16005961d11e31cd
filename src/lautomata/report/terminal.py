"""Prints a result as tables or as JSON."""

import json
import sys

from lautomata.errors import printable
from lautomata.summary import Reportable, Table


def show(result: Reportable, *, as_json: bool = False, detail: bool = False) -> None:
    """Print a result on standard output, and its notes on standard error."""
    summary = result.summary()
    for note in summary.notes:
        print(f"Note: {printable(note)}", file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
        return
    for table in [*summary.tables, *(result.details() if detail else ())]:
        print_table(table)
    print(f"\n{printable(summary.finding)}")


def print_table(table: Table) -> None:
    from rich import box, console
    from rich import table as rich

    grid = rich.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(table.header):
        grid.add_column(printable(name), justify="left" if index < table.labels else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(printable, row))
    width = None if sys.stdout.isatty() else 1_000  # a pipe gets whole rows
    print(f"\n{printable(table.title)}")
    console.Console(markup=False, emoji=False, highlight=False, width=width).print(grid)
