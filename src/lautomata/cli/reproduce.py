"""`lautomata reproduce`."""

from typing import Annotated

import typer

from lautomata.cli.common import Jobs, Json, Report, Seed, deliver, progress_bar


def reproduce(
    experiment: Annotated[
        list[str] | None, typer.Option(help="An experiment to run, such as 1a or jobs. Repeatable.  [default: all]")
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Run the thesis's experiments, and print theory beside measurement.

    \b
    lautomata reproduce --report thesis.html
    lautomata reproduce --experiment 2 --experiment 3
    """
    from lautomata.reproduction import running

    with progress_bar("Experimenting") as progress:
        result = running.reproduce(experiment or None, seed=seed, jobs=jobs, progress=progress)
    deliver(result, as_json=as_json, report=report)
