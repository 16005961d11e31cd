"""Tune a controller's gain until a noisy plant follows a reference model.

    python examples/tune_controller.py

The plant is a lightly damped mass, which the controller pushes toward its target. The gain sets how fast it swings.
Several wrong gains swing partly in step with the model, and each of those is a local minimum of the error.
"""

import numpy as np

from lautomata import minimize

STEP, STEPS = 0.05, 200  # seconds
DAMPING = 0.2
PLANT_GAIN = 0.6  # the tuner does not know this
MODEL_STIFFNESS = 9.0


def step_response(stiffness: float, gusts: np.ndarray) -> np.ndarray:
    position, speed, path = 0.0, 0.0, []
    for gust in gusts.tolist():
        speed += STEP * (stiffness * (1.0 - position) - DAMPING * speed + gust)
        position += STEP * speed
        path.append(position)
    return np.array(path)


def tune(seed: int = 1) -> float:
    noise, model = np.random.default_rng(seed), step_response(MODEL_STIFFNESS, np.zeros(STEPS))

    def error(x: np.ndarray) -> float:
        measured = step_response(PLANT_GAIN * x[0], noise.normal(0, 2, STEPS)) + noise.normal(0, 0.2, STEPS)
        return float(np.mean((measured - model) ** 2))

    found = minimize(error, [(1, 60)], evaluations=1_000, seed=seed)
    print(f"gain {found.x[0]:.2f} (the ideal is {MODEL_STIFFNESS / PLANT_GAIN:.2f}); mean square error {found.value}")
    return float(found.x[0])


if __name__ == "__main__":
    tune()
