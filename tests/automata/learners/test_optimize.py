import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from lautomata import InputError, minimize


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_finds_the_deeper_of_two_noisy_wells_in_any_unit(seed, unit):
    noise = np.random.default_rng(seed)

    def wells(x):
        return unit * (1 - 0.4 * np.exp(-2 * (x + 1) ** 2) - 0.8 * np.exp(-2 * (x - 2) ** 2) + noise.normal(0, 0.1))

    found = minimize(wells, [(-5, 5)], evaluations=1_000, seed=seed)
    assert found.x == pytest.approx([2], abs=0.15)
    assert found.value.mean / unit == pytest.approx(0.2, abs=0.1)


def test_keeps_to_its_bounds_and_budget():
    points = []
    bounds = [(-1, 2), (3, 3), (0, 4)]
    found = minimize(lambda x: points.append(x.copy()) or x[0] + (x[2] - 1) ** 2, bounds, evaluations=1_500, seed=1)
    assert found.x == pytest.approx([-1, 3, 1], abs=0.01)
    assert np.array_equal(points, found.points)
    assert len(points) == 1_500
    assert np.array_equal(np.clip(points, *np.transpose(bounds)), points)
    assert json.loads(json.dumps(found.to_dict()))["settings"]["seed"] == 1
    assert "1,500 evaluations" in found.summary().finding


@pytest.mark.parametrize("variables", [1, 100])
def test_a_flat_function_on_the_least_budget(variables):
    assert minimize(lambda x: 7, [(0, 1)] * variables, evaluations=100).value.mean == 7


@pytest.mark.parametrize(
    ("function", "bounds", "message"),
    [
        (sum, [(1, 0)], "low first"),
        (sum, (0, 1), "lists of"),
        (sum, [(0, np.inf)], "inf"),
        (lambda x: np.nan, [(0, 1)], "value at"),
    ],
)
def test_bad_input_is_refused(function, bounds, message):
    with pytest.raises(InputError, match=message):
        minimize(function, bounds)


def test_the_example_finds_the_gain_that_matches_the_model():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "tune_controller.py"))
    assert example["tune"]() == pytest.approx(15, abs=0.5)
