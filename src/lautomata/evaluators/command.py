"""An external program as an evaluator."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import IO, Any

from lautomata._core.errors import InputError, check_number
from lautomata._core.system.files import PathLike
from lautomata.evaluators import TIMEOUT
from lautomata.evaluators.program_files import ProgramFile, program_files
from lautomata.evaluators.watchdog import supervised

MAX_REPLY_BYTES = 16_000_000
_PULSE_SECONDS = 0.5


class EvaluationError(Exception):
    """One evaluation failed. A search records that and goes on."""


class Command:
    """A program that reads one JSON object on standard input, and prints JSON on standard output.

    `words` is a list, or a string that is split as a shell would; no shell is run. A call that takes longer than
    `timeout` seconds is killed, and so is one whose `pulse`, a function called while it runs, raises an error. No
    process that a call starts outlives it, or this process. Calls may come from several threads.
    """

    def __init__(
        self,
        words: str | Sequence[str],
        *,
        timeout: float = TIMEOUT,
        folder: PathLike | None = None,
        pulse: Callable[[], None] | None = None,
    ) -> None:
        try:
            self.words = shlex.split(words) if isinstance(words, str) else [str(word) for word in words]
        except ValueError as error:
            raise InputError(f"the evaluator cannot be split into words: {error}.") from None
        self.timeout, self.folder = check_number("timeout", timeout, 0, 1e6, above=True), folder
        self._pulse = pulse
        program = self.words[0] if self.words else ""
        if not shutil.which(os.path.join(folder or "", program) if os.sep in program else program):  # noqa: PTH118
            raise InputError(f'the evaluator "{program}" is not a program that can be run. Give its path.')

    def __call__(self, request: Mapping[str, Any]) -> Any:
        """Return the program's parsed answer to `request`, or raise an `EvaluationError`."""
        # Files, unlike pipes, neither fill our memory nor wait for a process that the program started.
        with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as reply, tempfile.TemporaryFile() as errors:
            asked.write(json.dumps(request).encode())
            asked.seek(0)
            if status := self._run(asked, reply, errors):
                errors.seek(max(0, errors.seek(0, os.SEEK_END) - 300))
                said = " ".join(errors.read().decode(errors="replace").split())
                raise EvaluationError(f"the evaluator ended with status {status}. {said}".strip())
            if reply.seek(0, os.SEEK_END) > MAX_REPLY_BYTES:
                raise EvaluationError(f"the evaluator printed more than {MAX_REPLY_BYTES:,} bytes.")
            reply.seek(0)
            try:
                return json.load(reply)
            except (ValueError, RecursionError) as error:
                raise EvaluationError(f"the evaluator did not print JSON: {error}.") from None

    def files(self) -> dict[str, ProgramFile]:
        """Return the files that make up the program, as far as they can be told without running it."""
        return program_files(self.words, Path(self.folder or "").absolute())

    def _run(self, asked: IO[bytes], reply: IO[bytes], errors: IO[bytes]) -> int:
        end = monotonic() + self.timeout
        try:
            with supervised(self.words, stdin=asked, stdout=reply, stderr=errors, cwd=self.folder) as process:
                while (left := end - monotonic()) > 0:
                    if self._pulse:
                        self._pulse()
                    with suppress(subprocess.TimeoutExpired):
                        return process.wait(min(left, _PULSE_SECONDS))
        except OSError as error:
            raise EvaluationError(f"the evaluator could not be started: {error.strerror}.") from None
        raise EvaluationError(f"the evaluator took longer than {self.timeout:g} s.")

    def __repr__(self) -> str:
        return shlex.join(self.words)
