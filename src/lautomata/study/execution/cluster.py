"""Workers of a dask.distributed cluster. The study and its files travel to them, so they need no shared disk."""

import logging
import shutil
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from time import monotonic
from typing import Any

import distributed
from distributed.utils import silence_logging_cmgr, sync

from lautomata._core.errors import InputError
from lautomata._core.reporting.wording import some
from lautomata.evaluators.fingerprint import Fingerprint, changed
from lautomata.study.definition import Study, versions
from lautomata.study.execution.worker import Worker
from lautomata.study.jobs import StoppedError
from lautomata.study.places import Places
from lautomata.study.results.store import differences
from lautomata.study.sweep import Run, RunOutcome

CONNECT_SECONDS = 10.0
_RECOUNT_SECONDS = 2.0
_RESUME = "The finished runs are stored: run the study again to go on."


class _Delivery(distributed.WorkerPlugin):
    """Brings the study to each worker, also to one that joins later."""

    def __init__(self, study: Study) -> None:
        self.study, self.name = study, f"lautomata-{uuid.uuid4().hex}"

    def setup(self, worker: Any) -> None:
        self.copy, self.suspects = Path(worker.local_directory, self.name), Lock()
        self.worker = Worker(self.study, self.copy)
        # Dask ends a worker whose plugin raises an error as it joins, so a fault waits for the first batch.
        try:
            Places(self.study.folder, self.copy).unpack(self.study.files)
            self.fault = _mismatch(self.study)
        except OSError as error:
            self.fault = f"cannot hold the study's files: {error.strerror}"

    def teardown(self, worker: Any) -> None:
        self.worker.stop()
        shutil.rmtree(self.copy, ignore_errors=True)


class _Supervisor(distributed.SchedulerPlugin):
    """Takes the study off the cluster when its client leaves, even by SIGKILL, and stops Dask's own retries."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    async def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        scheduler.handlers[self.name] = self._begin

    def _begin(self, key: str) -> None:
        """Use up Dask's tries for a batch that has begun. One that only waits on a worker that dies still has them."""
        if task := self._scheduler.tasks.get(key):
            task.suspicious = self._scheduler.allowed_failures

    def transition(self, key: Any, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        if finish == "memory" and isinstance(key, str) and key.startswith(self.name):
            self._scheduler.tasks[key].suspicious = 0

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            del scheduler.handlers[self.name]
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


def _mismatch(study: Study) -> str:
    """Say how this machine would give other results. A compiled program may rightly differ between machines."""
    if releases := differences(study.versions, versions()):
        return f"has other releases than the study: {some(releases)}"
    scripts = {name: file for name, file in study.programs.files.items() if file.is_run and file.path.suffix}
    files = changed(study.programs.digests, Fingerprint(scripts).digests)
    return f"has another evaluator than the study: {some(files)}" if files else ""


def _work(name: str, key: str, batch: list[Run], is_suspect: bool) -> list[RunOutcome]:
    host = distributed.get_worker()
    delivery: Any = host.plugins[name]
    if delivery.fault:
        raise InputError(f"the worker {host.address} {delivery.fault}")
    # On a worker with several threads, one suspect must not be blamed for what another does.
    with delivery.suspects if is_suspect else nullcontext(), suppress(StoppedError):
        sync(host.loop, getattr(host.scheduler, name), key=key)
        return list(delivery.worker.work(batch))
    raise distributed.Reschedule  # the worker is closing, or else nobody waits for the batch any more


class ClusterWorkers:
    """Two batches for each thread of the cluster, so that none waits for its next. The cluster may grow and shrink."""

    def __init__(self, client: Any, name: str) -> None:
        self._client, self._name = client, name
        self._threads, self._counted = -1, -_RECOUNT_SECONDS
        self._suspects: set[Run] = set()
        self._batches: dict[Any, list[Run]] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()

    def capacity(self) -> int:
        if monotonic() > self._counted + _RECOUNT_SECONDS:
            threads = sum(self._client.nthreads().values())
            if not threads and self._threads:
                logging.getLogger("lautomata").warning("The cluster has no workers. Waiting for one to join.")
            self._threads, self._counted = threads, monotonic()
        return max(1, self._threads) * 2

    def submit(self, batch: list[Run]) -> None:
        key = f"{self._name}-{uuid.uuid4().hex}"
        future = self._client.submit(_work, self._name, key, batch, batch[0] in self._suspects, key=key)
        self._batches[future] = batch
        future.add_done_callback(self._finished.put)

    def collect(self) -> tuple[list[Run], list[RunOutcome] | None] | None:
        try:
            future = self._finished.get(timeout=_RECOUNT_SECONDS)
        except Empty:
            return None
        batch = self._batches.pop(future)
        try:
            return batch, future.result()
        except distributed.KilledWorker:
            self._suspects.update(batch)
            return batch, None


@contextmanager
def cluster_workers(study: Study, address: str) -> Iterator[ClusterWorkers]:
    try:
        client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"--cluster {address}: no scheduler answers: {error}. Start `dask scheduler`.") from None
    delivery = _Delivery(study)
    try:
        try:
            client.register_plugin(_Supervisor(delivery.name, client.id))
            client.register_plugin(delivery)
        except Exception as error:
            raise InputError(
                f"--cluster {address}: the workers cannot take the study: {error}. Install this release of lautomata "
                "for them and for the scheduler."
            ) from None
        yield ClusterWorkers(client, delivery.name)
    except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
        raise InputError(f"--cluster {address}: lost the scheduler: {error}. {_RESUME}") from None
    finally:
        with silence_logging_cmgr(logging.CRITICAL):  # closing cancels Dask's reconnection, which logs a traceback
            with suppress(Exception):  # the scheduler may be gone
                client.unregister_worker_plugin(delivery.name)
            client.close()
