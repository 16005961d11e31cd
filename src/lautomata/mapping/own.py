"""A user's own metric, as a C function that the kernels can call."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from lautomata._compile import Floats, Ints
from lautomata.automata.rules import compile_own
from lautomata.errors import InputError, check_number

Metric = Callable[[Ints, Floats, Floats], float]
"""Takes each task's machine number, start and end, in the order of `Problem.tasks`. Less is better."""

_REALS = ctypes.POINTER(ctypes.c_double)
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(ctypes.c_int64), _REALS, _REALS, ctypes.c_int64)


class OwnMetric:
    """A function compiled with Numba runs at full speed on all cores. Any other is called back in Python.

    An exception cannot pass through a kernel, so a failed call returns NaN, which ends the kernel's slice.
    """

    def __init__(self, name: str, function: Metric) -> None:
        if not callable(function):
            raise InputError(f'metric "{name}" must be a function of machine, start and end.')
        self.name = name
        self.error: BaseException | None = None
        self._callback = _compiled(function) if is_jitted(function) else _CALLBACK(self._guarded(function))
        self.address = ctypes.cast(getattr(self._callback, "ctypes", self._callback), ctypes.c_void_p).value

    def explain(self) -> BaseException:
        """Return why the metric gave NaN."""
        return self.error or InputError(f'metric "{self.name}" raised an error or returned no finite number.')

    def _guarded(self, function: Metric) -> Callable[..., float]:
        def call(machine: Any, start: Any, end: Any, tasks: int) -> float:
            try:
                value = function(*(np.ctypeslib.as_array(data, (tasks,)).copy() for data in (machine, start, end)))
                return check_number(f'metric "{self.name}"', value, -math.inf)
            except BaseException as error:
                self.error = error
                return math.nan

        return call


def _compiled(function: Metric) -> Any:
    checked = compile_own(function, numba.int64[::1], numba.float64[::1], numba.float64[::1])

    def call(machine: Any, start: Any, end: Any, tasks: int) -> float:
        try:
            value = checked(numba.carray(machine, tasks), numba.carray(start, tasks), numba.carray(end, tasks))
        except Exception:
            return math.nan
        return float(value) if math.isfinite(value) else math.nan

    whole, real = numba.types.CPointer(numba.int64), numba.types.CPointer(numba.float64)
    return numba.cfunc(numba.float64(whole, real, real, numba.int64))(call)
