"""Tells whether a user's program is still the one that gave the results that are kept."""

import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lautomata._core.errors import InputError
from lautomata.evaluators.program_files import ProgramFile

Digests = Mapping[str, str | None]
"""Each file's SHA-256 by its name, or None for one that the program writes."""


class Fingerprint:
    """The `digests` of a program's files, as they were when it was made."""

    def __init__(self, files: Mapping[str, ProgramFile]) -> None:
        self.files = files
        self._stamps = {name: _stamp(file.path) for name, file in files.items()}
        found = {name: _digest(file.path) for name, file in files.items()}
        self.digests: dict[str, str | None] = {name: digest for name, digest in found.items() if digest}

    def refresh(self) -> None:
        """Refuse code that has been edited since. Any other file that changes is taken for the program's output."""
        for name, file in self.files.items():
            if not self.digests.get(name) or (stamp := _stamp(file.path)) == self._stamps[name]:
                continue
            if (digest := _digest(file.path)) != self.digests[name]:
                if not file.is_run:
                    self.digests[name] = None
                    logging.getLogger("lautomata").warning(
                        f"Note: {name} changed during the run, so it is taken for an output and no longer compared."
                    )
                elif digest:
                    raise InputError(
                        f"{name} was edited during the run, so the results from then on are not kept. "
                        "Undo the edit and resume, or start again elsewhere."
                    )
            self._stamps[name] = stamp


def changed(old: Digests, new: Digests) -> list[str]:
    """Word the files that differ. One that has come or gone is none, since that is how failures are often mended.

    >>> changed({"a.py": "1", "b.py": "2", "trace": None}, {"a.py": "3", "trace": "4", "licence": "5"})
    ['the file a.py has changed']
    """
    return [f"the file {name} has changed" for name in old if old[name] and new.get(name) not in (None, old[name])]


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()


def _digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None
