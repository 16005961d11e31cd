"""`solve`, and the making of a result from a schedule."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.errors import check_name, check_number, refuse_idle
from lautomata._core.estimates import settle_seed
from lautomata._core.options import takes
from lautomata.automata.rules.rule import Rule, make_rule, rule_with_steps
from lautomata.mapping.model.graph import Schedule, Solution, TaskGraph, flatten
from lautomata.mapping.model.metrics import BUILT_IN, ROUNDING
from lautomata.mapping.model.problem import MappingProblem, as_problem
from lautomata.mapping.options import SolveOptions
from lautomata.mapping.result import MappingResult, Slot, Violation
from lautomata.mapping.scheduling.bounds import metric_bounds
from lautomata.mapping.scheduling.heuristics import cpop, heft, peft
from lautomata.mapping.scheduling.objective import Objective
from lautomata.mapping.scheduling.transfers import transfer_time
from lautomata.mapping.solvers.budget import LATE_NOTE, Budget
from lautomata.mapping.solvers.search import SearchOutcome, search
from lautomata.mapping.solvers.slides import CREDITS, slides
from lautomata.mapping.solvers.tuned import LEARNING

HEURISTICS = {"heft": heft, "cpop": cpop, "peft": peft}


class Preparation(NamedTuple):
    """A problem that is filled in, and all that its solver needs, checked."""

    problem: MappingProblem
    objective: Objective
    first: Solution
    """HEFT's schedule."""
    budget: Budget
    rule: Rule | None
    """That of `slides`."""
    settings: dict[str, Any]


@takes(SolveOptions)
def solve(problem: MappingProblem, options: SolveOptions) -> MappingResult:
    """Return a schedule of `problem` that is low in the metrics to `minimize`, and keeps the upper `limits`.

    `metrics` adds your own, by name. A search ends after `time` seconds or `iterations` schedules (one second if
    neither is given), on reaching the bound, or on Ctrl-C. With a `seed` and no `time` it repeats exactly, whatever
    `jobs` is, and the result's `settings` give the iterations that repeat a timed one. `a` is the automata's step, and
    `learning=False` freezes them. `rule`, `b` and `credit` are for `slides`.

    >>> from lautomata.mapping import example
    >>> result = solve(example("radar"), iterations=20_000, seed=1)
    >>> result.bound <= result.makespan < result.heft["makespan"]
    True
    """
    problem, objective, first, budget, rule, settings = prepare(problem, options)
    bounds, seed, progress = metric_bounds(objective), settings["seed"], options.progress
    enough = good_enough(objective, bounds)
    if options.solver in HEURISTICS:
        found = SearchOutcome(HEURISTICS[options.solver](objective.graph))
    elif rule is None:
        step, jobs = settings.get("a", 0.0), options.jobs
        found = search(
            objective, [first], budget, seed=seed, enough=enough, learning=step, jobs=jobs, progress=progress
        )
    else:
        order, credit = first.schedule.order, options.credit or CREDITS[0]
        found = slides(objective, order, budget, rule=rule, credit=credit, seed=seed, enough=enough, progress=progress)
    if options.solver not in HEURISTICS:
        settings |= repeating(budget, found)
    return conclude(problem, objective, found, bounds, settings)


def prepare(problem: MappingProblem, options: SolveOptions) -> Preparation:
    """Check all that `solve` is given."""
    solver, learning, a, b, rule = options.solver, options.learning, options.a, options.b, None
    settings: dict[str, Any] = {"solver": solver, "seed": settle_seed(options.seed)}
    if solver != "slides":
        refuse_idle("unless the solver is slides", rule=options.rule, b=b, credit=options.credit)
    if solver in HEURISTICS:
        refuse_idle(f"on {solver}, which does not search", time=options.time, a=a, learning=None if learning else False)
    else:
        settings["learning"] = learning
    if not learning:
        refuse_idle("while learning is off", rule=options.rule, a=a, b=b)
    if solver == "slides":
        rule = rule_with_steps(options.rule or "lri", a, b) if learning else make_rule("lri", a=0)
        credit = check_name("credit", options.credit or CREDITS[0], CREDITS)
        settings |= {"rule": rule.name, **rule.settings, "credit": credit} if learning else {}
    elif solver == "automata" and learning:
        settings["a"] = check_number("a", LEARNING if a is None else a, 0, 1)
    budget, problem = Budget.checked(options.time, options.iterations), as_problem(problem)
    graph = flatten(problem)
    first, minimize = heft(graph), "makespan" if options.minimize is None else options.minimize
    objective = Objective(problem, graph, first, minimize, options.limits, options.metrics)
    return Preparation(problem, objective, first, budget, rule, settings)


