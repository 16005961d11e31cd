"""The router's two compiled steps, and the one array that holds all that it knows.

The array has a row for each field below and a column for each choice, the enabled ones first. Row HEAD holds what
belongs to the router as a whole. One array, because each further argument adds to the cost of a call from Python.
The saved file finds its fields here by their names.
"""

import math
from typing import Any

from numba import float64, int64

from lautomata._core.compiling import Floats, inlined, kernel
from lautomata._core.random import uniform_at
from lautomata.automata.moves import draw, reward
from lautomata.automata.rules.updates import LEAST_FLOOR

HEAD = 0
PROBABILITY = 1  # the automaton's probability of proposing the choice
COST = 2  # expected latency when idle, inflated by failures; 0 until the first report
LATENCY = 3  # running mean over successes
LOAD = 4  # running mean of the requests in flight at a success, itself included
FAILURE_RATE = 5  # running share of failures
WEIGHT = 6  # how many reports the running means stand for
SEEN = 7  # REPORTS at its latest report
STREAK = 8  # failures since its latest success
CHOSEN, REPORTED, FAILED = 9, 10, 11
IN_FLIGHT = 12  # requests in flight
OLD = 13  # those of them that began before MARK
MARK, EXPIRED = 14, 15  # clock times; requests from before EXPIRED are no longer counted
PATIENCE = 16  # seconds from MARK until the old requests are written off
LOAD_VARIANCE, LOAD_COVARIANCE = 17, 18  # of load, and of load with latency, each relative to its mean
PARALLEL = 19  # the share of COST that does not grow with the requests in flight
FIELDS = 20

# Places in row HEAD.
ENABLED, UNTRIED, KEY, DRAWS, REPORTS, BEST_COST, EXPLORE, CAUTION, WINDOW, TIMEOUT = range(10)
HEAD_SIZE = 10

MAX_LATENCY = 1e30
_NEVER_WORKED = 1e200  # the cost of a choice that has only failed

# The automaton. A choice counts as neglected while its means stand for fewer reports than `_NEGLECTED`.
_PURSUIT_STEP, _FOLLOW_UP_STEP, _NEGLECTED = 0.2, 0.4, 4.0
# Failures. Each after the first in a row leaves so much of the old evidence, and so many make an outage.
_KEPT_IN_A_STREAK, _OUTAGE = 0.5, 3.0
# How latency grows with load is a lasting trait, and is learned slowly. Until load varies it is taken as proportional.
_SHAPE_STEP, _SHAPE_PRIOR = 0.004, 0.003
_MOST_SLOWDOWN = 4.0  # so that one outlier does not decide
_LEAST_GROWTH = 0.25  # so that requests do not pile up on a choice that hangs
# PATIENCE is so many of a request's latencies, shrinks by so much at a report, and grows by so much at a write-off.
_PATIENCE_LATENCIES, _PATIENCE_DECAY, _PATIENCE_BACKOFF = 10.0, 0.5, 4.0
FIRST_PATIENCE, _LEAST_PATIENCE = 1.0, 1e-6
_TINY = 1e-100  # keeps costs above 0, and fading means clear of the subnormal numbers


def entry_points() -> tuple[Any, Any, Any]:
    """Compile or load `choose`, `report` and `withdraw`, so that no request waits for that.

    Return their machine code, which is quicker to call than a dispatcher that first looks at the arguments' types.
    """
    state = float64[:, ::1]
    return (
        _entry(choose, state, float64),
        _entry(report, state, int64, float64, float64, float64),
        _entry(withdraw, state, int64, float64),
    )


def _entry(function: Any, *types: Any) -> Any:
    return function.compile(types) if hasattr(function, "compile") else function  # as under NUMBA_DISABLE_JIT


@kernel(keeps_gil=True)
def choose(state: Floats, now: float) -> int:
    """Return the column of the choice for a request that starts `now`, or -1 if none is enabled."""
    head, enabled = state[HEAD], int(state[HEAD, ENABLED])
    if enabled == 0:
        return -1
    head[DRAWS] += 1.0
    column = draw(state[PROBABILITY, :enabled], uniform_at(int(head[KEY]), int(head[DRAWS])))
    _write_off(state, column, now)
    if state[IN_FLIGHT, column] > 0.0 or head[UNTRIED] > 0.0:
        column = _least_wait(state, column, now)
    if state[CHOSEN, column] == 0.0:
        head[UNTRIED] -= 1.0
    state[CHOSEN, column] += 1.0
    state[IN_FLIGHT, column] += 1.0
    return column


@kernel(keeps_gil=True)
def report(state: Floats, column: int, start: float, now: float, latency: float) -> None:
    """Learn from a request that ran from `start` to `now`. A negative `latency` marks a failure."""
    load = max(state[IN_FLIGHT, column], 1.0)
    withdraw(state, column, start)
    # Recent slow requests set how long the next may take before it is thought lost.
    patience = max(_PATIENCE_LATENCIES * (now - start), _PATIENCE_DECAY * state[PATIENCE, column])
    state[PATIENCE, column] = min(max(patience, _LEAST_PATIENCE), state[HEAD, TIMEOUT])
    _estimate(state, column, latency, load)
    if column < state[HEAD, ENABLED]:
        _pursue(state, column, latency, load)


@kernel(keeps_gil=True)
def withdraw(state: Floats, column: int, start: float) -> None:
    """Stop counting a request as in flight, unless it has been written off already."""
    if start >= state[EXPIRED, column]:
        state[IN_FLIGHT, column] = max(state[IN_FLIGHT, column] - 1.0, 0.0)
        if start < state[MARK, column]:
            state[OLD, column] = max(state[OLD, column] - 1.0, 0.0)


