"""Workers on this machine.

They are processes, because setting a run up holds the GIL, and so that a crash costs one run. They are not a pool of
`multiprocessing` or `loky`, whose workers fail all together, outlive a killed parent, and take longer to start.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread

from lautomata._core.errors import InputError
from lautomata.study.definition import Study
from lautomata.study.places import Places
from lautomata.study.sweep import Run, RunOutcome

_Process = subprocess.Popen[bytes]


class LocalWorkers:
    """Up to `count` processes, each started when there is a batch for it."""

    def __init__(self, study: Study, copy: Path, count: int) -> None:
        self._greeting, self._count = pickle.dumps((study, copy)), count
        self._unready = 0
        """The processes started since the last one that got as far as taking work."""
        self._started: list[_Process] = []
        self._idle: list[_Process] = []
        self._answers: SimpleQueue[tuple[_Process, list[Run], list[RunOutcome] | None]] = SimpleQueue()

    def capacity(self) -> int:
        return self._count

    def submit(self, batch: list[Run]) -> None:
        process, greeting = (self._idle.pop(), b"") if self._idle else (self._start(), self._greeting)
        Thread(target=self._ask, args=(process, greeting, batch), daemon=True).start()

    def collect(self) -> tuple[list[Run], list[RunOutcome] | None]:
        process, batch, outcomes = self._answers.get()
        if outcomes is None:
            self._end(process)
            if self._unready > 2 * self._count:
                remedy = "Check the memory that is free, or lower --jobs."
                raise InputError(f"the worker processes end as they start. {remedy}")
        else:
            self._idle.append(process)
        return batch, outcomes

    def close(self) -> None:
        for process in list(self._started):
            self._end(process)

    def _start(self) -> _Process:
        # Each worker has one core. In a session of its own it never sees Ctrl-C, on which a search would return early.
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lautomata.study.execution.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | settings,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._started.append(process)
        self._unready += 1
        return process

    def _ask(self, process: _Process, greeting: bytes, batch: list[Run]) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        outcomes = None
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):  # the ways in which a death shows
            process.stdin.write(greeting + pickle.dumps(batch))
            process.stdin.flush()
            if greeting:
                pickle.load(process.stdout)
                self._unready = 0
            outcomes = pickle.load(process.stdout)
        self._answers.put((process, batch, outcomes))

    def _end(self, process: _Process) -> None:
        self._started.remove(process)
        with suppress(OSError), process:
            process.kill()


@contextmanager
def local_workers(study: Study, count: int) -> Iterator[LocalWorkers]:
    with TemporaryDirectory(prefix="lautomata-") as copy:
        try:
            Places(study.folder, Path(copy)).unpack(study.files)
        except OSError as error:
            raise InputError(f"{copy}: cannot hold the workers' files: {error.strerror}. Set TMPDIR.") from None
        with closing(LocalWorkers(study, Path(copy), count)) as workers:
            yield workers
