"""How each job checks a combination of options, and turns one replication of it into rows."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from threading import Event
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from lautomata._core.errors import InputError, check_count
from lautomata._core.estimates import stream
from lautomata._core.files import read_bytes
from lautomata.evaluators.program_files import ProgramFile, program_files
from lautomata.formats.typed import learning_arguments, map_as_typed, trade_arguments, typed_problem
from lautomata.study.places import Places
from lautomata.study.sweep import Options, Sweep

if TYPE_CHECKING:
    from lautomata.evaluators.command import Command
    from lautomata.routing.runs.experiment import Experiment

Rows = list[dict[str, Any]]
T = TypeVar("T")


class StoppedError(BaseException):
    """Ends a run whose study has gone. A search would take an `Exception` for one failed evaluation, and go on."""


class _Memo(Generic[T]):
    """Keeps the last few answers of a function of options, since neighbouring runs share most of their set-up."""

    def __init__(self, function: Callable[[Options], T]) -> None:
        self._answer = lru_cache(maxsize=8)(lambda text: function(json.loads(text)))

    def __call__(self, options: Options) -> T:
        return self._answer(json.dumps(options, sort_keys=True))


class Job(ABC):
    """Checking a study also collects its `notes`, its `programs`, and the `figures` by which its runs are judged."""

    source: ClassVar[str | None] = None
    """The key of the command's argument."""
    rival: ClassVar[str]
    """The option whose values are compared."""
    compared: ClassVar[tuple[str, ...]] = ()
    """The options that the command compares when they are repeated."""
    replications: ClassVar[int] = 1

    def __init__(self, sweep: Sweep, places: Places) -> None:
        self.sweep, self.places = sweep, places
        self.figures: dict[str, str] = {}
        self.notes: dict[str, None] = {}
        self.programs: dict[str, ProgramFile] = {}
        """The user's code that runs from where it lies, and not from a worker's copy."""
        self.seconds: list[float] = []
        """About how long a core takes for a run of each combination that was checked, where that can be told."""
        self.stop = Event()
        """Set from another thread, it ends the run that is under way."""
        self._checked: set[str] = set()

    @classmethod
    def usual_rivals(cls) -> Sequence[str]:
        """Return what the command compares if it is told nothing."""
        return ()

    def check(self, options: Options) -> None:
        if self.source and self.source not in options:
            raise InputError(f'the key "{self.source}" is missing.')
        if (key := repr(_without(options, "seed"))) not in self._checked:
            self._check(options)
            self._checked.add(key)

    def run(self, options: Options, replication: int) -> Rows:
        """Replication 0 has the study's seed. Each row gives the seed with which the command repeats it."""
        seed = int(stream(options["seed"], replication).integers(2**53)) if replication else options["seed"]
        return [{"run_seed": seed} | row for row in self._run(options | {"seed": seed}, replication)]

    @abstractmethod
    def _check(self, options: Options) -> None: ...

    @abstractmethod
    def _run(self, options: Options, replication: int) -> Rows: ...

    def _pulse(self, done: float = 0.0) -> None:
        if self.stop.is_set():
            raise StoppedError

    def _is_new(self, options: Options, *ignored: str) -> bool:
        key, before = repr((ignored, _without(options, *ignored))), len(self._checked)
        self._checked.add(key)
        return len(self._checked) > before

    def _found(self, figures: Sequence[str], notes: Sequence[str] = ()) -> None:
        self.figures |= dict.fromkeys(figures, "least")
        self.notes |= dict.fromkeys(notes)

    def _paths(self, options: Options, *names: str) -> Options:
        return options | {name: str(self.places.path(options[name])) for name in names if name in options}


