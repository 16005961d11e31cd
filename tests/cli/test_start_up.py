"""What a fresh process does."""

import signal
import subprocess
import sys
import time

import pytest

PROGRAM = [sys.executable, "-m", "lautomata"]


def test_help_loads_nothing_heavy():
    code = "import sys, lautomata.cli.app; print(sorted({'numba', 'numpy', 'pydantic', 'rich'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    "command",
    [
        "circuit polska --policy automata --calls 2000 --load 2 --holding-times lognormal --fail-link busiest",
        "packet polska --policy automata --packets 2000 --fail-link busiest",
        "map radar --iterations 2000",
        "trade --evaluations 30 --iterations 20",
        "learn --steps 100",
    ],
)
def test_kernels_come_from_the_disk_and_give_the_same_answer(cli, command):
    words = [*command.split(), "--seed", "1", "--json"]
    compiled = cli(*words)
    loaded = subprocess.run([*PROGRAM, *words], capture_output=True, text=True, check=True)
    assert loaded.stdout == compiled.out
    assert "Compiling" not in loaded.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT for a child process")
def test_ctrl_c_ends_an_endless_run(cli):
    words = ["circuit", "trunks", "--policy", "shortest", "--calls"]
    cli(*words, 100)
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    code = f"{restore}; from lautomata.cli.app import main; print(flush=True); main()"
    with subprocess.Popen([sys.executable, "-c", code, *words, str(10**12)], stdout=subprocess.PIPE) as run:
        try:
            run.stdout.readline()
            time.sleep(3)
            run.send_signal(signal.SIGINT)
            assert run.wait(60) == 130
        finally:
            run.kill()
