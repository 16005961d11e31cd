"""Random numbers for compiled code that may not allocate, and so cannot hold a NumPy generator."""

import math

import numpy as np
from numpy.typing import NDArray

from lautomata._core.compiling import inlined, kernel

KEYS = 2**53
"""Keys lie below this, so that a float holds one exactly."""
RandomState = NDArray[np.uint64]
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
"""From one state of a stream to the next."""


@kernel(inline=True)
def uniform_at(key: int, position: int) -> float:
    """Return the number in [0, 1) at `position` in the stream that a random `key` names."""
    return _mixed(np.uint64(key) + np.uint64(position) * _STRIDE)


@inlined
def _mixed(bits: np.uint64) -> float:
    """Return the number in [0, 1) that Steele, Lea and Flood's SplitMix64 makes of a state."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) / KEYS


def new_random_state(rng: np.random.Generator, streams: int = 1) -> RandomState:
    """Return the states of some streams for `uniform`.

    A policy's state is a tuple of arrays. With a `Generator` in it, Numba would work out its type in Python at
    every call, and could not inline the draws.
    """
    return rng.integers(2**64, size=streams, dtype=np.uint64)


@inlined
def uniform(state: RandomState, stream: int = 0) -> float:
    """Return the next number of a stream, in [0, 1)."""
    state[stream] += _STRIDE
    return _mixed(state[stream])


@inlined
def scramble(number: float) -> float:
    """Return a uniform number in (0, 1) that follows from another random number, and is as good as independent."""
    return _mixed(np.float64(number).view(np.uint64)) + 2.0**-54


@inlined
def key_from(number: float) -> int:
    """Return the key of a whole stream, for code that was handed one uniform number and needs several."""
    return int(number * KEYS)


@kernel(inline=True)
def odds_at(key: int, position: int, a: float, b: float) -> tuple[float, int]:
    """Return x / (1 - x) for a Beta(a, b) variate x, with a and b at least 1, and the next free position.

    That is a ratio of two gamma variates, made from the two normal ones that Marsaglia's polar method gives.
    """
    while True:
        x, y = 2.0 * uniform_at(key, position) - 1.0, 2.0 * uniform_at(key, position + 1) - 1.0
        square, position = x * x + y * y, position + 4
        if 0.0 < square < 1.0:
            scale = math.sqrt(-2.0 * math.log(square) / square)
            above = _gamma(a, x * scale, 1.0 - uniform_at(key, position - 2))
            below = _gamma(b, y * scale, 1.0 - uniform_at(key, position - 1))
            if min(above, below) > 0.0:
                return above / below, position


@inlined
def _gamma(shape: float, normal: float, level: float) -> float:
    """Return Marsaglia and Tsang's gamma variate, or 0 if it is rejected. The first test mostly spares the second."""
    d, square = shape - 1.0 / 3.0, normal * normal
    cube = (1.0 + normal / math.sqrt(9.0 * d)) ** 3
    sure = level < 1.0 - 0.0331 * square * square
    accepted = cube > 0.0 and (sure or math.log(level) < 0.5 * square + d * (1.0 - cube + math.log(cube)))
    return d * cube if accepted else 0.0
