"""Architecture trades: the designs worth considering, for a task graph or for any choices that can be scored."""

from typing import TYPE_CHECKING

from lautomata._lazy import lazy_names

if TYPE_CHECKING:
    from lautomata.mapping.command import Command as Command
    from lautomata.trade.catalogue import Component as Component
    from lautomata.trade.examples import example as example
    from lautomata.trade.examples import generate as generate
    from lautomata.trade.problem import Problem as Problem
    from lautomata.trade.result import Design as Design
    from lautomata.trade.result import Result as Result
    from lautomata.trade.searching import Search as Search
    from lautomata.trade.solving import solve as solve

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        ".mapping.command": ["Command"],
        "catalogue": ["Component"],
        "examples": ["example", "generate"],
        "problem": ["Problem"],
        "result": ["Design", "Result"],
        "searching": ["Search"],
        "solving": ["solve"],
    },
)
