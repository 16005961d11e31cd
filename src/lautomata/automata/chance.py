"""Random numbers for compiled code that may not allocate, and so cannot hold a NumPy generator."""

import math

import numpy as np

from lautomata._compile import inlined, small

KEYS = 2**53
"""Keys lie below this, so that a float holds one exactly."""
STRIDE = np.uint64(0x9E3779B97F4A7C15)
"""From one state of a stream to the next."""


@small
def uniform_at(key: int, position: int) -> float:
    """Return the number in [0, 1) at `position` in the stream that a random `key` names."""
    return mixed(np.uint64(key) + np.uint64(position) * STRIDE)


@inlined
def mixed(bits: np.uint64) -> float:
    """Return the number in [0, 1) that Steele, Lea and Flood's SplitMix64 makes of a state."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) / KEYS


@inlined
def key_from(uniform: float) -> int:
    """Return the key of a whole stream, for code that was handed one uniform number and needs several."""
    return int(uniform * KEYS)


@inlined
def gamma_at(key: int, position: int, shape: float) -> tuple[float, int]:
    """Return a gamma variate of `shape` at least 1, by Marsaglia and Tsang's method, and the next free position."""
    d = shape - 1.0 / 3.0
    while True:
        radius = math.sqrt(-2.0 * math.log(1.0 - uniform_at(key, position)))
        normal = radius * math.cos(2.0 * math.pi * uniform_at(key, position + 1))
        cube = (1.0 + normal / math.sqrt(9.0 * d)) ** 3
        level = 1.0 - uniform_at(key, position + 2)
        position += 3
        if cube > 0.0 and math.log(level) < 0.5 * normal**2 + d * (1.0 - cube + math.log(cube)):
            return d * cube, position
