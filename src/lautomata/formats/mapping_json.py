"""Our own mapping file, whose keys may be in any letter case."""

from lautomata.files import check_size
from lautomata.formats.records import lower_keys
from lautomata.formats.source import Source
from lautomata.mapping.machines import MAX_MACHINES
from lautomata.mapping.problem import MAX_EDGES, MAX_TASKS, Problem


def read(source: Source) -> Problem:
    data = lower_keys(source.json)
    for key, limit in (("tasks", MAX_TASKS), ("edges", MAX_EDGES), ("machines", MAX_MACHINES)):
        if isinstance(data.get(key), list):
            check_size(key, len(data[key]), limit)
            data[key] = list(map(lower_keys, data[key]))
    return Problem.from_dict(data, source.name)
