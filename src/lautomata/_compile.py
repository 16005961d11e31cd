"""The project's ways of compiling a function with Numba, and the array types that kernels take."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.errors import NumbaError
from numba.core.runtime import rtsys
from numba.extending import register_jitable
from numpy.typing import NDArray

from lautomata.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Ints32 = NDArray[np.int32]
Bools = NDArray[np.bool_]
F = TypeVar("F", bound=Callable[..., Any])

_ROOT = Path(__file__).parent
_IMPORT = re.compile(rb"^from lautomata\.([\w.]+) import", re.MULTILINE)
_COMPILER_CHATTER = (
    "Failed in",
    "No implementation",
    ">>>",
    "There are",
    "- Of which",
    "Overload",
    "With arg",
    "Rejected",
    "TypingError",
)
_OPTIONS = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
# Without Numba's runtime a function cannot allocate, and in return never counts references to its arrays.
_LEAN = {**_OPTIONS, "_nrt": False}


def _once(function: F) -> F:
    return cast(F, cache(function))


def kernel(function: F) -> F:
    """Compile on first use and keep the result on disk. A kernel releases the GIL, and may allocate."""
    return _cached(function, _OPTIONS)


def lean(function: F) -> F:
    """Like `kernel`, for a hot function that allocates nothing and returns no array."""
    return _cached(function, _LEAN)


def small(function: F) -> F:
    """Like `lean`, for a short function that Python calls and compiled code inlines."""
    return _cached(function, {**_LEAN, "forceinline": True})


def brief(function: F) -> F:
    """Like `lean`, but keeping the GIL, for work that takes less time than handing it over."""
    return _cached(function, {**_LEAN, "nogil": False})


@_once
def inlined(function: F) -> F:
    """Like `small`, for a helper that only compiled code calls. It compiles sooner, having no Python entry."""
    return cast(F, register_jitable(**_LEAN, forceinline=True)(function))


def slicer(function: F) -> F:
    """For a one-line helper that returns part of an array, which lean code can do only by pasting it in."""
    return cast(F, numba.njit(inline="always")(function))


@_once
def bind(function: F, **parts: Callable[..., Any]) -> F:
    """Return an `inlined` copy of `function` in which each global named in `parts` stands for the function given."""
    return inlined(_copy(function, parts))


@_once
def specialise(loop: F, **parts: Callable[..., Any]) -> F:
    """Like `bind`, for a lean loop that Python calls.

    The parts are inlined, so a policy costs nothing to call however much state it is handed.
    A part from outside the package may depend on anything, so its copy is never kept on disk.
    """
    copy = _copy(loop, parts)
    if all(module.startswith("lautomata.") for module in _homes(copy)):
        return _cached(copy, _LEAN, *_homes(copy))
    return cast(F, numba.njit(**_LEAN)(copy))


@contextmanager
def compiling(what: str) -> Iterator[None]:
    """Report Numba's refusal of a user's function as bad input, with the cause and the user's own line."""
    try:
        yield
    except NumbaError as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        causes = [line for line in lines if not line.startswith(_COMPILER_CHATTER)]
        places = [line for line in lines if line.startswith('File "') and "lautomata" not in line]
        raise InputError(f"{what} cannot be compiled. {' '.join([*places[:1], *causes[:2]])}") from error


def _copy(function: F, parts: dict[str, Callable[..., Any]]) -> F:
    name = "_".join([function.__name__, *(part.__name__ for part in parts.values())])
    # A user's plain function is made callable from compiled code here.
    ready = {key: inlined(part) if isinstance(part, FunctionType) else part for key, part in parts.items()}
    copy = FunctionType(function.__code__, {**function.__globals__, **ready}, name)
    copy.__qualname__ = name
    vars(copy)["homes"] = _homes(function) + tuple(module for part in parts.values() for module in _homes(part))
    return cast(F, copy)


def _homes(function: Callable[..., Any]) -> tuple[str, ...]:
    """Return the modules in which a function and its parts were written."""
    return getattr(function, "homes", (function.__module__,))


def _cached(function: F, options: dict[str, Any], *more_modules: str) -> F:
    # Numba notices edits only to a function's own file, so the name carries a hash of all that it imports.
    function.__qualname__ += "_" + _fingerprint(function.__module__, *more_modules)
    compiled = numba.njit(**options)(function)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        compiled._cache = _QuickCache(function)
    return cast(F, compiled)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's disk cache, less the third of a second that it spends on importing the compiler before its first load.

    Only code that hashes needs anything from those imports, so a cached kernel may not use sets or dictionaries.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _fingerprint(*modules: str) -> str:
    sources: dict[Path, bytes] = {}
    waiting = [module.removeprefix("lautomata.") for module in modules]
    while waiting:
        place = _ROOT.joinpath(*waiting.pop().split("."))
        for path in {*place.glob("*.py"), *place.parent.glob(f"{place.name}.py")} - sources.keys():
            sources[path] = path.read_bytes()
            waiting += [name.decode() for name in _IMPORT.findall(sources[path])]
    return hashlib.sha256(b"".join(sorted(sources.values()))).hexdigest()[:10]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why a first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("lautomata."):
            self.said = True
            logging.getLogger("lautomata").info("Compiling for this machine. Later runs start at once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
