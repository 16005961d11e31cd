"""Circuit-switched routing: calls that hold a circuit on every link of their path."""

from lautomata.circuit.analysis import erlang_fixed_point, lower_bound, optimal_split
from lautomata.circuit.bounds import Bound
from lautomata.circuit.dimensioning import dimension
from lautomata.circuit.experiment import POLICIES, compare, simulate, start
from lautomata.circuit.policy import REFUSE, Policy, View, free_circuits, links_of
from lautomata.circuit.results import Comparison, Result
from lautomata.circuit.simulation import Simulation
from lautomata.network.erlang import circuits_for, erlang_b
from lautomata.network.results import UnsettledWarning
from lautomata.network.sampling import uniform

__all__ = [
    "POLICIES",
    "REFUSE",
    "Bound",
    "Comparison",
    "Policy",
    "Result",
    "Simulation",
    "UnsettledWarning",
    "View",
    "circuits_for",
    "compare",
    "dimension",
    "erlang_b",
    "erlang_fixed_point",
    "free_circuits",
    "links_of",
    "lower_bound",
    "optimal_split",
    "simulate",
    "start",
    "uniform",
]
