"""The ways in: compare policies, measure one, or step through a run by hand."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import signature
from types import MappingProxyType
from typing import Any

from lautomata._core.errors import check_number, located
from lautomata._core.estimates import settle_seed
from lautomata._core.parallel import Progress, part_of
from lautomata.circuit.analysis.results import CallComparison, CallResult
from lautomata.circuit.dimensioning import dimension
from lautomata.circuit.engine.footprint import check_footprint
from lautomata.circuit.engine.policy import CallPolicy
from lautomata.circuit.engine.simulation import MAX_ERLANGS, CallSimulation, filling_time
from lautomata.circuit.policies.classical import alternate, dar, least_busy, shortest
from lautomata.circuit.policies.hierarchy import hierarchical
from lautomata.circuit.policies.priced import automata
from lautomata.circuit.policies.thesis import random, thesis
from lautomata.network.filling import NetworkLike, as_network
from lautomata.network.scenario import Conditions, Event, LinkFailure
from lautomata.network.topology import Topology
from lautomata.routing.policy_names import policy_settings, resolve_policies
from lautomata.routing.results import UnsettledWarning as UnsettledWarning
from lautomata.routing.runs.experiment import Experiment
from lautomata.routing.runs.plan import PLAN_OPTIONS, RunPlan, RunScale, for_scenario, loaded, make_plan
from lautomata.routing.runs.replication import Contender, Observation, Relaxation

POLICIES: Mapping[str, Callable[..., CallPolicy]] = MappingProxyType(
    {
        "shortest": shortest,
        "random": random,
        "alternate": alternate,
        "hierarchical": hierarchical,
        "dar": dar,
        "least-busy": least_busy,
        "thesis": thesis,
        "automata": automata,
    }
)
DEFAULT_POLICIES = ("shortest", "dar", "least-busy", "automata")
HOLDING = 180.0
_BUDGET_CALLS = 20_000_000
_SECONDS_A_CALL = 1.6e-7


def compare(
    network: NetworkLike,
    policies: Sequence[str | CallPolicy] = DEFAULT_POLICIES,
    *,
    load: float = 1.0,
    scenario: Sequence[Event] = (),
    calls: int | None = None,
    duration: float | None = None,
    warmup: int | None = None,
    replications: int | None = None,
    precision: float | str | None = None,
    holding: float = HOLDING,
    holding_times: str = "exponential",
    freeze_tables: bool = False,
    circuit_rate: float | None = None,
    drill: bool = False,
    watch: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> CallComparison:
    """Offer the same calls to each policy, and return what they lost beside the least that any routing could.

    A policy is a name, a name with options such as `"dar:reserve=2"`, a user's file, or a `CallPolicy`. Further
    `options`, such as `reserve=2` or `learning=False`, go to every built-in policy that takes them.

    A run measures `calls` calls or `duration` seconds, after `warmup` calls. Sizes that are left out grow until every
    policy has settled, and until its blocking is known to a `precision` such as `"5%"`, if one is given.

    Calls last `holding` seconds on average. With `freeze_tables`, policies keep their paths after a failure. `drill`
    adds a second experiment in which the busiest link fails. The probabilities of the node `watch` are recorded over
    time.

    >>> from lautomata.network import trunk_groups
    >>> result = compare(trunk_groups([10], load=10), ["shortest"], seed=1)["shortest"]
    >>> print(f"{result.blocking:.3f}, and Erlang B gives {result.bound.cut:.3f}")
    0.215 (0.214 to 0.216), and Erlang B gives 0.215
    """
    options |= {"holding": holding, "holding_times": holding_times, "freeze_tables": freeze_tables}
    options |= {"duration": duration, "warmup": warmup, "replications": replications, "precision": precision}
    options |= {"circuit_rate": circuit_rate, "watch": watch, "seed": seed}
    experiments = [prepare(network, policies, load=load, scenario=scenario, calls=calls, **options)]
    if drill:
        experiments.append(experiments[0]._replace(plan=_drill(experiments[0].plan, watch)))

    def carry_out(turn: int, experiment: Experiment) -> tuple[CallResult, ...]:
        told = part_of(progress, turn / len(experiments), (turn + 1) / len(experiments))
        measured, settings = experiment.run(jobs, told, repeats=0 if turn else len(experiments))
        settings = MappingProxyType({**settings, "drill": drill and not turn})
        return tuple(CallResult(name, each, settings) for name, each in measured.items())

    main, *drilled = (carry_out(turn, experiment) for turn, experiment in enumerate(experiments))
    comparison = CallComparison(main, CallComparison(drilled[0]) if drilled else None)
    comparison.warn_of_doubts()
    return comparison


def prepare(
    network: NetworkLike,
    policies: Sequence[str | CallPolicy],
    *,
    load: float = 1.0,
    scenario: Sequence[Event] = (),
    calls: int | None = None,
    holding: float = HOLDING,
    holding_times: str = "exponential",
    freeze_tables: bool = False,
    circuit_rate: float | None = None,
    **options: Any,
) -> Experiment:
    """Check the options of `compare`, and return what it would run."""
    sizing = {name: options.pop(name, None) for name in PLAN_OPTIONS}
    chosen = resolve_policies(policies, CallPolicy, POLICIES, options, signature(compare).parameters)
    topology = _topology(network, scenario, load, circuit_rate)
    holding = _checked(holding)
    model: dict[str, Any] = {"holding": holding, "holding_times": holding_times, "freeze_tables": freeze_tables}
    plan = make_plan(topology, _pace(topology, holding, holding_times), scenario=scenario, count=calls, **sizing)
    check_footprint(plan, chosen)

    def relaxation(conditions: Conditions, observed: Observation | None = None) -> Relaxation:
        return Relaxation(queues=filling_time(holding, holding_times))

    return Experiment(
        plan,
        {
            policy.name: Contender(
                partial(CallSimulation, topology, policy, **model), relaxation, _learns_slowly(policy)
            )
            for policy in chosen
        },
        CallResult.headline,
        {"load": load, **model, "circuit_rate": circuit_rate} | policy_settings(chosen, options),
    )


def simulate(network: NetworkLike, policy: str | CallPolicy = "automata", **options: Any) -> CallResult:
    """Measure one policy. The options are those of `compare`."""
    return compare(network, [policy], **options).results[0]


def start(
    network: NetworkLike,
    policy: str | CallPolicy = "automata",
    *,
    load: float = 1.0,
    holding: float = HOLDING,
    holding_times: str = "exponential",
    freeze_tables: bool = False,
    circuit_rate: float | None = None,
    seed: int | None = None,
    **options: Any,
) -> CallSimulation:
    """Return an empty network under a policy, to advance and change by hand. The options are those of `compare`."""
    return CallSimulation(
        _topology(network, (), load, circuit_rate),
        resolve_policies([policy], CallPolicy, POLICIES, options)[0],
        settle_seed(seed),
        0,
        holding=_checked(holding),
        holding_times=holding_times,
        freeze_tables=freeze_tables,
    )


def _checked(holding: float) -> float:
    return check_number("holding", holding, 1e-9, 1e9)


def _topology(network: NetworkLike, scenario: Sequence[Event], load: float, circuit_rate: float | None) -> Topology:
    network = as_network(network)
    with located(network.source or network.name):
        topology = loaded(dimension(for_scenario(network, scenario), circuit_rate=circuit_rate), load)
        check_number("the load in erlangs", topology.network.demand.sum(), 1e-9, MAX_ERLANGS)
    return topology


def _learns_slowly(policy: CallPolicy) -> bool:
    """Automata that start with even chances have far to go. Those that start on the shortest path have not."""
    return policy.learns and policy.first_share is None


def _drill(plan: RunPlan, watch: str | None) -> RunPlan:
    """Return the plan of a run as long as this one, in which the busiest link fails halfway."""
    return make_plan(
        plan.topology,
        plan.pace,
        scenario=[LinkFailure(at=plan.duration / 2)],
        count=None,
        duration=plan.duration,
        warmup=plan.given.warmup,
        replications=plan.replications,
        precision=None,
        seed=plan.seed,
        watch=watch,
    )


def _pace(topology: Topology, holding: float, holding_times: str) -> RunScale:
    erlangs, pairs = float(topology.network.demand.sum()), len(topology.network.pairs)
    settling, enough = int(2 * erlangs * filling_time(1, holding_times)) + 100, max(500_000, int(20 * erlangs))
    # Once the pairs' tables outgrow the processor's cache, each call waits for memory.
    slowing = max(1.0, (pairs / 2_000) ** 0.3)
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
