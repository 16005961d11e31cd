"""Mapping and scheduling task graphs on heterogeneous machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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
_HOMES = {
    "Command": "command",
    "Edge": "problem",
    "EvaluationError": "command",
    "Machine": "machines",
    "Mapper": "mapper",
    "Problem": "problem",
    "Result": "result",
    "Slot": "result",
    "Task": "problem",
    "example": "examples",
    "remap": "remapping",
    "solve": "solving",
    "tune": "tuning",
    "validate": "validation",
}
__all__ = ["generators", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_HOMES.get(name, name)}")
    return getattr(module, name) if name in _HOMES else module


def __dir__() -> list[str]:
    return __all__
