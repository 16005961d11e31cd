"""Brings a network to bits a second, and fills in what it lacks."""

from dataclasses import replace

import numpy as np

from lautomata.errors import InputError
from lautomata.network.model import Network
from lautomata.network.planning import CIRCUIT_RATE, amended, with_gravity_demands, with_known_capacities
from lautomata.network.topology import Topology

BUSY = 0.8
TYPICAL_LOAD = 5e6
USUAL_DELAY = 1e-3


def dimension(network: Network) -> Network:
    """Return the network in bits a second, with nothing missing. Its notes say what was done."""
    network = _with_delays(with_known_capacities(network))
    relative = network.unit == "relative" or not len(network.pairs)
    if not len(network.pairs):
        network = with_gravity_demands(network)
    if network.unit == "circuits":
        note = f"Converted from circuits and erlangs at {CIRCUIT_RATE:,.0f} bit/s each."
        network = amended(network, note, capacity=network.capacity * CIRCUIT_RATE, demand=network.demand * CIRCUIT_RATE)
    sized = not np.isnan(network.capacity).any()
    if relative or not sized:
        topology = Topology(network, network.capacity != 0)
        loads = np.zeros(len(network.links))
        np.maximum.at(loads, topology.graph.link, topology.arc_loads(network.demand))
        if not loads.any():
            raise InputError("no demand joins two connected nodes, so nothing can be sized. Check the links.")
        if relative:
            used = loads > 0
            scale = BUSY * (network.capacity[used] / loads[used]).min() if sized else TYPICAL_LOAD / loads.mean()
            aim = f"the busiest link is {BUSY:.0%} full" if sized else f"the mean link carries {bit_rate(TYPICAL_LOAD)}"
            note = f"Demands have no unit: scaled to {bit_rate(network.demand.sum() * scale)} in all, so that {aim}."
            network, loads = amended(network, note, demand=network.demand * scale), loads * scale
        if not sized:
            capacity = np.maximum(loads, loads.mean()) / BUSY
            note = f"No capacities: links get {bit_rate(capacity.min())} to {bit_rate(capacity.max())}"
            network = amended(
                network, f"{note}, so that shortest paths fill them to at most {BUSY:.0%}.", capacity=capacity
            )
    return replace(network, unit="bit/s")


def bit_rate(bits: float) -> str:
    """Word bits a second.

    >>> bit_rate(2_488_320_000)
    '2.49 Gbit/s'
    """
    thousands = int(np.clip(np.log10(max(float(f"{bits:.3g}"), 1.0)) // 3, 0, 5))
    return f"{bits / 1000**thousands:.3g} {['', 'k', 'M', 'G', 'T', 'P'][thousands]}bit/s"


def _with_delays(network: Network) -> Network:
    missing = np.isnan(network.delay)
    if not missing.any():
        return network
    delay = USUAL_DELAY if missing.all() else float(np.median(network.delay[~missing]))
    whence = "" if missing.all() else ", the median of the others"
    note = f"{missing.sum()} links have no propagation delay, and take {delay * 1e3:.3g} ms{whence}."
    return amended(network, note, delay=np.where(missing, delay, network.delay))
