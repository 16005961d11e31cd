"""Unknown costs: 50 tasks on five machines, with 10% noise on every figure that is observed.

The mapper gets 1,000 evaluations and its rivals 2,000. Figures are true makespans as a share of HEFT's with full
knowledge. Each method is judged twice: by the mapping that it recommends, and by the truly best one that it ever
tried, which it could not itself pick out of the noise.
"""

import argparse
from functools import partial
from statistics import geometric_mean

import numpy as np
import optuna

from lautomata.mapping import generators, tune
from lautomata.mapping.model.graph import flatten
from lautomata.mapping.scheduling.heuristics import build, heft


class System:
    def __init__(self, seed):
        self.problem = generators.layered(50, machines=5, seed=100 + seed)
        self.graph, self.rng = flatten(self.problem), np.random.default_rng(seed)
        self.heft, self.tried = heft(self.graph), []

    def numbered(self, mapping):
        return np.array([self.problem.machine_number[mapping[task.name]] for task in self.problem.tasks])

    def true_cost(self, mapping):
        return build(self.graph, self.heft.schedule.order, self.numbered(mapping)).makespan / self.heft.makespan

    def cost(self, request):
        self.tried.append(self.true_cost(request["mapping"]))
        return self.tried[-1] * self.rng.normal(1, 0.1)

    def cost_and_times(self, request):
        times = self.problem.times[np.arange(50), self.numbered(request["mapping"])] * self.rng.normal(1, 0.1, 50)
        return {"cost": self.cost(request), "times": dict(zip(self.problem.task_number, times, strict=True))}


def ours(seed, evaluations, times=False):
    system = System(seed)
    evaluator = system.cost_and_times if times else system.cost
    return system.true_cost(tune(system.problem, evaluator, evaluations=evaluations, seed=seed).mapping), min(
        system.tried
    )


def rival(seed, evaluations, sampler):
    system = System(seed)
    tasks, machines = list(system.problem.task_number), list(system.problem.machine_number)
    study = optuna.create_study(sampler=sampler(seed=seed))
    study.optimize(
        lambda trial: system.cost({"mapping": {task: trial.suggest_categorical(task, machines) for task in tasks}}),
        n_trials=evaluations,
    )
    return system.true_cost(study.best_params), min(system.tried)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    seeds, budget = (1, 50) if parser.parse_args().quick else (3, 1_000)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for name, run, evaluations, options in (
        ("mapper, costs only", ours, budget, {}),
        ("mapper, with task times", ours, budget, {"times": True}),
        ("Optuna TPE", rival, 2 * budget, {"sampler": partial(optuna.samplers.TPESampler, multivariate=True)}),
        ("random search", rival, 2 * budget, {"sampler": optuna.samplers.RandomSampler}),
    ):
        costs = [run(seed, evaluations, **options) for seed in range(seeds)]
        recommended, tried = map(geometric_mean, zip(*costs, strict=True))
        print(
            f"{name:24} {evaluations:5} evaluations: recommends {recommended:.3f}, best tried {tried:.3f}", flush=True
        )


if __name__ == "__main__":
    main()
