"""How long data takes between machines, and so when a task's inputs arrive. Transfers do not contend."""

from typing import Any

from lautomata._core.compiling import Floats, Ints, inlined
from lautomata.mapping.model.graph import EdgeLists


@inlined
def transfer_time(size: Any, delay: Any) -> Any:
    """Return how long data of a `size` takes on a link with a `delay` for each unit. Python may pass arrays."""
    return size * delay


@inlined
def arrival(parents: EdgeLists, task: int, machine: int, machines: Ints, end: Floats) -> float:
    """Return when the last input of `task` reaches `machine`, given each parent's machine and end."""
    ready: float = parents.release[task, machine]
    for edge in range(parents.first[task], parents.first[task + 1]):
        parent = parents.task[edge]
        ready = max(ready, end[parent] + transfer_time(parents.size[edge], parents.delay[machines[parent], machine]))
    return ready


@inlined
def arrivals(parents: EdgeLists, task: int, machines: Ints, end: Floats, ready: Floats) -> None:
    """Fill `ready` with the `arrival` at every machine, reading each edge only once."""
    for machine in range(len(ready)):
        ready[machine] = parents.release[task, machine]
    for edge in range(parents.first[task], parents.first[task + 1]):
        parent = parents.task[edge]
        sent, size, delay = end[parent], parents.size[edge], parents.delay[machines[parent]]
        for machine in range(len(ready)):
            ready[machine] = max(ready[machine], sent + transfer_time(size, delay[machine]))
