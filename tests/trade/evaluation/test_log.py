"""A log knows its evaluator, tries its failures again, and opens in every version."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from lautomata import InputError, trade

LOGS = Path(__file__).parent / "logs"
SIZES = trade.Problem.build({"size": ["1", "2", "3", "4"]})
EVALUATOR = """
import json, os, sys, time, helper
size = int(json.load(sys.stdin)["design"]["size"])
with open(sys.argv[1], "a") as calls:
    print(size, end="", file=calls)
if size == 1 and os.path.exists("broken"):
    sys.exit("out of order")
if size == 2 and os.path.exists("meddle"):
    open("helper.py", "w").write("SCALE = 100")
print(size * helper.SCALE)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"ev.py": EVALUATOR, "helper.py": "SCALE = 1", "model": "1", "plots.py": "", "calls": ""}.items():
        Path(name).write_text(text)


def solve(*words, **options):
    command = trade.Command([sys.executable, "-S", "-B", Path("ev.py").absolute(), "calls", "model", *words])
    return trade.solve(SIZES, "exhaustive", evaluator=command, log="log", jobs=1, **options)


@pytest.mark.parametrize("name", ["ev.py", "helper.py", "model"])
def test_an_edited_evaluator_is_refused_until_the_edit_is_undone(name):
    solve(evaluations=2)
    log, text = Path("log").read_bytes(), Path(name).read_text()
    Path(name).write_text(f"{text} ")
    with pytest.raises(InputError, match=f"another evaluator: the file .*{name} has changed"):
        solve()
    assert Path("log").read_bytes() == log
    Path(name).write_text(text)
    Path("plots.py").write_text("unrelated = True")
    assert (solve().evaluations, Path("calls").read_text()) == (4, "1234")


def test_other_words_are_another_evaluator():
    solve(evaluations=1)
    with pytest.raises(InputError, match="another evaluator: it was made by"):
        solve("--fast")


def test_an_edit_during_the_search_ends_it_and_is_not_logged():
    Path("meddle").touch()
    with pytest.raises(InputError, match=r"helper\.py was edited during the run"):
        solve()
    assert [json.loads(line)["design"] for line in Path("log").read_text().splitlines()[1:]] == [{"size": "1"}]


def test_failures_are_tried_again_whatever_is_left_of_the_budget():
    Path("broken").touch()
    assert len(solve().failures) == 1
    with trade.Search(SIZES, log="log") as search:
        assert (search.result().evaluations, len(search.result().failures)) == (4, 1)
        assert list(iter(search.ask, None)) == [{"size": "1"}]
    Path("broken").unlink()
    for budget in (2, 4):
        result = solve(evaluations=budget)
        assert (result.evaluations, result.failures, result.front[0].metrics) == (4, (), {"cost": 1})
    assert Path("calls").read_text() == "12341"


def test_a_log_of_failures_alone_takes_a_mended_evaluator():
    Path("helper.py").write_text("")
    with pytest.raises(InputError, match="every evaluation failed"):
        solve()
    Path("helper.py").write_text("SCALE = 2")
    assert solve().front[0].metrics == {"cost": 2}


def defined(source):
    scope = {"partial": partial}
    exec(source, scope)
    return scope["cost"]


@pytest.mark.parametrize(
    "source",
    [
        "def cost(design): return 7",
        "SCALE = 7\ndef scaled(): return SCALE\ncost = lambda design: scaled()",
        "def make(scale): return lambda design: scale\ncost = make(7)",
        "cost = partial(lambda design, scale: scale, scale=7)",
        "class Model:\n def scale(self): return 7\n def __call__(self, design): return self.scale()\ncost = Model()",
        "calls = 0\ndef cost(design):\n global calls\n calls += 1\n return 7 * (design['size'] in {'1', '2', '3'})",
    ],
)
def test_a_function_is_known_by_its_code_and_constants(source):
    trade.solve(SIZES, evaluator=(first := defined(source)), evaluations=1, log="log")
    for same in (first, defined(f"# a remark\nBUDGET = 9\n{source}")):
        assert trade.solve(SIZES, evaluator=same, evaluations=2, log="log").evaluations == 2
    with pytest.raises(InputError, match="another evaluator: the function"):
        trade.solve(SIZES, evaluator=defined(source.replace("7", "8")), log="log")


@pytest.mark.parametrize("version", [1, 2])
def test_a_log_of_each_version_opens_whole_and_then_knows_its_evaluator(version):
    shutil.copy(LOGS / "cost.sh", "cost.sh")
    shutil.copy(LOGS / f"version-{version}.jsonl", "log")
    Path("log").chmod(0o600)
    old = Path("log").read_text().splitlines()
    with trade.Search(SIZES, log="log") as search:
        assert (search.result().scored, len(search.result().failures)) == (({"cost": 10}, {"cost": 30}), 1)
    assert Path("log").read_text().splitlines() == old
    Path("licence").touch()
    result = trade.solve(SIZES, evaluator=trade.Command("sh cost.sh"), log="log")
    assert sorted(each["cost"] for each in result.scored) == [10, 20, 30, 40]
    header, *lines = Path("log").read_text().splitlines()
    assert (json.loads(header)["version"], lines[:3], len(lines)) == (2, old[1:], 5)
    assert Path("log").stat().st_mode & 0o777 == 0o600
    Path("cost.sh").write_text("echo 1")
    with pytest.raises(InputError, match=r"cost\.sh has changed"):
        trade.solve(SIZES, evaluator=trade.Command("sh cost.sh"), log="log")


def test_a_log_stays_locked_when_its_header_is_replaced():
    with trade.Search(SIZES, log="log", evaluator=len), pytest.raises(InputError, match="another search"):
        trade.Search(SIZES, log="log")
