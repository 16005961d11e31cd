"""Reading users' files, and writing ours whole or not at all.

The readers leave naming the file to `errors.located`.
"""

import csv
import io
import json
import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from lautomata.errors import InputError

PathLike = str | os.PathLike[str]

MAX_BYTES = 128 * 2**20
MAX_TOML_BYTES = 2**20
MAX_DEPTH = 100
MAX_RECORDS = 2_500_000
"""Lines of text, elements of XML, or objects and arrays of JSON."""
MAX_VALUES = 10_000_000
"""Cells of a table, or values of JSON."""


_recorded: ContextVar[dict[Path, bytes]] = ContextVar("recorded")


@contextmanager
def recording() -> Iterator[dict[Path, bytes]]:
    """Collect every file that the readers open inside the block, such as one that another file names."""
    token = _recorded.set({})
    try:
        yield _recorded.get()
    finally:
        _recorded.reset(token)


def read_bytes(path: PathLike, limit: int = MAX_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size or limit  # a pipe has none
            if size <= limit and len(data := file.read(size + 1)) <= limit:
                _recorded.get({})[Path(path)] = data
                return data
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}.") from None
    raise InputError(f"is larger than the limit of {limit // 2**20} MiB.")


def read_text(path: PathLike) -> str:
    """Return a file's text, with every line ending in a line feed."""
    return decode(read_bytes(path))


def decode(data: bytes) -> str:
    """Return the text in UTF-8, UTF-16 or Windows-1252, which is what editors and spreadsheets save."""
    import chardet

    # Left to choose among all code pages, a detector takes a short Western file for a Baltic one.
    likely = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=likely, compat_names=False)["encoding"]
    try:
        text = data.decode(encoding or "utf-8").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not text. Save the file as plain text or CSV, in UTF-8.") from None
    if "\0" in text:
        raise InputError("holds NUL bytes, as workbooks and archives do. Save it as plain text or CSV, in UTF-8.")
    if encoding == "cp1252" and not text.isascii():
        logging.getLogger("lautomata").warning("Note: Read a file as Windows-1252. If names look wrong, use UTF-8.")
    check_size("lines", text.count("\n"), MAX_RECORDS)
    return text


def check_size(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"has more than the limit of {limit:,} {what}.")


def read_json(path: PathLike) -> Any:
    return parse_json(read_bytes(path))


def parse_json(data: bytes) -> Any:
    check_size("objects and arrays", data.count(b"{") + data.count(b"["), MAX_RECORDS)
    check_size("values", data.count(b","), MAX_VALUES)
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        cause = "the file ends too soon" if error.pos >= len(error.doc.rstrip()) else error.msg.removesuffix(" at")
        if near := error.doc[error.pos : error.pos + 20].strip(" \r\n"):
            cause += f" at {near!r}"
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON: {cause}.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not {error.encoding.upper()}. Save the file as UTF-8.") from None
    except InputError:
        raise
    except (RecursionError, ValueError) as error:
        raise _past_python(error) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f'the key "{key:.60}" stands twice in the object that begins {dict(pairs[:1])!r:.80}.')
    return entries


def read_toml(path: PathLike) -> dict[str, Any]:
    import tomllib

    text = decode(read_bytes(path, MAX_TOML_BYTES))
    # The parser's memory grows with the square of the parts in a dotted key.
    part = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
    if re.search(rf"(?m)(?:^[ \t]*+\[*+|[{{,])(?:{part}){{{MAX_DEPTH}}}", text):
        raise InputError(f"has a key nested deeper than the limit of {MAX_DEPTH} levels.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Shown with its escapes, the line gives away what an editor hides, such as a no-break space.
        lines = [
            text.split("\n")[int(number) - 1] for number in re.findall(r"at line (\d+), column \d+\)$", str(error))
        ]
        raise InputError(f"not valid TOML: {error}{''.join(f' in {line!r:.80}' for line in lines)}.") from None
    except (RecursionError, ValueError) as error:
        raise _past_python(error) from None


def _past_python(error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"is nested too deeply. Keep within {MAX_DEPTH} levels.")
    return InputError("holds a number with thousands of digits.")


def write_text(path: PathLike, text: str) -> None:
    """Replace a file in one step, so that a crash or a full disk never leaves half of it."""
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not os.path.isfile(target):  # noqa: PTH110, PTH113 (these never raise)
        raise InputError(f"{path}: cannot be written: it is a folder or a device. Name a file.")
    draft = target.with_name(f".lautomata-{os.urandom(8).hex()}")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a CSV table in which no text is taken for a formula by a spreadsheet.

    >>> print(csv_text(["name", "cost"], [["=1+1", -2]]))
    name,cost
    '=1+1,-2
    """
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_inert(cell) for cell in row] for row in (header, *rows))
    return text.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
