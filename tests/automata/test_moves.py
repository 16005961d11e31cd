"""The moves that every learner is made of."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st

from lautomata.automata import moves

unit = st.floats(0, 1)


@pytest.mark.parametrize(("uniform", "action"), [(0.0, 1), (0.49, 1), (0.5, 2), (0.999, 2), (1.5, 2)])
def test_draw_never_takes_an_action_without_probability(uniform, action):
    assert moves.draw(np.array([0.0, 0.5, 0.5, 0.0]), uniform) == action


def test_reward_stops_at_the_floor_and_lifts_nothing_to_it():
    p = np.array([0.8, 0.19, 0.01])
    moves.reward(p, 0, 0.9, 0.05)
    assert p == pytest.approx([0.94, 0.05, 0.01], abs=1e-12)


@pytest.mark.parametrize("proportional", [False, True])
def test_the_two_penalty_steps_agree_for_two_actions(proportional):
    p = np.array([0.7, 0.3])
    moves.linear(p, 0, 1.0, 0.1, 0.1, 0.0, proportional)
    assert p == pytest.approx([0.63, 0.37], abs=1e-12)


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=8), unit, unit, unit, unit, st.booleans())
def test_linear_keeps_a_distribution(weights, uniform, beta, a, b, proportional):
    p = np.array(weights) / sum(weights)
    moves.linear(p, moves.draw(p, uniform), beta, a, b, 0.0, proportional)
    assert p.min() >= 0
    assert p.sum() == pytest.approx(1, abs=1e-12)


def test_restrict_and_restore_leave_unavailable_actions_alone():
    p, available, packed = np.array([0.5, 0.2, 0.3]), np.array([True, False, True]), np.zeros(3)
    number, held = moves.restrict(p, available, packed)
    moves.reward(packed[:number], 0, 0.1, 0.0)
    moves.restore(p, available, packed, held)
    assert p == pytest.approx([0.53, 0.2, 0.27], abs=1e-12)
    assert [moves.nth_available(available, position) for position in range(3)] == [0, 2, -1]


def test_restrict_with_nothing_held_or_nothing_available():
    p, packed = np.array([1.0, 0.0, 0.0]), np.zeros(3)
    assert moves.restrict(p, np.array([False, True, True]), packed) == (2, 0.0)
    assert packed[:2].tolist() == [0.5, 0.5]
    assert moves.restrict(p, np.zeros(3, dtype=bool), packed) == (0, 0.0)


def test_importing_moves_imports_no_other_part_of_the_library():
    script = "import sys, lautomata.automata.moves; print(*sys.modules)"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    loaded = [name for name in shown.split() if name.startswith(("lautomata.automata.", "pydantic"))]
    assert loaded == ["lautomata.automata.moves"]
