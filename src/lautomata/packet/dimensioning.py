"""Brings a network to bits a second, and fills in what it lacks."""

from dataclasses import replace

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.reporting.wording import bit_rate, counted
from lautomata.network.defaults import CIRCUIT_RATE, DESIGN_UTILISATION, USUAL_DELAY
from lautomata.network.filling import Dimensioning, NetworkLike, amended, as_network, fitted, with_demands
from lautomata.network.model import Network

TYPICAL_LOAD = 5e6


def dimension(network: NetworkLike) -> Network:
    """Return the network in bits a second, with nothing missing. Its notes say what was done."""
    network, relative = with_demands(_with_delays(as_network(network)))
    if network.unit == "circuits":
        note = f"Converted from circuits and erlangs at {CIRCUIT_RATE:,.0f} bit/s each."
        network = amended(network, note, capacity=network.capacity * CIRCUIT_RATE, demand=network.demand * CIRCUIT_RATE)
    rules = Dimensioning(
        both_ways=np.maximum,
        worded=bit_rate,
        typical_load=TYPICAL_LOAD,
        typical_aim=f"the mean link carries {bit_rate(TYPICAL_LOAD)}",
        scale_to_fit=lambda sized, loads: DESIGN_UTILISATION * (sized.capacity[loads > 0] / loads[loads > 0]).min(),
        fitted_aim=f"the busiest link is {DESIGN_UTILISATION:.0%} full",
        with_capacities=_with_capacities,
    )
    return replace(fitted(network, rules, relative=relative), unit="bit/s")


def _with_capacities(network: Network, loads: Floats) -> Network:
    capacity = np.maximum(loads, loads.mean()) / DESIGN_UTILISATION
    sizes = f"No capacities: links get {bit_rate(capacity.min())} to {bit_rate(capacity.max())}"
    note = f"{sizes}, so that shortest paths fill them to at most {DESIGN_UTILISATION:.0%}."
    return amended(network, note, capacity=capacity)


def _with_delays(network: Network) -> Network:
    missing = np.isnan(network.delay)
    if not missing.any():
        return network
    delay = USUAL_DELAY if missing.all() else float(np.median(network.delay[~missing]))
    whence = "" if missing.all() else ", the median of the others"
    note = f"Gave {counted(int(missing.sum()), 'link')} without a propagation delay {delay * 1e3:.3g} ms{whence}."
    return amended(network, note, delay=np.where(missing, delay, network.delay))
