"""Work on all cores, with results that do not depend on how many there are.

Callers cut work by problem size and combine the results in order. Only the outermost level is
threaded. Numba's own ``parallel`` mode is avoided, as it aborts under user threads and fork.
"""

import concurrent.futures
import contextlib
import contextvars
import functools
import math
import operator
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, wait
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in multiply-adds, of which a vector kernel does some 2e10 a second.
_SMALLEST_BLOCK = 3e6
_LARGEST_BLOCK = 5e8
_USUAL_BLOCKS = 32
_HELD_BLOCKS = 64
# On Windows Ctrl-C cannot interrupt a wait, so every wait is this short.
POLL_SECONDS = 0.1

_abandoned: contextvars.ContextVar[threading.Event | None]
_abandoned = contextvars.ContextVar("abandoned", default=None)


def thread_count() -> int:
    import numba  # Here, so that reading a small file does not wait for it.

    return int(numba.config.NUMBA_NUM_THREADS)


@functools.cache
def _threads(process: int, count: int) -> Executor:
    """Keep one pool per process id, since a forked child inherits none of the threads."""
    return concurrent.futures.ThreadPoolExecutor(count, thread_name_prefix="mlcompat")


def split_into_blocks(count: int, work_each: float, multiple: int = 1) -> list[slice]:
    """Cut ``range(count)`` into blocks worth a thread, yet short enough for Ctrl-C."""
    work = count * work_each
    blocks = max(min(work // _SMALLEST_BLOCK, _USUAL_BLOCKS), work // _LARGEST_BLOCK, 1)
    size = max(math.ceil(count / (blocks * multiple)), 1) * multiple
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def checkpoint() -> None:
    """Leave a long task on a worker thread once its caller has failed or been interrupted."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise CancelledError


def run_blocks(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Compute ``[function(item) for item in items]`` on this thread and the pool's."""
    helpers = min(thread_count(), len(items)) - 1 if len(items) > 1 else 0
    results: list[Any] = [None] * len(items)
    pending = enumerate(items)

    def drain() -> None:
        for position, item in pending:
            checkpoint()
            results[position] = function(item)

    if helpers < 1 or _abandoned.get() is not None:
        drain()
        return results

    abandoned = threading.Event()
    failures: list[BaseException] = []

    def work() -> None:
        _abandoned.set(abandoned)
        try:
            drain()
        except BaseException as failure:
            failures.append(failure)
            abandoned.set()

    futures = []
    try:
        with contextlib.suppress(RuntimeError):  # Python allows no pool after the main thread ends.
            pool = _threads(os.getpid(), thread_count() - 1)
            futures += [pool.submit(contextvars.copy_context().run, work) for _ in range(helpers)]
        contextvars.copy_context().run(work)
        # A helper that has not begun is queued behind another caller's work.
        begun = [future for future in futures if not future.cancel()]
        while wait(begun, POLL_SECONDS).not_done:
            pass
    finally:
        abandoned.set()
    if failures:
        raise failures[0]
    return results


def sum_blocks(function: Callable[[Item], Any], items: Sequence[Item]) -> Any:
    """Add up the blocks' results in their order."""
    if len(items) == 1:
        return function(items[0])
    rounds = (items[start : start + _HELD_BLOCKS] for start in range(0, len(items), _HELD_BLOCKS))
    results = (result for each in rounds for result in run_blocks(function, each))
    return functools.reduce(operator.iadd, results)
