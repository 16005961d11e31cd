import csv
import io
import os
import stat

import pytest
from hypothesis import example, given, strategies as st
from pydantic import BaseModel, ConfigDict

from lautomata import InputError, Router, formats, read_network, read_problem
from lautomata._core.schemas import validated
from lautomata._core.system import files


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_as_editors_save_it(saved, caplog, encoding):
    assert files.read_text(saved("Málaga,Zürich\r\nBesançon,Köln\r\n", encoding)) == "Málaga,Zürich\nBesançon,Köln\n"
    assert ("Windows-1252" in caplog.text) == (encoding == "cp1252")


@example("A→B")
@example("€5 µs")
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=30))
def test_utf_8_is_never_taken_for_anything_else(name):
    text = f"source,target\n{name},B\n"
    assert files.decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_counts(encoding):
    assert files.decode(("a,b\n" * 100_000 + "Köln").encode(encoding)).endswith("Köln")


def test_a_huge_file_is_refused_unread(saved):
    os.truncate(path := saved(""), files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="128 MiB"):
        files.read_json(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\nb =\xa02", r"not valid TOML: .*line 2.* in 'b =\\xa02'"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a." * 5000 + "a = 1", "100 levels"),
        ("a = " + "9" * 5000, "thousands of digits"),
    ],
    ids=range(4),
)
def test_wrong_toml(saved, text, message):
    with pytest.raises(InputError, match=message):
        files.read_toml(saved(text))


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")
    price: float


class Study(BaseModel):
    model_config = ConfigDict(extra="forbid")
    parts: dict[str, list[Part] | None]


def test_keys_in_another_case_are_accepted():
    data = {"Parts": {"DSP": [{"PRICE": 3}]}}
    assert validated(Study, data).parts == {"DSP": [Part(price=3)]}
    assert data == {"Parts": {"DSP": [{"PRICE": 3}]}}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"parts": {"dsp": [{"prise": 3}]}}, r'parts.dsp\[0\]: unknown key "prise". Did you mean "price"\?'),
        ({"parts": {"dsp": [{"price": 3, "Price": 4}]}}, 'unknown key "Price"'),
        ({"parts": {"dsp": [{"price": "low"}]}}, r"parts.dsp\[0\].price: .* \(found 'low'\)"),
        ({}, 'the top level: the key "parts" is missing'),
    ],
)
def test_misfits_are_named(data, message):
    with pytest.raises(InputError, match=message):
        validated(Study, data)


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = saved("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        files.write_text(path, "new")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="folder or a device"):
        files.write_text(tmp_path / "pipe", "text")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400, 0o666])
@pytest.mark.parametrize(
    "write",
    [
        Router(["a", "b"]).save,
        lambda path: formats.write(read_network("trunks"), path),
        lambda path: formats.write(read_problem("radar"), path),
    ],
)
def test_a_replaced_file_keeps_its_mode_even_while_it_is_written(tmp_path, monkeypatch, write, mode):
    (path := tmp_path / "private.json").write_text("old")
    (link := tmp_path / "link.json").symlink_to(path)
    path.chmod(mode)
    drafts = []
    monkeypatch.setattr(os, "fsync", lambda number: drafts.append(os.fstat(number)))
    write(link)
    assert [stat.S_IMODE(status.st_mode) for status in (*drafts, path.stat())] == [mode, mode]
    assert (path.read_text()[0], link.is_symlink()) == ("{", True)


def test_a_new_file_gets_the_usual_mode(saved):
    usual = saved("")
    files.write_text(usual.with_name("new"), "text")
    assert usual.with_name("new").stat().st_mode == usual.stat().st_mode


@example("a\r=2+2")
@given(st.text("a=+-@,;\"' \t\r\n"))
def test_any_name_stays_one_cell_and_is_no_formula(name):
    text = files.csv_text(["task", "end"], [[name, 1]])
    _, (cell, end) = csv.reader(io.StringIO(text, newline=""))
    assert (cell in (name, f"'{name}"), end) == (True, "1")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
