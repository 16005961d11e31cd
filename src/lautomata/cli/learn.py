"""`lautomata learn`."""

from typing import Annotated, Any

import typer

from lautomata.cli.common import Jobs, Json, Report, Seed, deliver, progress_bar

_RULE_HELP = (
    "lri, lrp, lrp-thesis, lrep, lip, lrr, lpp, nonlinear, hybrid, dlri, pursuit, pursuit-ri, dpursuit, dpursuit-ri, "
    "bayes, tsetlin, krinsky or krylov. Repeatable.  [default: lri, lrp, pursuit, bayes and tsetlin]"
)


def _numbers_option(text: str) -> Any:
    return typer.Option(metavar="X,Y,...", help=text)


def learn(
    context: typer.Context,
    rule: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_RULE_HELP)] = None,
    penalties: Annotated[
        list[str] | None, _numbers_option("Each action's penalty. Repeat it for a schedule.  [default: 0.2,0.4,0.8]")
    ] = None,
    a: Annotated[
        list[float] | None, typer.Option("--a", metavar="A", help="Step on reward. Repeatable.  [default: 0.01]")
    ] = None,
    b: Annotated[float | None, typer.Option("--b", help="Step on penalty.  [default: follows from --a]")] = None,
    floor: Annotated[float | None, typer.Option(help="Least probability that a reward leaves.  [default: 0]")] = None,
    depth: Annotated[int | None, typer.Option(help="A classic machine's states per action.  [default: 4]")] = None,
    tries: Annotated[int | None, typer.Option(help="Steps per action before pursuit moves.  [default: 10]")] = None,
    forget: Annotated[float | None, typer.Option(help="How fast pursuit and bayes forget.  [default: 0]")] = None,
    start: Annotated[str | None, _numbers_option("First probabilities.  [default: even]")] = None,
    responses: Annotated[str, typer.Option(help="p (0 or 1), q (one of --levels values) or s (any value).")] = "p",
    levels: Annotated[int | None, typer.Option(help="Values that a response of kind q can take.  [default: 5]")] = None,
    phase: Annotated[
        list[int] | None, typer.Option(metavar="STEPS", help="Steps that each --penalties holds. Repeatable.")
    ] = None,
    repeat: Annotated[bool, typer.Option("--repeat", help="Start the schedule again when it ends.")] = False,
    exponent: Annotated[str | None, _numbers_option("Model B: multiply each penalty by p to this power.")] = None,
    theta: Annotated[str | None, _numbers_option("Model A: a penalty's rise when its action is taken.")] = None,
    phi: Annotated[str | None, _numbers_option("Model A: a penalty's fall when another is taken.")] = None,
    steps: Annotated[int, typer.Option(help="Steps in a run.")] = 10_000,
    warmup: Annotated[int | None, typer.Option(help="Steps before measuring starts.  [default: a tenth]")] = None,
    runs: Annotated[int, typer.Option(help="Independent runs of each rule.")] = 200,
    precision: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Add runs until each penalty is this sure, such as 1%.")
    ] = None,
    threshold: Annotated[float, typer.Option(help="The probability at which a run has converged.")] = 0.99,
    seed: Seed = None,
    jobs: Jobs = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Run learning rules in an environment, and compare them with each other and with theory.

    \b
    lautomata learn --rule lri --rule lrp --penalties 0.2,0.4,0.8
    lautomata learn --penalties 0.2,0.6 --penalties 0.6,0.2 --phase 5000
    lautomata learn --penalties 0.1,0.7 --exponent 1 --report model-b.html
    """
    from lautomata.automata import learning
    from lautomata.formats.typed import learning_arguments

    typed = {name: value for name, value in context.params.items() if name not in ("as_json", "report")}
    with progress_bar("Learning") as progress:
        result = learning.learn(**learning_arguments(typed), progress=progress)
    deliver(result, as_json=as_json, report=report)
