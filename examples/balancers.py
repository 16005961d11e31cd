"""The classic balancers, with the router's `choose` and `report`, for comparison with it."""

import itertools
import random
import threading
from collections.abc import Sequence
from typing import NamedTuple


class Ticket(NamedTuple):
    choice: int


class RoundRobin:
    """Takes the choices in turn. It counts requests in flight for the two that build on it."""

    def __init__(self, choices: Sequence[int], seed: int) -> None:
        self.choices, self.random = list(choices), random.Random(seed)
        self.turns = itertools.cycle(self.choices)
        self.in_flight = dict.fromkeys(self.choices, 0)
        self.lock = threading.Lock()

    def pick(self) -> int:
        return next(self.turns)

    def choose(self) -> Ticket:
        with self.lock:
            choice = self.pick()
            self.in_flight[choice] += 1
        return Ticket(choice)

    def report(self, ticket: Ticket, failed: bool = False) -> None:
        with self.lock:
            self.in_flight[ticket.choice] -= 1


class LeastConnections(RoundRobin):
    """Takes the choice with the fewest requests in flight, and breaks ties at random."""

    def pick(self) -> int:
        return min(self.random.sample(self.choices, len(self.choices)), key=self.in_flight.__getitem__)


class TwoChoices(RoundRobin):
    """Draws two choices at random, and takes the one with fewer requests in flight."""

    def pick(self) -> int:
        return min(self.random.sample(self.choices, 2), key=self.in_flight.__getitem__)


RIVALS = {"round robin": RoundRobin, "least connections": LeastConnections, "two choices": TwoChoices}
