"""Many independent runs of one rule in one environment, in compiled code on all cores."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from itertools import pairwise
from threading import Event
from types import FunctionType
from typing import Any

import numpy as np

from lautomata._core.compiling import Floats, Ints, specialise
from lautomata._core.errors import InputError
from lautomata._core.estimates import stream
from lautomata._core.random import KEYS, uniform_at
from lautomata._core.system.parallel import run_all
from lautomata.automata.checks import ROUNDING, SUM_TOLERANCE
from lautomata.automata.environments.standard import Environment, Respond
from lautomata.automata.moves import draw
from lautomata.automata.rules.rule import Rule, Update

# `specialise` supplies these to `_advance`.
update: Update
respond: Respond

_MOMENTS = 100
_SLICE_WORK = 30_000_000  # steps times actions between looks at Ctrl-C
_BATCH_FLOATS = 4_000_000
_NEVER = 2**62


@dataclass(frozen=True, eq=False)
class EnsemblePlan:
    """What to run, already checked."""

    rule: Rule
    environment: Environment
    start: Floats
    steps: int
    warmup: int
    runs: int
    threshold: float
    seed: int

    @property
    def moments(self) -> Ints:
        """The steps at which the probabilities are recorded."""
        return np.unique(np.linspace(0, self.steps, _MOMENTS + 1).round().astype(np.int64))


@dataclass(frozen=True, eq=False)
class Runs:
    """What the runs did. Each array has a row for each run, but the last three have one for each batch of runs."""

    counts: Floats  # steps on each action after warm-up
    responses: Floats  # their sum after warm-up
    converged: Ints  # steps until some probability reached the threshold, or -1
    adjusted: Ints  # steps from the switch until the new best action held half the probability, or -1
    p: Floats  # at the end
    penalties: Floats  # at the end, if the environment shows them
    sums: Floats  # of p at each moment
    squares: Floats
    paid: Floats  # the sum of the responses from each moment to the next


def run_ensemble(plan: EnsemblePlan, jobs: int | None, advanced: Callable[[int], None]) -> Runs:
    """Run the plan, telling `advanced` of each slice's steps. The outcome does not depend on `jobs`."""
    rule, environment = plan.rule, plan.environment
    parts: dict[str, Callable[..., Any]] = {"update": rule.update, "respond": environment.respond}
    if environment.compiled:
        advance = specialise(_advance, **parts)
    else:
        advance, jobs = FunctionType(_advance.__code__, globals() | parts), 1
    floats = environment.actions + rule.memory_size(environment.actions) + len(environment.state)
    worth_splitting = min(plan.runs * plan.steps // 5_000_000, 64)
    batches = min(max(worth_splitting, math.ceil(plan.runs * floats / _BATCH_FLOATS)), plan.runs)
    keys = np.array_split(stream(plan.seed).integers(KEYS, size=plan.runs), batches)
    done = run_all(lambda batch, stop: _run_batch(plan, advance, batch, stop, advanced), keys, jobs)
    return Runs(*(np.concatenate([getattr(batch, each.name) for batch in done]) for each in fields(Runs)))


def _run_batch(
    plan: EnsemblePlan, advance: Callable[..., Any], keys: Ints, stop: Event, advanced: Callable[[int], None]
) -> Runs:
    rule, environment, runs, actions = plan.rule, plan.environment, len(keys), plan.environment.actions
    p, state = np.tile(plan.start, (runs, 1)), np.tile(environment.state, (runs, 1))
    memory, counts, responses = np.zeros((runs, rule.memory_size(actions))), np.zeros_like(p), np.zeros(runs)
    converged, adjusted = np.full(runs, -1), np.full(runs, -1)
    arguments = keys, p, memory, state, counts, responses, converged, adjusted, rule.parameters, environment.parameters
    watch = plan.threshold, *(environment.switch or (_NEVER, 0))
    moments, sums, squares = set(plan.moments.tolist()), [p.sum(axis=0)], [(p * p).sum(axis=0)]
    paid, counted = [0.0], 0.0
    longest = max(_SLICE_WORK // (runs * actions), 1)
    for begin, end in pairwise(sorted(moments | {plan.warmup})):
        if begin == plan.warmup:
            counts[:], responses[:], counted = 0.0, 0.0, 0.0
        for first in range(begin, end, longest):
            if stop.is_set():
                raise InterruptedError
            last = min(first + longest, end)
            environment.checked(advance(first, last, *arguments, *watch))
            advanced(runs * (last - first))
        paid[-1], counted = paid[-1] + responses.sum() - counted, responses.sum()
        if end in moments:
            paid.append(0.0)
            _check_distributions(plan, p)
            sums.append(p.sum(axis=0))
            squares.append((p * p).sum(axis=0))
    penalties = state[:, : actions if environment.shows_penalties else 0].copy()
    by_moment = (np.array([each]) for each in (sums, squares, paid[:-1]))
    return Runs(counts, responses, converged, adjusted, p, penalties, *by_moment)


def _check_distributions(plan: EnsemblePlan, p: Floats) -> None:
    if not (p.min() >= -ROUNDING and abs(p.sum(axis=1) - 1.0).max() < SUM_TOLERANCE):
        raise InputError(
            f"rule {plan.rule.name} in environment {plan.environment.name} left probabilities that are negative, "
            "not finite or do not sum to 1. An environment may only read them."
        )


def _advance(
    first: int,
    last: int,
    keys: Ints,
    all_p: Floats,
    memories: Floats,
    states: Floats,
    all_counts: Floats,
    responses: Floats,
    converged: Ints,
    adjusted: Ints,
    rule_parameters: Floats,
    world_parameters: Floats,
    threshold: float,
    switch: int,
    new_best: int,
) -> float:
    """Take every run from step `first` to `last`. Return 0, or a response that is out of range."""
    for run in range(len(keys)):
        key, p, memory, state, counts = keys[run], all_p[run], memories[run], states[run], all_counts[run]
        total, converging, watch_from = 0.0, converged[run] < 0, switch if adjusted[run] < 0 else _NEVER
        for step in range(first, last):
            if step >= watch_from and p[new_best] >= 0.5:
                adjusted[run], watch_from = step - switch, _NEVER
            action = draw(p, uniform_at(key, 3 * step))
            beta = float(respond(action, p, step, uniform_at(key, 3 * step + 1), world_parameters, state))  # noqa: F821
            if not 0.0 <= beta <= 1.0:
                return beta
            update(p, action, beta, uniform_at(key, 3 * step + 2), rule_parameters, memory)  # noqa: F821
            counts[action] += 1.0
            total += beta
            if converging:
                for other in range(len(p)):
                    if p[other] >= threshold:
                        converged[run], converging = step + 1, False
        responses[run] += total
    return 0.0
