"""Makes the packets: a stream that does not depend on how they are routed."""

import math
from typing import NamedTuple

import numpy as np

from lautomata._core.compiling import Floats, Ints, Ints32, kernel
from lautomata._core.heap import pop, push
from lautomata.packet.options import Model
from lautomata.routing.sampling import AliasTable, alias_table, pick

_BLOCK = 1 << 14


class PacketBlock(NamedTuple):
    """New packets in order, with their sizes over the mean size."""

    when: Floats
    pair: Ints32
    size: Floats


class _Bursts(NamedTuple):
    """Each source sends at `peak` times its mean rate, and pauses after a packet with probability 1 / `burst`."""

    rates: Floats
    burst: float
    peak: float
    due: Floats  # a heap of the times at which the `senders` next send
    senders: Ints


class PacketTraffic:
    """Poisson sources, or sources that are on and off."""

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        self._model, self._rng = model, rng
        self._sizes = rng.spawn(1)[0]
        self.block = PacketBlock(np.empty(_BLOCK), np.empty(_BLOCK, dtype=np.int32), np.ones(_BLOCK))

    def offer(self, demand: Floats, now: float) -> None:
        """Change each pair's bits a second from now on."""
        rates = demand / self._model.bits
        self._total = float(rates.sum())
        if self._model.sources == "poisson":
            self._table = alias_table(demand)
            self._next = now + self._rng.standard_exponential() / self._total if self._total else math.inf
            return
        peak, burst = self._model.peak, self._model.burst
        on, off = self._rng.standard_exponential((2, len(demand)))
        # A source is on for the share 1 / peak of the time.
        gaps = on / peak + off * burst * (1 - 1 / peak) * (self._rng.random(len(demand)) > 1 / peak)
        due = now + np.divide(gaps, rates, out=np.full(len(demand), np.inf), where=rates > 0)
        senders = np.argsort(due, kind="stable")  # a sorted array is a heap
        self._bursts = _Bursts(rates, burst, peak, due[senders], senders)

    def fill(self, until: float, arrivals: int) -> tuple[int, float]:
        """Fill `block` with packets up to either limit. Return their number, and the time reached."""
        most, model = min(arrivals, _BLOCK), self._model
        if model.sources == "poisson":
            count, self._next = _poisson(self._rng, self._table, self._total, self._next, until, most, self.block)
        else:
            count = _on_and_off(self._rng, self._bursts, until, most, self.block)
        if model.sizes != "fixed":
            self._sizes.standard_exponential(out=self.block.size[:count])
        return count, float(self.block.when[count - 1]) if count == most else until


@kernel
def _poisson(
    rng: np.random.Generator, pairs: AliasTable, rate: float, time: float, until: float, most: int, block: PacketBlock
) -> tuple[int, float]:
    """Start with a packet at `time`. Return the number made, and the time of the next."""
    count = 0
    while time < until and count < most:
        block.when[count], block.pair[count] = time, pick(pairs, rng.random())
        time += rng.standard_exponential() / rate
        count += 1
    return count, time


@kernel
def _on_and_off(rng: np.random.Generator, bursts: _Bursts, until: float, most: int, block: PacketBlock) -> int:
    due, senders, count = bursts.due, bursts.senders, 0
    while due[0] < until and count < most:
        now, pair = due[0], senders[0]
        block.when[count], block.pair[count] = now, pair
        gap = rng.standard_exponential() / bursts.peak
        if rng.random() * bursts.burst < 1.0:
            gap += rng.standard_exponential() * bursts.burst * (1.0 - 1.0 / bursts.peak)
        push(due, senders, pop(due, senders, len(due)), now + gap / bursts.rates[pair], pair)
        count += 1
    return count
