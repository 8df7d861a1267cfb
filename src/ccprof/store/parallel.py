"""Run a function over batches of work on all cores, or in this process where that cannot be done."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_MOST_WORKERS = 16


def in_parallel(function: Callable[[Batch], Result], batches: Iterator[Batch], count: int) -> Iterator[Result]:
    """The results for `count` batches, as they are ready. The function and the batches must pickle."""
    workers = min(count, usable_cores(), _MOST_WORKERS)
    failed: list[Batch] = []
    if workers > 1:
        from ccprof.store.workers import in_workers

        yield from in_workers(function, batches, workers, failed)
    yield from map(function, failed)  # if the fault was not the worker's, it is raised here
    yield from map(function, batches)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