def repeating(budget: Budget, found: SearchOutcome) -> dict[str, Any]:
    """Return the budget with which a search finds the same again. It is never one of time."""
    done = found.iterations if found.budget is None else found.budget
    return Budget(None, budget.iterations if budget.time is None and not found.interrupted else done)._asdict()


def good_enough(objective: Objective, bounds: Floats) -> float:
    """Return the cost that proves a schedule best: that of the `bounds`, and a little for rounding."""
    weighted = objective.goal.weight > 0
    return float(objective.goal.weight[weighted] @ bounds[weighted]) * (1 + ROUNDING)


def conclude(
    problem: MappingProblem, objective: Objective, found: SearchOutcome, bounds: Floats, settings: Mapping[str, Any]
) -> MappingResult:
    """Return what was `found` with names in place of numbers."""
    goal, schedule, values = objective.goal, found.solution.schedule, objective.values(found.solution)
    bounds = np.minimum(bounds, values)  # they can differ by rounding
    cost, least = float(goal.weight @ values), good_enough(objective, bounds)
    broken = np.flatnonzero((values - goal.limit) / goal.scale > ROUNDING)
    tasks, notes = list(problem.task_number), [*problem.notes, *objective.notes]
    if found.interrupted:
        notes.append("Interrupted: this is the best schedule so far.")
    if found.late:
        notes.append(LATE_NOTE)

    def named(figures: Floats) -> Mapping[str, float]:
        pairs = zip(objective.names, figures.tolist(), strict=False)
        return MappingProxyType({name: figure for name, figure in pairs if name in objective.reported})

    return MappingResult(
        problem=problem,
        schedule=tuple(map(Slot._make, schedule.rows(tasks, list(problem.machine_number)))),
        metrics=named(values),
        bounds=named(bounds[:BUILT_IN]),
        heft=named(objective.reference),
        cost=cost,
        gap=None if len(broken) or least == -math.inf else 1 - least / cost if cost > least else 0.0,
        violations=tuple(Violation(objective.names[k], float(goal.limit[k]), float(values[k])) for k in broken),
        critical_path=tuple(tasks[task] for task in _critical_path(objective.graph, schedule)),
        history=np.array(found.history or [(0, objective.cost(found.solution))], dtype=np.float64),
        probabilities=found.probabilities,
        iterations=found.iterations,
        settings=MappingProxyType({**settings, "minimize": objective.weights, "limits": objective.limits}),
        notes=tuple(notes),
    )


def _critical_path(graph: TaskGraph, schedule: Schedule) -> Sequence[int]:
    """Go back from the last task to end, each time to the parent or the machine's last task that held it up."""
    edges, running = graph.parents, np.flatnonzero(schedule.end > schedule.start)
    places = zip(schedule.machine[running].tolist(), schedule.end[running].tolist(), strict=True)
    ending = dict(zip(places, running.tolist(), strict=True))
    path, task = [], int(schedule.end.argmax())
    while task >= 0:
        path.append(task)
        inputs, machine, start = slice(*edges.first[task : task + 2]), schedule.machine[task], schedule.start[task]
        parents = edges.task[inputs]
        delays = edges.delay[schedule.machine[parents], machine]
        arrivals = schedule.end[parents] + transfer_time(edges.size[inputs], delays)
        if len(parents) and arrivals.max() >= start:
            task = int(parents[arrivals.argmax()])
        else:
            task = ending.get((machine, start), -1)
    return path[::-1]
