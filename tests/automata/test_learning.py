"""Ensembles against closed forms, and against independent simulations where there is none."""

import json

import numpy as np
import pytest
from scipy.stats import binom

from lautomata import InputError, learn
from lautomata.automata import (
    best_split,
    equilibrium,
    make_rule,
    model_a,
    model_b,
    own_environment,
    processors,
    scheduled,
    stationary,
    switched,
)

C = [0.2, 0.4, 0.8]


def long_run(rule, environment, runs=2, **options):
    return learn(rule, environment, steps=1_000_000, runs=runs, seed=1, **options)[0]


@pytest.mark.parametrize(
    ("name", "a", "p", "penalty"),
    [
        ("lri", 0.01, [1, 0, 0], 0.2),
        ("lrp", 0.01, [0.5714, 0.2857, 0.1429], 0.3429),
        ("lrp-thesis", 0.01, [0.6572, 0.2458, 0.0969], 0.3073),
        ("lrep", 0.01, [0.9332, 0.0496, 0.0172], 0.2202),
        ("lip", 0.01, [0.4042, 0.3392, 0.2566], 0.4218),
        ("lrr", 0.01, [1, 0, 0], 0.2),
        ("lpp", 0.005, [0.3539, 0.3374, 0.3087], 0.4527),
        ("nonlinear", 0.01, [1, 0, 0], 0.2),
        ("hybrid", 0.01, [1, 0, 0], 0.2),
    ],
)
def test_long_run_in_a_stationary_environment(name, a, p, penalty):
    run = long_run(name, stationary(C), a=a)
    digits = 2e-4 if name == "hybrid" else 5e-5  # its drift has a double root here, which is slow to approach
    assert [*run.predicted, run.predicted_penalty] == pytest.approx([*p, penalty], abs=digits)
    assert [*run.share.mean, run.penalty.mean] == pytest.approx([*p, penalty], abs=0.005)


def test_only_the_textbook_penalty_step_equalises_the_rates():
    assert equilibrium("lrp", stationary(C)) * C == pytest.approx([0.114286] * 3, abs=5e-7)
    assert equilibrium("lrp-thesis", stationary(C)) * C == pytest.approx([0.131, 0.098, 0.078], abs=5e-4)


@pytest.mark.parametrize(
    ("name", "a", "wrong", "tolerance"),
    [
        ("lri", 0.2, 0.1135, 0.01),
        ("lri", 0.1, 0.0156, 0.004),
        ("dlri", 0.1, 1 - binom.cdf(4, 9, 0.4), 0.012),
        ("dlri", 0.05, 1 - binom.cdf(9, 19, 0.4), 0.012),
    ],
)
def test_chance_of_absorbing_on_the_wrong_action(name, a, wrong, tolerance):
    run = learn(name, penalties=[0.4, 0.6], a=a, steps=1_000, runs=20_000, seed=1)[0]
    assert 1 - run.accuracy.mean == pytest.approx(wrong, abs=tolerance)


def test_nonlinear_and_hybrid_rules_have_other_resting_points():
    hard = stationary([0.6, 0.8])
    for name, share, tolerance in [("nonlinear", 0.75, 0.02), ("hybrid", 0.714, 0.01)]:
        run = long_run(name, hard)
        assert run.predicted[0] == pytest.approx(share, abs=5e-4)
        assert run.share.mean[0] == pytest.approx(share, abs=tolerance)
    trapped = learn("nonlinear", penalties=[0.2, 0.4], start=[0.1, 0.9], runs=20, seed=1)[0]
    assert trapped.accuracy.mean == 0
    assert trapped.predicted == pytest.approx([0, 1], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "a", "steps", "tries"),
    [("lri", 0.01, 1970, 0), ("pursuit", 0.01, 429, 30), ("dpursuit", 1 / 300, 114, 30)],
)
def test_speed_of_convergence(name, a, steps, tries):
    run = learn(name, penalties=C, a=a, steps=4 * steps, runs=2_000, seed=1)[0]
    assert run.convergence.steps.mean - tries == pytest.approx(steps, rel=0.05)
    assert run.accuracy.mean > 0.98


def test_bayes_soon_takes_the_best_action():
    run = learn("bayes", penalties=C, steps=1_000, warmup=0, runs=1_000, seed=1)[0]
    assert run.share.mean[0] == pytest.approx(0.962, abs=0.01)
    assert run.convergence is None


