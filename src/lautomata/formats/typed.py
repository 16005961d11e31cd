"""What the options of `learn`, `map` and `trade` mean as they are typed, on the command line or in a study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from lautomata._core.errors import InputError, check_once, located, refuse_idle
from lautomata._core.files import PathLike, check_input
from lautomata.formats import read_problem

if TYPE_CHECKING:
    from lautomata.mapping.model.problem import MappingProblem
    from lautomata.mapping.online.tuning import Tuning
    from lautomata.mapping.result import MappingResult


def learning_arguments(typed: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `learn`. Options that were left out are dropped, and lists of numbers are read."""
    options = _given(typed, *typed)
    for name in options.keys() & {"start", "exponent", "theta", "phi"}:
        options[name] = _numbers(name, options[name])
    if "penalties" in options or "phase" in options:
        from lautomata.automata.learning import DEFAULT_PENALTIES

        sets = [_numbers("penalties", text) for text in options.get("penalties", ())] or [list(DEFAULT_PENALTIES)]
        options["penalties"] = sets if "phase" in options or len(sets) > 1 else sets[0]
    return options


def typed_problem(source: PathLike, typed: Mapping[str, Any]) -> "MappingProblem":
    """Read a task graph with its `edges`, and give it the `machines` and `bandwidth`."""
    problem = read_problem(source, edges=typed.get("edges"))
    if not _given(typed, "machines", "bandwidth"):
        return problem
    with located(source):
        problem = problem.with_machines(typed.get("machines"), typed.get("bandwidth"))
    if "speed" in str(typed.get("machines")) and all(task.work is None for task in problem.tasks):
        return replace(problem, notes=(*problem.notes, "Every task has its own times, so the speeds have no effect."))
    return problem


def map_as_typed(problem: "MappingProblem", typed: Mapping[str, Any], **more: Any) -> "MappingResult | Tuning":
    """Solve, solve and schedule again, or tune, as the options ask. `more` goes to each of these."""
    from lautomata import mapping
    from lautomata.mapping.solving import HEURISTICS

    weights = named_figures("--minimize", typed.get("minimize"), default=1.0) or {"makespan": 1.0}
    limits, slow = named_figures("--limit", typed.get("limit")), named_figures("--slow", typed.get("slow"))
    options = {**typed, "limits": limits or None, "slow": slow or None}
    solver, learning = options.get("solver", "automata"), options.get("learning") is not False
    searching = _given(options, "time", "iterations", "jobs")
    solving = _given(options, "limits", "rule", "b", "credit")
    changes = _given(options, "fail", "slow", "add", "like", "at", "move_cost", "remap_iterations")
    if not changes.keys() & {"fail", "slow", "add"}:
        refuse_idle("unless machines change, by --fail, --slow or --add", **changes)
    check_once("a change of the machine", [*changes.get("fail", ()), *slow])
    if not learning:
        refuse_idle("while learning is off", credit=solving.get("credit"))
    more |= {"minimize": weights}
    first = more | _given(options, "a", "seed")
    if options.get("evaluator") is not None:
        if limits or changes or solver != "automata" or not learning:
            raise InputError("--evaluator takes no limits, changes of machines, other --solver or --no-learning.")
        refuse_idle("with an --evaluator, whose budget is --evaluations", **searching, **solving)
        return mapping.tune(problem, _evaluator(options), **first, **_given(options, "evaluations"))
    refuse_idle("without an --evaluator", **_given(options, "evaluations", "timeout"))
    if solver in HEURISTICS and (not changes or "remap_iterations" in changes):
        refuse_idle(f"on {solver}, which does not search", **_given(options, "time", "iterations"))
    budget = {} if solver in HEURISTICS else searching
    result = mapping.solve(problem, solver, learning=learning, **first, **budget, **solving)
    if not changes:
        return result
    if "remap_iterations" in changes:
        searching = _given(options, "jobs") | {"iterations": changes.pop("remap_iterations")}
    after = mapping.remap(result, seed=result.settings["seed"], **more, **searching, **changes)
    budgets = {"iterations": result.settings.get("iterations"), "remap_iterations": after.settings["iterations"]}
    return replace(after, settings=MappingProxyType({**after.settings, **budgets}))


def trade_arguments(typed: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `trade.solve`, with the goals read from their words."""
    options = _given(typed, *typed)
    for name in options.keys() & {"minimize", "maximize"}:
        options[name] = [word.strip() for word in ",".join(options[name]).split(",")]
    for name, argument in (("limit", "limits"), ("at_least", "at_least"), ("weight", "weights")):
        if name in options:
            options[argument] = named_figures(f"--{name.replace('_', '-')}", options.pop(name))
    if "evaluator" in options:
        options["evaluator"] = _evaluator(options)
    else:
        refuse_idle("without an --evaluator", **_given(options, "timeout"))
    options.pop("timeout", None)
    return options


def named_figures(option: str, words: Sequence[str] | None, default: float | None = None) -> dict[str, float]:
    """Read `name=number` pairs, given one to an option or joined by commas."""
    figures, pairs = {}, ",".join(words).split(",") if words else []
    check_once(option, (pair.partition("=")[0].strip() for pair in pairs))
    for pair in pairs:
        name, equals, number = pair.partition("=")
        try:
            figures[name.strip()] = float(number if equals or default is None else default)
        except ValueError:
            raise InputError(f'{option} "{pair}" is not a name, "=" and a number.') from None
    return figures


def _evaluator(typed: Mapping[str, Any]) -> Any:
    """Return the command that was typed, or else the function that a study put in its place."""
    from lautomata.evaluators.command import Command

    given = typed["evaluator"]
    if not isinstance(given, str):
        return given
    command = Command(given, **_given(typed, "timeout"))
    for file in command.files().values():
        check_input(file.path)
    return command


def _given(typed: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: typed[name] for name in names if typed.get(name) not in (None, (), [])}


def _numbers(option: str, text: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise InputError(
            f"--{option} is {text!r:.60}, but must be numbers with commas between, such as 0.2,0.8."
        ) from None
