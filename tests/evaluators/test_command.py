"""Which files make up an evaluator, and what becomes of its processes."""

import os
import signal
import subprocess
import sys

import pytest

from lautomata import InputError
from lautomata.mapping import Command, EvaluationError

FILES = {
    "sim/ev.py": '"""See plots.py."""\nimport json, helper\nfrom parts import gear\nopen("mode.txt")\n',
    "sim/helper.py": "import subprocess, shared\nsubprocess.run(['sh', 'inner.sh'])\n",
    "sim/inner.sh": "# not plots.py\n. $(dirname $0)/common.sh\n",
    "sim/common.sh": "echo 1\n",
    "sim/parts/__init__.py": "",
    "sim/parts/gear.py": "from . import tooth\n",
    "sim/parts/tooth.py": "",
    "sim/parts/unused.py": "",
    "sim/plots.py": "",
    "sim/mode.txt": "",
    "lib/shared.py": "",
    "far/away.py": "",
    "far/run.py": "import importlib, sys\nimportlib.import_module(sys.argv[1])\n",
    "path.py": "import sys\nsys.path.insert(0, 'far')\nimport away\n",
    "bin/simulate": "#!/bin/sh\nexec python3 path.py\n",
    "model.csv": "",
}
SIM = "ev.py helper.py inner.sh common.sh parts/__init__.py parts/gear.py parts/tooth.py"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("PYTHON -S sim/ev.py", " ".join(f"sim/{name}" for name in SIM.split()) + " lib/shared.py"),
        ("PYTHON -m sim.parts.gear", "sim/parts/__init__.py sim/parts/gear.py sim/parts/tooth.py"),
        ("PYTHON -c 'import far.away' --model=model.csv absent.csv", "far/away.py model.csv"),
        ("PYTHON ROOT/far/run.py", "ROOT/far/run.py ROOT/far/away.py"),
        ("sh -c 'cat model.csv | python3 path.py'", "path.py far/away.py"),
        ("simulate", "simulate path.py far/away.py"),
        ("./bin/simulate", "bin/simulate path.py far/away.py"),
    ],
)
def test_the_files_of_a_program_are_those_that_it_runs_or_is_given(tmp_path, monkeypatch, words, expected):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "bin" / "simulate").chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", "lib")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    command = Command(words.replace("PYTHON", sys.executable).replace("ROOT", str(tmp_path)), folder=tmp_path)
    assert set(command.files()) == set(expected.replace("ROOT", str(tmp_path)).split())


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_evaluators_and_their_children_end_with_the_process_that_started_them(lingering, ending):
    code = f"from lautomata.mapping import Command; Command({lingering.command!r})({{}})"
    with subprocess.Popen([sys.executable, "-c", code], start_new_session=True) as parent:
        lingering.wait_until_begun()
        os.killpg(parent.pid, ending)
    assert lingering.have_ended()


@pytest.mark.parametrize(
    "words", [["map", "radar"], pytest.param(["trade", "trade.toml", "--jobs", "2"], marks=pytest.mark.slow)]
)
def test_so_they_do_when_a_command_is_terminated(lingering, tmp_path, words):
    (tmp_path / "trade.toml").write_text("slots = { x = ['a', 'b'] }")
    command = [sys.executable, "-m", "lautomata", *words, "--evaluator", lingering.command]
    with subprocess.Popen(command, cwd=tmp_path) as parent:
        lingering.wait_until_begun()
        parent.terminate()
    assert lingering.have_ended()


def test_so_they_do_when_the_call_is_given_up(lingering):
    def give_up():
        lingering.wait_until_begun()
        raise EvaluationError

    with pytest.raises(EvaluationError):
        Command(lingering.command, pulse=give_up)({})
    assert lingering.have_ended()


def test_what_an_evaluator_leaves_behind_is_ended(lingering):
    assert Command(f"{lingering.command} leave")({}) == 1
    assert lingering.have_ended()


def python(code, **options):
    return Command([sys.executable, "-S", "-c", code], **options)


def test_a_command_gets_json_and_no_shell():
    assert python("print(input())")({"name": "$(true) é"}) == {"name": "$(true) é"}
    echo = Command(f"{sys.executable} -c 'import json, sys; print(json.dumps(sys.argv[1:]))' $HOME ';' *")
    assert echo({}) == ["$HOME", ";", "*"]
    with pytest.raises(InputError, match="not a program"):
        Command("./no-such-program")


@pytest.mark.parametrize(
    ("code", "timeout", "message"),
    [
        ("raise SystemExit('out of memory')", 60, "status 1. out of memory"),
        ("print('done')", 60, "did not print JSON"),
        ("print(' ' * 17_000_000)", 60, "more than"),
        ("import time; time.sleep(600)", 0.1, "longer than 0.1 s"),
    ],
)
def test_a_failing_command_says_why(code, timeout, message):
    with pytest.raises(EvaluationError, match=message):
        python(code, timeout=timeout)({})
