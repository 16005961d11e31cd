"""The slides' experiment: five machines, low and medium communication, one metric and several.

Each figure is the cost as a share of HEFT's, a geometric mean over graphs, after the same number of schedules.
"""

import argparse
from itertools import product
from statistics import geometric_mean

from lautomata.mapping import generators, solve

SOLVERS = {
    "random": {"solver": "slides", "learning": False},
    "slides shared": {"solver": "slides", "credit": "shared"},
    "slides changed": {"solver": "slides", "credit": "changed"},
    "slides local": {"solver": "slides", "credit": "local"},
    "automata off": {"learning": False},
    "automata": {},
}
METRICS = (["makespan"], ["makespan", "energy", "communication"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    sizes, seeds, iterations = ((50,), 1, 10_000) if parser.parse_args().quick else ((50, 200), 5, 50_000)
    print("tasks  ccr  metrics" + "".join(f"{name:>16}" for name in SOLVERS))
    for tasks, ccr, minimize in product(sizes, (0.1, 1.0), METRICS):
        problems = [generators.layered(tasks, machines=5, ccr=ccr, seed=seed) for seed in range(seeds)]
        costs = (
            geometric_mean(solve(p, minimize=minimize, iterations=iterations, seed=1, **options).cost for p in problems)
            for options in SOLVERS.values()
        )
        print(f"{tasks:5} {ccr:4} {len(minimize):8}" + "".join(f"{cost:16.3f}" for cost in costs))


if __name__ == "__main__":
    main()
