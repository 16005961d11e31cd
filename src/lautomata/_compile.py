"""The project's ways of compiling a function with Numba, and the array types that kernels take."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Ints32 = NDArray[np.int32]
Bools = NDArray[np.bool_]
F = TypeVar("F", bound=Callable[..., Any])

_ROOT = Path(__file__).parent
_IMPORT = re.compile(rb"^from lautomata\.([\w.]+) import", re.MULTILINE)
_OPTIONS = {"error_model": "numpy", "nogil": True}
# Without Numba's runtime a function cannot allocate, and in return never counts references to its arrays.
_LEAN = {**_OPTIONS, "_nrt": False}


def kernel(function: F) -> F:
    """Compile on first use and keep the result on disk. A kernel releases the GIL, and may allocate."""
    return _cached(function, _OPTIONS)


def lean(function: F) -> F:
    """Like `kernel`, for a hot function that allocates nothing and returns no array. Callers inline it."""
    return _cached(function, {**_LEAN, "forceinline": True})


def inlined(function: F) -> F:
    """Like `lean`, for a helper that only compiled code calls. It compiles sooner, having no Python entry."""
    return cast(F, register_jitable(**_LEAN, forceinline=True, no_cfunc_wrapper=True)(function))


@cache
def specialise(loop: F, **parts: Callable[..., Any]) -> F:
    """Compile a lean copy of `loop` in which each global named in `parts` stands for the function given.

    The parts are inlined, so a policy costs nothing to call however much state it is handed.
    A part from outside the package may depend on anything, so its copy is never kept on disk.
    """
    copy = FunctionType(loop.__code__, {**loop.__globals__, **parts}, loop.__name__)
    copy.__qualname__ = "_".join([loop.__name__, *(part.__name__ for part in parts.values())])
    if all(part.__module__.startswith("lautomata.") for part in parts.values()):
        return cast(F, _cached(copy, _LEAN, *(part.__module__ for part in parts.values())))
    return cast(F, numba.njit(**_LEAN)(copy))


def _cached(function: F, options: dict[str, Any], *more_modules: str) -> F:
    # Numba notices edits only to a function's own file, so the name carries a hash of all that it imports.
    function.__qualname__ += "_" + _fingerprint(function.__module__, *more_modules)
    return cast(F, numba.njit(cache=True, **options)(function))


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
