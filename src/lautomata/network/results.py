"""The parts of a routing result, and of its tables, that are the same for calls and packets."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from lautomata._compile import Floats, Ints
from lautomata.errors import check_name
from lautomata.estimates import Estimate, Estimates, estimate
from lautomata.network.model import Network
from lautomata.network.plan import Plan
from lautomata.network.recovery import Recovery, recoveries
from lautomata.network.replication import Measurements
from lautomata.summary import Chart, Reportable, Summary, Table, plain
from lautomata.wording import counted, percent, seconds

MAX_LISTED = 5_000
"""JSON lists at most so many pairs for a policy: the worst."""
MOST_TABLED = 10


@dataclass(frozen=True, eq=False, repr=False)
class RoutingResult(Reportable):
    """How one policy fared."""

    policy: str
    plan: Plan
    measured: Measurements
    settings: Mapping[str, Any]
    headline: ClassVar[tuple[str, ...]]
    """The figures that say how well it did. The first is the share lost."""

    @abstractmethod
    def _alone(self) -> Reportable:
        """Return a comparison of this policy only."""

    def summary(self) -> Summary:
        return self._alone().summary()

    def to_dict(self) -> dict[str, Any]:
        return self._alone().to_dict()

    def heading(self) -> str:
        return self._alone().heading()

    def details(self) -> list[Table]:
        return self._alone().details()

    def charts(self) -> Iterator[Chart]:
        return self._alone().charts()

    def records(self) -> list[dict[str, Any]]:
        return [{"policy": self.policy, **self.measured.figures, **self.measured.totals}]

    @property
    def network(self) -> Network:
        """The network as it was simulated: converted, filled in and loaded."""
        return self.plan.network

    @property
    def times(self) -> Floats:
        """The edges of the stretches in `series`, in seconds."""
        return self.plan.edges

    @property
    def series(self) -> Mapping[str, Estimates]:
        """Each main figure over time."""
        return self.measured.series

    @property
    def link_utilisation(self) -> Estimates:
        return self.measured.breakdown["link_utilisation"]

    @property
    def pair_losses(self) -> Estimates:
        """The share lost by each of the network's pairs."""
        return self.measured.breakdown[f"pair_{self.headline[0]}"]

    def recoveries(self, figure: str | None = None) -> tuple[Recovery, ...]:
        """Return how a figure, by default the share lost, answered each event."""
        return recoveries(self.plan, self.series[check_name("figure", figure or self.headline[0], self.series)].mean)

    def probabilities(self, node: str, destination: str) -> dict[str, float]:
        """Return what a node had learned about a destination by the end of the first replication."""
        return self.measured.simulation.probabilities(node, destination)

    def minus(self, other: "RoutingResult", figure: str) -> Estimate:
        """Return the difference from another policy, replication by replication, since both met the same traffic."""
        return estimate(np.subtract(self.measured.samples[figure], other.measured.samples[figure]))

    def worst_pairs(self, most: int) -> Ints:
        """Return the numbers of the pairs that lost most traffic, worst first."""
        return np.argsort(-np.nan_to_num(self.pair_losses.mean * self.network.demand), kind="stable")[:most]

    def row(self) -> dict[str, Any]:
        """Return this policy's entry in the JSON."""
        network, measured, listed = self.network, self.measured, np.sort(self.worst_pairs(MAX_LISTED))

        def columns(prefix: str, ends: Ints, rows: Any) -> dict[str, Any]:
            named = {side: [network.nodes[node] for node in ends[rows, end]] for end, side in enumerate(_SIDES)}
            return named | {
                name.removeprefix(prefix): {end: values[rows] for end, values in vars(figures).items()}
                for name, figures in measured.breakdown.items()
                if name.startswith(prefix)
            }

        return {
            "policy": self.policy,
            **measured.figures,
            **measured.totals,
            "recoveries": {name: [asdict(each) for each in self.recoveries(name)] for name in self.headline},
            "series": {"times": self.times, **measured.series},
            "links": columns("link_", network.links, slice(None)),
            "pairs": columns("pair_", network.pairs, listed) | {"demand": network.demand[listed]},
            "learning": {"node": self.plan.watched[0], "destination": self.plan.watched[1], "ways": measured.learning},
        }

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {self.measured.figures[name]}" for name in self.headline)
        return f"<Result of {self.policy}: {figures}>"


_SIDES = ("source", "target")
R = TypeVar("R", bound=RoutingResult)


