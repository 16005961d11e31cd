"""The changes that a search tries. Each edits the machines of a `trial` plan before it is placed."""

import math

import numpy as np
from numpy.random import Generator

from lautomata._core.compiling import Floats, inlined
from lautomata.automata.moves import draw
from lautomata.mapping.model.graph import Schedule, Side
from lautomata.mapping.scheduling.placing import EARLIEST, GUIDED, Guide

GROUP, SWAP, REPLACE, EXCHANGE, STIR, SHIFT = range(6)
ODDS = np.array([0.14, 0.15, 0.36, 0.1, 0.11, 0.14])


@inlined
def pick(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@inlined
def propose(p: Floats, held: int, rng: Generator) -> int:
    """Let a task's automaton draw a machine other than the one `held`, if it has another."""
    own, p[held] = p[held], 0.0
    machine = draw(p, rng.random() * (1.0 - own))
    p[held] = own
    return machine if p[machine] > 0.0 else held


@inlined
def stir(trial: Schedule, guide: Guide, p: Floats, first: int, last: int, heat: float, rng: Generator) -> None:
    """Let a run of tasks choose again, each tempted by its automaton's proposal as in Metropolis's rule."""
    for task in trial.order[max(0, first) : last]:
        trial.machine[task] = GUIDED
        guide.favourite[task] = propose(p[task], guide.machine[task], rng)
        guide.bonus[task] = -heat * math.log(1.0 - rng.random())


@inlined
def change(
    kind: int,
    times: Floats,
    side: Side,
    other: Side,
    trial: Schedule,
    guide: Guide,
    p: Floats,
    heat: float,
    rng: Generator,
) -> None:
    """Make one change of the given `kind`, other than `SHIFT`, round a random task."""
    tasks, machines = times.shape
    at = pick(rng, tasks)
    task, span = trial.order[at], 1 + int(rng.random() ** 2 * min(tasks, 6 * machines))
    held = guide.machine[task]
    proposed = propose(p[task], held, rng)
    if kind == GROUP:  # a connected group joins one machine
        _send(times, trial, task, proposed)
        while rng.random() < 0.65:
            neighbour = _neighbour(side, other, task, rng)
            _send(times, trial, neighbour, proposed)
            task = neighbour if rng.random() < 0.7 else task
    elif kind == SWAP:  # with a task on the proposed machine, soon after or anywhere
        at = at + span if rng.random() < 0.5 else pick(rng, tasks)
        for position in range(at, at + min(tasks, 4 * machines)):
            if guide.machine[trial.order[position % tasks]] == proposed:
                _send(times, trial, trial.order[position % tasks], held)
                break
        _send(times, trial, task, proposed)
    elif kind == REPLACE:  # a window of time is placed anew, greedily
        for task in trial.order[max(0, at - span // 2) : at + span]:
            trial.machine[task] = EARLIEST
    elif kind == EXCHANGE:  # two machines trade their tasks for a while, or one takes over the other's
        both = rng.random() < 0.7
        for task in trial.order[at : tasks if rng.random() < 0.3 else at + span]:
            if guide.machine[task] == held:
                _send(times, trial, task, proposed)
            elif both and guide.machine[task] == proposed:
                _send(times, trial, task, held)
    else:
        stir(trial, guide, p, at - span, at + span, heat * rng.random(), rng)


@inlined
def _send(times: Floats, trial: Schedule, task: int, machine: int) -> None:
    if times[task, machine] < math.inf:
        trial.machine[task] = machine


@inlined
def _neighbour(side: Side, other: Side, task: int, rng: Generator) -> int:
    """Return a random parent or child, or `task` if it has neither."""
    parents, children = side.first[task + 1] - side.first[task], other.first[task + 1] - other.first[task]
    if parents + children == 0:
        return task
    edge = pick(rng, parents + children)
    found: int = (
        side.parent[side.first[task] + edge] if edge < parents else other.parent[other.first[task] + edge - parents]
    )
    return found
