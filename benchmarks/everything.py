"""Time and peak memory of every feature, through the Python API and the command line, at a usual size and ten times it.

Each figure comes from a process of its own, once compiled. The API's time leaves out imports and loading compiled code,
and the command's includes them.

python benchmarks/everything.py [--quick] [WORD ...]      only the rows whose names hold one of the words
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import lautomata
from lautomata import formats

QUICK = "--quick" in sys.argv
SIZES = (0.01, 0.1) if QUICK else (1, 10)


class Feature(NamedTuple):
    """`call` takes a scale. `words` gives the same job's command line, if it has one."""

    name: str
    call: Callable[[float], Any]
    words: Callable[[float], list[Any]] | None = None


def flags(options: dict[str, Any]) -> list[Any]:
    return [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]


def routing(
    job: str, title: str, network: Callable[[float], str], count: Callable[[float], float], **more: Any
) -> Feature:
    def options(scale: float) -> dict[str, Any]:
        size = {"calls" if job == "circuit" else "packets": int(count(scale)), "warmup": int(count(scale) / 4)}
        return size | {"replications": 2, "seed": 1} | more

    def call(scale: float) -> Any:
        return getattr(lautomata, job).simulate(lautomata.read_network(network(scale)), **options(scale)).to_dict()

    return Feature(f"{job} {title}", call, lambda scale: [job, network(scale), *flags(options(scale))])


def routing_features() -> Iterator[Feature]:
    calls = partial(routing, "circuit", network=lambda scale: "cost266", count=lambda scale: 200_000 * scale)
    for policy in lautomata.circuit.POLICIES:
        network = "telephone" if policy == "hierarchical" else "cost266"
        yield calls(policy, policy=policy, network=lambda scale, network=network: network)
    yield calls("lognormal", policy="shortest", holding_times="lognormal")
    packets = partial(routing, "packet", network=lambda scale: "cost266", count=lambda scale: 50_000 * scale)
    for protocol in ("datagram", "virtual-call"):
        for policy in lautomata.packet.POLICIES:
            yield packets(f"{policy} {protocol}", policy=policy, protocol=protocol)
    yield packets("bursty", policy="shortest", sources="bursty")
    for job in ("circuit", "packet"):
        yield routing(
            job,
            "pairs",
            lambda scale: f"sparse-{int(240 * scale**0.5)}",
            lambda scale: 10_000 * scale,
            policy="automata",
        )


def network_features() -> Iterator[Feature]:
    from lautomata import circuit, packet
    from lautomata.network import sparse_network
    from lautomata.network.topology import Topology

    def network(scale: float, nodes: int) -> lautomata.Network:
        """Ten times the size is ten times the pairs."""
        return sparse_network(max(4, int(nodes * scale**0.5)), seed=2)

    def paths(scale: float) -> None:
        import numpy as np

        filled = circuit.dimension(network(scale, 100))
        Topology(filled).paths(12).ensure(np.arange(len(filled.pairs)))

    def bounds(scale: float) -> None:
        filled = circuit.dimension(network(scale, 30))
        circuit.simulate(filled, "shortest", load=1.5, calls=1, warmup=0, replications=1).summary()

    yield Feature("paths", paths)
    yield Feature("bounds, LP and cut", bounds)
    yield Feature("Erlang fixed point", lambda scale: circuit.erlang_fixed_point(network(scale, 100)))
    yield Feature("static optimum", lambda scale: packet.static_optimum(network(scale, 100)))


def learning_features() -> Iterator[Feature]:
    for rule in lautomata.automata.RULES:

        def options(scale: float, rule: str = rule) -> dict[str, Any]:
            return {"rule": rule, "steps": int(10_000 * scale), "runs": 200, "seed": 1}

        yield Feature(
            f"learn {rule}",
            lambda scale, options=options: lautomata.learn(penalties=[0.3, 0.5, 0.6, 0.7], **options(scale)),
            lambda scale, options=options: ["learn", "--penalties", "0.3,0.5,0.6,0.7", *flags(options(scale))],
        )


def mapping_features(folder: Path) -> Iterator[Feature]:
    from lautomata import mapping

    def file(scale: float) -> Path:
        path = folder / f"tasks-{scale}.json"
        if not path.exists():
            formats.write(mapping.generators.layered(max(5, int(200 * scale)), machines=8, seed=2), path)
        return path

    def feature(name: str, **options: Any) -> Feature:
        options |= {"iterations": 2_000, "seed": 1}
        return Feature(
            f"map {name}",
            lambda scale: mapping.solve(lautomata.read_problem(file(scale)), **options).to_dict(),
            lambda scale: ["map", file(scale), *flags(options)],
        )

    for solver in ("heft", "cpop", "peft", "slides", "automata"):
        yield feature(solver, solver=solver)
    for metric in ("energy", "money", "communication", "imbalance"):
        yield feature(metric, minimize=metric)


def features(folder: Path) -> dict[str, Feature]:
    groups = (routing_features(), network_features(), learning_features(), mapping_features(folder))
    return {feature.name: feature for group in groups for feature in group}


def measured(command: list[Any]) -> tuple[float, float, str]:
    """Return a command's seconds, its peak megabytes and its output."""
    began = time.perf_counter()
    child = subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def time_call(name: str, scale: float, folder: Path) -> None:
    call = features(folder)[name].call
    call(SIZES[0] / 10)
    began = time.perf_counter()
    call(scale)
    print(json.dumps(time.perf_counter() - began))


def main() -> None:
    if sys.argv[1:2] == ["--one"]:
        time_call(sys.argv[2], float(sys.argv[3]), Path(sys.argv[4]))
        return
    words = [word for word in sys.argv[1:] if word != "--quick"]
    program = [sys.executable, "-m", "lautomata"]
    for title, command in (
        ("import lautomata", [sys.executable, "-c", "import lautomata"]),
        ("--help", [*program, "--help"]),
    ):
        print(f"{title:38}{min(measured(command)[0] for _ in range(3)):8.2f} s")
    print(f"\n{'':38}{'API, s':>16}{'growth':>8}{'command, s':>16}{'peak MB':>16}")
    with tempfile.TemporaryDirectory() as folder:
        for name, feature in features(Path(folder)).items():
            if words and not any(word in name for word in words):
                continue
            calls = [measured([sys.executable, __file__, "--one", name, scale, folder]) for scale in SIZES]
            commands = [measured([*program, *feature.words(scale), "--json"]) for scale in SIZES if feature.words]
            usual, large = (json.loads(output) for _, _, output in calls)
            wall = "".join(f"{seconds:8.2f}" for seconds, _, _ in commands)
            memory = "".join(f"{megabytes:8.0f}" for _, megabytes, _ in commands or calls)
            print(f"{name:38}{usual:8.3f}{large:8.3f}{large / usual:8.1f}{wall:16}{memory}", flush=True)


if __name__ == "__main__":
    main()
