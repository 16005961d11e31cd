"""Brings a network to circuits and erlangs, and fills in what it lacks."""

from dataclasses import replace

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.errors import InputError, check_number
from lautomata._core.reporting.wording import counted
from lautomata.network.defaults import CIRCUIT_RATE, DESIGN_BLOCKING, MOST_TYPICAL_CIRCUITS
from lautomata.network.erlang import circuits_for, losses
from lautomata.network.filling import Dimensioning, NetworkLike, amended, as_network, fitted, with_demands
from lautomata.network.model import Network

TYPICAL_LOAD = 80.0
MAX_CIRCUITS = 20_000_000


def dimension(network: NetworkLike, *, circuit_rate: float | None = None) -> Network:
    """Return the network in circuits and erlangs, with nothing missing. Its notes say what was done.

    `circuit_rate` is the bits a second in one circuit, for a network in bit/s.
    """
    network, relative = with_demands(as_network(network))
    sized = not np.isnan(network.capacity).any()
    if network.unit == "bit/s" and (sized or not relative):
        network = _in_circuits(network, circuit_rate, sized)
    if sized:
        network = _in_whole_circuits(network)
    rules = Dimensioning(
        both_ways=np.add,
        worded="{:,.6g} erlangs".format,
        typical_load=TYPICAL_LOAD,
        typical_aim=f"the mean link is offered {TYPICAL_LOAD:g}",
        scale_to_fit=_scale_to_fit,
        fitted_aim=f"shortest paths lose about {DESIGN_BLOCKING:.0%} of calls",
        with_capacities=_with_circuits_for,
    )
    return replace(_in_whole_circuits(fitted(network, rules, relative=relative)), unit="circuits")


def _in_circuits(network: Network, rate: float | None, sized: bool) -> Network:
    if rate is None:
        typical = np.median(network.capacity) if sized else network.demand.sum() / max(len(network.links), 1)
        rate = CIRCUIT_RATE if typical <= MOST_TYPICAL_CIRCUITS * CIRCUIT_RATE else float(typical) / 100
    rate = check_number("circuit_rate", rate, 1e-3)
    note = f"Converted from bit/s at {rate:,.10g} bit/s a circuit."
    # A working link keeps at least one circuit, or the conversion would cut the network.
    capacity = np.maximum(np.floor(network.capacity / rate + 1e-9), network.capacity > 0)
    if thin := np.count_nonzero((network.capacity > 0) & (network.capacity < rate)):
        note += f" Gave one circuit to {counted(int(thin), 'link')} with less than that."
    return amended(network, note, capacity=capacity, demand=network.demand / rate)


def _in_whole_circuits(network: Network) -> Network:
    if network.capacity.sum() > MAX_CIRCUITS:
        raise InputError(
            f"the links have {network.capacity.sum():,.0f} circuits in all, and the limit is {MAX_CIRCUITS:,}. "
            "If the figures are bits a second, say so with --unit bit/s."
        )
    if fractional := np.count_nonzero(network.capacity % 1):
        note = f"Rounded the capacity of {counted(int(fractional), 'link')} down to whole circuits."
        return amended(network, note, capacity=np.floor(network.capacity))
    return network


def _scale_to_fit(network: Network, loads: Floats) -> float:
    """Return the factor on the demands at which links, taken one by one, lose the design share of all calls."""
    filling = float((network.capacity[loads > 0] / loads[loads > 0]).min())
    blocking = np.empty(len(loads))

    def fits(scale: float) -> bool:
        losses(loads * scale, network.capacity, blocking)
        return bool(loads @ blocking <= DESIGN_BLOCKING * network.demand.sum())

    low, high = filling * 1e-6, filling * 1e6
    while high > low * 1.001:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if fits(middle) else (low, middle)
    return float(low)


def _with_circuits_for(network: Network, loads: Floats) -> Network:
    if loads.sum() > MAX_CIRCUITS:
        return _in_whole_circuits(replace(network, capacity=loads))
    # A call must pass every link on its way, so each gets its part of the design blocking.
    blocking = DESIGN_BLOCKING * min(1.0, network.demand.sum() / loads.sum())
    capacity = np.array([circuits_for(load, blocking) for load in np.maximum(loads, loads.mean() / 10).tolist()], float)
    note = (
        f"No capacities: links get {capacity.min():,.0f} to {capacity.max():,.0f} circuits by Erlang B, "
        f"for at most {DESIGN_BLOCKING:.0%} blocking on shortest paths."
    )
    return amended(network, note, capacity=capacity)
