"""`lautomata map`."""

from typing import Annotated

import typer

from lautomata.cli.common import (
    Csv,
    Edges,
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
)


def map_(
    context: typer.Context,
    problem: Annotated[
        str, typer.Argument(metavar="PROBLEM", help="A file, or radar, layered, fork-join, fft or gauss.")
    ],
    edges: Edges = None,
    machines: Annotated[str | None, option('A count, or groups such as "4 cpu, 2 gpu speed=8 power=250".')] = None,
    bandwidth: Annotated[float | None, option("Size sent in a unit of time between any two machines.")] = None,
    minimize: Annotated[
        Words,
        option(
            "makespan, energy, money, communication, imbalance or lateness. Repeatable.  [default: makespan]",
            "METRIC[=WEIGHT]",
        ),
    ] = None,
    limit: Annotated[Words, option("A hard upper limit. Repeatable.", "METRIC=VALUE")] = None,
    solver: Annotated[str, typer.Option(help="automata, slides, heft, cpop or peft.")] = "automata",
    time: Annotated[float | None, option("Seconds to search.  [default: 1]")] = None,
    iterations: Annotated[int | None, option("Schedules to try. With a seed, the result repeats exactly.")] = None,
    learning: Learning = None,
    rule: SlidesRule = None,
    a: StepOnReward = None,
    b: StepOnPenalty = None,
    credit: Annotated[
        str | None, option("How slides credits tasks: shared, changed or local.  [default: shared]")
    ] = None,
    fail: Annotated[Words, option("Schedule again after this machine fails. Repeatable.", "MACHINE")] = None,
    slow: Annotated[
        Words, option("Schedule again after this machine slows down. Repeatable.", "MACHINE=FACTOR")
    ] = None,
    add: Annotated[str | None, option("Schedule again after these machines are added.", "MACHINES")] = None,
    like: Annotated[str | None, option("The machine whose times and links the added ones copy.", "MACHINE")] = None,
    at: Annotated[float | None, option("When the machines change.  [default: 0]")] = None,
    move_cost: Annotated[float | None, option("The share of the cost charged for each task moved then.")] = None,
    remap_iterations: Annotated[int | None, option("Schedules to try then.  [default: the same budget again]")] = None,
    evaluator: Annotated[str | None, option("Learn from the costs that this program prints.", "COMMAND")] = None,
    evaluations: Annotated[int | None, option("How often to run the evaluator.  [default: 1000]")] = None,
    timeout: Timeout = None,
    csv: Csv = None,
    seed: Seed = None,
    jobs: Jobs = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Map and schedule a task graph on heterogeneous machines.

    Exits with status 1 if no schedule is found within the limits.

    \b
    lautomata map radar --report radar.html
    lautomata map workflow.json --machines "4 cpu, 2 gpu speed=8" --csv schedule.csv
    lautomata map radar --minimize energy --limit makespan=70
    lautomata map radar --fail gpu --at 20 --move-cost 0.01
    """
    from lautomata import mapping
    from lautomata.formats.typed import map_as_typed, typed_problem

    graph = typed_problem(problem, context.params)
    with progress_bar("Mapping") as progress:
        result = map_as_typed(graph, context.params, progress=progress)
    deliver(result, as_json=as_json, report=report)
    if isinstance(result, mapping.Result) and not result.feasible:
        raise typer.Exit(1)
