"""A router for live systems: it chooses among back ends, workers or providers, and learns from what happens."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Generic, TypeVar

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.errors import InputError, check_number, located, suggest
from lautomata._core.estimates import settle_seed, stream
from lautomata._core.random import KEYS
from lautomata._core.system.files import PathLike
from lautomata.router import steps
from lautomata.router.steps import MAX_LATENCY

Choice = TypeVar("Choice", bound=Hashable)

MAX_CHOICES = 100_000


class NoChoiceError(LookupError):
    """Every choice of a router is disabled or removed."""


@dataclass(frozen=True)
class ChoiceStatus:
    """What a router knows of one choice. `latency` and `failure_rate` are recent means, `None` until measured."""

    enabled: bool
    probability: float
    latency: float | None
    failure_rate: float | None
    in_flight: int
    chosen: int
    failed: int


class _Member(Generic[Choice]):
    """A choice and its column, which moves as others come and go, and is -1 once it is removed."""

    __slots__ = ("choice", "column")

    def __init__(self, choice: Choice, column: int) -> None:
        self.choice, self.column = choice, column


class Ticket(Generic[Choice]):
    """One request's `choice`. Hand it to `Router.report` once, or use it in a `with` statement, or drop it."""

    __slots__ = ("_member", "_router", "_start", "choice")
    choice: Choice
    _router: "Router[Choice] | None"  # None once reported
    _member: _Member[Choice]
    _start: float

    def __enter__(self) -> Choice:
        return self.choice

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if (router := self._router) is not None:
            router.report(self, None, kind is not None)

    def __repr__(self) -> str:
        return f"Ticket({self.choice!r})"


