"""Delay and loss under every policy and both protocols, beside the static optimum, and losses after a failure.

Links all have 8 Mbit/s and 0.1 ms, so that queues decide the delay. The load is a share of the most that any routing
could carry.

python benchmarks/packet_quality.py [--quick]
"""

import sys
from dataclasses import replace
from itertools import product
from statistics import geometric_mean

import numpy as np

import lautomata
from lautomata import Network, packet
from lautomata._core.reporting.wording import bit_rate
from lautomata.network import LinkFailure

QUICK = "--quick" in sys.argv
NETWORKS = ["polska"] if QUICK else ["nobel-us", "nobel-eu", "janos-us"]
PACKETS = 20_000 if QUICK else 400_000
POLICIES = [*packet.POLICIES, "automata:learning=off"]
SIZES = {"packets": PACKETS, "replications": 2, "seed": 1, "optimum": False}


def at_capacity(name: str) -> Network:
    """Return the network with equal links, and its demands scaled to the most that can be carried."""
    network = lautomata.read_network(name)
    links = np.ones(len(network.links))
    network = packet.dimension(replace(network, capacity=8e6 * links, delay=1e-4 * links))
    low, high = 1.0, 20.0
    while high > 1.01 * low:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if np.isfinite(packet.static_optimum(network, load=middle).delay) else (low, middle)
    return replace(network, demand=network.demand * low)


def show(title: str, cells: list[str]) -> None:
    print(f"{title:24}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def sized_for_shortest_paths() -> None:
    """These networks keep their real lengths, and shortest paths fill their links to 80% times the load."""
    print("\nSized for shortest paths: delay over that of shortest, and share lost")
    show("", [f"{protocol}, {load}" for protocol in ("datagram", "calls") for load in (1.0, 1.15)])
    for name, speed in [("mesh", 1)] if QUICK else product(("mesh", "abilene", "geant", "cost266"), (1, 100)):
        network = packet.dimension(lautomata.read_network(name))
        network, cells = replace(network, capacity=speed * network.capacity, demand=speed * network.demand), []
        for protocol, load in product(("datagram", "virtual-call"), (1.0, 1.15)):
            fixed, ours = packet.compare(network, ["shortest", "automata"], protocol=protocol, load=load, **SIZES)
            cells.append(f"{ours.delay.mean / fixed.delay.mean:.2f} {ours.loss.mean:.2%}")
        show(f"{name}, {bit_rate(network.capacity.max())}", cells)


def main() -> None:
    networks, names = [at_capacity(name) for name in NETWORKS], [name.split(":")[-1] for name in POLICIES]
    for protocol in ("datagram", "virtual-call"):
        print(f"\n{protocol}: delay over the static optimum's, and share lost")
        show("", names)
        rows = []
        for network in networks:
            for load in (0.3, 0.6, 0.85):
                best = packet.static_optimum(network, load=load).delay
                options = {"protocol": protocol, "load": load, "sizes": "per-hop"}
                rows.append(
                    [(r.delay.mean / best, r.loss.mean) for r in packet.compare(network, POLICIES, **options, **SIZES)]
                )
                show(f"{network.name}, {load:.0%}", [f"{ratio:.2f} {loss:.2%}" for ratio, loss in rows[-1]])
        means = [f"{geometric_mean(column[:, 0]):.2f} {column[:, 1].max():.2%}" for column in np.swapaxes(rows, 0, 1)]
        show("mean, and worst loss", means)
    print("\nPackets lost in a run in which the busiest link is down for the middle third")
    show("", names)
    for network in networks:
        for load in (0.3, 0.6):
            comparison = packet.compare(network, POLICIES, load=load, scenario=[LinkFailure()], **SIZES)
            show(f"{network.name}, {load:.0%}", [f"{r.measured.figures['lost'].mean:,.1f}" for r in comparison])
    sized_for_shortest_paths()


if __name__ == "__main__":
    main()
