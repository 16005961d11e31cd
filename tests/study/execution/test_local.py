"""What becomes of a study's runs and processes when one of them dies."""

import os
import signal
import subprocess
import sys

import pytest

from lautomata import InputError, study


@pytest.mark.parametrize("ending", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_a_killed_study_keeps_others_out_until_then_and_does_only_what_is_missing(steered, ending):
    psutil = pytest.importorskip("psutil")
    steered.set("hold-d")
    process = steered.start("--jobs", "1")
    worker = psutil.Process(steered.worker_of("d"))
    with pytest.raises(InputError, match="is in use by another run"):
        study.run(steered.file, steered.out, jobs=1)
    process.send_signal(ending)
    process.wait()
    steered.until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    steered.clear("hold-d")
    assert "Traceback" not in process.stderr.read()
    kept = "".join(row["case"] for row in study.load(steered.out).rows)
    assert kept in ("a", "ab", "abc")  # quick runs that share a batch with d are stored with it
    study.run(steered.file, steered.out, jobs=1)
    assert steered.calls() == "abcd" + "abcd".removeprefix(kept)
    assert (steered.out / "results.csv").read_bytes() == steered.undisturbed()


@pytest.mark.slow
def test_the_run_of_a_lost_worker_is_done_again(steered):
    steered.set("hold-b")
    process = steered.start("--jobs", "1")
    os.kill(steered.worker_of("b"), signal.SIGKILL)
    steered.clear("hold-b")
    assert process.wait() == 0
    assert (steered.out / "results.csv").read_bytes() == steered.undisturbed()


def test_failing_runs_do_not_stop_the_rest_and_are_tried_again(steered):
    steered.set("break-a")
    steered.set("kill-c")
    result = study.run(steered.file, steered.out, jobs=1)
    assert [failure.combination["case"] for failure in result.failures] == ["a", "c"]
    assert "out of order" in result.failures[0].error
    assert "worker died" in result.failures[1].error
    assert [row["case"] for row in result.rows if "cost" in row] == ["b", "d"]
    assert (steered.out / "results.csv").read_text().splitlines()[0].endswith(",error")
    assert steered.calls().count("c") == 2
    for marker in ("break-a", "kill-c", "calls"):
        steered.clear(marker)
    assert not study.run(steered.file, steered.out, jobs=1).failures
    assert steered.calls() == "ac"
    assert (steered.out / "results.csv").read_bytes() == steered.undisturbed()


@pytest.mark.parametrize("ending", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_evaluators_end_with_their_study(lingering, tmp_path, ending):
    (tmp_path / "s.toml").write_text(f'job = "map"\nproblem = "radar"\nevaluator = "{lingering.command}"')
    with subprocess.Popen([sys.executable, "-m", "lautomata", "study", "s.toml"], cwd=tmp_path) as process:
        lingering.wait_until_begun()
        process.send_signal(ending)
    assert lingering.have_ended()


def test_a_script_needs_no_main_guard_and_its_folder_and_prints_disturb_nothing(triangle, tmp_path):
    triangle.with_name("mine.py").write_text(
        "from lautomata.circuit.policies.classical import dar\nprint('chatter')\nmine = dar(reserve=1)\n"
    )
    triangle.write_text(triangle.read_text().replace('"dar"', '"mine.py"'))
    script = triangle.with_name("script.py")
    script.write_text(f"from lautomata import study\nprint(study.run({str(triangle)!r}, jobs=2).failures, 'failed')")
    (folder := tmp_path / "work").mkdir()
    (folder / "random.py").write_text("raise SystemExit('taken for the standard module')")
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, check=True)
    assert [line for line in done.stdout.splitlines() if line != "chatter"] == ["() failed"]
    assert [path.name for path in folder.iterdir()] == ["random.py"]
