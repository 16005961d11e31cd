"""One run of one policy on a circuit-switched network."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from lautomata._core.compiling import Floats, Ints, Ints32, kernel
from lautomata._core.errors import check_count, check_number
from lautomata._core.estimates import stream
from lautomata._core.random import new_random_state
from lautomata.circuit.engine.policy import CallPolicy, CallView
from lautomata.circuit.engine.switching import CallCounters, SetupWorkspace, drop_calls, loop_for
from lautomata.circuit.engine.traffic import CallTraffic
from lautomata.network.paths import Paths, no_paths
from lautomata.network.scenario import Conditions
from lautomata.network.topology import Topology
from lautomata.routing.learners import MAX_TABLE, even_probabilities
from lautomata.routing.simulator import (
    POLICY,
    TRAFFIC,
    UNLIMITED,
    Counters,
    Simulator,
    name_routes,
    pair_number,
    share,
    shares,
)

MAX_ERLANGS = 5_000_000
MANY_PAIRS = 50_000
_FEW_PAIRS = 5_000  # up to so many get their paths all at once, and more as they first call


class CallSimulation(Simulator):
    """Calls under one policy, from an empty network. `lautomata.circuit.start` makes one."""

    def __init__(
        self,
        topology: Topology,
        policy: CallPolicy,
        seed: int,
        replication: int,
        *,
        holding: float,
        holding_times: str,
        freeze_tables: bool,
    ) -> None:
        network, graph = topology.network, topology.graph
        self.policy, self._frozen, self._loop = policy, freeze_tables, loop_for(policy)
        self._new_traffic = partial(CallTraffic, holding, holding_times)
        self._filling = filling_time(holding, holding_times)
        self._traffic = self._new_traffic(stream(seed, replication, TRAFFIC))
        self._installed = network.capacity.astype(np.int32)
        self._wanted = wanted_paths(policy, topology)
        self._most = sum(self._wanted)  # none if it routes hop by hop
        rows, columns = (len(network.pairs), self._most) if self._most else (len(network.nodes), len(graph.tail))
        check_count(f"the size of the tables of policy {policy.name}", rows * (columns + policy.memory), 0, MAX_TABLE)
        count, bounds, links, _ = no_paths(graph, 0, 0, 0)
        self._view = CallView(
            free=self._installed.copy(),
            capacity=self._installed.copy(),
            pairs=network.pairs,
            paths=count,
            bounds=bounds,
            links=links,
            graph=graph,
            p=np.zeros((rows, columns)) if self._most else even_probabilities(graph),
            memory=np.zeros((rows, policy.memory)),
            dice=new_random_state(stream(seed, replication, POLICY)),
        )
        self._signature = np.zeros((len(network.pairs), self._most), dtype=np.uint32)
        self._routes = np.zeros((0, 1), dtype=links.dtype)
        # Sampling every link must cost no more than the calls in between.
        interval = holding * max(1 / 8, (len(network.links) + 8) / float(network.demand.sum()))
        calls = np.zeros((len(network.pairs), 2), dtype=np.int64)
        self._counters = CallCounters(calls, np.zeros(len(network.links)), np.zeros(1, np.int64), interval, holding)
        self._offered = self._blocked = self._dropped = self._attempts = 0
        self._own = None
        super().__init__(topology)
        self._route_over(topology)
        self.change(self.conditions)

    @property
    def busy(self) -> Ints32:
        """The circuits in use on each link."""
        return self._view.capacity - self._view.free

    def routes(self) -> list[list[int]]:
        """Return the links of each call in progress."""
        return [route[1 : 1 + route[0]] for route in self._routes.tolist() if route[0]]

    def change(self, conditions: Conditions) -> None:
        check_number("the load in erlangs", conditions.demand.sum(), 0, MAX_ERLANGS)
        if not np.array_equal(conditions.up, self.conditions.up):
            self._dropped += drop_calls(self._view.free, self._routes, conditions.up)
            capacity = self._installed * conditions.up
            self._view.free[:] += capacity - self._view.capacity
            self._view.capacity[:] = capacity
            if not self._frozen:
                self._route_over(self._intact.with_links(conditions.up))
        self.conditions = conditions
        self._traffic.offer(conditions.demand, self.clock)

    def switch_traffic(self, rng: np.random.Generator) -> int:
        """The new stream runs unrouted until it has its usual calls in progress, and those take over the old routes."""
        old, self._traffic = self._traffic, self._new_traffic(rng)
        skipped, reached = 0, self.clock - self._filling if self._offered else self.clock
        self._traffic.offer(self.conditions.demand, reached)
        while reached < self.clock:
            _, arrived, reached = self._traffic.fill(self.clock, UNLIMITED)
            skipped += arrived
        routes, slots = self._routes[old.slots_in_use()], self._traffic.slots_in_use()
        for route in routes[len(slots) :]:
            self._view.free[route[1 : 1 + route[0]]] += 1
        self._routes = np.zeros((len(self._traffic.calls.slots), routes.shape[1]), dtype=routes.dtype)
        self._routes[slots[: len(routes)]] = routes[: len(slots)]
        return skipped

    def _route_over(self, topology: Topology) -> None:
        """Switch to a topology's routing tables."""
        self._topology, self._own = topology, self.policy.prepare(topology, self._own)
        self._stale = np.full(len(self.network.pairs), self._most > 0)
        self._any_stale = self._most > 0
        graph, nodes = topology.graph, len(self.network.nodes)
        fewest = np.zeros((0, 0)) if self._most else topology.fewest_hops().distance
        self._longest = min(int(fewest[fewest < np.inf].max(initial=0)) + self.policy.detour, nodes)
        self._setup = SetupWorkspace(
            fewest,
            self.policy.detour,
            self.policy.crankback,
            stamp=np.zeros(1, dtype=np.int64),
            visited=np.zeros(nodes, dtype=np.int64),
            refused=np.zeros(len(graph.tail), dtype=np.int64),
            arcs=np.zeros(nodes, dtype=np.int32),
            allowed=np.zeros((nodes + 1, np.diff(graph.out.start).max()), dtype=np.bool_),
        )

    def _take_paths(self, pairs: Ints) -> None:
        """Give pairs their paths on the present topology, keeping what they have learned about those that remain."""
        table = self._topology.paths(*self._wanted)
        table.ensure(pairs)
        paths, self._longest = table.paths, table.longest
        _carry_over(paths, pairs, self._signature, self._view, self.policy.first_share or 0.0, np.empty(self._most))
        self._view = self._view._replace(paths=paths.number, bounds=paths.bounds, links=paths.links)
        self._stale[pairs] = False

    def _slice(self, until: float, arrivals: int) -> int:
        events, arrived, reached = self._traffic.fill(until, arrivals)
        if self._any_stale:
            pairs = len(self._stale)
            calling = self._traffic.block.pair[:events] if pairs > _FEW_PAIRS else np.arange(pairs)
            self._take_paths(np.unique(calling[(calling >= 0) & self._stale[calling]]).astype(np.int64))
            self._any_stale = bool(self._stale.any())
        lacking = np.maximum(np.subtract((len(self._traffic.calls.slots), self._longest + 1), self._routes.shape), 0)
        if lacking.any():
            self._routes = np.pad(self._routes, [(0, lacking[0]), (0, lacking[1])])
        blocked, attempts = self._loop(
            self._view, self._own, self._setup, self._routes, self._counters, self._traffic.block, events, reached
        )
        self.clock, self._offered = reached, self._offered + arrived
        self._blocked, self._attempts = self._blocked + blocked, self._attempts + attempts
        return arrived

    def counts(self) -> dict[str, int]:
        return {"calls": self._offered, "blocked": self._blocked, "dropped": self._dropped}

    def counters(self) -> Counters:
        totals = (self._offered, self._blocked, self._dropped, self._attempts, self._counters.ticks[0])
        return {"totals": np.array(totals, dtype=np.float64), "busy": self._counters.busy.copy()}

    def cluster_size(self, counters: Counters) -> float:
        """A group that is a share u full loses (1 + u) / (1 - u) calls at a time, and about 2 sqrt(C) at the most."""
        circuits, busy = np.maximum(self._installed, 1), counters["busy"] / max(counters["totals"][-1], 1.0)
        return float(((circuits + busy) / np.maximum(circuits - busy, np.sqrt(circuits))).max())

    def pair_counters(self) -> Counters:
        return {"calls": self._counters.calls.astype(np.float64)}

    def figures_of(self, counters: Counters, seconds: float) -> dict[str, float]:
        offered, blocked, dropped, attempts, ticks = counters["totals"]
        return {
            "blocking": share(blocked, offered),
            "attempts": share(attempts, offered),
            "dropped": float(dropped),
            "utilisation": share(counters["busy"].sum(), ticks * self._installed.sum()),
        }

    def breakdown_of(self, counters: Counters, seconds: float) -> dict[str, Floats]:
        return {
            "pair_blocking": shares(counters["calls"][:, 1], counters["calls"][:, 0]),
            "link_utilisation": shares(counters["busy"], counters["totals"][-1] * self._installed),
        }

    def probabilities(self, node: str, destination: str) -> dict[str, float]:
        network, graph = self.network, self._view.graph
        source, target = network.node(node), network.node(destination)
        if not self.policy.learns:
            return {}
        if not self._most:
            hops = self._setup.fewest_hops[target]
            arcs = np.arange(graph.out.start[source], graph.out.start[source + 1])
            near = hops[graph.head[arcs]] < hops[source] + self.policy.detour
            arcs = arcs[near & self.conditions.up[graph.link[arcs]]]
            p = self._view.p[target, arcs]
            return name_routes(network, source, graph.link[arcs, None], p / p.sum())
        pair = pair_number(network, source, target)
        if self._stale[pair]:
            self._take_paths(np.array([pair]))
        return name_routes(network, source, self._topology.paths(*self._wanted).links(pair), self._view.p[pair])


