"""Ends the programs that this process started when it ends, even by SIGKILL, after which it can do nothing itself.

Run as a script, this is the watchdog: a small process that is told of each program through a pipe, and kills those
that are left when the pipe closes. It imports only the standard library, so that it starts at once.
"""

import atexit
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any


@contextmanager
def supervised(words: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program. It and the processes that it starts end with the block, or else with this process."""
    _WATCHDOG.tell(0)
    process = subprocess.Popen(words, start_new_session=True, **options)
    try:
        _WATCHDOG.tell(process.pid)
        yield process
    finally:
        if sys.platform == "win32":
            process.kill()
        else:
            _kill_session(process.pid)
        process.wait()
        _WATCHDOG.tell(-process.pid)


class _Watchdog:
    def __init__(self) -> None:
        self._lock = Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def tell(self, pid: int) -> None:
        """Name a program that has begun, or by a negative number one that has ended. 0 only starts the watchdog."""
        if sys.platform == "win32":
            return
        with self._lock, suppress(BrokenPipeError):
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-S", __file__],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # out of reach of a signal to our whole group
                )
            assert self._process.stdin is not None
            self._process.stdin.write(b"%d\n" % pid)

    def close(self) -> None:
        if self._process:
            self._process.communicate()

    def forget(self) -> None:
        """A forked copy of this process must not keep the pipe open."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
        self._lock, self._process = Lock(), None


def _kill_session(leader: int) -> None:
    """Kill the leader's process group and, where /proc lists them, the rest of its session and their descendants."""
    pids: list[int] = []
    with suppress(OSError):
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208 (this is quicker)
    doomed = {pid for pid in pids if _session(pid) == leader}
    parents = {pid: _parent(pid) for pid in pids} if doomed else {}
    while children := {pid for pid, parent in parents.items() if parent in doomed} - doomed:
        doomed |= children
    for pid in doomed | {leader}:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # a group takes with it what was started since the list was made
    for pid in doomed:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def _session(pid: int) -> int | None:
    with suppress(OSError):
        return os.getsid(pid)
    return None


def _parent(pid: int) -> int | None:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return None


def _watch() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):  # a job scheduler may send these to every process
        signal.signal(ending, signal.SIG_IGN)
    running = set()
    for pid in map(int, sys.stdin):
        if pid > 0:
            running.add(pid)
        running.discard(-pid)
    for pid in running:
        _kill_session(pid)


if __name__ == "__main__":
    _watch()
else:
    _WATCHDOG = _Watchdog()
    atexit.register(_WATCHDOG.close)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_WATCHDOG.forget)
