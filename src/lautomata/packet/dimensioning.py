"""Brings a network to bits a second, and fills in what it lacks."""

from dataclasses import replace

import numpy as np

from lautomata._core.wording import bit_rate, counted
from lautomata.network.filling import (
    CIRCUIT_RATE,
    NetworkLike,
    amended,
    as_network,
    scaled,
    shortest_loads,
    with_demands,
)
from lautomata.network.model import Network

BUSY = 0.8
TYPICAL_LOAD = 5e6
USUAL_DELAY = 1e-3


def dimension(network: NetworkLike) -> Network:
    """Return the network in bits a second, with nothing missing. Its notes say what was done."""
    network, relative = with_demands(_with_delays(as_network(network)))
    if network.unit == "circuits":
        note = f"Converted from circuits and erlangs at {CIRCUIT_RATE:,.0f} bit/s each."
        network = amended(network, note, capacity=network.capacity * CIRCUIT_RATE, demand=network.demand * CIRCUIT_RATE)
    sized = not np.isnan(network.capacity).any()
    if relative or not sized:
        loads = shortest_loads(network, np.maximum)
        if relative:
            used = loads > 0
            scale = BUSY * (network.capacity[used] / loads[used]).min() if sized else TYPICAL_LOAD / loads.mean()
            aim = f"the busiest link is {BUSY:.0%} full" if sized else f"the mean link carries {bit_rate(TYPICAL_LOAD)}"
            network, loads = scaled(network, scale, bit_rate, aim), loads * scale
        if not sized:
            capacity = np.maximum(loads, loads.mean()) / BUSY
            note = f"No capacities: links get {bit_rate(capacity.min())} to {bit_rate(capacity.max())}"
            network = amended(
                network, f"{note}, so that shortest paths fill them to at most {BUSY:.0%}.", capacity=capacity
            )
    return replace(network, unit="bit/s")


def _with_delays(network: Network) -> Network:
    missing = np.isnan(network.delay)
    if not missing.any():
        return network
    delay = USUAL_DELAY if missing.all() else float(np.median(network.delay[~missing]))
    whence = "" if missing.all() else ", the median of the others"
    note = f"Gave {counted(int(missing.sum()), 'link')} without a propagation delay {delay * 1e3:.3g} ms{whence}."
    return amended(network, note, delay=np.where(missing, delay, network.delay))