class _Routing(Job):
    source, rival, compared, replications = "network", "policy", ("policy",), 6
    package: ClassVar[str]
    headline: ClassVar[tuple[str, ...]]

    def __init__(self, sweep: Sweep, places: Places) -> None:
        super().__init__(sweep, places)
        self._arguments, self._experiment = _Memo(self._read), _Memo(self._prepare)
        swept = [axis for axis in sweep.axes if all(list(setting) == ["policy"] for setting in axis.settings)]
        self._policies = list(dict.fromkeys(setting["policy"] for axis in swept for setting in axis.settings))

    @classmethod
    def usual_rivals(cls) -> Sequence[str]:
        return list(import_module(f"lautomata.{cls.package}.api").DEFAULT_POLICIES)

    def run(self, options: Options, replication: int) -> Rows:
        """The replications are those of the command with the study's seed."""
        return self._run(options, replication)

    def _check(self, options: Options) -> None:
        experiment, policy = self._prepared(options)
        plan = experiment.plan
        if self._is_new(options, "seed", "load", "calls", "packets", "duration", "warmup"):
            experiment.contenders[policy].start(0, 0)  # a policy may refuse a network
        if ".py" in (entry := options.get("policy", "")):
            self._take_modules(f"{entry.rpartition('.py')[0]}.py")
        self.seconds.append(experiment.seconds(policy))
        self._found(self.headline, plan.network.notes)

    def _run(self, options: Options, replication: int) -> Rows:
        experiment, policy = self._prepared(options)
        return [experiment.sample(policy, options["seed"], replication, self._pulse)]

    def _take_modules(self, script: str) -> None:
        """Those beside a policy's file travel with it. Any others are imported from where they lie."""
        if self._is_new({"script": script}):
            for name, file in program_files(["python", script], self.places.folder).items():
                if self.places.path(name).is_relative_to(self.places.path(script).parent):
                    read_bytes(file.path)
                else:
                    self.programs[name] = file

    def _prepared(self, options: Options) -> "tuple[Experiment, str]":
        """All policies are set up together, so that an option goes to those that take it, as on the command line."""
        policy = options.get("policy", "automata")
        policies = self._policies or [policy]
        experiment = self._experiment(options | {"policy": policies, "seed": 0})
        return experiment, list(experiment.contenders)[policies.index(policy)]

    def _read(self, options: Options) -> dict[str, Any]:
        from lautomata.formats.routing import routing_arguments

        options = self._paths(options, "demands", "scenario")
        return routing_arguments(self.places.source(options.pop("network")), options)

    def _prepare(self, options: Options) -> "Experiment":
        policies = [str(self.places.path(entry)) if ".py" in entry else entry for entry in options.pop("policy")]
        plain = {name: options.pop(name) for name in options.keys() & {"load", "calls", "packets", "warmup"}}
        prepare = import_module(f"lautomata.{self.package}.api").prepare
        experiment: Experiment = prepare(policies=policies, **self._arguments(options), **plain)
        if len(experiment.contenders) != len(policies):
            raise InputError("a policy's file defines several policies. List each of them as FILE.py:NAME.")
        return experiment


class _Circuit(_Routing):
    package, headline = "circuit", ("blocking",)


class _Packet(_Routing):
    package, headline = "packet", ("delay", "loss")


