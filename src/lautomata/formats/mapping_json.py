"""Our own mapping file, refused early if it is past the limits."""

from lautomata.files import check_size
from lautomata.formats.source import Source
from lautomata.mapping.machines import MAX_MACHINES
from lautomata.mapping.problem import MAX_EDGES, MAX_TASKS, Problem
from lautomata.records import lower_keys


def read(source: Source) -> Problem:
    data = lower_keys(source.json)
    for key, limit in (("tasks", MAX_TASKS), ("edges", MAX_EDGES), ("links", MAX_EDGES), ("machines", MAX_MACHINES)):
        if isinstance(data.get(key), list):
            check_size(key, len(data[key]), limit)
    return Problem.from_dict(data, source.name)
