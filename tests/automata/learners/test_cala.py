"""The continuous-action automaton."""

import numba
import numpy as np
import pytest

from lautomata import Team
from lautomata.automata import Cala
from lautomata.automata.learners.cala import cala_step


def test_cala_takes_a_step_from_a_trial_and_the_mean():
    cala = Cala(0.0, 1.0, rate=0.1, shrink=1.0, least_sigma=0.1)
    cala.update(2.0, 0.2)
    cala.update(cala.choose(), 0.6)
    assert (cala.mean, cala.sigma) == pytest.approx((0.08, 1.03), abs=1e-12)


def test_a_team_of_calas_descends_a_bowl():
    team = Team([Cala(shrink=1, seed=1), Cala(shrink=1, seed=2)])
    for _ in range(4_000):
        x, y = team.choose()
        team.update([x, y], (x - 1) ** 2 + (y + 0.5) ** 2)
    assert [member.mean for member in team.members] == pytest.approx([1, -0.5], abs=0.05)


@numba.njit
def two_wells(x, rng):
    return 1 - 0.4 * np.exp(-2 * (x + 1) ** 2) - 0.8 * np.exp(-2 * (x - 2) ** 2) + 0.2 * rng.random() - 0.1


@numba.njit
def descend(shrink, rng):
    mean, sigma = -1.0, 3.0
    for _ in range(20_000):
        x = mean + max(sigma, 0.1) * rng.standard_normal()
        mean, sigma = cala_step(mean, sigma, x, two_wells(x, rng) - two_wells(mean, rng), 0.01, shrink, 0.1)
    return mean


@pytest.mark.parametrize(("shrink", "end"), [(0.02, 2), (0.5, -1)])
def test_cala_leaves_a_local_minimum_only_if_sigma_shrinks_slowly(shrink, end):
    rng = np.random.default_rng(1)
    assert np.mean([abs(descend(shrink, rng) - end) < 0.2 for _ in range(200)]) >= 0.9
