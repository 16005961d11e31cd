"""The router's decisions beside the classic balancers', on a simulated clock, so the figures repeat on any machine.

    python benchmarks/router_decisions.py [--quick]

Requests arrive at random. Each server has some workers and a queue. Latency is the mean over all requests, in
milliseconds; a failed request counts the time that it took to fail.
"""

import argparse
import heapq
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lautomata import Router

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from balancers import RIVALS

# With explore=1 the automaton's probabilities stay even, and only the estimates of latency and failure learn.
ROUTERS = {"router": {}, "automaton off": {"explore": 1}}
DEADLINE = 2.0  # seconds after which a client gives up
Trouble = Callable[[int, float], tuple[float, float]]
"""From a server and the share of the run gone by, to its slowdown and its chance of failing at once."""


def slows_fails_recovers(server: int, gone: float) -> tuple[float, float]:
    return [(1, 0), (10, 0), (1, 1), (1, 0)][min(int(4 * gone), 3)] if server == 0 else (1, 0)


@dataclass(frozen=True)
class Case:
    service: tuple[float, ...]  # each server's mean, in seconds
    load: float  # as a share of what all servers can do when well
    workers: int = 1
    trouble: Trouble = lambda server, gone: (1, 0)
    clients: int = 1  # balancers that know nothing of each other
    lost: float = 0.0  # share of the router's reports that never come; the rivals get all of theirs


UNEQUAL, EQUAL = (0.005, 0.010, 0.030), (0.010,) * 4
CASES = {
    "slows, fails, recovers": Case(UNEQUAL, 0.15, 4, slows_fails_recovers),
    "the same, one worker each": Case(UNEQUAL, 0.25, 1, slows_fails_recovers),
    "the same, 10% of reports lost": Case(UNEQUAL, 0.15, 4, slows_fails_recovers, lost=0.1),
    "unequal, light load": Case(UNEQUAL, 0.1),
    "unequal, heavy load": Case(UNEQUAL, 0.85),
    "unequal, 8 workers, heavy load": Case(UNEQUAL, 0.85, 8),
    "unequal, 10 clients": Case(UNEQUAL, 0.6, clients=10),
    "40 unequal servers": Case((0.005, 0.010, 0.020, 0.040) * 10, 0.6),
    "one hangs for a while": Case(
        EQUAL, 0.4, 1, lambda server, gone: (1e4 if server == 0 and 0.3 < gone < 0.6 else 1, 0)
    ),
    "fastest fails 20%": Case(UNEQUAL, 0.2, 1, lambda server, gone: (1, 0.2 * (server == 0))),
    "all fail 2%": Case(UNEQUAL, 0.6, 1, lambda server, gone: (1, 0.02)),
    "equal, half load": Case(EQUAL, 0.5),
    "equal, heavy load": Case(EQUAL, 0.9),
    "equal, 10 clients": Case(EQUAL, 0.7, clients=10),
}


def simulate(case: Case, policy: str, requests: int, seed: int) -> tuple[float, float]:
    """Return the mean latency in milliseconds, and the share of requests that failed."""
    traffic, servers, now = random.Random(seed), range(len(case.service)), 0.0
    make = RIVALS.get(policy) or partial(Router, **ROUTERS[policy], clock=lambda: now)
    balancers = [make(servers, seed=seed + client) for client in range(case.clients)]
    rate = case.load * case.workers * sum(1 / mean for mean in case.service)
    free = [[0.0] * case.workers for _ in servers]
    ending, arrival, total, failures = [], 0.0, 0.0, 0
    for number in range(requests):
        arrival += traffic.expovariate(rate)
        while ending and ending[0][0] <= arrival:
            now, _, balancer, ticket, failed = heapq.heappop(ending)
            balancer.report(ticket, failed=failed)
        now, balancer = arrival, traffic.choice(balancers)
        ticket = balancer.choose()
        slowdown, chance = case.trouble(ticket.choice, number / requests)
        work, failed, lost = traffic.expovariate(1), traffic.random() < chance, traffic.random() < case.lost
        end = now + 0.001
        if not failed:
            workers = free[ticket.choice]
            end = max(now, workers[0]) + work * slowdown * case.service[ticket.choice]
            failed, end = end > now + DEADLINE, min(end, now + DEADLINE)
            heapq.heapreplace(workers, end)
        total, failures = total + end - now, failures + failed
        if policy in RIVALS or not lost:
            heapq.heappush(ending, (end, number, balancer, ticket, failed))
    return 1000 * total / requests, failures / requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    requests = 10_000 if parser.parse_args().quick else 100_000
    policies = [*ROUTERS, *RIVALS]
    print(f"{'latency in ms, failed':32}", *(f"{policy:>18}" for policy in policies), " latency / best rival's")
    for name, case in CASES.items():
        figures = [simulate(case, policy, requests, seed=1) for policy in policies]
        ratio = figures[0][0] / min(latency for latency, _ in figures[len(ROUTERS) :])
        print(f"{name:32}", *(f"{latency:10.1f} {failed:7.2%}" for latency, failed in figures), f"{ratio:8.2f}")


if __name__ == "__main__":
    main()
