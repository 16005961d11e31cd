"""Runs independent pieces of work on all cores. Kernels release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Event
from typing import TypeVar

from lautomata._core.errors import check_count
from lautomata._core.system.interrupts import HeldInterrupts, interruptibly

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Progress = Callable[[float], None]
"""Told now and then what share of the work, from 0 to 1, is done. It may be called from any thread."""


def part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    """Return what to tell of one stage, which fills `progress` from `start` to `end`."""
    return progress and (lambda done: progress(start + done * (end - start)))


def count_jobs(jobs: int | None) -> int:
    """Return the number of workers to use: `jobs`, or else the cores that this process may run on."""
    if jobs is not None:
        return check_count("jobs", jobs, 1, 4096)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(work: Callable[[Item, Event], Outcome], items: Iterable[Item], jobs: int | None = None) -> list[Outcome]:
    """Return `work(item, stop)` for each item, in order.

    Ctrl-C, or an error in any piece, sets `stop`, and is raised here once the running pieces have returned.
    So `work` should advance in short slices, and look at `stop` between them.
    """
    stop, pieces = Event(), list(items)
    workers = min(count_jobs(jobs), len(pieces))
    if workers <= 1:
        return [work(piece, stop) for piece in pieces]
    # Ctrl-C inside the executor's own waiting can leave a lock held for good. This queue has none.
    ended: SimpleQueue[Future[Outcome]] = SimpleQueue()
    with HeldInterrupts():
        pool = ThreadPoolExecutor(workers)
        try:
            futures = [pool.submit(work, piece, stop) for piece in pieces]
            for future in futures:
                future.add_done_callback(ended.put)
            for _ in futures:
                interruptibly(ended.get).result()
            return [future.result() for future in futures]
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
            interruptibly(pool.shutdown)
