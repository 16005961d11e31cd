"""Options that have an effect in only some of a study's combinations."""

from collections.abc import Callable
from typing import TypeVar

from lautomata._core.errors import IdleOptionError
from lautomata.study.sweep import Options

T = TypeVar("T")


def without_idle(function: Callable[[Options], T], options: Options) -> tuple[T, dict[str, IdleOptionError]]:
    """Call `function` without the options that it refuses as idle. Return its answer, and those refusals."""
    idle: dict[str, IdleOptionError] = {}
    while True:
        try:
            return function({name: value for name, value in options.items() if name not in idle}), idle
        except IdleOptionError as error:
            if error.option in idle or error.option not in options:
                raise
            idle[error.option] = error
