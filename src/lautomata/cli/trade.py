"""`lautomata trade`."""

from pathlib import Path
from typing import Annotated

import typer

from lautomata._core.errors import InputError, check_count
from lautomata.cli.common import (
    Csv,
    Detail,
    Jobs,
    Json,
    Learning,
    Report,
    Seed,
    SlidesRule,
    StepOnPenalty,
    StepOnReward,
    Timeout,
    Words,
    deliver,
    option,
    progress_bar,
    write_files,
)


def trade(
    context: typer.Context,
    problem: Annotated[str, typer.Argument(metavar="PROBLEM", help="A trade file, or the built-in sonar.")] = "sonar",
    minimize: Annotated[Words, option("An objective, in place of the file's.", "METRIC")] = None,
    maximize: Annotated[Words, option("An objective, in place of the file's.", "METRIC")] = None,
    limit: Annotated[Words, option("A hard upper limit.", "METRIC=VALUE")] = None,
    at_least: Annotated[Words, option("A hard lower limit.", "METRIC=VALUE")] = None,
    weight: Annotated[Words, option("Recommend one design, by these weights.", "METRIC=WEIGHT")] = None,
    solver: Annotated[str, typer.Option(help="automata, slides or exhaustive.")] = "automata",
    evaluations: Annotated[int | None, option("Distinct designs to score.  [default: 2500]")] = None,
    time: Annotated[float | None, option("Seconds for the search and for improving schedules.")] = None,
    iterations: Annotated[int | None, option("Schedules to try for a design in each round; 0 keeps HEFT's.")] = None,
    improvements: Annotated[int | None, option("The most schedules to improve.  [default: all that may gain]")] = None,
    learning: Learning = None,
    rule: SlidesRule = None,
    a: StepOnReward = None,
    b: StepOnPenalty = None,
    evaluator: Annotated[str | None, option("A program that prints a design's own metrics.", "COMMAND")] = None,
    timeout: Timeout = None,
    batch: Annotated[int | None, option("The most evaluations under way at once.  [default: 16]")] = None,
    log: Annotated[Path | None, option("Keep evaluations in this file, and resume from it.", "FILE")] = None,
    design: Annotated[int | None, option("Show this design's schedule, and how it degrades.", "NUMBER")] = None,
    csv: Csv = None,
    detail: Detail = False,
    seed: Seed = None,
    jobs: Jobs = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Find the hardware designs worth considering, each with a schedule.

    Exits with status 1 if no design is feasible. The options for objectives, limits and weights repeat.

    \b
    lautomata trade sonar --report sonar.html
    lautomata trade sonar --limit makespan=40 --weight price=2 --weight power=1
    lautomata trade sonar --seed 1 --design 12
    lautomata trade board.toml --evaluator ./simulate --log board.jsonl
    """
    from lautomata.formats.trade_file import read_trade
    from lautomata.formats.typed import trade_arguments
    from lautomata.trade.solving import solve

    trade = read_trade(problem)
    if design is not None:
        check_count("--design", design)
        if trade.tasks is None:
            raise InputError(f"--design shows a schedule, but {problem} names no task graph.")
    own = ("problem", "design", "csv", "detail", "report", "as_json")
    options = trade_arguments({name: value for name, value in context.params.items() if name not in own})
    with progress_bar("Trading") as progress:
        result = solve(trade, progress=progress, **options)
    if design is not None and result.feasible:
        try:
            result = result.with_closeup(design, jobs=jobs)
        except (InputError, KeyboardInterrupt):  # a number beyond the front must not cost the whole search
            write_files(result, report)
            raise
    deliver(result, as_json=as_json, report=report, detail=detail)
    if not result.feasible:
        raise typer.Exit(1)