@dataclass(frozen=True, eq=False)
class RoutingComparison(Reportable, Generic[R]):
    """Policies that met the same traffic. Index it by a policy's name, or iterate over its results."""

    results: tuple[R, ...]

    def __iter__(self) -> Iterator[R]:
        return iter(self.results)

    def __getitem__(self, policy: str) -> R:
        by_name = {result.policy: result for result in self.results}
        return by_name[check_name("policy", policy, by_name)]

    @property
    def plan(self) -> Plan:
        return self.results[0].plan

    @property
    def network(self) -> Network:
        return self.plan.network

    @cached_property
    def settings(self) -> Mapping[str, Any]:  # type: ignore[override]
        return self.results[0].settings

    def heading(self) -> str:
        return f"Routing {self.plan.pace.unit} on {self.network.name}"

    def records(self) -> list[dict[str, Any]]:
        return [record for result in self for record in result.records()]

    def worst_pairs(self) -> Ints:
        """Return the numbers of the few pairs that lost most traffic under any policy, worst first."""
        lost = np.nan_to_num([result.pair_losses.mean for result in self]).max(axis=0) * self.network.demand
        return np.argsort(-lost, kind="stable")[:MOST_TABLED]

    def details(self) -> list[Table]:
        """Return the worst pairs, the busiest links, and what the watched node learned."""
        network, names = self.network, [result.policy for result in self]
        loads = np.nan_to_num([result.link_utilisation.mean for result in self]).max(axis=0)
        busiest = np.argsort(-loads, kind="stable")[:MOST_TABLED]
        pairs = [
            [network.label(network.pairs[pair]), *(percent(result.pair_losses.mean[pair]) for result in self)]
            for pair in self.worst_pairs()
        ]
        links = [
            [network.label(network.links[link]), *(percent(result.link_utilisation.mean[link]) for result in self)]
            for link in busiest
        ]
        learned = [
            [result.policy, way, f"{p:.3f}"]
            for result in self
            for way, p in sorted(result.probabilities(*self.plan.watched).items(), key=lambda item: -item[1])
        ]
        tables = [
            Table(f"Share of {self.plan.pace.unit} lost by the pairs that lose most", ["pair", *names], pairs),
            Table("Utilisation of the busiest links", ["link", *names], links),
            Table("Learned at {} for {}".format(*self.plan.watched), ["policy", "way", "probability"], learned, 2),
        ]
        return [table for table in tables if table.rows]

    def _title(self) -> str:
        plan, network = self.plan, self.network
        size = f"{plan.count:,} {plan.pace.unit}" if plan.count else seconds(plan.duration)
        return (
            f"{network.name}: {len(network.nodes):,} nodes, {counted(len(network.links), 'link')}. "
            f"{plan.replications} x {size}, seed {plan.seed}{', 95% intervals' * (plan.replications > 1)}"
        )

    def _unconnected_notes(self) -> list[str]:
        stranded = np.flatnonzero(~self.plan.topology.connected())
        if not len(stranded):
            return []
        share = self.network.demand[stranded].sum() / self.network.demand.sum()
        example = self.network.label(self.network.pairs[stranded[0]])
        return [
            f"The nodes of {counted(len(stranded), 'demand')}, such as {example}, are not connected. "
            f"That is {percent(share)} of the traffic, which counts as lost."
        ]

    def _dict(self, notes: Sequence[str], **more: Any) -> dict[str, Any]:
        network = self.network
        size = {"name": network.name, "nodes": len(network.nodes), "links": len(network.links)}
        whole = {
            "network": size | {"pairs": len(network.pairs), "demand": float(network.demand.sum())},
            "results": [result.row() for result in self],
            **more,
            "settings": self.settings,
            "notes": list(notes),
        }
        return dict(plain(whole))


def settled(recovery: Recovery) -> str:
    return "not in the run" if recovery.seconds is None else seconds(recovery.seconds)


def verdict(best: RoutingResult, rival: RoutingResult, figure: str) -> str:
    """Say how the best policy's figure compares with the next one's, and whether the gap could be noise."""
    ours, theirs, gap = (
        best.measured.figures[figure].mean,
        rival.measured.figures[figure].mean,
        best.minus(rival, figure),
    )
    if ours == theirs or math.isnan(theirs):
        return f"the same as {rival.policy}"
    doubt = ", in a single replication" if gap.high is None else ", a gap within the noise" if gap.high >= 0 else ""
    return f"{ours / theirs:.2f} times {rival.policy}'s{doubt}"
