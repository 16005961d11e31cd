"""The compiled loop of the `automata` solver: one walk from schedule to schedule.

Most steps reschedule the mirror image of the last schedule, latest task first. That closes gaps, and the last
schedule tells exactly how much time each task has behind it, so every task can judge every machine in one pass.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from lautomata._core.compiling import Floats, Ints, inlined, kernel
from lautomata.automata.moves import draw, linear
from lautomata.mapping.model.graph import Schedule, Side, TaskGraph
from lautomata.mapping.scheduling.costs import Gauge, Goal, copy_plan, measure
from lautomata.mapping.scheduling.ordering import bring_forward, hold_back, sort_by
from lautomata.mapping.scheduling.placing import EARLIEST, GUIDED, Bench, Guide, Scoring, arrival, place
from lautomata.mapping.solvers.changes import ODDS, SHIFT, change, pick, stir

COST, LENGTH, MIRRORED, TRIES, HASTE = range(5)
PATIENCE = 10
"""How many passes may repair a change that did not pay at once."""
_LEARNING_STRIDE = 8


class Held(NamedTuple):
    """A plan with its `COST`, `LENGTH` and whether it is `MIRRORED`; the `TRIES` since its change; its `HASTE`."""

    plan: Schedule
    facts: Floats


class Walker(NamedTuple):
    """The state of one walk. `current` is `accepted`, or else a change to it that is being repaired."""

    trial: Held
    current: Held
    accepted: Held
    best: Held
    p: Floats
    """Each task's automaton: the probability with which it proposes each machine."""
    guide: Guide
    bench: Bench
    gauge: Gauge
    key: Floats
    spare: Ints


class Terms(NamedTuple):
    """What stays fixed through a search. `plain`, `timed` and `toll` are the `Objective`'s."""

    plain: bool
    timed: bool
    toll: Floats
    traffic: float
    level: float
    unit: float
    """The length of a typical task."""
    reach: float
    """The same with part of a typical transfer."""
    learning: float
    enough: float
    """A cost at which to stop."""


class Heat(NamedTuple):
    """How freely the walk moves. While `annealing`, every task chooses again at each step, and all steps are taken."""

    annealing: bool
    noise: float
    width: float
    tolerance: float
    """The share by which the cost may rise in a step."""


@kernel
def walk(graph: TaskGraph, goal: Goal, terms: Terms, heat: Heat, walker: Walker, steps: int, rng: Generator) -> int:
    """Take `steps` steps, or fewer if the cost gets low enough or a user's metric fails. Return how many."""
    trial, current = walker.trial, walker.current
    for step in range(steps):
        if walker.best.facts[COST] <= terms.enough:
            return step
        flip = not terms.timed and (heat.annealing or current.facts[TRIES] > 0 or rng.random() < 0.8)
        mirrored = (current.facts[MIRRORED] > 0) != flip
        side, other = (graph.mirror, graph.ahead) if mirrored else (graph.ahead, graph.mirror)
        _follow(graph.times, other, walker, flip)
        scoring = _vary(graph.times, side, other, terms, heat, walker, rng)

        accepted = walker.accepted.facts[COST]
        size = max(abs(accepted), 0.1)
        allowed = math.inf if heat.annealing else accepted + size * heat.tolerance * rng.random()
        repairable = allowed + (current.facts[TRIES] < PATIENCE) * size * 5 * terms.unit / goal.scale[0]
        limit = repairable / goal.weight[0] if terms.plain else math.inf
        length = place(graph.times, side, other, trial.plan, terms.toll, walker.guide, scoring, walker.bench, limit)
        cost = length * goal.weight[0] if terms.plain else measure(graph, goal, trial.plan, length, walker.gauge)
        if math.isnan(cost):
            return step
        trial.facts[COST], trial.facts[LENGTH], trial.facts[MIRRORED] = cost, length, mirrored
        if cost <= allowed and terms.learning > 0.0:
            _learn(terms, walker, size * terms.unit / goal.scale[0], rng)
        _decide(walker, allowed, repairable)
    return steps


