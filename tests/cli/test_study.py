import csv

import pytest

STUDY = 'job = "learn"\nsteps = 200\nruns = 4\nreplications = 2\n[sweep]\nrule = ["lri", "lrp"]\na = [0.05, 0.1]\n'


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.toml").write_text(STUDY)
    return tmp_path / "rules.toml"


def test_a_study_writes_its_rows_and_report_and_resumes(cli, tmp_path):
    status, out, err = cli("study", "rules.toml", "--jobs", 1, "--detail")
    assert (status, "penalty minus that of lri" in out, "rules-results/report.html" in err) == (0, True, True)
    rows = list(csv.DictReader((tmp_path / "rules-results" / "results.csv").read_text().splitlines()))
    order = [(rule, a, replication) for rule in ("lri", "lrp") for a in ("0.05", "0.1") for replication in "01"]
    assert [(row["rule"], row["a"], row["replication"]) for row in rows] == order
    assert "has the least penalty" in (tmp_path / "rules-results" / "report.html").read_text()
    again = cli("study", "rules.toml", "--out", "rules-results", "--json")
    assert (again.json["runs"], "holds 8 of 8 runs already" in again.err) == (8, True)


def test_check_runs_nothing(cli, file):
    assert cli("study", "rules.toml", "--check").out == "rules.toml is sound: 4 combinations, 8 runs.\n"
    assert list(file.parent.iterdir()) == [file]


def test_a_fault_in_a_later_combination_stops_all_work(cli, file):
    file.write_text(STUDY.replace("0.1]", "7]"))
    status, _, err = cli("study", "rules.toml")
    assert (status, "lautomata: rules.toml: at rule = lri, a = 7: " in err) == (2, True)
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.toml", "absent.toml: cannot be read"),
        ("rules.toml --out rules.toml", "cannot hold a study"),
        ("rules.toml --jobs 0", "jobs is 0"),
        ("rules.toml --jobs 2 --cluster unused", "Give only one of them"),
    ],
)
def test_bad_options_exit_2(cli, words, message):
    status, _, err = cli("study", *words.split())
    assert (status, message in err) == (2, True)


def test_a_failed_run_exits_1(cli, file):
    file.write_text('job = "map"\nproblem = "radar"\nevaluator = "false"\nevaluations = 1\n')
    status, out, _ = cli("study", "rules.toml")
    assert (status, "every evaluation failed" in out, "1 run failed." in out) == (1, True, True)
