"""Braun's matrices of the expected time to compute: independent tasks, with a time on each machine."""

from array import array
from itertools import chain

from lautomata._core.errors import InputError
from lautomata._core.system.files import check_size
from lautomata.formats.parsing.lines import lines
from lautomata.formats.parsing.source import Source
from lautomata.mapping.model.machines import MAX_MACHINES
from lautomata.mapping.model.problem import MAX_TASKS, MAX_TIMES, MappingProblem, Task

_CLASSIC = 512, 16


def read(source: Source) -> MappingProblem:
    rest = lines(source.text)
    head, notes = next(rest), []
    if headed := len(head.words) in (2, 3):
        tasks = head.whole(0, "the number of tasks", MAX_TASKS)
        machines = head.whole(1, "the number of machines", MAX_MACHINES)
        check_size("times", tasks * machines, MAX_TIMES)
    else:
        (tasks, machines), rest = _CLASSIC, chain([head], rest)
        notes.append("There is no header, so the classic 512 tasks on 16 machines are assumed.")
    times = array("d")
    for line in rest:
        times.extend(line.figure(index, "a time") for index in range(len(line.words)))
        if len(times) > tasks * machines:
            break
    if len(times) != tasks * machines:
        found = "more" if len(times) > tasks * machines else f"{len(times):,}"
        remedy = "" if headed else ' For another size, begin with a line "tasks machines".'
        raise InputError(f"{tasks} tasks on {machines} machines need {tasks * machines:,} times, not {found}.{remedy}")
    rows = [Task(f"t{task}", time=times[task * machines : (task + 1) * machines]) for task in range(tasks)]
    return MappingProblem.build(rows, name=source.name, notes=notes)
