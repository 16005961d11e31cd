"""The ways in: compare policies, measure one, or step through a run by hand."""

from functools import partial
from types import MappingProxyType
from typing import Any, cast

from lautomata._core.errors import check_number
from lautomata._core.options import takes
from lautomata._core.system.parallel import part_of
from lautomata.circuit.analysis.results import CallComparison, CallResult
from lautomata.circuit.dimensioning import dimension
from lautomata.circuit.engine.footprint import check_footprint
from lautomata.circuit.engine.policy import CallPolicy
from lautomata.circuit.engine.simulation import MAX_ERLANGS, CallSimulation, filling_time
from lautomata.circuit.options import USUAL_CALLS, CallOptions, CircuitOptions, SteppedCallOptions
from lautomata.circuit.policies.classical import alternate, dar, least_busy, shortest
from lautomata.circuit.policies.hierarchy import hierarchical
from lautomata.circuit.policies.priced import automata
from lautomata.circuit.policies.thesis import random, thesis
from lautomata.network.filling import NetworkLike
from lautomata.network.model import Network
from lautomata.network.scenario import LinkFailure
from lautomata.routing.policy_names import by_name
from lautomata.routing.results import UnsettledWarning as UnsettledWarning
from lautomata.routing.runs.experiment import Experiment
from lautomata.routing.runs.plan import GivenSizes, RunPlan, RunScale, make_plan
from lautomata.routing.runs.replication import Relaxation, SimulatedPolicy
from lautomata.routing.setup import Setup

POLICIES = by_name(shortest, random, alternate, hierarchical, dar, least_busy, thesis, automata)
_BUDGET_CALLS = 20_000_000
_SECONDS_A_CALL = 1.6e-7


@takes(CircuitOptions)
def compare(network: NetworkLike, options: CircuitOptions) -> CallComparison:
    """Offer the same calls to each policy, and return what they lost beside the least that any routing could.

    A policy is a name, a name with options such as `"dar:reserve=2"`, a user's file, or a `Policy`. Further keywords,
    such as `attempts=5`, go to every built-in policy that takes them. The others are the command's options.

    >>> from lautomata.network import trunk_groups
    >>> result = compare(trunk_groups([10], load=10), ["shortest"], seed=1)["shortest"]
    >>> print(f"{result.blocking:.3f}, and Erlang B gives {result.bound.cut:.3f}")
    0.215 (0.214 to 0.216), and Erlang B gives 0.215
    """
    experiments = [prepare(network, options)]
    if options.drill:
        experiments.append(experiments[0]._replace(plan=_drill(experiments[0].plan, options.watch)))

    def carry_out(turn: int, experiment: Experiment) -> tuple[CallResult, ...]:
        told = part_of(options.progress, turn / len(experiments), (turn + 1) / len(experiments))
        measured, settings = experiment.run(options.jobs, told, repeats=0 if turn else len(experiments))
        settings = MappingProxyType({**settings, "drill": bool(options.drill) and not turn})
        return tuple(CallResult(name, each, settings) for name, each in measured.items())

    main, *drilled = (carry_out(turn, experiment) for turn, experiment in enumerate(experiments))
    return CallComparison(main, CallComparison(drilled[0]) if drilled else None).with_warnings()


def prepare(network: NetworkLike, options: CircuitOptions) -> Experiment:
    """Check all that `compare` is given, and return what it would run."""
    return _CallSetup(network, options.policies, options, options.scenario).experiment(options)


def simulate(network: NetworkLike, policy: str | CallPolicy = "automata", **options: Any) -> CallResult:
    """Measure one policy. The options are those of `compare`."""
    return compare(network, [policy], **options).results[0]


@takes(SteppedCallOptions)
def start(network: NetworkLike, options: SteppedCallOptions) -> CallSimulation:
    """Return an empty network under a policy, to advance and change by hand."""
    return cast(CallSimulation, _CallSetup(network, [options.policy], options).start())


class _CallSetup(Setup[CallOptions]):
    policy_type, built_in, rare_figures = CallPolicy, POLICIES, CallResult.headline

    def dimension(self, network: Network) -> Network:
        return dimension(network, circuit_rate=self.options.circuit_rate)

    def check_load(self) -> None:
        check_number("the load in erlangs", self.topology.network.demand.sum(), 1e-9, MAX_ERLANGS)

    def check_memory(self, plan: RunPlan) -> None:
        check_footprint(plan, self.policies)

    def scale(self) -> RunScale:
        network, holding = self.topology.network, self.options.holding
        erlangs = float(network.demand.sum())
        settling = int(2 * erlangs * filling_time(1, self.options.holding_times)) + 100
        enough = max(USUAL_CALLS, int(20 * erlangs))
        # Once the pairs' tables outgrow the processor's cache, each call waits for memory.
        slowing = max(1.0, (len(network.pairs) / 2_000) ** 0.3)
        return RunScale(
            unit="calls",
            headline=CallResult.headline,
            rate=1 / holding,
            enough=enough,
            settling=settling,
            finest=holding / 2,
            budget=max(_BUDGET_CALLS, settling, enough),
            cost=_SECONDS_A_CALL * slowing,
            day=86_400.0,
        )

    def simulated(self, policy: CallPolicy) -> SimulatedPolicy:
        holding, holding_times, frozen = self.options.holding, self.options.holding_times, self.options.freeze_tables
        start = partial(
            CallSimulation, self.topology, policy, holding=holding, holding_times=holding_times, freeze_tables=frozen
        )
        filling = Relaxation(queues=filling_time(holding, holding_times))
        # Automata that start with even chances have far to go. Those that start on the shortest path have not.
        return SimulatedPolicy(
            start, lambda conditions, observed=None: filling, policy.learns and policy.first_share is None
        )


def _drill(plan: RunPlan, watch: str | None) -> RunPlan:
    """Return the plan of a run as long as this one, in which the busiest link fails halfway."""
    given = GivenSizes(duration=plan.duration, warmup=plan.given.warmup, replications=plan.replications)
    return make_plan(plan.topology, plan.scale, given, [LinkFailure(at=plan.duration / 2)], plan.seed, watch)