def filling_time(holding: float, holding_times: str) -> float:
    """Return the seconds in which an empty network fills. A lognormal distribution's longest calls build up slowly."""
    return holding * (15 if holding_times == "lognormal" else 5)


def wanted_paths(policy: CallPolicy, topology: Topology) -> tuple[int, int]:
    """Return how many shortest paths a policy keeps for each pair, and how many of the widest."""
    shortest = (policy.paths or _usual_paths(topology)) if policy.control == "source" else 0
    return shortest, shortest // 3 if policy.wide else 0


def _usual_paths(topology: Topology) -> int:
    """A dense network has many equally short paths. With very many pairs, none calls enough to learn about many."""
    network = topology.network
    degree = len(topology.graph.tail) / len(network.nodes)
    return 4 if len(network.pairs) > MANY_PAIRS else int(np.clip(3 * degree, 12, 36))


@kernel
def _carry_over(
    paths: Paths, pairs: Ints, signature: NDArray[np.uint32], view: CallView, first_share: float, old: Floats
) -> None:
    """Line each pair's probabilities up with its new paths. A path not seen before gets its starting share."""
    p, memory = view.p, view.memory
    for pair in pairs:
        count, changed, total = paths.number[pair], False, 0.0
        for path in range(p.shape[1]):
            old[path] = p[pair, path]
            changed |= signature[pair, path] != paths.signature[pair, path]
        if not changed:
            continue
        for path in range(p.shape[1]):
            share = 1.0 / count
            if first_share > 0.0:
                share = first_share if path == 0 else (1.0 - first_share) / (count - 1)
            for earlier in range(p.shape[1]):
                if signature[pair, earlier] == paths.signature[pair, path]:
                    share = old[earlier]
            p[pair, path] = share if path < count else 0.0
            total += p[pair, path]
        for path in range(p.shape[1]):
            p[pair, path] /= total if count else 1.0
            signature[pair, path] = paths.signature[pair, path]
        for cell in range(memory.shape[1]):
            memory[pair, cell] = 0.0


Simulation = CallSimulation  # its name in `lautomata.circuit`
