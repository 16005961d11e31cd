"""`lautomata study`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lautomata._core.errors import printable, refuse_idle
from lautomata.cli.common import Detail, Jobs, Json, progress_bar
from lautomata.report.streams import say


def study(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="A job, its options, and those to sweep.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for the results.  [default: the file's name with -results]"),
    ] = None,
    jobs: Jobs = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Check the study and count its runs, but run none.")] = False,
    detail: Detail = False,
    as_json: Json = False,
) -> None:
    """Run a job for every combination of options, and write results.csv and report.html.

    Each run is stored as it finishes, so the same command resumes a study. Exits with status 1 if a run fails.

    \b
    lautomata study examples/studies/telephone-general.toml --out results
    lautomata study big.toml --out results --cluster tcp://head-node:8786
    """
    from lautomata._core.wording import counted
    from lautomata.report.terminal import show
    from lautomata.study import running
    from lautomata.study.results.store import REPORT, RESULTS

    if check:
        refuse_idle("with --check, which shows no results", detail=detail or None)
        sweep = running.check(file, out, jobs=jobs, cluster=cluster)
        runs, sound = sweep.size * sweep.replications, f"{printable(str(file))} is sound"
        verdict = f"{sound}: {counted(sweep.size, 'combination')}, {counted(runs, 'run')}."
        say(f'{{"runs": {runs}}}' if as_json else verdict, sys.stdout)
        return
    folder = out or Path(f"{file.stem}-results")
    try:
        with progress_bar("Running") as progress:
            result = running.run(file, folder, jobs=jobs, cluster=cluster, progress=progress)
    except KeyboardInterrupt:
        say("Interrupted. The finished runs are stored, and the same command does the rest.", sys.stderr)
        raise
    show(result, as_json=as_json, detail=detail)
    say(f"Results: {printable(str(folder / RESULTS))}\nReport: {printable(str(folder / REPORT))}", sys.stderr)
    if result.failures:
        raise typer.Exit(1)
