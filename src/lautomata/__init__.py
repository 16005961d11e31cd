"""Learning automata for adaptive routing, task mapping and architecture trades."""

from typing import TYPE_CHECKING

from lautomata._lazy import lazy_names

if TYPE_CHECKING:
    from lautomata import automata as automata
    from lautomata import circuit as circuit
    from lautomata import mapping as mapping
    from lautomata import network as network
    from lautomata import packet as packet
    from lautomata import study as study
    from lautomata import trade as trade
    from lautomata.automata.automaton import Automaton as Automaton
    from lautomata.automata.automaton import Team as Team
    from lautomata.automata.learning import learn as learn
    from lautomata.automata.optimize import minimize as minimize
    from lautomata.automata.router import Router as Router
    from lautomata.errors import InputError as InputError
    from lautomata.estimates import Estimate as Estimate
    from lautomata.formats import read_network as read_network
    from lautomata.formats import read_problem as read_problem
    from lautomata.formats.scenario import read_scenario as read_scenario
    from lautomata.formats.trade_file import read_trade as read_trade
    from lautomata.mapping.problem import Problem as Problem
    from lautomata.network.model import Network as Network
    from lautomata.report.page import write_report as write_report
    from lautomata.study.reproduction import reproduce as reproduce

__version__ = "0.3.0.dev0"

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "automata.automaton": ["Automaton", "Team"],
        "automata.learning": ["learn"],
        "automata.optimize": ["minimize"],
        "automata.router": ["Router"],
        "errors": ["InputError"],
        "estimates": ["Estimate"],
        "formats": ["read_network", "read_problem"],
        "formats.scenario": ["read_scenario"],
        "formats.trade_file": ["read_trade"],
        "mapping.problem": ["Problem"],
        "network.model": ["Network"],
        "report.page": ["write_report"],
        "study.reproduction": ["reproduce"],
    },
    subpackages=["automata", "circuit", "mapping", "network", "packet", "study", "trade"],
)
