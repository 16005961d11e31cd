"""Our own mapping file, refused early if it is past the limits."""

from lautomata._core.records import lower_keys
from lautomata._core.system.files import check_size
from lautomata.formats.parsing.source import Source
from lautomata.mapping.model.machines import MAX_MACHINES
from lautomata.mapping.model.problem import MAX_EDGES, MAX_TASKS, MappingProblem


def read(source: Source) -> MappingProblem:
    data = lower_keys(source.json)
    for key, limit in (("tasks", MAX_TASKS), ("edges", MAX_EDGES), ("links", MAX_EDGES), ("machines", MAX_MACHINES)):
        if isinstance(data.get(key), list):
            check_size(key, len(data[key]), limit)
    return MappingProblem.from_dict(data, source.name)
