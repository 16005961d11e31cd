"""Calls lost under every policy, on real networks at design load and under four kinds of stress.

The classical schemes are tuned for each case: the best of several numbers of paths and reserves is picked on one
seed, and then measured on another. `automata` keeps its defaults.

python benchmarks/circuit_quality.py [--quick]
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np

import lautomata
from lautomata import Network, circuit
from lautomata.network import LinkFailure, Overload

QUICK = "--quick" in sys.argv
NETWORKS = ["polska"] if QUICK else ["nobel-us", "nobel-eu", "janos-us", "germany50"]
CALLS = 20_000 if QUICK else 400_000
TUNED = {
    scheme: [f"{scheme}:paths={paths},reserve={reserve}" for paths, reserve in product((3, 6, 12), (0, 1, 2, 4, 8))]
    for scheme in ("dar", "alternate", "least-busy")
}
UNTUNED = ["shortest", "random", "thesis", "automata:learning=off", "automata", "automata:attempts=12"]


def cases(network: Network) -> dict[str, dict]:
    busiest = network.nodes[np.bincount(network.pairs.ravel(), np.repeat(network.demand, 2)).argmax()]
    forecast_errors = np.random.default_rng(1).lognormal(-0.125, 0.5, len(network.demand))
    return {
        "design load": {"network": network},
        "20% overload": {"network": network, "load": 1.2},
        "focused overload": {"network": network, "scenario": [Overload(1.5, busiest, at=0)]},
        "wrong forecast": {"network": replace(network, demand=network.demand * forecast_errors)},
        "busiest link down": {"network": network, "scenario": [LinkFailure(at=0)]},
    }


def main() -> None:
    columns = [*UNTUNED[:3], *TUNED, *UNTUNED[3:], "best classical", "bound"]
    print(f"{'percent lost':30}" + "".join(f"{name.split(':')[-1]:>15}" for name in columns))
    totals, behind = Counter(), []
    for name in NETWORKS:
        for title, case in cases(circuit.dimension(lautomata.read_network(name))).items():
            best = []
            for variants in TUNED.values():
                trial = circuit.compare(policies=variants, calls=CALLS, replications=1, seed=1, **case)
                best.append(min(trial, key=lambda result: result.blocking.mean).policy)
            policies = [*UNTUNED[:3], *best, *UNTUNED[3:]]
            comparison = circuit.compare(policies=policies, calls=2 * CALLS, replications=2, seed=2, **case)
            lost = [result.blocking.mean for result in comparison]
            row = dict(zip(columns, [*lost, min(lost[:6]), comparison.bound.blocking], strict=True))
            totals.update(row)
            behind += [f"{name}, {title}"] * (row["automata"] > row["best classical"])
            print(f"{name + ', ' + title:30}" + "".join(f"{100 * share:15.3f}" for share in row.values()), flush=True)
    print(
        f"{'all, over the best classical':30}"
        + "".join(f"{totals[c] / totals['best classical']:15.3f}" for c in columns)
    )
    print(f"automata is behind on: {'; '.join(behind) or 'none'}")


if __name__ == "__main__":
    main()
