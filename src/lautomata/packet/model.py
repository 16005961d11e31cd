"""What packets, sources and links are like, and the time scales that follow from it."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from lautomata._core.compiling import Floats
from lautomata._core.errors import check_count, check_name, check_number
from lautomata.network.graph import shortest_trees
from lautomata.network.topology import Topology

MAX_HOP_LIMIT = 60_000
NEEDS = {"burst": ("sources", "bursty"), "peak": ("sources", "bursty"), "call_packets": ("protocol", "virtual-call")}
"""The options that apply only if another has some value."""


@dataclass(frozen=True)
class Model:
    """The options of a packet simulation that say what is simulated."""

    protocol: str = "datagram"
    packet_size: float = 1000.0
    """The mean, in bytes."""
    sizes: str = "exponential"
    buffer: int = 200
    """Packets that a link holds each way, the one in service included."""
    hop_limit: int | None = None
    """By default 16 more than four times the network's diameter."""
    sources: str = "poisson"
    burst: float = 20.0
    """The mean packets in a burst of a bursty source."""
    peak: float = 3.0
    """A bursty source's rate while it is on, over its mean rate."""
    call_packets: float = 50.0
    """The mean packets in a virtual call."""
    freeze_tables: bool = False

    def __post_init__(self) -> None:
        check_name("protocol", self.protocol, ("datagram", "virtual-call"))
        check_name("kind of sizes", self.sizes, ("fixed", "exponential", "per-hop"))
        check_name("kind of sources", self.sources, ("poisson", "bursty"))
        for name in ("packet_size", "burst", "peak", "call_packets"):
            object.__setattr__(self, name, check_number(name, getattr(self, name), 1e-3 if "size" in name else 1, 1e9))
        object.__setattr__(self, "buffer", check_count("buffer", self.buffer, 1, 10**7))
        if self.hop_limit is not None:
            object.__setattr__(self, "hop_limit", check_count("hop_limit", self.hop_limit, 1, MAX_HOP_LIMIT))

    @property
    def bits(self) -> float:
        return 8.0 * self.packet_size

    def applies(self, option: str) -> bool:
        return option not in NEEDS or getattr(self, NEEDS[option][0]) == NEEDS[option][1]

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if self.applies(name)}


class Scales(NamedTuple):
    """A network's natural times, in seconds, and rates, by which policies and defaults fit any speed and size."""

    service: Floats
    """A mean packet's time in service on each arc."""
    propagation: Floats
    typical_service: float
    """The mean over the hops that packets make on shortest paths."""
    hop_rate: float
    crossing: float
    """The longest time that any pair's packet needs in an empty network."""

    def period(self, services: int) -> float:
        """Return so many service times, or longer in light traffic, where feedback would outnumber the packets."""
        return services * max(self.typical_service, len(self.service) / self.hop_rate / 4)


def scales_of(topology: Topology, model: Model) -> Scales:
    def measure() -> Scales:
        network, graph = topology.network, topology.graph
        service = model.bits / np.where(network.capacity > 0, network.capacity, model.bits)[graph.link]
        propagation, flow = network.delay[graph.link], topology.arc_loads(network.demand) / model.bits
        trees = shortest_trees(graph, np.where(topology.up[graph.link], service + propagation, np.inf))
        crossings = trees.distance[network.pairs[:, 1], network.pairs[:, 0]]
        return Scales(
            service,
            propagation,
            float(np.average(service, weights=flow if flow.any() else None)),
            float(max(flow.sum(), network.demand.sum() / model.bits)),
            float(crossings[crossings < np.inf].max(initial=0.0)),
        )

    return topology.derived(("scales", model.bits), measure)
