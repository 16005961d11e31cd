"""Turns the options of `circuit` and `packet`, as they are typed, into the arguments of their `compare`."""

from collections.abc import Mapping
from typing import Any

from lautomata._core.errors import located, refuse_idle
from lautomata._core.files import PathLike
from lautomata.formats import read_network
from lautomata.formats.scenario import read_time, scenario_from_options
from lautomata.network.scenario import DemandSeries, LinkFailure, NodeFailure

_SCENARIO = ("scenario", "fail_link", "fail_node", "overload", "focus", "profile")


def routing_arguments(source: PathLike, typed: Mapping[str, Any]) -> dict[str, Any]:
    """Read the network, the scenario and the times. Options that were left out are dropped; the rest pass through."""
    options = {name: value for name, value in typed.items() if value is not None and value != () and value != []}
    demands = options.pop("demands", None)
    network = read_network(source, unit=options.pop("unit", None), demands=demands)
    events = scenario_from_options(network, **{name: options.pop(name) for name in _SCENARIO if name in options})
    if not any(isinstance(event, LinkFailure | NodeFailure) for event in events) and not options.get("drill"):
        refuse_idle("unless a link or a node fails", freeze_tables=options.get("freeze_tables") or None)
    if any(isinstance(event, DemandSeries) for event in events):
        refuse_idle("beside a scenario that is a series of demands", demands=demands)
    elif network.unit != "bit/s":
        refuse_idle("unless the network is in bit/s, as --unit can say", circuit_rate=options.get("circuit_rate"))
    for name in options.keys() & {"duration", "holding"}:
        with located(f"--{name}"):
            options[name] = read_time(str(options[name]))
    if "policy" in options:
        options["policies"] = options.pop("policy")
    return {"network": network, "scenario": events, **options}
