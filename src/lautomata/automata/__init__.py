"""Learning automata: the rules that move probabilities, and the learners built on them."""

from typing import TYPE_CHECKING

from lautomata._lazy import lazy_names

if TYPE_CHECKING:
    from lautomata.automata.automaton import Automaton as Automaton
    from lautomata.automata.automaton import Team as Team
    from lautomata.automata.cala import Cala as Cala
    from lautomata.automata.environments import Environment as Environment
    from lautomata.automata.environments import model_a as model_a
    from lautomata.automata.environments import model_b as model_b
    from lautomata.automata.environments import own_environment as own_environment
    from lautomata.automata.environments import scheduled as scheduled
    from lautomata.automata.environments import stationary as stationary
    from lautomata.automata.environments import switched as switched
    from lautomata.automata.hierarchy import Hierarchy as Hierarchy
    from lautomata.automata.learning import learn as learn
    from lautomata.automata.machines import machine as machine
    from lautomata.automata.machines import steady_state as steady_state
    from lautomata.automata.machines import transition_matrices as transition_matrices
    from lautomata.automata.machines import transitional as transitional
    from lautomata.automata.optimize import minimize as minimize
    from lautomata.automata.router import NoChoiceError as NoChoiceError
    from lautomata.automata.router import Router as Router
    from lautomata.automata.router import Ticket as Ticket
    from lautomata.automata.rules import RULES as RULES
    from lautomata.automata.rules import Rule as Rule
    from lautomata.automata.rules import general_rule as general_rule
    from lautomata.automata.rules import make_rule as make_rule
    from lautomata.automata.rules import own_rule as own_rule
    from lautomata.automata.scheduling import processors as processors
    from lautomata.automata.theory import best_split as best_split
    from lautomata.automata.theory import equilibrium as equilibrium

# Names load on first use, so that the simulators can import `moves` and pay for nothing else.
__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "automaton": ["Automaton", "Team"],
        "cala": ["Cala"],
        "environments": ["Environment", "model_a", "model_b", "own_environment", "scheduled", "stationary", "switched"],
        "hierarchy": ["Hierarchy"],
        "learning": ["learn"],
        "machines": ["machine", "steady_state", "transition_matrices", "transitional"],
        "optimize": ["minimize"],
        "router": ["NoChoiceError", "Router", "Ticket"],
        "rules": ["RULES", "Rule", "general_rule", "make_rule", "own_rule"],
        "scheduling": ["processors"],
        "theory": ["best_split", "equilibrium"],
    },
)
