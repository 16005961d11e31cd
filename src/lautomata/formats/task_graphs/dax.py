"""Pegasus DAX."""

from lautomata._core.errors import suggest
from lautomata._core.reporting.wording import counted
from lautomata.formats.parsing.lines import figure
from lautomata.formats.parsing.source import Source
from lautomata.formats.parsing.tree import Element
from lautomata.formats.task_graphs.workflow import WorkflowJob, workflow
from lautomata.mapping.model.problem import MappingProblem, Task


def read(source: Source) -> MappingProblem:
    root = source.xml
    for element in root.all("dax") + root.all("dag"):
        raise element.error("a sub-workflow has no run time. Put its jobs in its place.")
    elements = root.all("job")
    # Times come first: where a generator has made times and sizes negative, the time is the cause.
    tasks = [Task(job.word("id"), _runtime(job), kind=job.get("name")) for job in elements]
    parents: dict[str, list[str]] = {task.name: [] for task in tasks}
    for child in root.all("child"):
        for element in (child, *child.all("parent")):
            if (name := element.word("ref")) not in parents:
                raise element.error(f'the {element.tag} "{name}" is no job. {suggest(name, parents)}')
        parents[child.word("ref")] += [parent.word("ref") for parent in child.all("parent")]
    jobs, notes = [], []
    for task, job in zip(tasks, elements, strict=True):
        reads, writes = _files(job, "input"), _files(job, "output")
        jobs.append(WorkflowJob(task, parents[task.name], reads, writes, job.number("cores", default=1)))
    if unsized := sum("size" not in use.attrib for use in root.all("job/uses")):
        notes.append(f"Took {counted(unsized, 'file')} without a size as empty.")
    return workflow(jobs, source.name, notes)


def _runtime(job: Element) -> float:
    for profile in job.all("profile[@key='runtime']"):  # where DAX 3 keeps it
        return figure(profile.text or "", f'line {profile.line}: the runtime of job "{job.word("id")}"')
    return job.number("runtime")


def _files(job: Element, link: str) -> dict[str, float]:
    return {
        use.get("file") or use.word("name"): use.number("size", default=0.0)
        for use in job.all("uses")
        if use.get("link") in (link, "inout")
    }
