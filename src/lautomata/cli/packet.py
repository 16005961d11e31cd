"""`lautomata packet`."""

from typing import Annotated

import typer

from lautomata.cli import routing
from lautomata.cli.common import Demands, Detail, Jobs, Json, Learning, Report, Seed, Unit

_POLICY_HELP = (
    "shortest, ecmp, random, distance-vector, link-state, q-routing, optimal, thesis, automata, or your own FILE.py. "
    "Repeatable. Options of its own follow a colon: thesis:rule=lrp.  "
    "[default: shortest, link-state, automata]"
)


def packet(
    context: typer.Context,
    source: routing.Source,
    policy: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_POLICY_HELP)] = None,
    load: routing.Load = 1.0,
    packets: Annotated[
        int | None, typer.Option(help="Packets measured in each replication.  [default: automatic]")
    ] = None,
    duration: routing.Duration = None,
    warmup: routing.Warmup = None,
    replications: routing.Replications = None,
    precision: routing.Precision = None,
    protocol: Annotated[str, typer.Option(help="datagram or virtual-call.")] = "datagram",
    packet_size: Annotated[float, typer.Option(metavar="BYTES", help="The mean size.")] = 1000,
    sizes: Annotated[str, typer.Option(help="fixed, exponential (drawn once) or per-hop (anew).")] = "exponential",
    buffer: Annotated[int, typer.Option(help="Packets that a link holds, the one in service included.")] = 200,
    hop_limit: Annotated[
        int | None, typer.Option(help="Hops before a packet is dropped.  [default: 4 x diameter + 16]")
    ] = None,
    sources: Annotated[str, typer.Option(help="poisson, or bursty (on and off).")] = "poisson",
    burst: Annotated[float | None, typer.Option(help="The mean packets in a burst.  [default: 20]")] = None,
    peak: Annotated[
        float | None, typer.Option(help="A bursty source's rate while on, over its mean.  [default: 3]")
    ] = None,
    call_packets: Annotated[
        float | None, typer.Option(help="The mean packets in a virtual call.  [default: 50]")
    ] = None,
    fail_link: routing.FailLink = None,
    fail_node: routing.FailNode = None,
    overload: routing.Overload = None,
    focus: routing.Focus = None,
    profile: routing.Profile = None,
    scenario: routing.Scenario = None,
    freeze_tables: routing.FreezeTables = False,
    optimum: Annotated[
        bool, typer.Option(help="Also show the best static routing.  [default: on]", show_default=False)
    ] = True,
    rule: routing.Rule = None,
    learning: Learning = None,
    demands: Demands = None,
    unit: Unit = None,
    watch: routing.Watch = None,
    detail: Detail = False,
    seed: Seed = None,
    jobs: Jobs = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Route packets, and compare each policy's delay and loss.

    \b
    lautomata packet geant --policy shortest --policy automata --report geant.html
    lautomata packet abilene --protocol virtual-call --fail-link busiest
    """
    routing.run("packet", context.params)
