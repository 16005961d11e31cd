"""Holds Ctrl-C back while code runs that cannot survive it.

Python runs a signal's handler in the main thread, between any two of its instructions. Numba's machine code, LLVM and
ctypes all call Python in places where they take no error back, so an exception there is lost or crashes the process.
"""

# The module `signal` turns each handler into an enum, which makes a hold many times as dear.
import _signal  # type: ignore[import-not-found]
import threading
from collections.abc import Callable
from functools import wraps
from itertools import compress
from types import FrameType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
Outcome = TypeVar("Outcome")
Handler = Callable[[int, FrameType | None], Any]

_SIGNALS = tuple(_signal.valid_signals())
_handlers: dict[int, Handler] = {}
_held: list[BaseException] = []
_holding = False


class HeldInterrupts:
    """A block that runs to its end, and only then raises what a signal's handler raised meanwhile."""

    _taken: dict[int, Handler] | None = None

    def __enter__(self) -> None:
        global _holding
        if _holding or not _in_main_thread():
            return
        self._taken = _python_handlers()
        _handlers.update(self._taken)
        try:
            _holding = True
            for number in self._taken:
                _signal.signal(number, _receive)
        except ValueError:  # an embedded interpreter may have no signals
            pass
        except BaseException:  # from a handler that was not yet replaced
            self.__exit__()
            raise

    def __exit__(self, *outcome: object) -> None:
        global _holding
        if self._taken is None:
            return
        try:
            for number, handler in self._taken.items():
                if _signal.getsignal(number) is _receive:
                    _signal.signal(number, handler)
        finally:
            _holding = False
            raise_held()


def uninterrupted(function: F) -> F:
    """Return a function that calls `function` while interrupts are held."""

    @wraps(function, updated=())
    def call(*arguments: Any, **named: Any) -> Any:
        with HeldInterrupts():
            return function(*arguments, **named)

    return cast(F, call)


def interruptibly(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Call a function with any hold lifted."""
    global _holding
    if not (_holding and _in_main_thread()):
        return function(*arguments)
    try:
        _holding = False
        raise_held()
        return function(*arguments)
    finally:
        _holding = True


def raise_held() -> None:
    """Raise the interrupt that is being held, if there is one. Call it where a held block may safely end."""
    if _held and _in_main_thread():
        first = _held[0]
        _held.clear()
        raise first


def _python_handlers() -> dict[int, Handler]:
    handled = compress(_SIGNALS, map(callable, map(_signal.getsignal, _SIGNALS)))
    return {number: handler for number in handled if (handler := _signal.getsignal(number)) is not _receive}


def _receive(number: int, frame: FrameType | None) -> None:
    try:
        _handlers[number](number, frame)
    except BaseException as interrupt:
        if not _holding:
            raise
        _held.append(interrupt)


def _in_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident
