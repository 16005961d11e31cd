"""What WfFormat and DAX share: jobs that pass files to one another."""

from collections.abc import Sequence
from typing import NamedTuple

from lautomata._core.errors import InputError, suggest
from lautomata._core.reporting.wording import counted
from lautomata.mapping.model.problem import Edge, MappingProblem, Task


class WorkflowJob(NamedTuple):
    """`reads` and `writes` give each file's size in bytes, as this job states it."""

    task: Task
    parents: list[str]
    reads: dict[str, float]
    writes: dict[str, float]
    cores: float = 1


def workflow(jobs: Sequence[WorkflowJob], name: str, notes: list[str]) -> MappingProblem:
    """Return the problem in which an edge carries the files that its parent writes and its child reads."""
    number = {job.task.name: index for index, job in enumerate(jobs)}
    edges, disputed, repeated = [], 0, 0
    for child in jobs:
        for parent in child.parents:
            if parent not in number:
                raise InputError(
                    f'task "{child.task.name}" has an unknown parent "{parent}". {suggest(parent, number)}'
                )
        parents = sorted({number[parent] for parent in child.parents})
        repeated += len(child.parents) - len(parents)
        for index in parents:
            written = jobs[index].writes
            fewer, more = sorted((written, child.reads), key=len)
            passed = [file for file in fewer if file in more]
            disputed += any(written[file] != child.reads[file] for file in passed)
            edges.append(Edge(jobs[index].task.name, child.task.name, float(sum(written[file] for file in passed))))
    remarks = {
        "Dropped {} that the file repeats.": (repeated, "edge"),
        "Writer and reader disagree on a file's size on {}. Took the writer's.": (disputed, "edge"),
        "Kept {} without data, at size 0.": (sum(not edge.size for edge in edges), "edge"),
        "Ignored the cores of {}: each task takes one whole machine.": (sum(job.cores > 1 for job in jobs), "task"),
    }
    notes += [remark.format(counted(*count)) for remark, count in remarks.items() if count[0]]
    return MappingProblem.build([job.task for job in jobs], edges, unit="bytes", name=name, notes=notes)