class Router(Generic[Choice]):
    """Sends each request to the choice that should answer soonest, and keeps trying the others now and then.

    A pursuit automaton proposes a choice. If that one has requests in flight, the request goes to the choice with the
    least expected wait. Every method is safe to call from threads and from coroutines.

    `explore` is the share of proposals that stays spread over all choices. `window` is about how many reports of each
    choice are remembered. A failure rate f makes a choice seem exp(`caution` f) times slower. An unreported request
    stops counting as in flight after some tens of usual latencies, or at most twice `timeout` seconds of `clock`.

    >>> router = Router(["slow", "fast"], seed=1)
    >>> for _ in range(200):
    ...     ticket = router.choose()
    ...     router.report(ticket, latency=0.300 if ticket.choice == "slow" else 0.020)
    >>> with router.choose() as backend:
    ...     print(backend)
    fast
    """

    def __init__(
        self,
        choices: Iterable[Choice] = (),
        *,
        explore: float = 0.02,
        window: float = 30,
        caution: float = 15.0,
        timeout: float = 30.0,
        seed: int | None = None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        if isinstance(choices, str | bytes):
            raise InputError(f"choices is the single name {choices!r:.40}. Give a list of choices.")
        self._clock, self._lock = clock, threading.RLock()
        self._members: list[_Member[Choice]] = []
        self._by_choice: dict[Choice, _Member[Choice]] = {}
        self._state = np.zeros((steps.FIELDS, steps.HEAD_SIZE))
        head = self._state[steps.HEAD]
        head[steps.EXPLORE] = check_number("explore", explore, 0, 1)
        head[steps.WINDOW] = check_number("window", window, 1, 1e9)
        head[steps.CAUTION] = check_number("caution", caution, 0, 100)
        head[steps.TIMEOUT] = check_number("timeout", timeout, above=True)
        head[steps.KEY], head[steps.BEST_COST] = stream(settle_seed(seed)).integers(KEYS), 1.0
        for choice in choices:
            self._new_member(choice)
        self._state[steps.HEAD, steps.ENABLED] = len(self._members)
        self._normalise()
        self._choose, self._report, self._withdraw = steps.entry_points()

    # `choose` and `report` run once a request, so they are written for CPython's fast paths: no helper, no `__init__`
    # for `Ticket`, callables fetched before they are called, and no `with`. Acquiring inside the `try` keeps Ctrl-C
    # from leaving the lock held, and is safe because an RLock refuses release by a thread that does not hold it.
    def choose(self) -> Ticket[Choice]:
        """Pick a choice for one request, and start its clock. Raises `NoChoiceError` if none is enabled."""
        ticket: Ticket[Choice] = Ticket()
        lock, clock, choose = self._lock, self._clock, self._choose
        try:
            lock.acquire()
            ticket._start = now = clock()
            column = choose(self._state, now)
            if column < 0:
                raise NoChoiceError("the router has no enabled choice. Add or enable one.")
            ticket._member = member = self._members[column]
        finally:
            try:  # noqa: SIM105
                lock.release()
            except RuntimeError:  # Ctrl-C came while it was waiting for the lock
                pass
        ticket.choice = member.choice
        ticket._router = self
        return ticket

    def report(self, ticket: Ticket[Choice], latency: float | None = None, failed: bool = False) -> None:
        """Say how a request went, at any time and in any order.

        `latency` is the time since `choose` unless given. It may be any cost, in any unit that is always the same.
        A bad latency, or a ticket that is spent or another router's, raises `InputError` and changes nothing.
        """
        if latency is not None and not (type(latency) is float and latency >= 0.0 and latency <= MAX_LATENCY):
            latency = check_number("latency", latency, 0, MAX_LATENCY)
        if failed is not False:
            if failed is not True and not isinstance(failed, np.bool_):
                raise InputError(f"failed is {failed!r:.40}, but must be True or False.")
            if failed:
                latency = -1.0
        lock, clock, report = self._lock, self._clock, self._report
        try:
            lock.acquire()
            if type(ticket) is not Ticket or ticket._router is not self:
                raise _refusal(ticket)
            now, start, column = clock(), ticket._start, ticket._member.column
            ticket._router = None
            if latency is None:
                latency = now - start if now > start else 0.0
            if column >= 0:
                report(self._state, column, start, now, latency)
        finally:
            try:  # noqa: SIM105
                lock.release()
            except RuntimeError:  # Ctrl-C came while it was waiting for the lock
                pass

    def cancel(self, ticket: Ticket[Choice]) -> None:
        """End a request that says nothing about its choice, such as one that was never sent."""
        with self._lock:
            if type(ticket) is not Ticket or ticket._router is not self:
                raise _refusal(ticket)
            ticket._router = None
            if ticket._member.column >= 0:
                self._withdraw(self._state, ticket._member.column, ticket._start)

    def add(self, choice: Choice) -> None:
        """Add a choice. The next request tries it."""
        with self._lock:
            self._set_enabled(self._new_member(choice), True)

    def remove(self, choice: Choice) -> None:
        """Forget a choice. Reports of its outstanding tickets are accepted and ignored."""
        with self._lock:
            member = self._find(choice)
            self._set_enabled(member, False)
            self._swap(member.column, len(self._members) - 1)
            del self._by_choice[self._members.pop().choice]
            member.column = -1

    def disable(self, choice: Choice) -> None:
        """Send a choice nothing until it is enabled, but keep what is known of it."""
        with self._lock:
            self._set_enabled(self._find(choice), False)

    def enable(self, choice: Choice) -> None:
        """Undo `disable`."""
        with self._lock:
            self._set_enabled(self._find(choice), True)

    def status(self) -> dict[Choice, ChoiceStatus]:
        """Return what is known of each choice, in the order in which they were added."""
        state, columns = self._snapshot()
        enabled, known = int(state[steps.HEAD, steps.ENABLED]), state.T.tolist()
        return {choice: _status(known[column], column < enabled) for choice, column in columns.items()}

    def save(self, path: PathLike) -> None:
        """Write all but the requests in flight to JSON, whole or not at all. Choices must be text or integers."""
        from lautomata.router.state_file import write_state

        write_state(path, *self._snapshot())

    @classmethod
    def load(cls, path: PathLike, *, clock: Callable[[], float] = time.perf_counter) -> "Router[Any]":
        """Return the router that `save` wrote. A damaged file raises `InputError`."""
        from lautomata.router.state_file import read_state

        with located(path):
            saved = read_state(path)
            choices: list[Any] = [each.choice for each in saved.choices]
            router: Router[Any] = cls(choices, **saved.settings.model_dump(), clock=clock)
        for column, each in enumerate(saved.by_column()):
            router._swap(router._by_choice[each.choice].column, column)
        saved.fill(router._state)
        return router

    def __repr__(self) -> str:
        return f"Router({list(self._snapshot()[1])!r})"

    def _snapshot(self) -> tuple[Floats, dict[Choice, int]]:
        with self._lock:
            return self._state.copy(), {choice: member.column for choice, member in self._by_choice.items()}

    def _find(self, choice: Choice) -> _Member[Choice]:
        if choice not in self._by_choice:
            raise InputError(f"{choice!r} is not a choice of this router. {suggest(choice, map(str, self._by_choice))}")
        return self._by_choice[choice]

    def _new_member(self, choice: Choice) -> _Member[Choice]:
        """Give a new choice the last column, disabled."""
        if not isinstance(choice, Hashable):
            raise InputError(f"the choice {choice!r:.40} is not hashable. Use a name for it.")
        if choice in self._by_choice:
            raise InputError(f"{choice!r} is a choice already. Give each choice once.")
        if (column := len(self._members)) == MAX_CHOICES:
            raise InputError(f"a router takes at most {MAX_CHOICES:,} choices.")
        if column == self._state.shape[1]:
            self._state = np.hstack([self._state, np.zeros_like(self._state)])
        self._state[steps.PROBABILITY :, column] = 0.0
        self._state[[steps.MARK, steps.EXPIRED], column] = -math.inf
        self._state[steps.PATIENCE, column] = min(steps.FIRST_PATIENCE, self._state[steps.HEAD, steps.TIMEOUT])
        self._members.append(member := _Member(choice, column))
        self._by_choice[choice] = member
        return member

    def _set_enabled(self, member: _Member[Choice], wanted: bool) -> None:
        enabled = int(self._state[steps.HEAD, steps.ENABLED])
        if wanted != (member.column < enabled):
            self._swap(member.column, enabled if wanted else enabled - 1)
            self._state[steps.PROBABILITY, member.column] = 1.0 / max(enabled, 1) if wanted else 0.0
            self._state[steps.HEAD, steps.ENABLED] += 1 if wanted else -1
            self._normalise()

    def _swap(self, one: int, other: int) -> None:
        members = self._members
        self._state[steps.PROBABILITY :, [one, other]] = self._state[steps.PROBABILITY :, [other, one]]
        members[one], members[other] = members[other], members[one]
        members[one].column, members[other].column = one, other

    def _normalise(self) -> None:
        """Make the enabled choices' probabilities a distribution again, with none under the floor."""
        head = self._state[steps.HEAD]
        enabled = int(head[steps.ENABLED])
        head[steps.UNTRIED] = np.count_nonzero(self._state[steps.CHOSEN, :enabled] == 0)
        if enabled:
            p = self._state[steps.PROBABILITY, :enabled]
            shares = p / p.sum() if p.sum() > 1e-100 else 1.0 / enabled
            p[:] = (1.0 - head[steps.EXPLORE]) * shares + head[steps.EXPLORE] / enabled


def _status(known: list[float], enabled: bool) -> ChoiceStatus:
    return ChoiceStatus(
        enabled=enabled,
        probability=known[steps.PROBABILITY],
        latency=known[steps.LATENCY] if known[steps.LOAD] else None,
        failure_rate=round(known[steps.FAILURE_RATE], 12) if known[steps.REPORTED] else None,
        in_flight=int(known[steps.IN_FLIGHT]),
        chosen=int(known[steps.CHOSEN]),
        failed=int(known[steps.FAILED]),
    )


def _refusal(ticket: object) -> InputError:
    if not isinstance(ticket, Ticket):
        return InputError(f"{ticket!r:.40} is not a ticket. Pass what choose() returned.")
    if ticket._router is None:
        return InputError(f"the ticket for {ticket.choice!r} has been reported already. Report each ticket once.")
    return InputError(f"the ticket for {ticket.choice!r} is another router's. Report it to the one that issued it.")
