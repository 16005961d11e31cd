"""The log of evaluations: a header, then one line of JSON for each, written as it finishes."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

from filelock import lock_descriptor

from lautomata._core.errors import InputError, located
from lautomata._core.records import ClosedRecord
from lautomata._core.reporting.wording import some
from lautomata._core.schemas import validated
from lautomata._core.system.files import PathLike, parse_json, write_text
from lautomata.evaluators.fingerprint import changed
from lautomata.evaluators.identity import Identity

FORMAT, VERSION = "lautomata-trade-log", 2
_MAX_LINE = 2**26
_ELSEWHERE = "Name another file, or remove this one."


class _Evaluator(ClosedRecord):
    name: str
    code: str | None
    files: dict[str, str | None]


class Log:
    """Opens or starts the log of a search for the given `subject`. `entries` are those found, by line number."""

    def __init__(self, path: PathLike, subject: Mapping[str, Any]) -> None:
        self.path, self._lock = path, Lock()
        self.entries: dict[int, Any] = {}
        self._header = json.loads(_line({"format": FORMAT, "version": VERSION, **subject}))
        self._evaluator: Identity | None = None
        with located(path):
            self._file = self._opened()
            try:
                self._read()
            except BaseException:
                self.close()
                raise

    def adopt(self, evaluator: Identity) -> list[str]:
        """Take on an evaluator, unless the scores here are another's. Return any notes."""
        known, notes = self._header.get("evaluator"), []
        scored = any("metrics" in entry for entry in self.entries.values())
        with located(self.path):
            if scored and known is None:
                notes.append(f"{self.path} did not say which evaluator made it, so it is taken for {evaluator.name}.")
            elif scored:
                old = validated(_Evaluator, known)
                changes = changed(old.files, evaluator.files.digests)
                if old.name != evaluator.name:
                    changes = [f"it was made by {old.name}"]
                elif old.code != evaluator.code:
                    changes = [f"the function {old.name}, or the release of Python, has changed"]
                if changes:
                    raise InputError(f"is the log of another evaluator: {some(changes)}. {_ELSEWHERE}")
                evaluator.files.digests |= old.files
            self._evaluator = evaluator
            if not (scored and known):  # else a file that is new may be an output, which the next evaluation shows
                self._name_evaluator()
        return notes

    def write(self, entry: Mapping[str, Any]) -> None:
        """Add a line. It may be called from any thread."""
        with self._lock, located(self.path):
            self._name_evaluator()
            self._append(entry)

    def close(self) -> None:
        with suppress(OSError):  # a failed write has been reported
            self._file.close()

    def _opened(self) -> BinaryIO:
        """Open the file, and keep other searches out of it."""
        try:
            if Path(self.path).exists() and not Path(self.path).is_file():
                raise InputError("is a folder or a device. Name a file for the log.")
            file = Path(self.path).open("a+b")  # noqa: SIM115 (it lives as long as the search)
        except OSError as error:
            raise InputError(f"cannot be opened: {error.strerror}.") from None
        # The log itself is locked, so no other file is left beside it. One without links has just been replaced.
        if lock_descriptor(file.fileno(), blocking=False) and os.fstat(file.fileno()).st_nlink:
            return file
        file.close()
        raise InputError("another search is writing this log. Wait for it, or name another file.")

    def _read(self) -> None:
        """Load the entries, and cut off a line that a crash left unfinished."""
        self._file.seek(0)
        first = self._file.readline(_MAX_LINE)
        if not first.endswith(b"\n") and any(_line(self._header | {"version": n}).startswith(first) for n in (1, 2)):
            self._file.truncate(0)
            self._append(self._header)
            return
        self._header, whole = _checked_header(first, self._header), len(first)
        for number, line in enumerate(self._file, 2):
            if line.endswith(b"\n"):
                whole += len(line)
                try:
                    self.entries[number] = parse_json(line)
                except InputError:
                    remedy = "Remove it, and that design is scored again."
                    raise InputError(f"line {number}: is damaged. {remedy}") from None
        self._file.truncate(whole)

    def _append(self, entry: Mapping[str, Any]) -> None:
        try:
            self._file.write(_line(entry))
            self._file.flush()
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}.") from None

    def _name_evaluator(self) -> None:
        """Bring the header up to date, which also migrates a log of version 1. The other lines stay as they are."""
        if self._evaluator is None:
            return
        self._evaluator.files.refresh()
        header = self._header | {"version": VERSION, "evaluator": self._evaluator.to_dict()}
        if header != self._header:
            self._file.seek(0)
            rest = self._file.read().partition(b"\n")[2]
            if sys.platform == "win32":  # which does not replace an open file
                self.close()
            write_text(self.path, (_line(header) + rest).decode(errors="replace"))
            with self._file:  # the old file keeps its lock until the new one has it
                self._file, self._header = self._opened(), header


def _line(entry: Mapping[str, Any]) -> bytes:
    return json.dumps(entry).encode() + b"\n"


def _checked_header(line: bytes, wanted: Mapping[str, Any]) -> dict[str, Any]:
    found = None
    with suppress(InputError):
        found = parse_json(line)
    if not (isinstance(found, dict) and found.get("format") == FORMAT and line.endswith(b"\n")):
        raise InputError("is not the log of a trade, and is left as it is. Name another file.")
    if (version := found.get("version")) not in range(1, VERSION + 1):
        raise InputError(f"is a log of version {version!s:.20}, but this lautomata reads up to {VERSION}. Upgrade it.")
    for key, value in wanted.items():
        if key != "version" and found.get(key) != value:
            raise InputError(f"is the log of a search with other {key}. {_ELSEWHERE}")
    return found