@pytest.mark.parametrize(
    ("rule", "before", "adjustment"),
    [
        (make_rule("lrp", a=0.05), 0.300, 17.0),
        (make_rule("lrep", a=0.05), 0.219, 93.4),
        (make_rule("lri", a=0.05, floor=0.05), 0.226, 152),
        (make_rule("lri", a=0.05, floor=0.01), 0.207, 326),
    ],
)
def test_mean_adjustment_time(rule, before, adjustment):
    result = learn(rule, switched([0.2, 0.6], [0.6, 0.2], 2_000), steps=4_000, runs=4_000, seed=1)
    assert result[0].history[result.moments == 2_000] @ [0.2, 0.6] == pytest.approx([before], abs=0.002)
    assert result[0].adjustment.steps.mean == pytest.approx(adjustment, rel=0.05)


@pytest.mark.parametrize("after", [[0.6, 0.2], [1.0, 0.2]])
def test_lri_needs_a_floor_to_adapt_again(after):
    rules = [make_rule(a=0.05), make_rule(a=0.05, floor=0.01)]
    stuck, floored = learn(rules, switched([0.2, 0.6], after, 2_000), steps=6_000, runs=1_000, seed=1)
    assert (stuck.adjustment.reached, stuck.adjustment.steps, stuck.accuracy.mean) == (0, None, 0)
    assert floored.adjustment.steps.mean == pytest.approx(188 if after[0] == 1 else 326, rel=0.05)


@pytest.mark.parametrize("name", ["pursuit", "bayes"])
def test_forgetting_speeds_adjustment(name):
    rules = [make_rule(name, floor=0.02), make_rule(name, floor=0.02, forget=0.02)]
    never, forgetful = learn(rules, switched([0.2, 0.6], [0.6, 0.2], 5_000), warmup=5_000, runs=20, seed=1)
    assert forgetful.penalty.high < never.penalty.low


def test_a_schedule():
    world = scheduled([[0.2, 0.6], [0.6, 0.2], [0.4, 0.4]], 100)
    result = learn("lrp", world, a=0.02, steps=400, runs=4_000, seed=1)
    ends = result[0].history[np.isin(result.moments, [100, 200, 300]), 0]
    assert ends == pytest.approx([0.7002, 0.3397, 0.4681], abs=0.01)


@pytest.mark.parametrize(("repeat", "expected"), [(False, [0, 1, 1, 1, 1, 1, 1]), (True, [0, 1, 1, 0, 1, 1, 0])])
def test_a_schedule_stays_or_repeats(repeat, expected):
    answer = scheduled([[0, 0], [1, 1]], [1, 2], repeat=repeat).open()
    assert [answer(0, [0.5, 0.5]) for _ in expected] == expected


@pytest.mark.parametrize(("responses", "distinct"), [("p", 2), ("q", 4), ("s", 4_000)])
def test_every_kind_of_response_has_the_penalty_as_its_mean(responses, distinct):
    answer = stationary([0.3, 0.9], responses=responses, levels=4 if responses == "q" else None).open(seed=1)
    values = [answer(0, [0.5, 0.5]) for _ in range(4_000)]
    assert np.mean(values) == pytest.approx(0.3, abs=0.02)
    assert len(set(values)) == distinct


@pytest.mark.parametrize(
    ("k", "m", "lri", "lrp", "best"),
    [
        ([0.1, 0.7], 1, (0.875, 0.0875), (0.725708, 0.105330), (0.875, 0.0875)),
        ([0.1, 0.7], 2, (0.725708, 0.052665), (0.656703, 0.056642), (0.725708, 0.052665)),
        ([1.0, 0.8], [1, 0], (0.8, 0.8), (0.579796, 0.672327), (0.4, 0.64)),
        ([0.9, 0.9], [1, 4], (0.275508, 0.247957), (0.345955, 0.215433), (0.376886, 0.212382)),
    ],
)
def test_lri_equalises_penalties_and_lrp_their_rates_neither_always_at_the_optimum(k, m, lri, lrp, best):
    world = model_b(k, m)
    result = learn(["lri", "lrp"], world, a=0.001, steps=1_000_000, runs=4, seed=1)
    for run, expected in zip(result, [lri, lrp], strict=True):
        assert (run.predicted[0], run.predicted_penalty) == pytest.approx(expected, abs=1e-6)
        assert (run.share.mean[0], run.penalty.mean) == pytest.approx(expected, abs=0.005)
    assert (best_split(world)[0], result.optimum) == pytest.approx(best, abs=1e-6)


