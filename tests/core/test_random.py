"""The random numbers of compiled code."""

import numpy as np
import pytest
from scipy.stats import kstest

from lautomata._core.random import odds_at, uniform_at


def test_uniforms_are_splitmix64():
    assert uniform_at(0, 1) == (0xE220A8397B1DCDAF >> 11) / 2**53


@pytest.mark.parametrize(("a", "b"), [(1.0, 1.0), (1.0, 40.0), (7.5, 2.0)])
def test_the_bayesian_rules_draws_follow_the_beta_distribution(a, b):
    odds = np.array([odds_at(key, 1, a, b)[0] for key in np.random.default_rng(1).integers(2**53, size=20_000)])
    assert kstest(odds / (1 + odds), "beta", (a, b)).pvalue > 0.01
