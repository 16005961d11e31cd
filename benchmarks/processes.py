"""Times a command in a process of its own."""

import os
import subprocess
import sys
import time
from typing import Any, NamedTuple

PROGRAM = [sys.executable, "-m", "lautomata"]


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measured(command: list[Any], **environment: str) -> Measured:
    words, began = [str(word) for word in command], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(words, env=os.environ | environment, text=True, **pipes)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    return Measured(time.perf_counter() - began, usage.ru_maxrss / 1024, output)
