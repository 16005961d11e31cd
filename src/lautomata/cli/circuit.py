"""`lautomata circuit`."""

from typing import Annotated

import typer

from lautomata.cli import routing
from lautomata.cli.common import Demands, Detail, Jobs, Json, Learning, Report, Seed, Unit

_POLICY_HELP = (
    "shortest, random, alternate, hierarchical, dar, least-busy, thesis, automata, or your own FILE.py. Repeatable. "
    "Options of its own follow a colon: dar:reserve=2.  [default: shortest, dar, least-busy, automata]"
)
_DRILL_HELP = "Also show what happens when the busiest link fails.  [default: on, without a scenario or a size]"


def circuit(
    context: typer.Context,
    source: routing.Source,
    policy: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_POLICY_HELP)] = None,
    load: routing.Load = 1.0,
    calls: Annotated[int | None, typer.Option(help="Calls measured in each replication.  [default: automatic]")] = None,
    duration: routing.Duration = None,
    warmup: routing.Warmup = None,
    replications: routing.Replications = None,
    precision: routing.Precision = None,
    holding: Annotated[str, typer.Option(metavar="TIME", help="A call's mean length.")] = "180",
    holding_times: Annotated[str, typer.Option(help="exponential, fixed or lognormal.")] = "exponential",
    fail_link: routing.FailLink = None,
    fail_node: routing.FailNode = None,
    overload: routing.Overload = None,
    focus: routing.Focus = None,
    profile: routing.Profile = None,
    scenario: routing.Scenario = None,
    freeze_tables: routing.FreezeTables = False,
    drill: Annotated[bool | None, typer.Option("--drill/--no-drill", help=_DRILL_HELP)] = None,
    paths: Annotated[int | None, typer.Option(help="Candidate paths for each pair.")] = None,
    reserve: Annotated[int | None, typer.Option(help="Circuits kept for first-choice calls on each link.")] = None,
    control: Annotated[str | None, typer.Option(help="Who chooses, under random and thesis: source or hop.")] = None,
    crankback: Annotated[bool | None, typer.Option("--crankback", help="Hop by hop, go back and try again.")] = None,
    rule: routing.Rule = None,
    learning: Learning = None,
    demands: Demands = None,
    unit: Unit = None,
    circuit_rate: Annotated[float | None, typer.Option(help="Bit/s in a circuit, for a network in bit/s.")] = None,
    watch: routing.Watch = None,
    detail: Detail = False,
    seed: Seed = None,
    jobs: Jobs = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Route calls, and compare what each policy loses.

    \b
    lautomata circuit nobel-us --policy shortest --policy dar --policy automata
    lautomata circuit geant --load 1.1 --fail-link busiest@1h..2h --report geant.html
    """
    unplanned = not any((fail_link, fail_node, overload, focus, profile, scenario, calls, duration))
    routing.run("circuit", context.params | {"drill": unplanned if drill is None else drill})
