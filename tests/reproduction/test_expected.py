"""The `expected` values of the runs that are too short for theory, against a simulation in plain NumPy."""

import numpy as np
import pytest

from lautomata import reproduce

RUNS = 10_000


def share_of_first_action(steps, a, b, penalties):
    """Return the share of steps on which each run of a two-action linear automaton took its first action.

    `penalties(p, first)` gives both actions' chances of a penalty in each run, and is told which action was taken.
    """
    rng, p, taken = np.random.default_rng(1), np.full(RUNS, 0.5), np.zeros(RUNS)
    for _ in range(steps):
        first = rng.random(RUNS) < p
        penalised = rng.random(RUNS) < np.where(first, *penalties(p, first))
        # A reward moves p toward the action taken, and a penalty toward the other.
        p += np.where(penalised, b, a) * ((first != penalised) - p)
        taken += first
    return taken / steps


def model_a(theta, phi):
    """An action's penalty rises by its theta after it is taken, and falls by its phi after the other is."""
    c = np.full((2, RUNS), 0.5)

    def penalties(p, first):
        before = c.copy()
        for action, was_taken in enumerate([first, ~first]):
            c[action] = np.clip(c[action] + np.where(was_taken, theta[action], -phi[action]), 0, 1)
        return before

    return penalties


def model_b(p, first):
    return 0.1 * p, 0.7 * (1 - p)


SIMULATIONS = {
    "1a": lambda: share_of_first_action(700, 0.02, 0, model_a((0.0044, 0.0012), (0.0004, 0.0004))),
    "1b": lambda: share_of_first_action(700, 0.02, 0, model_a((0.0004, 0.0004), (0.0012, 0.0044))),
    "2": lambda: share_of_first_action(3_000, 0.01, 0, model_b),
    "3": lambda: share_of_first_action(3_000, 0.01, 0.01, model_b),
}


@pytest.mark.parametrize("name", SIMULATIONS)
def test_expected_is_the_mean_of_an_independent_simulation(name):
    finding, shares = reproduce(name, seed=1).experiments[name], SIMULATIONS[name]()
    assert finding.expected == pytest.approx(shares.mean(), abs=finding.tolerance / 3)
