"""The ways in: compare policies, measure one, or step through a run by hand."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from inspect import signature
from types import MappingProxyType
from typing import Any

from lautomata._core.errors import InputError, check_number, located, refuse_idle
from lautomata._core.estimates import settle_seed
from lautomata._core.parallel import Progress, part_of
from lautomata._core.resources import check_memory
from lautomata.network.filling import NetworkLike, as_network
from lautomata.network.scenario import Event, conditions_at
from lautomata.network.topology import Topology
from lautomata.packet.analysis.optimum import StaticOptimum, optimal, solve
from lautomata.packet.analysis.relaxation import relaxation
from lautomata.packet.analysis.results import Benchmark, PacketComparison, PacketResult
from lautomata.packet.dimensioning import dimension
from lautomata.packet.engine.policy import PacketPolicy
from lautomata.packet.engine.simulation import MAX_IN_FLIGHT, RARE_FIGURES, PacketSimulation
from lautomata.packet.model import NEEDS, Model, scales_of
from lautomata.packet.policies.adaptive import distance_vector, link_state, q_routing
from lautomata.packet.policies.ecmp import ecmp
from lautomata.packet.policies.fixed import random, shortest
from lautomata.packet.policies.marginal import automata
from lautomata.packet.policies.thesis import thesis
from lautomata.routing.policy_names import policy_settings, resolve_policies
from lautomata.routing.results import UnsettledWarning as UnsettledWarning
from lautomata.routing.runs.experiment import Experiment
from lautomata.routing.runs.plan import PLAN_OPTIONS, GivenSizes, RunPlan, RunScale, for_scenario, loaded, make_plan
from lautomata.routing.runs.replication import Contender

POLICIES: Mapping[str, Callable[..., PacketPolicy]] = MappingProxyType(
    {
        "shortest": shortest,
        "ecmp": ecmp,
        "random": random,
        "distance-vector": distance_vector,
        "link-state": link_state,
        "q-routing": q_routing,
        "optimal": optimal,
        "thesis": thesis,
        "automata": automata,
    }
)
DEFAULT_POLICIES = ("shortest", "link-state", "automata")
_ENOUGH = 200_000
_BUDGET_HOPS = 100_000_000
_SECONDS_A_HOP = 1e-7


def compare(
    network: NetworkLike,
    policies: Sequence[str | PacketPolicy] = DEFAULT_POLICIES,
    *,
    load: float = 1.0,
    scenario: Sequence[Event] = (),
    packets: int | None = None,
    duration: float | None = None,
    warmup: int | None = None,
    replications: int | None = None,
    precision: float | str | None = None,
    optimum: bool = True,
    watch: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> PacketComparison:
    """Offer the same packets to each policy, and return their delay and loss beside the best static routing's.

    A policy is a name, a name with options such as `"thesis:rule=lrp"`, a user's file, or a `Policy`. `options` are
    the fields of `Model`, such as `protocol`, `packet_size`, `sizes` and `buffer`. Any others, such as
    `learning=False`, go to every built-in policy that takes them.

    A run measures `packets` packets or `duration` seconds, after `warmup` packets. Sizes that are left out grow until
    every policy has settled, and until its delay is known to a `precision` such as `"5%"`, if one is given. The
    probabilities of the node `watch` are recorded over time.

    >>> from lautomata import Network
    >>> queue = Network.build("AB", [("A", "B", 8e6, 0)], [("A", "B", 4e6)])
    >>> result = compare(queue, ["shortest"], sizes="per-hop", seed=1)["shortest"]
    >>> print(f"{result.delay.mean:.4f} s, and the M/M/1 formula gives {result.optimum.delay:.4f} s")
    0.0020 s, and the M/M/1 formula gives 0.0020 s
    """
    options |= {"duration": duration, "warmup": warmup, "replications": replications, "precision": precision}
    experiment = prepare(
        network, policies, load=load, scenario=scenario, packets=packets, watch=watch, seed=seed, **options
    )
    own = len(experiment.contenders) / (len(experiment.contenders) + optimum)
    measured, settings = experiment.run(jobs, part_of(progress, 0.0, own), repeats=1 / own)
    model, plan, benchmark = _split(options)[0], next(iter(measured.values())).plan, None
    if optimum:
        formula, simulated = _hardest_phase(plan, model), None
        if math.isfinite(formula.delay) and not _formula_holds(formula, plan, model):
            if (reference := measured.get("optimal")) is None:
                best = {"optimal": _contender(plan.topology, model, optimal())}
                brief = experiment._replace(plan=_for_optimum(plan), contenders=best)
                reference = brief.run(jobs, part_of(progress, own, 1.0), repeats=plan is not experiment.plan).measured[
                    "optimal"
                ]
            simulated = PacketResult("optimal", reference, settings, None)
        benchmark = Benchmark(formula, simulated)
    comparison = PacketComparison(
        tuple(PacketResult(name, each, settings, benchmark) for name, each in measured.items())
    )
    comparison.warn_of_doubts()
    return comparison


def prepare(
    network: NetworkLike,
    policies: Sequence[str | PacketPolicy],
    *,
    load: float = 1.0,
    scenario: Sequence[Event] = (),
    packets: int | None = None,
    **options: Any,
) -> Experiment:
    """Check the options of `compare`, and return what it would run."""
    sizing = {name: options.pop(name, None) for name in PLAN_OPTIONS}
    model, options = _split(options)
    chosen = resolve_policies(
        policies, PacketPolicy, POLICIES, options, [*signature(compare).parameters, *asdict(model)]
    )
    topology = _topology(network, scenario, load, model)
    # Each policy's first replication is kept, with at least two tables by node and arc.
    tables = 2 * 8 * len(topology.network.nodes) * len(topology.graph.tail) * (len(chosen) + 1)
    check_memory(tables, "the routing tables", "Compare fewer policies at a time, or use a smaller network.")
    return Experiment(
        make_plan(topology, _pace(topology, model), scenario=scenario, count=packets, **sizing),
        {policy.name: _contender(topology, model, policy) for policy in chosen},
        RARE_FIGURES,
        {"load": load} | model.settings() | policy_settings(chosen, options),
    )


def simulate(network: NetworkLike, policy: str | PacketPolicy = "automata", **options: Any) -> PacketResult:
    """Measure one policy. The options are those of `compare`."""
    return compare(network, [policy], **options).results[0]


def start(
    network: NetworkLike,
    policy: str | PacketPolicy = "automata",
    *,
    load: float = 1.0,
    seed: int | None = None,
    **options: Any,
) -> PacketSimulation:
    """Return an empty network under a policy, to advance and change by hand. The options are those of `compare`."""
    model, options = _split(options)
    chosen = resolve_policies([policy], PacketPolicy, POLICIES, options)[0]
    return PacketSimulation(_topology(network, (), load, model), chosen, model, settle_seed(seed), 0)


def static_optimum(network: NetworkLike, *, load: float = 1.0, packet_size: float = Model.packet_size) -> StaticOptimum:
    """Return the least mean delay that a fixed split of the traffic can reach, taking links as M/M/1 queues.

    >>> from lautomata import Network
    >>> queues = Network.build("AB", [("A", "B", 4, 0), ("A", "B", 1, 0)], [("A", "B", 3.5)])
    >>> print(f"{static_optimum(queues, packet_size=1 / 8).delay:.4f}")
    1.1429
    """
    model = Model(packet_size=packet_size)
    topology = _topology(network, (), load, model)
    return solve(topology, model, conditions_at(topology.network, (), 0.0))


def _split(options: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
    """Part the model's options from the policies'."""
    names = {field.name for field in fields(Model)}
    given = {name: value for name, value in options.items() if name in names and value is not None}
    model = Model(**given)
    for name, (other, value) in NEEDS.items():
        if not model.applies(name):
            refuse_idle(f'unless {other} is "{value}"', **{name: given.get(name)})
    return model, {name: value for name, value in options.items() if name not in names}


def _contender(topology: Topology, model: Model, policy: PacketPolicy) -> Contender:
    start_one, needs = partial(PacketSimulation, topology, policy, model), partial(relaxation, topology, model, policy)
    return Contender(start_one, needs, unpredictable=policy.acknowledged and policy.timing is None)


def _topology(network: NetworkLike, scenario: Sequence[Event], load: float, model: Model) -> Topology:
    network = as_network(network)
    with located(network.source or network.name):
        topology = loaded(dimension(for_scenario(network, scenario)), load)
        rate = check_number("the number of packets a second", topology.network.demand.sum() / model.bits, 1e-9, 1e13)
        scales = scales_of(topology, model)
        flow = (topology.arc_loads(topology.network.demand) / model.bits).clip(max=1 / scales.service)
        if (flying := flow @ scales.propagation) > MAX_IN_FLIGHT / 2:
            raise InputError(
                f"at {rate:.3g} packets a second, {flying:,.0f} would be on the links at once, and the limit is "
                f"{MAX_IN_FLIGHT // 2:,}. Use larger packets or less load, and check that delays are in seconds."
            )
    return topology


def _pace(topology: Topology, model: Model) -> RunScale:
    scales, rate = scales_of(topology, model), float(topology.network.demand.sum()) / model.bits
    # Past what its links can send, more load does not make a network slower to settle.
    carried = rate * min(1.0, float((1 / scales.service).sum()) / scales.hop_rate)
    settling = int(carried * (8 * scales.crossing + 3_000 * scales.typical_service))
    enough = max(_ENOUGH, int(carried * 2 * scales.crossing))
    hops = (settling + enough) * scales.hop_rate / rate
    replications = 6 if hops < 4e6 else 4 if hops < 4e7 else 2
    # Once the packets on their way outgrow the processor's cache, each hop waits for memory.
    slowing = max(1.0, math.log10(max(carried * scales.crossing, 1.0)) - 3)
    return RunScale(
        unit="packets",
        headline=PacketResult.headline,
        rate=1 / model.bits,
        enough=enough,
        settling=settling,
        finest=max(500 / rate, scales.crossing / 4),
        budget=max(int(_BUDGET_HOPS * rate / scales.hop_rate), settling, enough),
        cost=_SECONDS_A_HOP * slowing * scales.hop_rate / rate,
        replications=replications,
    )


def _hardest_phase(plan: RunPlan, model: Model) -> StaticOptimum:
    """Return the optimum in the worst of the phases that lose most links or have most demand."""
    phases = (
        list(plan.phases()) if len(plan.moments) <= 8 else [max(plan.phases(), key=lambda p: p.conditions.demand.sum())]
    )
    optima = [solve(plan.topology, model, phase.conditions) for phase in phases]
    return max(optima, key=lambda optimum: (optimum.delay, -optimum.most_load))


def _formula_holds(formula: StaticOptimum, plan: RunPlan, model: Model) -> bool:
    markovian = (model.sizes, model.sources, model.protocol) == ("per-hop", "poisson", "datagram")
    steady = not plan.events and bool(plan.topology.connected().all())
    return markovian and steady and formula.peak_utilisation**model.buffer < 1e-4


def _for_optimum(plan: RunPlan) -> RunPlan:
    """A steady optimum is known well enough from a run of the usual size, however long the policies' runs are."""
    warmup = plan.given.warmup
    if not plan.events and plan.expected > plan.pace.enough and plan.given.fixes_length:
        count, warmup = plan.pace.enough, None
        duration = plan.duration * count / plan.expected
        plan = replace(plan, count=count, duration=duration, warmup=min(plan.warmup, plan.pace.settling))
    return replace(plan, given=GivenSizes(duration=plan.duration, warmup=warmup))
