"""The log of evaluations: a header, then one line of JSON for each, written as it finishes."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from lautomata.errors import InputError, located
from lautomata.files import PathLike, parse_json

FORMAT, VERSION = "lautomata-trade-log", 1
_MAX_LINE = 2**26


class Log:
    """Opens or starts the log of a search for the given `subject`. `entries` are those found, by line number."""

    def __init__(self, path: PathLike, subject: Mapping[str, Any]) -> None:
        self.path, self._lock = path, Lock()
        self.entries: dict[int, Any] = {}
        header = {"format": FORMAT, "version": VERSION, **subject}
        try:
            if Path(path).exists() and not Path(path).is_file():
                raise InputError(f"{path}: is a folder or a device. Name a file for the log.")
            self._file = Path(path).open("a+b")  # noqa: SIM115 (it lives as long as the search)
        except OSError as error:
            raise InputError(f"{path}: cannot be opened: {error.strerror}.") from None
        try:
            with located(path):
                self._claim()
                fresh = self._read(header)
            if fresh:
                self.write(header)
        except BaseException:
            self.close()
            raise

    def write(self, entry: Mapping[str, Any]) -> None:
        """Add a line. It may be called from any thread."""
        with self._lock:
            try:
                self._file.write(_line(entry))
                self._file.flush()
            except OSError as error:
                raise InputError(f"{self.path}: cannot be written: {error.strerror}.") from None

    def close(self) -> None:
        with suppress(OSError):  # a failed write has been reported
            self._file.close()

    def _claim(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError("another search is writing this log. Wait for it, or name another file.") from None

    def _read(self, header: Mapping[str, Any]) -> bool:
        """Load the entries, and cut off a line that a crash left unfinished. Return whether a header is needed."""
        self._file.seek(0)
        first = self._file.readline(_MAX_LINE)
        if not first.endswith(b"\n") and _line(header).startswith(first):
            self._file.truncate(0)
            return True
        _check_header(first, header)
        whole = len(first)
        for number, line in enumerate(self._file, 2):
            if line.endswith(b"\n"):
                whole += len(line)
                try:
                    self.entries[number] = parse_json(line)
                except InputError:
                    raise InputError(
                        f"line {number}: is damaged. Remove it, and that design is scored again."
                    ) from None
        self._file.truncate(whole)
        return False


def _line(entry: Mapping[str, Any]) -> bytes:
    return json.dumps(entry).encode() + b"\n"


def _check_header(line: bytes, header: Mapping[str, Any]) -> None:
    found = None
    with suppress(InputError):
        found = parse_json(line)
    if not (isinstance(found, dict) and found.get("format") == FORMAT and line.endswith(b"\n")):
        raise InputError("is not the log of a trade, and is left as it is. Name another file.")
    if found.get("version") != VERSION:
        raise InputError(f"is a log of version {found.get('version')!s:.20}, but this lautomata reads {VERSION}.")
    for key, value in json.loads(_line(header)).items():
        if found.get(key) != value:
            raise InputError(f"is the log of a search with other {key}. Name another file, or remove this one.")
