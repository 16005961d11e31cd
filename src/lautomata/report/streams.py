"""Printing on standard output and error, either of which may be closed, full or no longer read."""

import os
import sys
from typing import TextIO

from lautomata._core.errors import InputError


def say(text: str, stream: TextIO, end: str = "\n") -> None:
    """Print at once. A reader that has left, as `head` does, ends neither the command nor its other output."""
    try:
        encoding = stream.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, end=end, flush=True)
    except OSError as error:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())  # Python flushes the stream again as it exits
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise InputError(f"standard output cannot be written: {error.strerror}.") from None


def open_closed_streams() -> None:
    """Stand in for those that the shell closed, or else the next file to be opened would take their place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            nowhere = open(os.devnull, mode)  # noqa: PTH123, SIM115 (it lives as long as the process)
            os.set_inheritable(nowhere.fileno(), True)
            setattr(sys, name, nowhere)
