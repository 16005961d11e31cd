"""The built-in environments, and a user's."""

import numpy as np
import pytest

from lautomata import learn
from lautomata.automata import (
    model_a,
    own_environment,
    processors,
    scheduled,
    stationary,
)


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
    ("steps", "share"), [(350, 0.38), (700, 0.25), (3_000, 0.16), (100_000, 0.33), (1_000_000, 0.46)]
)
def test_model_a_gives_a_quarter_only_in_the_short_run(steps, share):
    world = model_a([0.0044, 0.0012], [0.0004, 0.0004])
    run = learn("lri", world, a=0.02, steps=steps, warmup=0, runs=30 if steps > 100_000 else 200, seed=1)[0]
    assert run.share.mean[0] == pytest.approx(share, abs=0.02)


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
