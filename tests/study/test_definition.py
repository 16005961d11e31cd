import re
from pathlib import Path

import numpy as np
import pytest
import typer

from lautomata import InputError
from lautomata.cli.app import app
from lautomata.jobs import SWEPT_JOBS
from lautomata.study.definition import read_study
from lautomata.study.options import keys_of

CIRCUIT = {"job": "circuit", "network": "trunks", "policy": "shortest", "calls": 1_000}
MAP = {"job": "map", "problem": "radar", "iterations": 10}
TRADE = {"job": "trade", "problem": "sonar"}
LEARN = {"job": "learn", "rule": "lri"}
READY = sorted((Path(__file__).parents[2] / "examples" / "studies").glob("*.toml"))


@pytest.mark.parametrize("job", SWEPT_JOBS)
def test_every_option_of_a_command_is_a_key_or_is_refused_with_a_reason(job):
    for parameter in typer.main.get_command(app).commands[job].params:
        if parameter.name not in keys_of(SWEPT_JOBS[job]):
            with pytest.raises(InputError, match=f"{parameter.name}: .*(study|combination|policy)"):
                read_study({"job": job, "sweep": {parameter.name: [1]}})


@pytest.mark.parametrize(
    "keys", [MAP | {"fail": "gpu"}, MAP | {"iterations": None, "evaluator": "false"}, TRADE, LEARN]
)
def test_checking_a_study_runs_nothing(keys, monkeypatch):
    for work in ("mapping.solving.search", "trade.solving.Search.step", "automata.learning.run_ensemble"):
        monkeypatch.setattr(f"lautomata.{work}", None)
    assert read_study(keys).figures


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, 'the key "job" is missing'),
        ({"job": "circut"}, 'Did you mean "circuit"?'),
        ({"job": "circuit"}, 'the key "network" is missing'),
        (CIRCUIT | {"cals": 5}, 'Did you mean "calls"?'),
        (CIRCUIT | {"sweeps": {}}, 'Did you mean "sweep"?'),
        (CIRCUIT | {"calls": True}, "calls: Input should be a valid integer"),
        (CIRCUIT | {"load": float("nan")}, "load: Input should be a finite number"),
        (CIRCUIT | {"network": "absent.json"}, "absent.json"),
        (CIRCUIT | {"replications": 0}, "replications is 0"),
        (CIRCUIT | {"jobs": 2}, "Give --jobs on the command line"),
        (CIRCUIT | {"reserve": 2}, 'none of these policies takes the option "reserve"'),
        (CIRCUIT | {"baseline": "dar"}, 'unknown baseline "dar"'),
        (CIRCUIT | {"sweep": [1]}, "sweep must be a table"),
        (CIRCUIT | {"sweep": {"load": 1.0}}, "sweep.load: give a list"),
        (CIRCUIT | {"sweep": {"load": []}}, "sweep.load: give a list"),
        (CIRCUIT | {"sweep": {"load": [1, 1.0]}}, "is listed twice"),
        (CIRCUIT | {"sweep": {"load": [1, 2, -1]}}, "at load = -1: load is -1"),
        (CIRCUIT | {"sweep": {"calls": [1, 2]}}, "calls is set by both the top of the file and sweep.calls"),
        (CIRCUIT | {"sweep": {"load": [1], "case": {"x": {"load": 2}}}}, "set by both sweep.load and sweep.case"),
        (CIRCUIT | {"sweep": {"case": {"x": 2}}}, 'sweep.case: case "x": a case is a table'),
        (CIRCUIT | {"sweep": {"fail_node": [[], "Nowhere"]}}, "at fail_node = Nowhere"),
        (CIRCUIT | {"sweep": {"holding_times": ["fixed", "odd"]}}, "at holding_times = odd"),
        (CIRCUIT | {"sweep": {"seed": range(999), "load": range(1, 999)}}, "the number of combinations is 997002"),
        (CIRCUIT | {"policy": ["shortest", "automat"]}, 'Did you mean "automata"?'),
        (MAP | {"time": 1}, "bounded by work"),
        (MAP | {"iterations": None}, 'the key "iterations" is missing'),
        (MAP | {"sweep": {"fail": ["gpu", "tpu9"]}}, "at fail = tpu9"),
        (MAP | {"iterations": None, "evaluator": "./absent"}, "is not a program"),
        (TRADE | {"sweep": {"limit": ["price=300", "prize=300"]}}, 'Did you mean "price"?'),
        (TRADE | {"evaluations": 0}, "evaluations is 0"),
        (LEARN | {"sweep": {"a": [0.1, 7]}}, "at a = 7"),
        (LEARN | {"steps": 10, "warmup": 10}, "warmup is 10"),
        (LEARN | {"penalties": [0.2, "high"]}, "must be numbers"),
    ],
)
def test_a_fault_anywhere_is_named(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_study(keys)


def test_the_last_axis_changes_fastest_and_a_case_overrides_the_top():
    cases = {"usual": {}, "long": {"calls": 5e3, "fail_link": "busiest"}}
    sweep = read_study(CIRCUIT | {"sweep": {"load": np.array([1.0, 2.0]), "case": cases}}).sweep
    assert [tuple(sweep.labels(n).values()) for n in range(4)] == [(1, "usual"), (1, "long"), (2, "usual"), (2, "long")]
    assert [sweep.options(n)["calls"] for n in range(4)] == [1_000, 5_000] * 2
    assert sweep.options(1)["fail_link"] == ["busiest"]


def test_without_policies_a_study_compares_those_that_the_command_does():
    (axis,) = read_study({"job": "circuit", "network": "trunks"}).sweep.axes
    assert axis.labels == ["shortest", "dar", "least-busy", "automata"]


def test_files_that_no_key_names_are_inputs_too(tmp_path):
    (tmp_path / "tasks.csv").write_text("id,work\na,1\nb,2\n")
    (tmp_path / "edges.csv").write_text("source,target,size\na,b,1\n")
    (tmp_path / "study.toml").write_text('job = "map"\nproblem = "tasks.csv"\nsolver = "heft"\n')
    assert list(read_study(tmp_path / "study.toml").header()["inputs"]) == ["edges.csv", "tasks.csv"]


@pytest.mark.parametrize("file", READY, ids=lambda file: file.stem)
def test_a_ready_study_is_sound(file):
    assert read_study(file).sweep.size > 1
