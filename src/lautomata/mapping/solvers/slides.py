"""The `slides` solver: one S-model automaton for each task, told only whether each metric beat the last iteration's."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lautomata._core.compiling import Floats, Ints, inlined, specialise
from lautomata._core.estimates import stream
from lautomata._core.parallel import Progress
from lautomata.automata.moves import draw
from lautomata.automata.rules.rule import Rule, Update
from lautomata.automata.rules.updates import reward_penalty
from lautomata.mapping.model.graph import Schedule, TaskGraph, new_plan
from lautomata.mapping.model.metrics import BUILT_IN
from lautomata.mapping.scheduling import costs
from lautomata.mapping.scheduling.costs import Gauge, Goal, copy_plan, measure
from lautomata.mapping.scheduling.heuristics import Built
from lautomata.mapping.scheduling.objective import Objective
from lautomata.mapping.scheduling.placing import Bench, Guide, Scoring, new_bench, place
from lautomata.mapping.solvers.budget import Budget
from lautomata.mapping.solvers.search import SearchOutcome

CREDITS = ("shared", "changed", "local")
"""The ways in which a metric's response becomes a task's. See `_response`."""
_SHARED, _CHANGED, _LOCAL = range(3)
_BEST_COST, _BEST_LENGTH, _LAST_COST = range(3)

_update: Update = reward_penalty  # `specialise` puts the chosen rule here


class _Team(NamedTuple):
    """Task `t` has `actions[t]` machines, listed first in its row of `machines`."""

    actions: Ints
    machines: Ints
    p: Floats
    memory: Floats
    remembered: Ints
    parameters: Floats
    credit: int
    share: Floats
    """Each metric's lambda."""
    drawn: Ints
    last_drawn: Ints
    last_values: Floats
    last_parts: Floats
    facts: Floats


def slides(
    objective: Objective,
    order: Ints,
    budget: Budget,
    *,
    rule: Rule,
    credit: str,
    seed: int,
    enough: float,
    progress: Progress | None,
) -> SearchOutcome:
    """Return the best mapping that the team draws. Tasks are always placed in `order`."""
    graph, team = objective.graph, _new_team(objective, rule, credit)
    plan, best = new_plan(len(order))._replace(order=order.copy()), new_plan(len(order))
    gauge, bench, rng = objective.new_gauge(), new_bench(*graph.times.shape), stream(seed)
    play, interrupted = specialise(_play, _update=rule.update), False

    def advance(steps: int) -> int:
        return objective.run(play, gauge, graph, objective.goal, team, plan, best, gauge, bench, enough, steps, rng)

    done = advance(1)
    history = [(done, float(team.facts[_BEST_COST]))]
    try:
        rest = budget._replace(iterations=budget.iterations and budget.iterations - 1)
        for steps, spent in rest.slices(8 * graph.times.size + len(graph.ahead.size)):
            done += advance(steps)
            if team.facts[_BEST_COST] < history[-1][1]:
                history.append((done, float(team.facts[_BEST_COST])))
            if team.facts[_BEST_COST] <= enough:
                break
            if progress:
                progress(spent)
    except KeyboardInterrupt:
        interrupted = True
    p = np.zeros(graph.times.shape)
    np.put_along_axis(p, team.machines, team.p, axis=1)
    return SearchOutcome(Built(best, float(team.facts[_BEST_LENGTH])), p, history, done, interrupted)


def _new_team(objective: Objective, rule: Rule, credit: str) -> _Team:
    barred = np.isinf(objective.graph.times)
    tasks, actions, p = len(barred), (~barred).sum(axis=1), np.zeros(barred.shape)
    remembered = np.zeros(tasks, dtype=np.int64)
    for count in np.unique(actions).tolist():
        p[actions == count, :count] = rule.start(count) if count > 1 else 1.0
        remembered[actions == count] = rule.memory_size(count) if count > 1 else 0
    share = objective.goal.weight * objective.goal.scale
    return _Team(
        actions=actions,
        machines=np.argsort(barred, axis=1, kind="stable"),
        p=p,
        memory=np.zeros((tasks, remembered.max())),
        remembered=remembered,
        parameters=rule.parameters,
        credit=CREDITS.index(credit),
        share=share / share.sum(),
        drawn=np.zeros(tasks, dtype=np.int64),
        last_drawn=np.zeros(tasks, dtype=np.int64),
        last_values=np.zeros(len(share)),
        last_parts=np.zeros((tasks, len(share))),
        facts=np.array([math.inf, math.inf, math.nan]),
    )


