"""Run a function over batches of work on all cores, or in this process where that cannot be done."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_MOST_WORKERS = 16
_BATCHES_AHEAD = 4  # for each worker: enough to keep it busy, while memory stays bounded


def in_parallel(function: Callable[[Batch], Result], batches: Iterator[Batch], count: int) -> Iterator[Result]:
    """The results for `count` batches, as they are ready. The function and the batches must pickle."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(count, cores, _MOST_WORKERS)
    unfinished: dict[int, Batch] = {}
    if workers > 1:
        yield from _in_workers(function, batches, workers, unfinished)
    yield from map(function, unfinished.values())
    yield from map(function, batches)


def _in_workers(
    function: Callable[[Batch], Result], batches: Iterator[Batch], workers: int, unfinished: dict[int, Batch]
) -> Iterator[Result]:
    """If a worker dies, the batches that were handed out stay in `unfinished`."""
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait
    from itertools import islice

    context = multiprocessing.get_context("spawn" if threading.active_count() > 1 else None)
    try:
        pool = ProcessPoolExecutor(workers, context, initializer=_start_worker)
    except (OSError, NotImplementedError):  # some sandboxes have no semaphores
        return
    numbered = enumerate(batches)
    running: dict[Future[Result], int] = {}
    try:
        while True:
            for number, batch in islice(numbered, workers * _BATCHES_AHEAD - len(running)):
                unfinished[number] = batch
                running[pool.submit(function, batch)] = number
            if not running:
                return
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                yield finished.result()
                del unfinished[running.pop(finished)]
    except BrokenExecutor:
        return
    finally:
        pool.shutdown(wait=not running, cancel_futures=True)


def _start_worker() -> None:
    gc.set_threshold(200_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
