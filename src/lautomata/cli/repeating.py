"""The settings and the command line that repeat a run: what was typed, and what the job settled for itself."""

import shlex
from typing import Any

from lautomata._core.options import declared
from lautomata._core.reporting.summary import Reportable, plain
from lautomata.cli.command import Typed
from lautomata.jobs.job import Job


def repeating_settings(job: Job, typed: Typed, result: Reportable) -> dict[str, Any]:
    """Return a result's settings, with the options that only the command knows, and the `command` itself."""
    settings, options = plain(job.settings(result)), declared(job.model)
    for name, value in plain(_repeating(job, typed, result, outputs=False)).items():
        if options[name].role in ("argument", "described") or settings.get(name) is None:
            settings[name] = value
    return {**settings, "command": repeating_command(job, typed, result, outputs=False)}


def repeating_command(job: Job, typed: Typed, result: Reportable, *, outputs: bool) -> str:
    """Return the command line, with or without the options for its `outputs`."""
    words = ["lautomata", job.name]
    for name, value in _repeating(job, typed, result, outputs=outputs).items():
        each = declared(job.model)[name]
        if each.role == "argument":
            words.append(f"./{value}" if value.startswith("-") else value)
        elif isinstance(value, bool):
            words.append(each.flag if value else f"--no-{each.flag[2:]}")
        else:
            words += [word for item in (value if each.form.repeats else [value]) for word in (each.flag, str(item))]
    return shlex.join(words)


def _repeating(job: Job, typed: Typed, result: Reportable, *, outputs: bool) -> Typed:
    options = [each for each in declared(job.model).values() if outputs or each.role != "output"]
    settled = {
        each.name: result.settings[each.name]
        for each in options
        if each.role == "settled" and each.name in result.settings
    }
    values = typed | settled
    return {each.name: values[each.name] for each in options if values.get(each.name) is not None}
