"""Reading users' files, and writing ours whole or not at all.

The readers leave naming the file to `errors.located`.
"""

import csv
import io
import json
import logging
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import deepcopy
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args

from lautomata.errors import InputError, suggest

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound="BaseModel")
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


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, for a note.

    >>> counted(1, "link"), counted(1200, "link")
    ('1 link', '1,200 links')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(names: Iterable[str], few: int = 5) -> str:
    """List the first few of `names`."""
    listed = list(names)
    return ", ".join(listed[:few]) + (f" and {len(listed) - few:,} more" if len(listed) > few else "")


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


def validated(model: type[Model], data: object) -> Model:
    """Return `data` as a pydantic `model`, or name the first place where it does not fit.

    Where the model forbids unknown keys, one in another letter case is accepted, and a misspelt one is named.
    """
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        errors = error.errors(include_url=False)
    # A misspelt key also makes the right one go missing, and is the more useful of the two to hear of.
    unknown = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    if not unknown:
        raise InputError(_described(errors[0]))
    with suppress(RecursionError):
        data = deepcopy(data)
    for *place, key in unknown:
        known = _keys_at(model, place)
        if not _respell(data, place, str(key), known):
            raise InputError(f'{_dotted(place)}: unknown key "{key}". {suggest(key, known)}')
    return validated(model, data)


def _described(error: "ErrorDetails") -> str:
    if error["type"] == "missing" and isinstance(key := error["loc"][-1], str):
        return f'{_dotted(error["loc"][:-1])}: the key "{key}" is missing.'
    cause = "Input should hold keys and values" if error["type"] == "model_type" else error["msg"]
    found = "" if isinstance(error["input"], dict | list) else f" (found {error['input']!r:.60})"
    return f"{_dotted(error['loc'])}: {cause.removeprefix('Value error, ').rstrip('.')}{found}."