def _play(
    graph: TaskGraph,
    goal: Goal,
    team: _Team,
    plan: Schedule,
    best: Schedule,
    gauge: Gauge,
    bench: Bench,
    enough: float,
    steps: int,
    rng: Generator,
) -> int:
    facts, unguided = team.facts, Guide(plan.machine, plan.end, plan.machine, plan.end)
    scoring = Scoring(1.0, 0.0, 1.0, 0.0, 0.0)
    for step in range(steps):
        for task in range(len(team.p)):
            team.drawn[task] = draw(team.p[task, : team.actions[task]], rng.random())
            plan.machine[task] = team.machines[task, team.drawn[task]]
        # Every task has its machine, so the tolls and the guide are never read.
        length = place(graph.times, graph.ahead, graph.mirror, plan, graph.times, unguided, scoring, bench, math.inf)
        cost, last = measure(graph, goal, plan, length, gauge), facts[_LAST_COST]
        if cost < facts[_BEST_COST]:
            facts[_BEST_COST], facts[_BEST_LENGTH] = cost, length
            copy_plan(plan, best)
        if math.isnan(cost) or cost <= enough:
            return step + 1
        for task in range(len(team.p)):
            beta = _response(graph, goal, team, plan, gauge, task)
            if max(cost, last) >= costs.BROKEN:  # while a limit is broken, only getting nearer to it counts
                beta = 0.0 if cost < last else 1.0
            if team.actions[task] > 1 and not math.isnan(last):
                p, memory = team.p[task, : team.actions[task]], team.memory[task, : team.remembered[task]]
                _update(p, team.drawn[task], beta, rng.random(), team.parameters, memory)
            team.last_drawn[task] = team.drawn[task]
        for metric in range(len(gauge.values)):
            team.last_values[metric] = gauge.values[metric]
        facts[_LAST_COST] = cost
    return steps


@inlined
def _response(graph: TaskGraph, goal: Goal, team: _Team, plan: Schedule, gauge: Gauge, task: int) -> float:
    """Return the task's beta: the mean over metrics, weighted by lambda, of a response mu.

    A metric's own response is 0 if it fell since the last iteration, and otherwise 1. Under `shared` that is mu.
    Under `changed` a task that kept its machine gets 1, since the gain was not its doing. Under `local` mu is the
    mean of the metric's response and the like response of the task's own part in that metric, if that part changed.
    """
    beta = 0.0
    for metric in range(len(team.share)):
        if team.share[metric] > 0.0:
            mu = 0.0 if gauge.values[metric] < team.last_values[metric] else 1.0
            if team.credit == _CHANGED and team.drawn[task] == team.last_drawn[task]:
                mu = 1.0
            elif team.credit == _LOCAL:
                part, before = _part(graph, goal, plan, gauge, task, metric), team.last_parts[task, metric]
                mu = mu if part == before else (mu + (part > before)) / 2
                team.last_parts[task, metric] = part
            beta += team.share[metric] * mu
    return min(beta, 1.0)


@inlined
def _part(graph: TaskGraph, goal: Goal, plan: Schedule, gauge: Gauge, task: int, metric: int) -> float:
    """Return what `task` itself contributes to a metric."""
    machine, side, released, received = plan.machine[task], graph.ahead, 0.0, 0.0
    for edge in range(side.first[task], side.first[task + 1]):
        released = max(released, plan.end[side.parent[edge]])
        received += side.size[edge] if plan.machine[side.parent[edge]] != machine else 0.0
    parts = (
        plan.end[task] - released,
        graph.times[task, machine] * goal.power[machine],
        graph.times[task, machine] * goal.price[machine],
        received,
        gauge.load[machine],
        max(0.0, plan.end[task] - goal.deadline[task]),
        1.0 if goal.home[task] != machine else 0.0,
    )
    return float(parts[metric]) if metric < BUILT_IN else 0.0
