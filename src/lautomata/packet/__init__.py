"""Packet-switched routing: datagrams and virtual calls over store-and-forward links."""

from lautomata.network.results import UnsettledWarning
from lautomata.network.sampling import uniform
from lautomata.packet.dimensioning import dimension
from lautomata.packet.events import ACK, MESSAGE, NEWS, TIMER
from lautomata.packet.experiment import POLICIES, compare, simulate, start, static_optimum
from lautomata.packet.model import Model
from lautomata.packet.optimum import StaticOptimum
from lautomata.packet.policy import REFUSE, Policy, Setting, Timing, View, arcs_of, leads_nearer, send, wait_at, wake
from lautomata.packet.results import Comparison, Result
from lautomata.packet.simulation import Simulation

__all__ = [
    "ACK",
    "MESSAGE",
    "NEWS",
    "POLICIES",
    "REFUSE",
    "TIMER",
    "Comparison",
    "Model",
    "Policy",
    "Result",
    "Setting",
    "Simulation",
    "StaticOptimum",
    "Timing",
    "UnsettledWarning",
    "View",
    "arcs_of",
    "compare",
    "dimension",
    "leads_nearer",
    "send",
    "simulate",
    "start",
    "static_optimum",
    "uniform",
    "wait_at",
    "wake",
]
