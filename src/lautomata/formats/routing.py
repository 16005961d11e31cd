"""Turns the options of `circuit` and `packet`, as they are typed, into the arguments of their `compare`."""

from collections.abc import Mapping
from typing import Any

from lautomata.errors import located
from lautomata.files import PathLike
from lautomata.formats import read_network
from lautomata.formats.scenario import read_time, scenario_from_options

_SCENARIO = ("scenario", "fail_link", "fail_node", "overload", "focus", "profile")


def routing_arguments(source: PathLike, typed: Mapping[str, Any]) -> dict[str, Any]:
    """Read the network, the scenario and the times. Options that were left out are dropped; the rest pass through."""
    options = {name: value for name, value in typed.items() if value is not None and value != () and value != []}
    network = read_network(source, unit=options.pop("unit", None), demands=options.pop("demands", None))
    events = scenario_from_options(network, **{name: options.pop(name) for name in _SCENARIO if name in options})
    for name in options.keys() & {"duration", "holding"}:
        with located(f"--{name}"):
            options[name] = read_time(str(options[name]))
    if "policy" in options:
        options["policies"] = options.pop("policy")
    return {"network": network, "scenario": events, **options}
