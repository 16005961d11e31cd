"""No output replaces an input, and none is lost because printing fails."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lautomata import formats, read_network

PYTHON = shlex.quote(sys.executable)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.write(read_network("trunks"), "net.json")
    files = {
        "ev.py": "import helper\nprint(helper.COST)\n",
        "helper.py": "COST = 1\n",
        "model.csv": "1,2\n",
        "trade.toml": "slots = { x = ['a', 'b'] }\n",
        "rush.toml": "[[event]]\noverload = 1.2\n",
        "demands.csv": "source,target,demand\nA,B,9\n",
        "mine.py": "from lautomata.circuit.policies.classical import shortest\nmine = shortest()\n",
        "study.toml": "job = 'circuit'\nnetwork = 'net.json'\n",
        "tuning.toml": f'job = "map"\nproblem = "radar"\nevaluator = "{PYTHON} ev.py"\n',
    }
    for name, text in files.items():
        Path(name).write_text(text)


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "victim"),
    [
        (f"trade trade.toml --evaluator '{PYTHON} ev.py' --csv report.html", "ev.py"),
        (f"trade trade.toml --evaluator '{PYTHON} ev.py' --log report.html", "helper.py"),
        (f"map radar --evaluator '{PYTHON} ev.py --model=model.csv' --csv report.html", "model.csv"),
        ("trade trade.toml --report report.html", "trade.toml"),
        ("circuit net.json --report report.html", "net.json"),
        ("circuit net.json --policy mine.py --report report.html", "mine.py"),
        ("packet net.json --scenario rush.toml --report report.html", "rush.toml"),
        ("info net.json --demands demands.csv --report report.html", "demands.csv"),
        ("convert net.json report.html", "net.json"),
        ("study study.toml --out .", "net.json"),
        ("study study.toml --out .", "study.toml"),
        ("study tuning.toml --out .", "helper.py"),
    ],
)
def test_an_output_that_is_an_input_by_any_name_is_refused(cli, command, victim, link):
    link(victim, "report.html")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = cli(*shlex.split(command))
    assert (status, "is also an input" in err) == (2, True), err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_two_outputs_cannot_be_one_file(cli):
    assert "another output" in cli("trade", "--log", "both.html", "--report", "./both.html").err


@pytest.mark.parametrize(("redirection", "status"), [(">&1 2>&1", 1), (">&- 2>&-", 1), (">/dev/full", 2)])
def test_files_are_written_and_the_status_stands_when_nobody_reads(cli, redirection, status):
    if "/dev/full" in redirection and not Path("/dev/full").exists():
        pytest.skip("this system has no device that is always full")
    words = "map radar --solver heft --limit makespan=1 --minimize money --report page.html --csv table.csv"
    cli(*words.split()[:-4])
    unread, pipe = os.pipe()
    os.close(unread)
    line = f"{PYTHON} -m lautomata {words} {redirection}"
    done = subprocess.run(line, shell=True, stdout=pipe, stderr=subprocess.PIPE, text=True)
    os.close(pipe)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
    assert Path("page.html").read_text(encoding="utf-8").rstrip().endswith("</html>")
    assert len(Path("table.csv").read_text().splitlines()) == 17


def test_a_file_that_cannot_be_written_costs_neither_the_other_nor_the_printed_result(cli, monkeypatch):
    def full_once(number):
        monkeypatch.setattr(os, "fsync", sync)
        raise OSError(28, "No space left on device")

    sync = os.fsync
    monkeypatch.setattr(os, "fsync", full_once)
    status, out, err = cli("map", "radar", "--solver", "heft", "--csv", "table.csv", "--report", "page.html")
    assert (status, "makespan" in out, "table.csv: cannot be written" in err) == (2, True, True)
    assert Path("page.html").exists()


def test_a_design_beyond_the_front_does_not_cost_the_search(cli):
    outcome = cli("trade", "--evaluations", 5, "--iterations", 0, "--design", 99, "--report", "page.html")
    assert (outcome.status, Path("page.html").exists()) == (2, True)
