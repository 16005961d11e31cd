"""Where rules settle, by theory and by simulation."""

import pytest

from lautomata import learn
from lautomata.automata import (
    best_split,
    equilibrium,
    model_b,
    stationary,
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


def test_spread_grows_as_the_root_of_the_step():
    small, large = learn("lrp", penalties=[0.5, 0.5], a=[0.005, 0.08], seed=1)
    # Here p moves toward 0 or 1 by the toss of a coin, so its variance is a / (4 (2 - a)).
    assert [small.spread[0], large.spread[0]] == pytest.approx(
        [(a / (8 - 4 * a)) ** 0.5 for a in (0.005, 0.08)], rel=0.03
    )
