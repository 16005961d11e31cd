"""A check of any schedule. It works out transfers for itself, so that a mistake of the solvers cannot pass it."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from lautomata._core.errors import InputError, check_name, check_number
from lautomata.mapping.model.problem import MappingProblem, as_problem
from lautomata.mapping.result import Slot


def validate(
    problem: MappingProblem, schedule: Iterable[tuple[Any, ...] | Mapping[str, Any]], tolerance: float = 1e-9
) -> float:
    """Return the makespan of `schedule`, or raise an `InputError` that names the first rule it breaks.

    Rows hold a task, a machine, a start and an end, as tuples or as the mappings of our JSON.
    Times may be out by `tolerance` times the makespan. A task of no length does not occupy its machine.

    >>> problem = MappingProblem.build([("read", 2), ("fft", 3)], [("read", "fft", 4)], "cpu, gpu", bandwidth=1)
    >>> validate(problem, [("read", "cpu", 0, 2), ("fft", "gpu", 5, 8)])
    Traceback (most recent call last):
    lautomata._core.errors.InputError: task "fft" starts at 5, before its input from "read" arrives at 6.
    """
    problem = as_problem(problem)
    slots, number = _slots(problem, schedule), problem.machine_number
    makespan = max(slot.end for slot in slots.values())
    slack = check_number("tolerance", tolerance) * makespan
    for task, machine, start, end in slots.values():
        duration = problem.times[problem.task_number[task], number[machine]]
        if duration == math.inf:
            raise InputError(f'task "{task}" may not run on machine "{machine}".')
        if abs(end - start - duration) > slack:
            raise InputError(f'task "{task}" lasts {end - start:.10g} on "{machine}", but takes {duration:.10g}.')
    bandwidth = np.broadcast_to(np.array(problem.bandwidth), (len(number), len(number)))
    for source, target, size in problem.edges:
        parent, child = slots[source], slots[target]
        apart = parent.machine != child.machine
        arrival = parent.end + (size / bandwidth[number[parent.machine], number[child.machine]] if apart else 0.0)
        if child.start < arrival - slack:
            raise InputError(
                f'task "{target}" starts at {child.start:.10g}, '
                f'before its input from "{source}" arrives at {arrival:.10g}.'
            )
    busy = sorted((slot for slot in slots.values() if slot.end > slot.start), key=lambda slot: slot[1:])
    for earlier, later in pairwise(busy):
        if earlier.machine == later.machine and later.start < earlier.end - slack:
            raise InputError(f'machine "{later.machine}" runs "{earlier.task}" and "{later.task}" at once.')
    return makespan


def _slots(problem: MappingProblem, schedule: Iterable[tuple[Any, ...] | Mapping[str, Any]]) -> dict[str, Slot]:
    slots: dict[str, Slot] = {}
    for row in schedule:
        task, machine, start, end = map(row.get, Slot._fields) if isinstance(row, Mapping) else row
        if check_name("task", str(task), problem.task_number) in slots:
            raise InputError(f'task "{task}" is in the schedule twice.')
        slots[str(task)] = Slot(
            str(task),
            check_name("machine", str(machine), problem.machine_number),
            check_number(f'the start of task "{task}"', start),
            check_number(f'the end of task "{task}"', end),
        )
    if missing := [task.name for task in problem.tasks if task.name not in slots]:
        raise InputError(f'task "{missing[0]}" is missing from the schedule.')
    return slots
