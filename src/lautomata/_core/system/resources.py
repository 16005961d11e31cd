"""Says before a run that it will be long, and refuses one that would not fit in memory."""

import logging
import math
import os
from contextlib import suppress
from pathlib import Path

from lautomata._core.errors import InputError
from lautomata._core.reporting.wording import about

LONG_RUN = 10.0
"""In seconds."""
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ALREADY_MAPPED = 2**30
"""The address space that the interpreter, the libraries and their threads take."""


def announce_if_long(seconds: float, work: str, remedy: str) -> None:
    """Warn on the log, which by default is standard error, of a run that will take so many `seconds`."""
    if seconds >= LONG_RUN:
        logging.getLogger("lautomata").warning(f"Note: This will take {about(seconds)}: {work}. {remedy}")


def memory_limit() -> float:
    """Return the most bytes that this process could hold, by the machine, its container and its own limit."""
    limits = [math.inf]
    if os.name == "posix":
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            limits.append(max(address_space - _ALREADY_MAPPED, address_space / 4))
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # it is absent, or says "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)


def check_memory(needed: float, purpose: str, remedy: str) -> None:
    """Refuse work that needs more bytes than the process could hold."""
    if needed > 2**28 and needed > (limit := memory_limit()):
        raise InputError(
            f"{purpose} would need about {needed / 1e9:,.1f} GB of memory, and {limit / 1e9:,.1f} GB is the most that "
            f"this process can have. {remedy}"
        )
