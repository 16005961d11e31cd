"""Machine code on disk is used only when it is whole and current, and a job never needs to write it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lautomata
from lautomata._core.compiling import disk_cache, kernel
from lautomata.automata import moves

P = np.array([0.5, 0.3, 0.2])
DRAW = "import numpy as np; from lautomata.automata.moves import draw; print(draw(np.array([0.5, 0.3, 0.2]), 0.6))"
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX limits")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "_folders", lambda: [tmp_path])
    monkeypatch.setattr(disk_cache, "_warned", False)
    return tmp_path


@pytest.fixture
def package(tmp_path):
    """A copy of the package, for `python` to import."""
    source, ignored = Path(lautomata.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, tmp_path / "lautomata", ignore=ignored)


def python(code, package=None, **variables):
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **{key: str(each) for key, each in variables.items()}}
    if package:
        environment["PYTHONPATH"] = str(package.parent)
    ended = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended


def draws_from_disk(p=P):
    """Draw as a new process would, and tell whether the code came from the disk."""
    draw = kernel(inline=True)(moves.draw.py_func)
    assert draw(p, 0.6) == 1
    return bool(draw.stats.cache_hits)


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "flipped in the checksum": lambda data: flipped(data, 3),
    "flipped in the machine code": lambda data: flipped(data, data.index(b"ELF") + 200 if b"ELF" in data else 999),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_compiled_again_and_replaced(folder, damage):
    assert not draws_from_disk()
    (file,) = folder.iterdir()
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert (draws_from_disk(), draws_from_disk()) == (False, True)


def test_another_signatures_code_is_never_taken(folder):
    draws_from_disk(), draws_from_disk(P.astype(np.float32))
    one, other = folder.iterdir()
    one.write_bytes(other.read_bytes())
    assert sorted([draws_from_disk(), draws_from_disk(P.astype(np.float32))]) == [False, True]


def test_two_writers_of_one_kernel_each_keep_their_own_signature(folder, monkeypatch):
    write = Path.write_bytes

    def overtaken(path, data):
        monkeypatch.setattr(Path, "write_bytes", write)
        write(path, data)
        draws_from_disk(P.astype(np.float32))

    monkeypatch.setattr(Path, "write_bytes", overtaken)
    assert not draws_from_disk()
    assert (draws_from_disk(), draws_from_disk(P.astype(np.float32))) == (True, True)


def test_kernels_run_if_numbas_internals_have_moved(folder, monkeypatch, caplog):
    draws_from_disk()
    monkeypatch.delattr("numba.core.runtime.rtsys")
    assert draws_from_disk()
    monkeypatch.delattr("numba.core.compiler.CompileResult._rebuild")
    monkeypatch.delattr("numba.core.compiler.CompileResult._reduce")
    assert not draws_from_disk()
    assert "cannot be kept" in caplog.text


@posix
def test_a_full_disk_costs_only_a_note(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    ended = python(f"{full}; {DRAW}", NUMBA_CACHE_DIR=tmp_path)
    assert ended.stdout == "1\n"
    assert "cannot be kept" in ended.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_each_folder_is_tried_in_turn_and_none_is_needed(package, tmp_path):
    # Permissions do not stop root, but nobody can make a folder where a file stands.
    (blocked := package / "__pycache__").touch()
    variables = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"], blocked)
    ended = python(DRAW, package, **variables)
    assert ended.stdout == "1\n"
    assert "cannot be kept" in ended.stderr
    variables |= dict.fromkeys(["XDG_CACHE_HOME", "LOCALAPPDATA"], tmp_path / "user")
    assert python(DRAW, package, **variables).stderr == ""
    assert len(list((tmp_path / "user").rglob("*.nbc"))) == 1


def test_a_folder_that_can_only_be_read_is_read(folder, monkeypatch):
    draws_from_disk()
    monkeypatch.setattr(disk_cache, "_folders", lambda: [folder, folder / "missing"])
    assert draws_from_disk()


IMPORTS = {
    "from lautomata.one.two.values import VALUE": "VALUE",
    "from lautomata.one.two import values": "values.VALUE",
    "import lautomata.one.two.values": "lautomata.one.two.values.VALUE",
    "import lautomata.one.two.values as named": "named.TABLE[0]",
    "from .values import *": "helper()",
    "from ..two import values as sibling": "sibling.Pair(1, 2).first",
    "from lautomata.one import VALUE": "VALUE",
    "from importlib import import_module; found = import_module('lautomata.one.two.values').with_default": "found()",
    "": "pair.first",
}
VALUES = """
from collections import namedtuple
import numpy as np
from lautomata._core.compiling import inlined
from lautomata.one.two.deepest import VALUE
TABLE, Pair = np.array([VALUE]), namedtuple("Pair", ["first", "second"][:: 3 - 2 * VALUE])
@inlined
def helper(): return VALUE
@inlined
def with_default(value=VALUE): return value
"""
RUN_ALL = f"""
from importlib import import_module
from lautomata.one.two.values import Pair
kernels = [import_module(f"lautomata.one.two.form{{number}}").read for number in range({len(IMPORTS)})]
print({{read(Pair(1, 2)) for read in kernels}}, {{bool(read.stats.cache_hits) for read in kernels}})
"""


def test_an_edit_is_noticed_however_deep_and_however_imported(package):
    (deep := package / "one" / "two").mkdir(parents=True)
    (deep / "__init__.py").touch()
    (deep.parent / "__init__.py").write_text("from .two.values import VALUE")
    (deep / "values.py").write_text(VALUES)
    for number, (statement, use) in enumerate(IMPORTS.items()):
        kernel = f"from lautomata._core.compiling import kernel\n@kernel\ndef read(pair) -> int: return {use}"
        (deep / f"form{number}.py").write_text(f"{statement}\n{kernel}")
    printed = []
    for value in (1, 1, 2):
        (deep / "deepest.py").write_text(f"VALUE = {value}")
        printed.append(python(RUN_ALL, package).stdout)
    assert printed == ["{1} {False}\n", "{1} {True}\n", "{2} {False}\n"]
