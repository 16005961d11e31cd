"""The jobs `info` and `convert`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lautomata._core.forms import Form
from lautomata._core.options import option
from lautomata.jobs.job import Job
from lautomata.jobs.options import JsonOutput, NetworkFiles, ReportOutput, TaskFiles, argument

if TYPE_CHECKING:
    from lautomata.formats.description import Description


class _FileCommand(NetworkFiles, TaskFiles):
    file: str = argument("A network or task graph, or a built-in name.", "FILE")


class InfoCommand(_FileCommand, ReportOutput):
    pass


class ConvertCommand(_FileCommand, JsonOutput):
    output: str = option(
        "",
        "Ends in .json, .graphml (a network) or .dot (a task graph).",
        Form(str, "OUTPUT", file="written"),
        role="argument",
    )


class InfoJob(Job):
    """Say what a file holds, in which units, and what will be filled in.

    \b
    lautomata info Geant2012.graphml
    lautomata info links.csv --demands demands.csv
    """

    name, model = "info", InfoCommand

    def run(self, options: _FileCommand) -> Description:
        from lautomata.formats import describe

        return describe(options.file, unit=options.unit, demands=options.demands, edges=options.edges)


class ConvertJob(Job):
    """Write a network or task graph in another format, with nothing filled in.

    \b
    lautomata convert Abilene.graph abilene.json
    lautomata convert montage.xml montage.dot
    """

    name, model = "convert", ConvertCommand

    def run(self, options: ConvertCommand) -> Description:
        from lautomata.formats import write

        description = InfoJob().run(options)
        write(description.content, options.output)
        return description
