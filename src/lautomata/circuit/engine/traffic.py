"""Makes the calls: a stream of arrivals and ends that does not depend on how they are routed."""

import math
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, Ints32, kernel
from lautomata._core.errors import check_name
from lautomata._core.heap import pop, push
from lautomata.routing.sampling import AliasTable, alias_table, pick

HOLDING_TIMES = ("exponential", "fixed", "lognormal")
END = -1
_BLOCK = 1 << 15
_LOGNORMAL_SIGMA = 1.0


class CallBlock(NamedTuple):
    """Events in order. Each is the arrival of a call for `pair`, or its `END`. A call keeps its `slot` throughout."""

    when: Floats
    pair: Ints32
    slot: Ints32


class CallTraffic:
    """Poisson calls. Refused calls hold a slot like any other, so every policy meets the very same stream."""

    def __init__(self, holding: float, holding_times: str, rng: np.random.Generator) -> None:
        self._holding, self._rng = holding, rng
        self._shape = check_name("kind of holding times", holding_times, HOLDING_TIMES)
        self.block = CallBlock(np.empty(_BLOCK), np.empty(_BLOCK, dtype=np.int32), np.empty(_BLOCK, dtype=np.int32))
        self.slots = np.empty(0, dtype=np.int32)
        """Those in use come first."""
        self._live, self._ends, self._ending = 0, np.empty(0), np.empty(0, dtype=np.int64)

    def offer(self, demand: Floats, now: float) -> None:
        """Change each pair's erlangs from now on."""
        erlangs = float(demand.sum())
        self._rate, self._table = erlangs / self._holding, alias_table(demand if erlangs else np.ones(len(demand)))
        self._make_room(int(erlangs + 8 * math.sqrt(erlangs)) + 16)
        rate = self._rate + (self._live / self._holding if self._shape == "exponential" else 0.0)
        self._next = now + self._rng.standard_exponential() / rate if rate else math.inf

    def fill(self, until: float, arrivals: int) -> tuple[int, int, float]:
        """Fill `block` with events up to either limit. Return their number, the arrivals, and the time reached."""
        self._make_room(self._live + 1)
        shared = (self._rng, self._table, self._rate, self._holding, self.slots, self._live, self._next)
        if self._shape == "exponential":
            done = _memoryless(*shared, until, arrivals, self.block)
        else:
            sigma = _LOGNORMAL_SIGMA if self._shape == "lognormal" else 0.0
            done = _queued(*shared, until, arrivals, self.block, sigma, self._ends, self._ending)
        events, arrived, self._live, self._next, reached = done
        return events, arrived, reached

    def slots_in_use(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.slots)), self.slots[self._live :])

    def _make_room(self, calls: int) -> None:
        if calls > len(self.slots):
            size = max(calls, len(self.slots) * 5 // 4)
            self.slots = np.concatenate([self.slots, np.arange(len(self.slots), size, dtype=np.int32)])
            self._ends, self._ending = np.resize(self._ends, size), np.resize(self._ending, size)


@kernel
def _memoryless(
    rng: np.random.Generator,
    table: AliasTable,
    rate: float,
    holding: float,
    slots: Ints32,
    live: int,
    upcoming: float,
    until: float,
    arrivals: int,
    block: CallBlock,
) -> tuple[int, int, int, float, float]:
    """With exponential holding times the next event is an arrival or the end of any call, so no queue is needed.

    Which of the two is a coin toss that a processor cannot predict, so both are worked out and one is kept.
    """
    erlangs, events, arrived = rate * holding, 0, 0
    per_erlang = 1.0 / max(erlangs, 1e-300)
    while upcoming < until:
        place = rng.random() * (erlangs + live)
        arrives = int(place < erlangs)
        pair = pick(table, place * per_erlang * arrives)
        top = live - 1 + arrives
        chosen = np.uint32(min(int(abs(place - erlangs)) + arrives * live, top))
        slot = slots[chosen]
        slots[chosen], slots[np.uint32(top)] = slots[np.uint32(top)], slot
        block.when[events], block.pair[events], block.slot[events] = upcoming, (pair + 1) * arrives + END, slot
        live, arrived, events = top + arrives, arrived + arrives, events + 1
        upcoming += rng.standard_exponential() * holding / (erlangs + live)
        if arrived == arrivals or events == len(block.when) or live == len(slots):
            return events, arrived, live, upcoming, block.when[events - 1]
    return events, arrived, live, upcoming, until


@kernel
def _queued(
    rng: np.random.Generator,
    table: AliasTable,
    rate: float,
    holding: float,
    slots: Ints32,
    live: int,
    upcoming: float,
    until: float,
    arrivals: int,
    block: CallBlock,
    sigma: float,
    ends: Floats,
    ending: Ints,
) -> tuple[int, int, int, float, float]:
    """Lognormal holding times, which are fixed if `sigma` is 0. The calls' ends wait in a heap."""
    events = arrived = 0
    while upcoming < until or (live > 0 and ends[0] < until):
        if live > 0 and ends[0] <= upcoming:
            block.when[events], block.pair[events], block.slot[events] = ends[0], END, ending[0]
            live = pop(ends, ending, live)
            slots[live] = block.slot[events]
        else:
            block.when[events], block.pair[events], block.slot[events] = (
                upcoming,
                pick(table, rng.random()),
                slots[live],
            )
            length = holding * math.exp(sigma * (rng.standard_normal() - sigma / 2)) if sigma else holding
            live = push(ends, ending, live, upcoming + length, slots[live])
            upcoming += rng.standard_exponential() / rate
            arrived += 1
        events += 1
        if arrived == arrivals or events == len(block.when) or live == len(slots):
            return events, arrived, live, upcoming, block.when[events - 1]
    return events, arrived, live, upcoming, until
