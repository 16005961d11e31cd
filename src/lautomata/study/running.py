"""`run` and `load`: the ways into a study."""

import logging
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lautomata.errors import InputError, import_extra
from lautomata.files import PathLike
from lautomata.parallel import Progress, count_jobs
from lautomata.study.definition import Study, read_study
from lautomata.study.dispatch import Workers, dispatch
from lautomata.study.local import local_workers
from lautomata.study.result import Result
from lautomata.study.store import REPORT, RESULTS, opened
from lautomata.wording import counted


def run(
    study: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Carry out a study, given as a TOML file or as the same keys in a dictionary.

    The folder `out` gets each run as it finishes, and at the end results.csv and report.html. Runs that it holds
    already are not done again. Without `out` nothing is kept. The work goes to `jobs` local processes, by default one
    for each core, or to the Dask scheduler at the address `cluster`. A run that fails is listed in `failures`.

    >>> result = run({"job": "learn", "rule": ["lri", "lrp"], "steps": 1_000, "replications": 3}, jobs=1)
    >>> result.summary().finding
    'lri has the least penalty, clear of the noise.'
    """
    if cluster is not None and jobs is not None:
        raise InputError("--jobs counts local processes, and a cluster has its own workers. Give only one of them.")
    count, checked = count_jobs(jobs), read_study(study)
    total = checked.sweep.size * checked.sweep.replications
    with TemporaryDirectory() if out is None else nullcontext(out) as folder, opened(Path(folder), write=True) as store:
        missing = store.adopt(checked.header())
        if done := total - len(missing):
            logging.getLogger("lautomata").info(f"{out} holds {done:,} of {counted(total, 'run')} already.")
        if missing:
            with _workers(checked, count, cluster) as workers:
                for outcomes in dispatch(missing, workers):
                    store.add(outcomes)
                    done += len(outcomes)
                    if progress:
                        progress(done / total)
        result = Result.of(store.header(), store.outcomes())
        if out is not None:
            from lautomata.report.page import write_report

            result.write_csv(Path(out, RESULTS))
            write_report(result, Path(out, REPORT))
    return result


def load(out: PathLike) -> Result:
    """Return what the folder of a study holds, finished or not. Neither its file nor its inputs are needed."""
    with opened(Path(out), write=False) as store:
        if not (header := store.header()):
            raise InputError(f"{out}: holds no runs yet. Run the study.")
        return Result.of(header, store.outcomes())


def _workers(study: Study, count: int, cluster: str | None) -> AbstractContextManager[Workers]:
    if cluster is None:
        return local_workers(study, count)
    import_extra("distributed", "cluster", "--cluster")
    from lautomata.study.cluster import cluster_workers

    return cluster_workers(study, cluster)
