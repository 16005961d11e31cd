"""The Standard Task Graph set, with or without communication costs."""

from collections.abc import Iterator
from itertools import islice

from lautomata._core.system.files import check_size
from lautomata.formats.parsing.lines import Line, lines
from lautomata.formats.parsing.source import Source
from lautomata.mapping.model.problem import MAX_EDGES, MAX_TASKS, Edge, MappingProblem, Task


def read(source: Source) -> MappingProblem:
    rest = lines(source.text)
    head = next(rest)
    count = head.whole(0, "the number of tasks", MAX_TASKS)
    tasks: list[Task] = []
    edges: list[Edge] = []
    for line in rest:
        if len(tasks) == count + 2:
            raise line.error(f"there are more tasks than the {count} that line {head.number} announces.")
        tasks.append(Task(str(line.whole(0, "the task's number")), line.figure(1, "the task's time")))
        edges += _predecessors(line, rest, tasks[-1].name)
        check_size("edges", len(edges), MAX_EDGES)
    first, last = tasks[0], tasks[-1]
    has_entry = first.work == 0 and all(edge.target != first.name for edge in edges)
    has_exit = last.work == 0 and all(edge.source != last.name for edge in edges)
    # The format leaves the two dummies out of the count, but some files count them.
    if len(tasks) != count + 2 and (len(tasks) != count or (has_entry and not has_exit)):
        raise head.error(f"announces {count} tasks, but the file ends after {len(tasks)} rows, without its last task.")
    notes = []
    if has_entry and has_exit:
        dummies = {first.name, last.name}
        tasks = [task for task in tasks if task.name not in dummies]
        edges = [edge for edge in edges if dummies.isdisjoint(edge[:2])]
        notes.append("Dropped the dummy first and last tasks, with their edges.")
    return MappingProblem.build(tasks, edges, name=source.name, notes=notes)


def _predecessors(line: Line, rest: Iterator[Line], task: str) -> list[Edge]:
    count = line.whole(2, "the number of predecessors", MAX_TASKS)
    if len(line.words) > 3:
        edges = [Edge(str(line.whole(index, "a predecessor")), task) for index in range(3, len(line.words))]
    else:
        edges = []
        for row in islice(rest, count):
            if len(row.words) != 2:
                raise row.misfit("predecessor cost")
            edges.append(Edge(str(row.whole(0, "the predecessor")), task, row.figure(1, "the cost")))
    if len(edges) != count:
        raise line.error(f"task {task} announces {count} predecessors, but has {len(edges)}.")
    return edges
