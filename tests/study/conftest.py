import json
import subprocess
import sys
import time

import pytest

from lautomata import study

# Stands in for a user's simulator. Marker files beside it let a test hold it up, break it, or kill its worker.
EVALUATOR = """
import json, os, pathlib, sys, time
signals, name = pathlib.Path(sys.argv[1]), sys.argv[2]
mapping = json.load(sys.stdin)["mapping"]
(signals / f"began-{name}").write_text(str(os.getppid()))
with (signals / "calls").open("a") as calls:
    print(name, file=calls)
end = time.monotonic() + 120
while (signals / f"hold-{name}").exists() and time.monotonic() < end:
    time.sleep(0.02)
if (signals / f"kill-{name}").exists():
    os.kill(os.getppid(), 9)
if (signals / f"break-{name}").exists():
    sys.exit("out of order")
print(len(set(mapping.values())) + ord(name))
"""


class Steered:
    """A study of four runs, a to d, that a test can steer."""

    def __init__(self, folder):
        self.signals, self.file, self.out = folder / "signals", folder / "inputs" / "steered.toml", folder / "out"
        self.signals.mkdir()
        self.file.parent.mkdir()
        (self.file.parent / "cost.py").write_text(EVALUATOR)
        commands = {name: json.dumps(f"'{sys.executable}' -S cost.py '{self.signals}' {name}") for name in "abcd"}
        cases = "\n".join(f"{name} = {{ evaluator = {command} }}" for name, command in commands.items())
        self.file.write_text(f'job = "map"\nproblem = "radar"\nevaluations = 1\n[sweep.case]\n{cases}\n')
        self.processes = []

    def set(self, signal):
        (self.signals / signal).touch()

    def clear(self, signal):
        (self.signals / signal).unlink()

    def calls(self):
        return "".join((self.signals / "calls").read_text().split())

    def start(self, *words):
        command = [sys.executable, "-m", "lautomata", "study", self.file, "--out", self.out, *words]
        self.processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return self.processes[-1]

    def worker_of(self, name):
        """Wait until a run has begun, and return the id of the process that does it."""
        marker = self.signals / f"began-{name}"
        self.until(lambda: marker.exists() and marker.read_text())
        return int(marker.read_text())

    def undisturbed(self):
        study.run(self.file, self.out.with_name("undisturbed"), jobs=1)
        return (self.out.with_name("undisturbed") / "results.csv").read_bytes()

    @staticmethod
    def until(condition):
        end = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < end, "waited in vain"
            time.sleep(0.02)


@pytest.fixture
def steered(tmp_path):
    made = Steered(tmp_path)
    yield made
    for marker in made.signals.glob("hold-*"):
        marker.unlink()
    for process in made.processes:
        process.kill()
        process.communicate()


@pytest.fixture
def triangle(tmp_path):
    """A study whose network and scenario are in files."""
    folder = tmp_path / "triangle"
    (folder / "data").mkdir(parents=True)
    network = {
        "graph": {"demands": {"A": {"B": 8, "C": 3}, "B": {"C": 3}}},
        "nodes": [{"id": name} for name in "ABC"],
        "edges": [{"source": a, "target": b, "capacity": 10} for a, b in ("AB", "BC", "AC")],
    }
    (folder / "data" / "net.json").write_text(json.dumps(network))
    (folder / "rush.toml").write_text("[[event]]\noverload = 1.2\n")
    (folder / "study.toml").write_text(
        'job = "circuit"\nnetwork = "data/net.json"\nscenario = "rush.toml"\ncalls = 2_000\nreplications = 3\n'
        'seed = 5\n[sweep]\npolicy = ["shortest", "dar"]\nload = [1.0, 1.5]\n'
    )
    return folder / "study.toml"
