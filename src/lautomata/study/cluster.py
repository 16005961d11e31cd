"""Workers of a dask.distributed cluster. The study and its files travel to them, so they need no shared disk."""

import logging
import re
import shutil
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import distributed
from distributed.utils import silence_logging_cmgr

from lautomata.errors import InputError
from lautomata.study.definition import Study, versions
from lautomata.study.places import Places
from lautomata.study.store import differences
from lautomata.study.sweep import Outcome, Run
from lautomata.study.worker import Worker
from lautomata.wording import some

CONNECT_SECONDS = 10.0
_RECOUNT_SECONDS = 2.0
_RESUME = "The finished runs are stored: run the study again to go on."


class _Delivery(distributed.WorkerPlugin):
    """Brings the study to each worker, also to one that joins later."""

    def __init__(self, study: Study) -> None:
        self.study, self.name = study, f"lautomata-{uuid.uuid4().hex}"

    def setup(self, worker: Any) -> None:
        self.copy = Path(worker.local_directory, self.name)
        self.mismatches = differences(self.study.versions, versions())
        Places(self.study.folder, self.copy).unpack(self.study.files)
        self.worker = Worker(self.study, self.copy)

    def teardown(self, worker: Any) -> None:
        shutil.rmtree(self.copy, ignore_errors=True)


def _work(name: str, batch: list[Run]) -> list[Outcome]:
    host = distributed.get_worker()
    delivery: Any = host.plugins[name]
    if delivery.mismatches:
        raise InputError(f"the worker {host.address} has other releases than the study: {some(delivery.mismatches)}")
    return list(delivery.worker.work(batch))


class ClusterWorkers:
    """Two batches for each thread of the cluster, so that none waits for its next. The cluster may grow and shrink."""

    def __init__(self, client: Any, name: str) -> None:
        self._client, self._name = client, name
        self._threads, self._counted = -1, -_RECOUNT_SECONDS
        self._depth = 2
        self._batches: dict[Any, list[Run]] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()

    def capacity(self) -> int:
        if monotonic() > self._counted + _RECOUNT_SECONDS:
            threads = sum(self._client.nthreads().values())
            if not threads and self._threads:
                logging.getLogger("lautomata").warning("The cluster has no workers. Waiting for one to join.")
            self._threads, self._counted = threads, monotonic()
        return max(1, self._threads) * self._depth

    def submit(self, batch: list[Run]) -> None:
        future = self._client.submit(_work, self._name, batch, pure=False)
        self._batches[future] = batch
        future.add_done_callback(self._finished.put)

    def collect(self) -> tuple[list[Run], list[Outcome] | None] | None:
        try:
            future = self._finished.get(timeout=_RECOUNT_SECONDS)
        except Empty:
            return None
        batch = self._batches.pop(future)
        try:
            return batch, future.result()
        except distributed.KilledWorker:
            self._depth = 1  # Dask also blames a batch that was only waiting on the worker that died
            return batch, None


@contextmanager
def cluster_workers(study: Study, address: str) -> Iterator[ClusterWorkers]:
    if not re.fullmatch(r"((tcp|tls)://)?(\[[\da-fA-F:]+\]|[\w.-]+):\d{1,5}", address):
        raise InputError(f'--cluster "{address}" is not the address of a scheduler, such as tcp://127.0.0.1:8786.')
    try:
        client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"--cluster {address}: no scheduler answers: {error}. Start `dask scheduler`.") from None
    delivery = _Delivery(study)
    try:
        try:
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
