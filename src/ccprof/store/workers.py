"""Worker processes with a pipe each. Unlike a pool's, they share no lock or queue, so any may be killed at any time."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any, TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")
Pipe = Any  # its class differs on Windows


def in_workers(
    function: Callable[[Batch], Result], batches: Iterator[Batch], count: int, failed: list[Batch]
) -> Iterator[Result]:
    """A worker that fails leaves its batch in `failed`. If all do, or none can start, `batches` is not used up."""
    workers: dict[Pipe, BaseProcess] = {}
    busy: dict[Pipe, Batch] = {}

    def hand_out(pipe: Pipe) -> None:
        batch = next(batches, None)
        if batch is not None:
            busy[pipe] = batch
            with suppress(OSError):  # it has died, which shows when its result is read
                pipe.send((function, batch))

    try:
        with suppress(OSError):  # no more processes are allowed
            _start(workers, count)
        for pipe in workers:
            hand_out(pipe)
        while busy:
            ready: list[Pipe] = wait(list(busy))
            results = []
            for pipe in ready:
                batch = busy.pop(pipe)
                try:
                    results.append(pipe.recv())
                except (EOFError, OSError):
                    failed.append(batch)
                else:
                    hand_out(pipe)
            yield from results
    finally:
        for process in workers.values():
            process.kill()
        for pipe, process in workers.items():
            process.join()
            pipe.close()


def _start(workers: dict[Pipe, BaseProcess], count: int) -> None:
    if multiprocessing.current_process().daemon:  # it may have no children
        return
    context: Any = multiprocessing.get_context("spawn" if threading.active_count() > 1 else None)
    with _main_script_hidden(), _interrupts_held(context.get_start_method()):
        for _ in range(count):
            ours, theirs = context.Pipe()
            with theirs:
                process = context.Process(target=_serve, args=(theirs,), daemon=True)
                process.start()
                workers[ours] = process


@contextmanager
def _main_script_hidden() -> Iterator[None]:
    """A spawned process would first run the script that calls the Python API all over again."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _interrupts_held(start_method: str) -> Iterator[None]:
    """Workers inherit this, so that Ctrl-C cannot reach one that is still starting."""
    if sys.platform == "win32":
        yield
        return
    if start_method != "fork":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # starting it would let interrupts through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Pipe) -> None:
    gc.set_threshold(200_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    with suppress(Exception):  # the parent then does the batch itself, and reports what is wrong
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        while True:
            function, batch = pipe.recv()
            pipe.send(function(batch))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
