"""TGFF (Task Graphs For Free), and the dialect of the embedded benchmark suites."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lautomata._core.errors import InputError
from lautomata._core.reporting.wording import counted, some
from lautomata._core.system.files import check_size
from lautomata.formats.parsing.lines import Line, lines
from lautomata.formats.parsing.source import Source
from lautomata.mapping.model.machines import MAX_MACHINES
from lautomata.mapping.model.problem import MAX_TASKS, MAX_TIMES, Edge, MappingProblem, Task

_TIME_COLUMNS = ("execution_time", "task_time", "exec_time", "time")


@dataclass(eq=False)
class _Block:
    """`rows` pairs each line with the comment that names its columns."""

    kind: str
    name: str
    rows: list[tuple[Line, list[str]]] = field(default_factory=list)

    def by_type(self) -> dict[int, float]:
        """Return the time of each type that can run here. Of a type's versions, the fastest counts."""
        times: dict[int, float] = {}
        for line, columns in self.rows:
            if columns[:1] == ["type"] and (column := next((c for c in _TIME_COLUMNS if c in columns), None)):
                if len(line.words) != len(columns):
                    raise line.misfit(" ".join(columns[:20]))
                if "valid" not in columns or line.figure(columns.index("valid"), "valid"):
                    kind, time = line.whole(0, "the type"), line.figure(columns.index(column), column)
                    times[kind] = min(time, times.get(kind, time))
        return times


def read(source: Source) -> MappingProblem:
    blocks = list(_blocks(source.text))
    graphs = [block for block in blocks if any(line.words[0].upper() == "TASK" for line, _ in block.rows)]
    timed = {block: times for block in blocks if (times := block.by_type())}
    # A table of times named after communication is for the arcs, unless the tasks have no other.
    processors = {block: times for block, times in timed.items() if not block.kind.startswith("COMM")} or timed
    if not graphs or not processors:
        raise InputError(f"needs a block of TASK lines, and a table headed `# type` with {some(_TIME_COLUMNS)}.")
    check_size("processors", len(processors), MAX_MACHINES)
    quantities = next((block for block in blocks if block.kind == "COMMUN_QUANT"), None)
    transfers = quantities or next((block for block in timed if block not in processors), None)
    if quantities:
        sizes = {line.whole(0, "the type"): line.figure(-1, "the quantity") for line, _ in quantities.rows}
    else:
        sizes = timed[transfers] if transfers else {}
    link, bandwidth = next(_links(blocks), (None, None)) if quantities else (None, 1.0 if transfers else None)

    reader = _GraphReader(list(processors.values()), sizes if transfers else None)
    for graph in graphs:
        reader.add(graph, f"{graph.name}." if len(graphs) > 1 else "")
    used = {*graphs, *processors, transfers, link}
    unused = [f"@{block.kind} {block.name}" for block in blocks if block not in used]
    remarks = {
        f"Joined {len(graphs)} graphs into one, with each graph's number before its tasks' names.": len(graphs) > 1,
        "There is no @COMMUN_QUANT table, so the arcs have no size.": reader.edges and not transfers,
        f"Ignored {counted(reader.skipped, 'line')} with periods and soft deadlines.": reader.skipped,
        f"Ignored the tables {some(unused)}.": unused,
    }
    machines = [f"{block.kind.lower()}{block.name}" for block in processors]
    notes = [remark for remark, applies in remarks.items() if applies]
    return MappingProblem.build(reader.tasks.values(), reader.edges, machines, bandwidth, name=source.name, notes=notes)


def _links(blocks: list[_Block]) -> Iterator[tuple[_Block, float]]:
    for block in blocks:
        for line, columns in block.rows:
            if "bit_time" in columns and (bit_time := line.figure(columns.index("bit_time"), "bit_time")):
                yield block, 1 / bit_time


@dataclass
class _GraphReader:
    times: list[dict[int, float]]
    sizes: dict[int, float] | None
    tasks: dict[str, Task] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    skipped: int = 0

    def add(self, graph: _Block, prefix: str) -> None:
        for line, _ in sorted(graph.rows, key=lambda row: row[0].words[0].upper() != "TASK"):
            words = line.words
            match [word.upper() for word in words]:
                case ["TASK", _, "TYPE", _, *_]:
                    self._add_task(line, prefix + words[1], line.whole(3, "the type"))
                case ["ARC", _, "FROM", _, "TO", _, "TYPE", _, *_]:
                    kind = line.whole(7, "the type")
                    if self.sizes is not None and kind not in self.sizes:
                        raise line.error(f"the table of quantities has no type {kind}.")
                    ends = self._known(line, prefix + words[3]), self._known(line, prefix + words[5])
                    self.edges.append(Edge(*ends, 0.0 if self.sizes is None else self.sizes[kind]))
                case ["HARD_DEADLINE", _, "ON", _, "AT", _]:
                    name = self._known(line, prefix + words[3])
                    self.tasks[name] = self.tasks[name]._replace(deadline=line.figure(5, "the deadline"))
                case ["PERIOD" | "APERIODIC" | "SOFT_DEADLINE", *_]:
                    self.skipped += 1
                case ["ARC", *_]:
                    raise line.misfit("ARC name FROM task TO task TYPE number")
                case _:
                    raise line.misfit("TASK name TYPE number")

    def _add_task(self, line: Line, name: str, kind: int) -> None:
        if name in self.tasks:
            raise line.error(f'two tasks are called "{name}". Give each its own name.')
        if not any(kind in times for times in self.times):
            raise line.error(f'no processor can run task "{name}": none has a valid row of type {kind}.')
        self.tasks[name] = Task(name, time=[times.get(kind) for times in self.times])
        check_size("times", len(self.tasks) * len(self.times), MAX_TIMES)

    def _known(self, line: Line, name: str) -> str:
        if name not in self.tasks:
            raise line.error(f'"{name}" is no task of this graph. Add a TASK line for it.')
        return name


def _blocks(text: str) -> Iterator[_Block]:
    block, title, tasks = None, None, 0
    columns: list[str] = []
    for line in lines(text.replace("{", " { ").replace("#", " # "), comments=True):
        if line.words[0] == "#":
            names = [word.lower() for word in line.words[1:100]]
            if "bit_time" in names or (names[:1] == ["type"] and not set(names).isdisjoint(_TIME_COLUMNS)):
                columns = names  # any other comment is prose
            continue
        words = line.words[: line.words.index("#")] if "#" in line.words else line.words
        if block is not None and words == ["}"]:
            yield block
            block = None
        elif block is not None and not words[0].startswith("@"):
            block.rows.append((Line(line.number, words), columns))
            tasks += words[0].upper() == "TASK"
            check_size("tasks", tasks, MAX_TASKS)
        elif block is not None:
            raise line.error(f'@{block.kind} {block.name} has no closing "}}".')
        else:
            title = words if words[0].startswith("@") else title
            if words[-1] == "{" and title:
                block, columns = _Block(title[0][1:].upper(), "".join(title[1:2]).strip("{")), []
            elif title is None or (title is not words and words[0].upper() in ("TASK", "ARC")):
                raise line.misfit("@NAME number {")
    if block is not None:
        raise InputError(f'the file ends inside @{block.kind} {block.name}, before its "}}".')