def test_absorption_ends_an_interior_equilibrium():
    assert learn("lri", model_b([0.1, 0.7]), steps=100_000, runs=50, seed=1)[0].final[:, 0].min() > 0.999


@pytest.mark.parametrize(
    ("steps", "share"), [(350, 0.38), (700, 0.25), (3_000, 0.16), (100_000, 0.33), (1_000_000, 0.46)]
)
def test_model_a_gives_a_quarter_only_in_the_short_run(steps, share):
    world = model_a([0.0044, 0.0012], [0.0004, 0.0004])
    run = learn("lri", world, a=0.02, steps=steps, warmup=0, runs=30 if steps > 100_000 else 200, seed=1)[0]
    assert run.share.mean[0] == pytest.approx(share, abs=0.02)


def test_spread_grows_as_the_root_of_the_step():
    small, large = learn("lrp", penalties=[0.5, 0.5], a=[0.005, 0.08], seed=1)
    # Here p moves toward 0 or 1 by the toss of a coin, so its variance is a / (4 (2 - a)).
    assert [small.spread[0], large.spread[0]] == pytest.approx(
        [(a / (8 - 4 * a)) ** 0.5 for a in (0.005, 0.08)], rel=0.03
    )


def test_processors_lose_jobs_as_finite_queues_do():
    run = learn("lri", processors([1, 1], 1.6, room=5), a=0, steps=200_000, runs=8, seed=1)[0]
    assert run.predicted_penalty == pytest.approx(0.088819, abs=5e-7)
    assert run.penalty.mean == pytest.approx(0.088819, abs=0.002)


def coin(action, p, step, uniform, memory):
    return 1.0 if uniform < 0.2 + 0.4 * action else 0.0


@pytest.mark.parametrize("compiled", [False, True])
def test_a_users_environment_runs_as_the_built_in_one_does(compiled):
    options = {"steps": 500, "runs": 10, "seed": 1}
    own = learn("lri", own_environment(coin, 2, compiled=compiled), **options)
    assert own[0].final == pytest.approx(learn("lri", penalties=[0.2, 0.6], **options)[0].final)
    assert own.chance.low < 0.4 < own.chance.high


def test_the_result_does_not_depend_on_the_cores_and_progress_reaches_the_end():
    done = []
    one, two = (learn("lrp", runs=1_100, seed=5, jobs=jobs, progress=done.append).to_dict() for jobs in (1, 2))
    assert json.dumps(one, allow_nan=False) == json.dumps(two)
    assert done[-1] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalties": [0.2, 1.4]}, r"penalties\[1\] is 1.4"),
        ({"penalties": [0.2]}, "number of actions is 1"),
        ({"penalties": [[0.2, 0.4], [0.1]], "phase": 5}, "equally long"),
        ({"penalties": [[0.2, 0.4], [0.1, 0.3]]}, "needs phase"),
        ({"penalties": [[0.2, 0.4]], "phase": [1, 2]}, "2 phase lengths"),
        ({"theta": [0.1, 0.1]}, "both theta and phi"),
        ({"theta": [0.1, 0.1], "phi": [0.1, 0.1]}, "one for each action"),
        ({"exponent": 1, "phase": 5}, "Give one of them"),
        ({"responses": "z"}, "Choose from p, q, s"),
        ({"environment": C}, "penalties="),
        ({"environment": stationary(C), "penalties": C}, "one or the other"),
        ({"environment": own_environment(lambda *_: np.nan, 2)}, "gave the response nan"),
        ({"rule": []}, "no rule"),
        ({"steps": 10**12}, "rules times runs times steps"),
        ({"runs": 10**9}, "runs is"),
        ({"warmup": 10_000}, "warmup is 10000"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        learn(**options)


def test_the_penalty_over_time_follows_a_switch():
    result = learn(
        "lri", switched([0.2, 0.6], [0.9, 0.9], at=1_550), a=0.05, steps=3_100, warmup=1_000, runs=400, seed=1
    )
    history = result[0].penalty_history
    assert history[20:50] == pytest.approx(0.2, abs=0.015)
    assert history[50:] == pytest.approx(0.9, abs=0.015)