def _dotted(place: Sequence[int | str]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return path.removeprefix(".") or "the top level"


def _keys_at(model: "type[BaseModel]", place: Sequence[int | str]) -> list[str]:
    fields = [(field.alias or name, field) for name, field in model.model_fields.items()]
    for part in place:  # a part that is no field is a position, a user's key or a member of a union
        inner = [found for name, field in fields if name == part for found in _models_in(field.annotation)]
        fields = [(field.alias or name, field) for one in inner for name, field in one.model_fields.items()] or fields
    return [name for name, _ in fields]


def _models_in(annotation: Any) -> Iterator["type[BaseModel]"]:
    if hasattr(annotation, "model_fields"):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _respell(data: Any, place: Sequence[int | str], key: str, known: Collection[str]) -> bool:
    for part in place:
        with suppress(LookupError, TypeError):
            data = data[part]
    right = key.strip().lower()
    if right not in known or not isinstance(data, dict) or key not in data or right in data:
        return False
    data[right] = data.pop(key)
    return True


def read_table(path: PathLike, required: Collection[str], *, max_rows: int = MAX_RECORDS) -> "CsvTable":
    """Read a CSV file whose header holds the `required` names, which are given in lower case."""
    header = find_header(read_text(path), lambda names: all(name in names for name in required))
    if header is None:
        raise InputError(f"has no header row with the columns {', '.join(required)}.")
    return CsvTable(header, max_rows)


class CsvHeader(NamedTuple):
    """A header that was found on a `line`. `text` runs from there to the end of the file."""

    names: list[str]
    separator: str
    line: int
    text: str


def find_header(text: str, accept: Callable[[list[str]], bool]) -> CsvHeader | None:
    """Find the first row whose names, in lower case and without units, are accepted.

    >>> table = CsvTable(find_header("Parts\\n\\nName;Price (EUR)\\ndsp;6,5\\n", lambda names: "name" in names))
    >>> table.texts("name"), table.numbers("price"), table.unit("price")
    (['dsp'], [6.5], 'EUR')
    """
    from clevercsv import Sniffer

    for line in islice(re.finditer(r"(?m)^[^\w\n]*+\w.*", text), 50):
        # Only the header is shown to the sniffer, because a title or decimal commas would mislead it.
        dialect = Sniffer().sniff(line[0][:500], delimiters=[",", ";", "\t", "|"])
        separator = (dialect and dialect.delimiter) or ","
        with suppress(csv.Error):
            cells = next(csv.reader([line[0][:1_000_000]], delimiter=separator, skipinitialspace=True))
            if accept(names := list(map(bare_name, cells))):
                return CsvHeader(names, separator, text.count("\n", 0, line.start()) + 1, text[line.start() :])
    return None


def bare_name(cell: str) -> str:
    """Return a column's name as it is looked up: in lower case, and without a unit."""
    return _heading(cell)[0]


def _heading(cell: str) -> tuple[str, str | None]:
    """Split `Delay (ms)` into `delay` and `ms`."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    match = re.fullmatch(r"([^(\[]+)[(\[]([^()\[\]]*)[)\]]", cell)
    return (match[1].strip().casefold(), match[2].strip()) if match else (cell.casefold(), None)


_BLANKS = ("", "-", "n/a")
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_NUMBER = {
    mark: re.compile(rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")
    for mark, other in (".,", ",.")
}


class CsvTable:
    """The rows under a header. Ask for a column by its name in lower case, or by its position."""

    def __init__(self, header: CsvHeader, max_rows: int = MAX_RECORDS) -> None:
        text, separator, lines_above = header.text, header.separator, header.line - 1
        check_size("cells", text.count(separator), MAX_VALUES)
        self._separator = separator
        self._used: set[int] = set()
        self._rows: list[list[str]] = []
        self.lines: list[int] = []
        """Each row's line in the file."""
        lines = (match[0] for match in re.finditer(r".*\n|.+", text))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            self.header = [_tidy(cell) for cell in next(reader)]
            """The names as the file spells them."""
            for row in reader:
                if "".join(row).strip(" \t\xa0-=`") and not (row[0].startswith("# ") and not any(row[1:])):
                    self._rows.append(row)
                    self.lines.append(lines_above + reader.line_num)
                    check_size("rows", len(self.lines), max_rows)
        except csv.Error as error:
            raise InputError(f"line {lines_above + reader.line_num}: not valid CSV: {error}.") from None
        self.names = [bare_name(cell) for cell in self.header]
        for line, row in zip(self.lines, self._rows, strict=True):
            if "".join(row[len(self.header) :]).strip():
                raise InputError(
                    f"line {line}: has {len(row)} cells, but the header has {len(self.header)}. "
                    f'Put quotes round a cell that holds "{separator}".'
                )
        self._notes = self._drop_totals()

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def unit(self, column: str | int) -> str | None:
        """Return what stands in brackets after a column's name."""
        return _heading(self.header[self._index(column)])[1]

    def cells(self, column: int) -> list[str]:
        """Return a column's filled cells, to see what it holds. That does not count as using it."""
        return [cell for row in self._rows for cell in row[column : column + 1] if cell.strip().lower() not in _BLANKS]

    def is_numeric(self, column: int) -> bool:
        """Tell whether most of a column's cells start like numbers. `numbers` then names any that is not one."""
        cells = self.cells(column)
        return 2 * sum(bool(re.match(r"\W*\d", cell)) for cell in cells) >= len(cells) > 0

    def texts(self, column: str | int, *, required: bool = True) -> list[str]:
        index = self._index(column)
        self._used.add(index)
        cells = []
        for line, row in zip(self.lines, self._rows, strict=True):
            if index >= len(row) or not ((cell := _tidy(row[index])) or not required):
                raise InputError(f'line {line}: the cell under "{self.header[index]}" is missing.')
            cells.append(cell)
        return cells

    def numbers(self, column: str | int, *, required: bool = False, low: float = -math.inf) -> list[float | None]:
        """Return a column's figures. An empty cell, a dash or `n/a` gives None, as does an absent column."""
        if isinstance(column, str) and column not in self and not required:
            return [None] * len(self.lines)
        figures = []
        for line, cell in zip(self.lines, self.texts(column, required=required), strict=True):
            try:
                figure = None if not required and cell.lower() in _BLANKS else self._number(cell)
                if figure is not None and figure < low:
                    raise InputError(f"must be at least {low:g}.")
            except InputError as error:
                name = self.header[self._index(column)]
                raise InputError(f'line {line}: "{cell:.40}" under "{name}" {error}') from None
            figures.append(figure)
        return figures

    def notes(self) -> list[str]:
        """Say what was left out. Call it after reading the columns that are of use."""
        unused = [
            f'"{name}"' if name else f"number {index + 1}"
            for index, name in enumerate(self.header)
            if index not in self._used and (name or any(any(row[index : index + 1]) for row in self._rows))
        ]
        return self._notes + [f"Ignored these columns: {', '.join(unused)}."] * bool(unused)

    def _index(self, column: str | int) -> int:
        if isinstance(column, int):
            return column
        if (count := self.names.count(column)) != 1:
            raise InputError(f'the header must have one column named "{column}", but has {count}.')
        return self.names.index(column)

    def _number(self, cell: str) -> float:
        if not cell.isascii():
            cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
        doubt = _TWO_READINGS.fullmatch(cell)
        for mark in self._decimal_mark(doubt[1]) if doubt else ".,":
            if _NUMBER[mark].fullmatch(cell):
                with suppress(ValueError):
                    if math.isfinite(figure := float(re.sub(rf"[^-+\deE{mark}]", "", cell).replace(",", "."))):
                        return figure
        raise InputError("is not a number. Write a plain figure, without a unit.")

    def _decimal_mark(self, mark: str) -> str:
        """Settle whether `mark`, in a cell such as 1,234, sets off decimals or thousands."""
        if len(self._marks_shown) == 1:
            return self._marks_shown
        if mark == ("," if self._separator == ";" else "."):
            return mark
        raise InputError("may have decimals or thousands. Leave out a thousands mark, or add a 0 to the decimals.")

    @cached_property
    def _marks_shown(self) -> str:
        """The decimal marks of the cells that can be read in one way only."""
        cells = {cell.strip() for row in self._rows for cell in row}
        clear = [cell for cell in cells if not _TWO_READINGS.fullmatch(cell)]
        return "".join(mark for mark in ".," if any(mark in cell and _NUMBER[mark].fullmatch(cell) for cell in clear))

    def _drop_totals(self) -> list[str]:
        """Leave out a last row that is called Total and does hold a column's sum."""
        if len(self._rows) > 2 and _tidy(self._rows[-1][0]).casefold().rstrip("s:") in ("total", "sum"):
            for index in range(1, len(self._rows[-1])):
                with suppress(InputError, IndexError):
                    *figures, last = (self._number(row[index].strip() or "0") for row in self._rows)
                    if last and math.isclose(sum(figures), last, rel_tol=1e-4):
                        self._rows.pop()
                        return [f"Ignored the totals in line {self.lines.pop()}."]
        return []


def _tidy(cell: str) -> str:
    """Make names that look the same compare the same."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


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
