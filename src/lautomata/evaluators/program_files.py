"""Finds the files on which a user's program depends, without running it."""

import ast
import os
import re
import shutil
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

_SCRIPTS = {".py", ".sh", ".bash", ".pl", ".pm", ".rb", ".js", ".mjs", ".r", ".jl", ".m", ".lua", ".tcl", ".awk"}
_LIBRARIES = {".so", ".dylib", ".dll", ".jar"}
_INTERPRETER = re.compile(r"(python|pypy|(ba|da|z)?sh|env|perl|ruby|node|Rscript|julia|java|lua|tclsh)[\d.]*(\.exe)?")
_SYSTEM = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")
_IMPORTERS = ("import_module", "__import__", "run_module")
_MAX_FILES, _MAX_SOURCE_BYTES = 2_000, 2**22


class ProgramFile(NamedTuple):
    path: Path
    is_run: bool
    """Whether it is known to be run as code. Any other may be data, or even something that the program writes."""


def program_files(words: Sequence[str], folder: Path) -> dict[str, ProgramFile]:
    """Return the files of a command that runs in `folder`, by their paths as seen from there.

    They are the program, the files that its words name, the Python modules that these import from beside them or from
    PYTHONPATH, and the scripts and programs that a script names. Interpreters and installed packages are left out.
    """
    finder = _Finder(folder)
    program, *arguments = words
    if not _INTERPRETER.fullmatch(Path(program).name):
        if os.sep not in program and (found := shutil.which(program)):
            finder.add(Path(found), is_run=True, name=program)
        else:
            finder.add(Path(program), is_run=True)
    for before, word in pairwise([program, *arguments]):
        if before in ("-m", "-c"):
            finder.follow_python(f"import {word}.__main__" if before == "-m" else word, Path(), [Path()])
        for path in (Path(word), Path(word, "__main__.py"), Path(word.partition("=")[2])):
            is_script = path.suffix.lower() in _SCRIPTS or bool(_INTERPRETER.fullmatch(Path(before).name))
            finder.add(path, is_run=is_script and not any(each.is_run for each in finder.files.values()))
        finder.follow_names(word, Path())  # it may be a line for a shell
    return finder.finished()


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


class _Finder:
    """Paths stay relative wherever the command's are, so that its folder can move."""

    def __init__(self, folder: Path) -> None:
        self.files: dict[str, ProgramFile] = {}
        self._folder, self._unread = folder, deque[tuple[Path, list[Path] | None]]()
        self._python_path = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]

    def add(self, path: Path, *, is_run: bool, name: str | None = None, roots: list[Path] | None = None) -> None:
        """Take a file, if there is one. `roots` are the folders in which a module's own imports are looked for."""
        name = name or Path(os.path.normpath(path)).as_posix()
        if name in self.files or len(self.files) == _MAX_FILES or _INTERPRETER.fullmatch(path.name):
            return
        if os.path.isfile(self._folder / path):  # noqa: PTH113 (this never raises)
            self.files[name] = ProgramFile(self._folder / path, is_run)
            if is_run or self._is_code(path):
                self._unread.append((path, roots))

    def finished(self) -> dict[str, ProgramFile]:
        while self._unread:
            path, roots = self._unread.popleft()
            with suppress(OSError), (self._folder / path).open("rb") as file:
                if b"\0" in (source := file.read(_MAX_SOURCE_BYTES)):
                    continue
                # Python looks beside the file to which a link leads.
                home = (self._folder / path).resolve().parent if (self._folder / path).is_symlink() else path.parent
                if not self.follow_python(source, home, roots or [home]):
                    self.follow_names(re.sub(r"(?m)^\s*#.*", "", source.decode(errors="replace")), home, path.suffix)
        return self.files

    def follow_names(self, text: str, home: Path, suffix: str = "") -> None:
        """Take the scripts and programs that `text` names. Many languages leave out their own `suffix`."""
        for word in dict.fromkeys(re.findall(r"[\w./+-]+", text)):
            for path in (Path(word), home / word.lstrip("/"), home / (word.lstrip("/") + suffix)):
                if self._is_code(path) and not word.startswith(_SYSTEM):
                    self.add(path, is_run=False)

    def follow_python(self, source: str | bytes, home: Path, roots: list[Path]) -> bool:
        """Take what `source` imports or names, and return whether it is Python."""
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError, RecursionError):
            return False
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        texts = [value for value in constants if isinstance(value, str)]
        if any(isinstance(node, ast.Attribute) and ast.unparse(node) == "sys.path" for node in nodes):
            named = (base / text for text in ("", *texts) for base in (home, home / "..", Path()))
            roots = list(dict.fromkeys([*roots, *(path for path in named if os.path.isdir(self._folder / path))]))  # noqa: PTH112
        for level, module in (found for node in nodes for found in _imports(node)):
            for root in [home.joinpath(*[".."] * (level - 1))] if level else [*roots, *self._python_path]:
                if self._add_module(root, module, roots):
                    break
        self.follow_names(" ".join(texts), home)
        return any(isinstance(node, ast.Import | ast.ImportFrom | ast.Call | ast.FunctionDef) for node in nodes)

    def _add_module(self, root: Path, module: str, roots: list[Path]) -> bool:
        """Take a module with the packages above it, and return whether `root` holds it. "*" is any there."""
        if module.partition(".")[0] == "lautomata" or is_installed(root):
            return False
        parts, found = module.split("."), list[Path]()
        for stem in ("/".join(parts[: depth + 1]) for depth in range(len(parts))):
            for pattern in (f"{stem}.py", f"{stem}/__init__.py", f"{stem}.so", f"{stem}.*.so"):
                found += sorted((self._folder / root).glob(pattern))
        for path in found:
            self.add(root / path.relative_to(self._folder / root), is_run=module != "*", roots=roots)
        return bool(found)

    def _is_code(self, path: Path) -> bool:
        return path.suffix.lower() in _SCRIPTS | _LIBRARIES or (
            not path.suffix and "\0" not in str(path) and os.access(self._folder / path, os.X_OK)
        )


def _imports(node: ast.AST) -> Iterator[tuple[int, str]]:
    """Yield each module that a node may import, after the number of its leading dots."""
    match node:
        case ast.Import(names=names):
            yield from ((0, each.name) for each in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            for each in names:
                yield level, ".".join(filter(None, [module, each.name.replace("*", "__init__")]))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[first, *_]) if name in _IMPORTERS:
            named = first.value if isinstance(first, ast.Constant) else None
            is_known = isinstance(named, str) and all(map(str.isidentifier, named.split(".")))
            yield 0, str(named) if is_known else "*"
