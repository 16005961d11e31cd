"""The options and steps that `circuit` and `packet` share."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import lautomata
from lautomata.cli.common import deliver, progress_bar

Source = Annotated[str, typer.Argument(metavar="NETWORK", help="A file, or a built-in network such as nobel-us.")]
Load = Annotated[float, typer.Option(help="Multiply all demands, for the whole run.")]
Duration = Annotated[str | None, typer.Option(metavar="TIME", help="Size a run by time: 3600, 90min, 20ms.")]
Warmup = Annotated[int | None, typer.Option(help="Calls or packets before measuring starts.  [default: automatic]")]
Replications = Annotated[
    int | None, typer.Option(help="Independent runs of each policy.  [default: 6, or fewer if they are very long]")
]
Precision = Annotated[
    str | None, typer.Option(metavar="SHARE", help="Run until the main figure is this sure, such as 5%.")
]
FailLink = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B[@AT[..UNTIL]]",
        help='Fail a link, or the "busiest". Every event is repeatable, and without times lasts for the middle third.',
    ),
]
FailNode = Annotated[list[str] | None, typer.Option(metavar="NODE[@AT[..UNTIL]]", help="Fail a node.")]
Overload = Annotated[
    list[str] | None, typer.Option(metavar="FACTOR[@AT[..UNTIL]]", help="Multiply all demands for a time.")
]
Focus = Annotated[
    list[str] | None, typer.Option(metavar="NODE,FACTOR[@AT[..UNTIL]]", help="Multiply demands from and to a node.")
]
Profile = Annotated[
    str | None, typer.Option(metavar="FACTORS[@PERIOD]", help='Let load follow "daily", or factors such as 0.5,1,0.8.')
]
Scenario = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A TOML file of events, or an SNDlib demand series.")
]
FreezeTables = Annotated[bool, typer.Option("--freeze-tables", help="Keep the routes as they were after a failure.")]
Rule = Annotated[str | None, typer.Option(help="The learning rule of the policy thesis.  [default: lri]")]
Watch = Annotated[str | None, typer.Option(metavar="NODE", help="Record this node's probabilities as it learns.")]


def run(job: str, given: dict[str, Any]) -> None:
    """Carry out `circuit` or `packet`, whose options have the same names as the library's."""
    from lautomata.formats.routing import routing_arguments
    from lautomata.routing.results import UnsettledWarning

    options = dict(given)
    output = {name: options.pop(name) for name in ("as_json", "report", "detail")}
    arguments = routing_arguments(options.pop("source"), options)
    # The notes say what the warning would.
    with progress_bar("Routing") as progress, warnings.catch_warnings(action="ignore", category=UnsettledWarning):
        comparison = getattr(lautomata, job).compare(**arguments, progress=progress)
    deliver(comparison, **output)