@inlined
def _write_off(state: Floats, column: int, now: float) -> None:
    """Forget requests that stayed unreported for a whole period. Counting two generations needs no list of them."""
    if now > state[MARK, column] + state[PATIENCE, column]:
        if state[OLD, column] > 0.0:
            # They may be hanging rather than lost, so wait longer before sending more after them.
            state[PATIENCE, column] = min(_PATIENCE_BACKOFF * state[PATIENCE, column], state[HEAD, TIMEOUT])
        state[IN_FLIGHT, column] = state[OLD, column] = max(state[IN_FLIGHT, column] - state[OLD, column], 0.0)
        state[EXPIRED, column], state[MARK, column] = state[MARK, column], now


@inlined
def _least_wait(state: Floats, column: int, now: float) -> int:
    """Return an untried choice, or else the one that should add least delay. The scan starts at `column`."""
    enabled, best, least = int(state[HEAD, ENABLED]), column, math.inf
    for _ in range(enabled):
        _write_off(state, column, now)
        if state[CHOSEN, column] == 0.0:
            return column
        cost = state[COST, column] if state[COST, column] > 0.0 else state[HEAD, BEST_COST]
        # A request also delays those behind it, so a queue weighs more than its length. A power of 1 crowds the
        # fast choices at heavy load, and one of 2 spills to the slow ones at light load.
        queue = state[IN_FLIGHT, column] + 1.0
        wait = cost * (state[PARALLEL, column] + (1.0 - state[PARALLEL, column]) * queue * math.sqrt(queue))
        if wait < least:
            best, least = column, wait
        column = column + 1 if column + 1 < enabled else 0
    return best


@inlined
def _estimate(state: Floats, column: int, latency: float, load: float) -> None:
    head, failed = state[HEAD], latency < 0.0
    head[REPORTS] += 1.0
    # Evidence fades as other choices report, so one probe of a neglected choice counts for much.
    age = (head[REPORTS] - state[SEEN, column]) / (head[WINDOW] * max(head[ENABLED], 1.0))
    weight = state[WEIGHT, column] / (1.0 + age * (1.0 + 0.5 * age))
    if failed and state[STREAK, column] > 0.0:
        weight *= _KEPT_IN_A_STREAK  # failures in a row are an outage, not bad luck
    elif state[STREAK, column] >= _OUTAGE:
        weight = 0.0  # the outage may be over; if not, the next failure will count for much
    state[WEIGHT, column] = weight = min(weight + 1.0, head[WINDOW])
    state[SEEN, column] = head[REPORTS]
    state[REPORTED, column] += 1.0
    state[FAILURE_RATE, column] = max(
        state[FAILURE_RATE, column] + (failed - state[FAILURE_RATE, column]) / weight, _TINY
    )
    if failed:
        state[FAILED, column] += 1.0
        state[STREAK, column] += 1.0
    else:
        state[STREAK, column] = 0.0
        _measure(state, column, max(latency, _TINY), load, 1.0 / weight)
    _update_cost(state, column)


@inlined
def _measure(state: Floats, column: int, latency: float, load: float, share: float) -> None:
    if state[LOAD, column] == 0.0:
        share = 1.0
    else:
        busier = load / state[LOAD, column] - 1.0
        slower = min(latency / max(state[LATENCY, column], _TINY) - 1.0, _MOST_SLOWDOWN)
        for field, product in ((LOAD_VARIANCE, busier * busier), (LOAD_COVARIANCE, busier * slower)):
            state[field, column] += _SHAPE_STEP * (product + _SHAPE_PRIOR - state[field, column])
    state[LATENCY, column] += share * (latency - state[LATENCY, column])
    state[LOAD, column] += share * (load - state[LOAD, column])


@inlined
def _update_cost(state: Floats, column: int) -> None:
    """Fit latency as a fixed part plus a part for each request in flight, and set COST and PARALLEL from that."""
    if state[LOAD, column] == 0.0:
        state[COST, column] = _NEVER_WORKED
        return
    # 1 for a choice that serves one request at a time, and toward 0 for one that serves them side by side.
    growth = (state[LOAD_COVARIANCE, column] + _SHAPE_PRIOR) / (state[LOAD_VARIANCE, column] + _SHAPE_PRIOR)
    growth = min(max(growth, _LEAST_GROWTH), 1.0)
    idle = 1.0 - growth + growth / state[LOAD, column]
    state[PARALLEL, column] = (1.0 - growth) / idle
    inflation = math.exp(state[HEAD, CAUTION] * state[FAILURE_RATE, column])
    state[COST, column] = max(state[LATENCY, column], _TINY) * idle * inflation


@inlined
def _pursue(state: Floats, column: int, latency: float, load: float) -> None:
    """Move the automaton toward the choice of least cost: all the way, if the last one failed."""
    enabled, best = int(state[HEAD, ENABLED]), column
    for other in range(enabled):
        if 0.0 < state[COST, other] < state[COST, best]:
            best = other
    state[HEAD, BEST_COST] = state[COST, best]
    p, floor = state[PROBABILITY, :enabled], max(state[HEAD, EXPLORE] / enabled, LEAST_FLOOR)
    # A neglected choice that did as well as the best is rewarded, and so is soon tried again.
    if 0.0 <= latency <= load * state[COST, best] and state[WEIGHT, column] < _NEGLECTED:
        reward(p, column, _FOLLOW_UP_STEP, floor)
    else:
        reward(p, best, 1.0 if latency < 0.0 else _PURSUIT_STEP, floor)
