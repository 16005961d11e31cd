from .model.catalogue import Component as Component
from .model.examples import example as example, generate as generate
from .model.problem import Problem as Problem
from .result import Design as Design, Result as Result
from .solvers.searching import Search as Search
from .solving import Command as Command, solve as solve
