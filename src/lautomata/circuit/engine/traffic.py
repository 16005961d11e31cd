"""Makes the calls: a stream of arrivals and ends that does not depend on how they are routed."""

import math
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, Ints32, kernel
from lautomata._core.compiling.intrinsics import select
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


class _Demand(NamedTuple):
    pairs: AliasTable
    rate: float  # calls a second
    holding: float
    sigma: float  # of the logarithm of a holding time, so 0 if they are fixed


class _Calls(NamedTuple):
    """The calls in progress. The first two arrays hold one number each, so that a kernel can change it."""

    live: Ints
    next_draw: Floats  # the time of the next arrival, or with exponential holding times of the next event
    slots: Ints32  # those from index `live` on are free
    end_times: Floats  # a heap, which exponential holding times do not need
    end_slots: Ints


class CallTraffic:
    """Poisson calls. Refused calls hold a slot like any other, so every policy meets the very same stream."""

    def __init__(self, holding: float, holding_times: str, rng: np.random.Generator) -> None:
        self._holding, self._rng = holding, rng
        self._memoryless = check_name("kind of holding times", holding_times, HOLDING_TIMES) == "exponential"
        self._sigma = _LOGNORMAL_SIGMA if holding_times == "lognormal" else 0.0
        self.block = CallBlock(np.empty(_BLOCK), np.empty(_BLOCK, np.int32), np.empty(_BLOCK, np.int32))
        self.calls = _Calls(np.array([0]), np.array([0.0]), np.empty(0, np.int32), np.empty(0), np.empty(0, np.int64))

    def offer(self, demand: Floats, now: float) -> None:
        """Change each pair's erlangs from now on."""
        erlangs = float(demand.sum())
        self._demand = _Demand(alias_table(demand), erlangs / self._holding, self._holding, self._sigma)
        self._make_room(int(erlangs + 8 * math.sqrt(erlangs)) + 16)
        rate = self._demand.rate + (self.calls.live[0] / self._holding if self._memoryless else 0.0)
        self.calls.next_draw[0] = now + self._rng.standard_exponential() / rate if rate else math.inf

    def fill(self, until: float, arrivals: int) -> tuple[int, int, float]:
        """Fill `block` with events up to either limit. Return their number, the arrivals, and the time reached."""
        self._make_room(self.calls.live[0] + 1)
        make_events = _memoryless_events if self._memoryless else _queued_events
        events, arrived = make_events(self._rng, self._demand, self.calls, until, arrivals, self.block)
        cut_short = arrived == arrivals or events == _BLOCK or self.calls.live[0] == len(self.calls.slots)
        return events, arrived, float(self.block.when[events - 1]) if cut_short else until

    def slots_in_use(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.calls.slots)), self.calls.slots[self.calls.live[0] :])

    def _make_room(self, wanted: int) -> None:
        live, next_draw, slots, end_times, end_slots = self.calls
        if wanted > len(slots):
            size = max(wanted, len(slots) * 5 // 4)
            slots = np.concatenate([slots, np.arange(len(slots), size, dtype=np.int32)])
            self.calls = _Calls(live, next_draw, slots, np.resize(end_times, size), np.resize(end_slots, size))


@kernel
def _memoryless_events(
    rng: np.random.Generator, demand: _Demand, calls: _Calls, until: float, arrivals: int, block: CallBlock
) -> tuple[int, int]:
    """With exponential holding times the next event is an arrival or the end of any call, so no queue is needed.

    One number, uniform up to `erlangs + live`, decides it all. Below `erlangs` it picks the pair that calls, and above
    that the call that ends. No processor can predict which, so both are worked out and `select` keeps one. Casts to an
    unsigned type spare the test for an index that counts from the end.
    """
    live, time, slots = calls.live[0], calls.next_draw[0], calls.slots
    erlangs, events, arrived = demand.rate * demand.holding, 0, 0
    per_erlang = 1.0 / max(erlangs, 1e-300)
    while time < until and arrived < arrivals and events < _BLOCK and live < len(slots):
        number = rng.random() * (erlangs + live)
        arrives = int(number < erlangs)
        pair = pick(demand.pairs, number * per_erlang * arrives)  # for an end, 0 keeps it within the table
        # The slots in use stay in front: an arrival takes the first free one, and an end swaps with the last in use.
        edge = live - 1 + arrives
        chosen = np.uint32(min(select(arrives, live, int(number - erlangs)), edge))
        slot = slots[chosen]
        slots[chosen], slots[np.uint32(edge)] = slots[np.uint32(edge)], slot
        block.when[events], block.pair[events], block.slot[events] = time, select(arrives, pair, END), slot
        live, arrived, events = edge + arrives, arrived + arrives, events + 1
        time += rng.standard_exponential() * demand.holding / (erlangs + live)
    calls.live[0], calls.next_draw[0] = live, time
    return events, arrived


@kernel
def _queued_events(
    rng: np.random.Generator, demand: _Demand, calls: _Calls, until: float, arrivals: int, block: CallBlock
) -> tuple[int, int]:
    """With fixed or lognormal holding times, the calls' ends wait in a heap."""
    live, time, slots = calls.live[0], calls.next_draw[0], calls.slots
    holding, sigma, end_times, end_slots = demand.holding, demand.sigma, calls.end_times, calls.end_slots
    events = arrived = 0
    while time < until or (live > 0 and end_times[0] < until):
        if live > 0 and end_times[0] <= time:
            block.when[events], block.pair[events], block.slot[events] = end_times[0], END, end_slots[0]
            live = pop(end_times, end_slots, live)
            slots[live] = block.slot[events]
        else:
            pair = pick(demand.pairs, rng.random())
            block.when[events], block.pair[events], block.slot[events] = time, pair, slots[live]
            length = holding * math.exp(sigma * (rng.standard_normal() - sigma / 2)) if sigma else holding
            live = push(end_times, end_slots, live, time + length, slots[live])
            time += rng.standard_exponential() / demand.rate
            arrived += 1
        events += 1
        if arrived == arrivals or events == _BLOCK or live == len(slots):
            break
    calls.live[0], calls.next_draw[0] = live, time
    return events, arrived
