"""Where theory says that a rule settles, and where it would be best to."""

import numpy as np
from numpy.typing import ArrayLike

from lautomata._core.compiling import Floats
from lautomata.automata.environments.standard import Environment
from lautomata.automata.learners.automaton import first_probabilities
from lautomata.automata.rules.rule import Rule, make_rule

_MOST_ACTIONS = 50
_MOST_UPDATES = 100_000


def equilibrium(rule: str | Rule, environment: Environment, *, start: ArrayLike | None = None) -> Floats | None:
    """Return the long-run share of each action that theory predicts, or `None` if it predicts none.

    For a fixed-structure automaton the answer is exact. For a memoryless rule, a user's included, it is where the mean
    drift leads from `start`, which the rule approaches as its steps shrink. The drift is found by calling the rule.

    >>> from lautomata.automata.environments.standard import model_b
    >>> equilibrium("lrp", model_b([0.1, 0.7])).round(4)
    array([0.7257, 0.2743])
    """
    rule = make_rule(rule)
    p = first_probabilities(rule, environment.actions, start)
    if (penalties_at := environment.penalties_at) is None:
        return None
    if not rule.memoryless:
        return rule.limit(penalties_at(p)) if rule.limit and environment.autonomous else None
    if len(p) > _MOST_ACTIONS:
        return None
    gain, last, floor = 0.0, np.zeros_like(p), rule.settings.get("floor", 0.0)
    for _ in range(_MOST_UPDATES // (2 * len(p))):
        drift, largest_step = _drift(rule, p, penalties_at(p))
        if largest_step == 0.0:
            return p
        # Stride as if steps were large, and shorten the stride whenever it overshoots.
        gain = (gain or 0.5 / largest_step) * (0.5 if drift @ last < 0 else 1.0)
        moved: Floats = np.maximum(p + gain * drift, np.minimum(p, np.maximum(floor, p / 2)))
        moved[moved.argmax()] += 1.0 - moved.sum()
        if abs(moved - p).max() < 1e-11:
            return moved
        p, last = moved, drift
    return p if gain * abs(last).max() < 1e-5 else None


def best_split(environment: Environment) -> Floats | None:
    """Return the fixed probabilities of least average penalty, or `None` if they cannot be computed."""
    if (penalties_at := environment.penalties_at) is None:
        return None
    even: Floats = np.full(environment.actions, 1.0 / environment.actions)
    if environment.autonomous:
        return np.where(np.arange(len(even)) == penalties_at(even).argmin(), 1.0, 0.0)
    if len(even) > _MOST_ACTIONS:
        return None
    from scipy.optimize import LinearConstraint, minimize

    scale = float(even @ penalties_at(even)) or 1.0

    def average_penalty(p: Floats) -> float:
        return float(p @ penalties_at(np.clip(p, 0, 1))) / scale

    found = minimize(
        average_penalty,
        even,
        method="SLSQP",
        bounds=[(0.0, 1.0)] * len(even),
        constraints=LinearConstraint(np.ones((1, len(even))), 1.0, 1.0),
        tol=1e-14,
        options={"maxiter": 500},
    )
    return np.clip(found.x, 0, 1) if found.success else None


def _drift(rule: Rule, p: Floats, penalties: Floats) -> tuple[Floats, float]:
    """Return the mean change of `p` in one P-model step, and the largest change that any outcome makes."""
    outcomes, memory = np.tile(p, (2, len(p), 1)), np.zeros(0)
    for beta in (0, 1):
        for action in range(len(p)):
            rule.update(outcomes[beta, action], action, float(beta), 0.5, rule.parameters, memory)
    outcomes -= p
    largest = float(abs(outcomes).max())
    return (p * (1.0 - penalties)) @ outcomes[0] + (p * penalties) @ outcomes[1], largest if largest > 1e-14 else 0.0