@inlined
def _follow(times: Floats, other: Side, walker: Walker, flip: bool) -> None:
    """Make the trial a repeat of the current plan, or of its mirror image, and guide it by that plan."""
    current, trial, guide, tasks = walker.current.plan, walker.trial.plan, walker.guide, len(times)
    for task in range(tasks):
        trial.machine[task] = guide.machine[task] = current.machine[task]
        trial.order[task] = current.order[tasks - 1 - task if flip else task]
        walker.key[task] = -current.end[task] if flip else current.start[task]
        guide.tail[task], guide.bonus[task] = current.end[task], 0.0
    sort_by(trial.order, walker.key, walker.spare)
    if not flip:
        behind = walker.bench.pending
        for machine in range(len(behind)):
            behind[machine] = 0.0
        for position in range(tasks - 1, -1, -1):
            task = trial.order[position]
            machine = guide.machine[task]
            after = max(behind[machine], arrival(other, task, machine, guide.machine, guide.tail))
            guide.tail[task] = behind[machine] = after + times[task, machine]


@inlined
def _vary(times: Floats, side: Side, other: Side, terms: Terms, heat: Heat, walker: Walker, rng: Generator) -> Scoring:
    """Choose what is to differ in the trial: which tasks choose again, their order, and how they rate machines."""
    trial, key, tasks = walker.trial.plan, walker.key, len(times)
    width, haste = terms.unit * 0.11 * 16.0 ** rng.random(), walker.current.facts[HASTE]
    jitter, shifted = 0.0, False
    if heat.annealing:
        stir(trial, walker.guide, walker.p, 0, tasks, heat.noise, rng)
        width, jitter = heat.width, 3 * heat.noise
    else:
        repairing = walker.current.facts[TRIES] > 0
        if rng.random() < (0.75 if terms.plain else 0.4):
            for task in range(tasks):
                trial.machine[task] = GUIDED
        if rng.random() < (0.35 if repairing else 0.2):
            jitter = terms.unit * (1.0 if repairing else 4 * rng.random())
        if not repairing:
            kind = draw(ODDS, rng.random())
            shifted = kind == SHIFT
            if shifted:
                _shift(side, walker, rng)
            else:
                change(kind, times, side, other, trial, walker.guide, walker.p, terms.reach, rng)
            if not terms.plain:  # the right balance of time and tolls is unknown, so it evolves with the plan
                haste = min(max(haste * 8.0 ** (rng.random() - rng.random()), 1e-3), 1e3)
    if jitter > 0.0 or shifted:
        for task in range(tasks):
            key[task] += jitter * rng.random()
        hold_back(side, trial.order, key)
        sort_by(trial.order, key, walker.spare)
    walker.trial.facts[HASTE] = haste
    return Scoring(width, terms.level, haste, 0.025 * haste, terms.traffic)


@inlined
def _shift(side: Side, walker: Walker, rng: Generator) -> None:
    """Move one task in the order, with the tasks that must stay before or after it."""
    trial = walker.trial.plan
    task = pick(rng, len(trial.order))
    walker.key[task] += walker.current.facts[LENGTH] * rng.random() * (2 * rng.random() - 1)
    if rng.random() < 0.5:
        trial.machine[task] = EARLIEST
    if rng.random() < 0.5:
        bring_forward(side, trial.order, walker.key)


@inlined
def _learn(terms: Terms, walker: Walker, notable: float, rng: Generator) -> None:
    """Reward some tasks' machines: fully if the trial is as good as the best and the task has no slack in it."""
    trial, machines = walker.trial, walker.p.shape[1]
    quality = notable / (notable + max(0.0, trial.facts[COST] - walker.best.facts[COST]))
    for task in range(pick(rng, _LEARNING_STRIDE), len(walker.p), _LEARNING_STRIDE):
        slack = max(0.0, trial.facts[LENGTH] - trial.plan.start[task] - walker.guide.tail[task])
        beta = 1.0 - quality * terms.unit / (terms.unit + slack)
        linear(walker.p[task], trial.plan.machine[task], beta, terms.learning, 0.0, 0.1 / machines, False)


@inlined
def _decide(walker: Walker, allowed: float, repairable: float) -> None:
    """Accept the trial, go on repairing it, or go back."""
    trial, current = walker.trial, walker.current
    cost, tries = trial.facts[COST], current.facts[TRIES]
    trial.facts[TRIES] = 0
    if cost < walker.best.facts[COST]:
        _keep(trial, walker.best)
    if cost <= allowed:
        _keep(trial, walker.accepted)
    elif cost <= repairable and (tries == 0 or cost < current.facts[COST]):
        trial.facts[TRIES] = tries + 1
    elif tries == 0:
        return
    _keep(trial if cost <= allowed or trial.facts[TRIES] > 0 else walker.accepted, current)


@inlined
def _keep(source: Held, target: Held) -> None:
    copy_plan(source.plan, target.plan)
    for fact in range(len(source.facts)):
        target.facts[fact] = source.facts[fact]