class _Learn(Job):
    rival, compared = "rule", ("rule", "a")

    def __init__(self, sweep: Sweep, places: Places) -> None:
        from lautomata.automata.learning import learn

        super().__init__(sweep, places)
        self._trial = _Memo(lambda given: learn(**learning_arguments({"rule": "lri"} | given), steps=1, runs=1))

    @classmethod
    def usual_rivals(cls) -> Sequence[str]:
        from lautomata.automata.learning import DEFAULT_RULES

        return DEFAULT_RULES

    def _check(self, options: Options) -> None:
        from inspect import signature

        from lautomata.automata.learning import MAX_PROBABILITIES, MAX_STEPS, learn

        self._found(["penalty"])
        steps, runs = (options.get(name, signature(learn).parameters[name].default) for name in ("steps", "runs"))
        check_count("runs times steps", check_count("steps", steps, 1) * check_count("runs", runs, 1), 1, MAX_STEPS)
        check_count("warmup", options.get("warmup", 0), 0, steps - 1)
        trial = self._trial(_without(options, "steps", "runs", "warmup"))
        check_count("runs", runs, 1, MAX_PROBABILITIES // len(trial[0].share))

    def _run(self, options: Options, replication: int) -> Rows:
        from lautomata.automata.learning import learn

        whole = learn(**learning_arguments({"rule": "lri"} | options), jobs=1, progress=self._pulse)
        result = whole[0]
        row = {
            "penalty": result.penalty.mean,
            "predicted_penalty": result.predicted_penalty,
            "chance": whole.chance.mean,
            "accuracy": result.accuracy and result.accuracy.mean,
        }
        for name, passage in (("converged", result.convergence), ("adjusted", result.adjustment)):
            if passage:
                row |= {name: passage.reached, f"{name}_steps": passage.steps and passage.steps.mean}
        return [row | {f"share_{action}": share for action, share in enumerate(result.share.mean.tolist())}]


class _Search(Job):
    source, rival = "problem", "solver"

    def _command(self, options: Options) -> "Command | None":
        from lautomata.evaluators.command import Command

        if "evaluator" not in options:
            return None
        return Command(
            options["evaluator"], folder=self.places.workplace(), pulse=self._pulse, **_only(options, "timeout")
        )

    def _stand_in(self, options: Options, answer: Any) -> Callable[[Any], Any] | None:
        """Check the evaluator without running it, and return a function to take its place in a trial."""
        if (command := self._command(options)) is None:
            return None
        if self._is_new(_only(options, "evaluator")):
            self.programs |= command.files()
        return lambda _: answer


class _Map(_Search):
    def __init__(self, sweep: Sweep, places: Places) -> None:
        super().__init__(sweep, places)
        self._problem = _Memo(lambda given: typed_problem(places.source(given["problem"]), self._paths(given, "edges")))

    def _check(self, options: Options) -> None:
        if evaluator := self._stand_in(options, 1.0):
            check_count("evaluations", options.get("evaluations", 1), 1, 10**8)
            self._found(["cost"], self._solve(options | {"evaluations": 1}, evaluator).notes)
            return
        from lautomata.mapping.solving import HEURISTICS

        remaps = any(_only(options, "fail", "slow", "add").values()) and "remap_iterations" not in options
        searches = remaps or options.get("solver") not in HEURISTICS
        brief = dict.fromkeys(_only(options, "remap_iterations"), 0) | ({"iterations": 0} if searches else {})
        trial = self._solve(options | brief)
        if searches and "iterations" not in options:
            raise InputError('the key "iterations" is missing. A search in a study is bounded by work, not by time.')
        self._found(list(trial.settings["minimize"]), trial.problem.notes)

    def _run(self, options: Options, replication: int) -> Rows:
        if command := self._command(options):
            costs = self._solve(options, command).costs
            known = costs[~np.isnan(costs)]
            last = known[-max(1, len(known) // 10) :]
            return [{"cost": last.mean(), "least_cost": known.min(), "failed_evaluations": len(costs) - len(known)}]
        result = self._solve(options | {"jobs": 1})
        about = {"bound": result.bound, "heft_makespan": result.heft["makespan"], "gap": result.gap}
        return [{**result.metrics, **about, "feasible": int(result.feasible), "iterations_done": result.iterations}]

    def _solve(self, options: Options, evaluator: Any = None) -> Any:
        problem = self._problem(_only(options, "problem", "edges", "machines", "bandwidth"))
        return map_as_typed(problem, options | {"evaluator": evaluator}, progress=self._pulse)


class _Trade(_Search):
    def __init__(self, sweep: Sweep, places: Places) -> None:
        from lautomata.formats.trade_file import read_trade

        super().__init__(sweep, places)
        self._problem = _Memo(lambda given: read_trade(places.source(given["problem"])))

    def _check(self, options: Options) -> None:
        check_count("evaluations", options.get("evaluations", 1), 1)
        evaluator = self._stand_in(options, dict.fromkeys(self._problem(_only(options, "problem")).own, 1.0))
        brief = {"evaluations": 1, "iterations": min(1, options.get("iterations", int("improvements" in options)))}
        problem = self._solve(options | brief, evaluator).problem
        self._found(problem.goals.objectives, problem.notes)
        self.figures |= dict.fromkeys(problem.goals.maximize, "most")

    def _run(self, options: Options, replication: int) -> Rows:
        result = self._solve(options, self._command(options))
        about = {"designs_scored": result.evaluations, "front_size": len(result.front)}
        return [
            {**about, "design": number, **each.metrics, **{f"slot {slot}": part for slot, part in each.design.items()}}
            for number, each in enumerate(result.front)
        ] or [about]

    def _solve(self, options: Options, evaluator: Any) -> Any:
        from lautomata.trade.solving import solve

        arguments = trade_arguments(_without(options, "problem") | {"evaluator": evaluator})
        return solve(self._problem(_only(options, "problem")), jobs=1, progress=self._pulse, **arguments)


def _only(options: Options, *names: str) -> Options:
    return {name: options[name] for name in names if name in options}


def _without(options: Options, *names: str) -> Options:
    return {name: value for name, value in options.items() if name not in names}


JOBS: dict[str, type[Job]] = {"circuit": _Circuit, "packet": _Packet, "map": _Map, "trade": _Trade, "learn": _Learn}
