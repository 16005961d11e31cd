"""What every command does around its own work."""

from collections import Counter
from contextvars import ContextVar
from typing import Any

from typer.core import TyperCommand

from lautomata._core.errors import InputError, check_once

RUNNING: ContextVar[Any] = ContextVar("running")
"""The context of the command that is running."""
_FILES_WRITTEN = ("log", "csv", "report", "output")
_CUMULATIVE = ("penalties", "phase", "overload", "focus")
"""The options for which the same value means more when it is repeated."""


class GuardedCommand(TyperCommand):
    """Refuses an option that is given twice, and an output that is also an input.

    The types of contexts and parameters vary with Typer's release.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # else the shell is only completing a word
            _refuse_repeats(*self.make_parser(ctx).parse_args(args=list(args))[::2])
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        from lautomata._core.files import writing_later

        token = RUNNING.set(ctx)
        try:
            with writing_later([path for name in _FILES_WRITTEN if (path := ctx.params.get(name))]):
                return super().invoke(ctx)
        finally:
            RUNNING.reset(token)


def _refuse_repeats(values: Any, typed: Any) -> None:
    for option, count in Counter(typed).items():
        name = "/".join([*option.opts, *option.secondary_opts])
        if option.multiple:
            check_once(name, () if option.name in _CUMULATIVE else values[option.name])
        elif count > 1 and (option.secondary_opts or not option.is_flag):
            raise InputError(f"{name} is given twice, but takes one value. Give it once.")
