"""The settings and the command line that repeat a run: what was typed, and what the job settled for itself."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from lautomata._core.summary import plain

_OUTPUTS = ("as_json", "report", "csv", "detail", "jobs")
"""The options that change no figure."""
_SETTLED = ("seed", "time", "iterations", "remap_iterations", "improvements", "evaluations")
"""The options for which a job's own values must be given, since they may come from chance or from the clock."""
_AS_TYPED = ("network", "policy", "scenario", "solver", "add")
"""The options for which a job's settings hold a description, and not what the command takes."""


def repeating_settings(context: Any, settled: Mapping[str, Any]) -> dict[str, Any]:
    """Return a result's settings, with the options that only the command knows, and the `command` itself."""
    settings, typed = plain(settled), plain(_options(context, settled, outputs=False))
    if "source" in typed:
        typed["network"] = typed.pop("source")
        settings["events"] = settings.pop("scenario")
    settings |= {name: value for name, value in typed.items() if name in _AS_TYPED or settings.get(name) is None}
    return {**settings, "command": repeating_command(context, settled, outputs=False)}


def repeating_command(context: Any, settled: Mapping[str, Any], *, outputs: bool) -> str:
    """Return the command line, with or without the options for its `outputs`."""
    options, arguments, words = _options(context, settled, outputs=outputs), [], []
    for parameter in (each for each in context.command.params if each.name in options):
        value = options[parameter.name]
        if parameter.param_type_name == "argument":
            arguments.append(f"./{value}" if value.startswith("-") else value)
        elif isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
        else:
            for item in value if isinstance(value, list | tuple) else [value]:
                words += [parameter.opts[0], str(item)]
    return shlex.join(["lautomata", context.command.name, *arguments, *words])


def _options(context: Any, settled: Mapping[str, Any], *, outputs: bool) -> dict[str, Any]:
    options = {}
    for parameter in context.command.params:
        name, value = parameter.name, context.params[parameter.name]
        if name in _SETTLED and name in settled:
            value = settled[name]
        is_argument = parameter.param_type_name == "argument"
        if (is_argument or value not in (parameter.default, None, (), [])) and (outputs or name not in _OUTPUTS):
            options[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return options
