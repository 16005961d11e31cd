"""Mapping and scheduling task graphs on heterogeneous machines."""

from typing import TYPE_CHECKING

from lautomata._lazy import lazy_names

if TYPE_CHECKING:
    from lautomata.mapping import generators as generators
    from lautomata.mapping.command import Command as Command
    from lautomata.mapping.command import EvaluationError as EvaluationError
    from lautomata.mapping.examples import example as example
    from lautomata.mapping.machines import Machine as Machine
    from lautomata.mapping.mapper import Mapper as Mapper
    from lautomata.mapping.problem import Edge as Edge
    from lautomata.mapping.problem import Problem as Problem
    from lautomata.mapping.problem import Task as Task
    from lautomata.mapping.remapping import remap as remap
    from lautomata.mapping.result import Result as Result
    from lautomata.mapping.result import Slot as Slot
    from lautomata.mapping.solving import solve as solve
    from lautomata.mapping.tuning import tune as tune
    from lautomata.mapping.validation import validate as validate

# Names load on first use, so that reading a problem does not wait for Numba.
__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "command": ["Command", "EvaluationError"],
        "examples": ["example"],
        "machines": ["Machine"],
        "mapper": ["Mapper"],
        "problem": ["Edge", "Problem", "Task"],
        "remapping": ["remap"],
        "result": ["Result", "Slot"],
        "solving": ["solve"],
        "tuning": ["tune"],
        "validation": ["validate"],
    },
    subpackages=["generators"],
)
