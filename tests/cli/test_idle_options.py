"""An option that would have no effect is refused, and so is one that is given twice."""

import shlex

import pytest

from lautomata import InputError, learn, mapping, read_problem, study, trade
from lautomata.automata.environments.standard import stationary


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("learn --levels 3", "levels"),
        ("learn --levels 5 --responses s", "levels"),
        ("map radar --solver heft --time 1", "time"),
        ("map radar --solver cpop --iterations 10", "iterations"),
        ("map radar --solver peft --a 0.1", "a"),
        ("map radar --solver heft --no-learning", "learning"),
        ("map radar --no-learning --a 0.1", "a"),
        ("map radar --credit local", "credit"),
        ("map radar --solver slides --no-learning --rule lrp", "rule"),
        ("map radar --solver slides --b 0.1", "b"),
        ("map radar --solver slides --rule tsetlin --a 0.1", "a"),
        ("map radar --iterations 1 --fail gpu --like cpu0", "like"),
        ("map radar --move-cost 0", "move_cost"),
        ("map radar --evaluator true --iterations 5", "iterations"),
        ("trade --solver exhaustive --a 0.1", "a"),
        ("trade --solver exhaustive --no-learning", "learning"),
        ("trade --no-learning --a 0.1", "a"),
        ("trade --solver slides --b 0.1", "b"),
        ("trade --batch 4", "batch"),
        ("circuit trunks --no-drill --freeze-tables", "freeze_tables"),
        ("packet abilene --overload 2 --freeze-tables", "freeze_tables"),
        ("circuit trunks --circuit-rate 1000", "circuit_rate"),
        ("circuit trunks --policy dar:reserve=1 --reserve 2", "reserve"),
        ("circuit trunks --policy random --crankback", "crankback"),
        ("circuit trunks --policy thesis --paths 2", "paths"),
        ("circuit trunks --policy thesis:b=0.1", "b"),
        ("packet abilene --policy thesis --rule lrp --no-learning", "rule"),
    ],
)
def test_an_option_without_effect_is_refused(cli, command, option):
    status, out, err = cli(*command.split())
    assert (status, out, err.count("lautomata: ")) == (2, "", 1)
    assert f'"{option}" has no effect' in err


@pytest.mark.parametrize(
    "command",
    [
        "map radar --limit makespan=70 --limit makespan=90",
        "map radar --limit makespan=70,makespan=90",
        "map radar --minimize energy --minimize energy=2",
        "map radar --slow gpu=2 --slow gpu=3",
        "map radar --iterations 1 --slow gpu=2 --fail gpu",
        "map radar --machines '4 cpu speed=1 speed=2'",
        "map radar --learning --no-learning",
        "trade --limit price=300 --limit price=400",
        "trade --at-least price=1 --at-least price=2",
        "trade --weight price=1 --weight price=2",
        "circuit trunks --load 1 --load 2",
        "circuit trunks --policy dar:reserve=1,reserve=2",
        "packet abilene --profile daily --profile 1,2",
        "learn --rule lri --rule lri",
        "reproduce --seed 1 --seed=2",
        "info trunks --unit circuits --unit bit/s",
    ],
)
def test_an_option_given_twice_is_refused(cli, command):
    status, out, err = cli(*shlex.split(command))
    assert (status, out, err.count("lautomata: ")) == (2, "", 1)
    assert "is given twice" in err


@pytest.mark.parametrize(
    "command",
    [
        "map radar --solver heft --iterations 10 --fail gpu --json",
        "map radar --solver slides --rule lip --a 0.1 --iterations 10",
        "learn --rule lri --steps 9 --penalties 0,1 --penalties 0,1 --penalties 1,0 --phase 3 --phase 3 --phase 3",
        "circuit trunks --calls 100 --policy thesis --policy random --paths 2 --overload 1.1 --overload 1.1",
    ],
)
def test_what_has_an_effect_somewhere_is_taken(cli, command):
    assert cli(*command.split(), "--seed", 1, "--json").json["settings"]["seed"] == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: stationary([0.1, 0.2], levels=3),
        lambda: learn(levels=3),
        lambda: mapping.solve(read_problem("radar"), "heft", time=1),
        lambda: trade.solve(trade.Problem.build({"x": ["1"]}), evaluator=len, iterations=5),
        lambda: trade.solve(trade.Problem.build({"x": ["1"]}), "slides", evaluator=len, batch=5),
        lambda: study.run({"job": "map", "problem": "radar", "iterations": 5, "sweep": {"solver": ["heft", "cpop"]}}),
        lambda: study.run({"job": "learn", "levels": 3, "sweep": {"steps": [10, 20], "seed": [1, 2]}}),
    ],
)
def test_python_and_studies_refuse_them_too(call):
    with pytest.raises(InputError, match="has no effect"):
        call()


@pytest.mark.parametrize(
    ("keys", "sweep"),
    [
        ({"job": "learn", "rule": "lri", "steps": 10, "levels": 3}, {"responses": ["p", "q"]}),
        ({"job": "map", "problem": "radar", "iterations": 5, "a": 0.1}, {"solver": ["heft", "automata"]}),
        ({"job": "map", "problem": "radar", "iterations": 5, "at": 9}, {"fail": [[], "gpu"]}),
        (
            {"job": "trade", "problem": "sonar", "evaluations": 5, "iterations": 0, "a": 0.1},
            {"learning": [False, True]},
        ),
        (
            {"job": "circuit", "network": "mesh-4", "policy": "dar", "calls": 100, "freeze_tables": True},
            {"fail_link": [[], "busiest"]},
        ),
    ],
)
def test_a_study_leaves_an_option_out_where_the_sweep_makes_it_idle(keys, sweep):
    result, (name,) = study.run({**keys, "replications": 1, "sweep": sweep}, jobs=1), sweep
    assert (result.failures, len({row[name] for row in result.rows})) == ((), 2)


def test_frozen_automata_stay_frozen_when_machines_change():
    before = mapping.solve(read_problem("radar"), learning=False, iterations=500, seed=1)
    after = mapping.remap(before, slow={"gpu": 2}, iterations=500, seed=1)
    assert after.probabilities == pytest.approx(before.probabilities)
