"""Work on all cores, with results that do not depend on how many there are.

Callers cut work by problem size and combine the results in order. Only the outermost level is
threaded. Numba's own ``parallel`` mode is avoided, as it aborts under user threads and fork.
"""

import contextlib
import contextvars
import functools
import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, as_completed
from typing import Any, TypeVar

import numba

from mlcompat.core.progress import progress
from mlcompat.core.rules import instance

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in multiply-adds, of which a vector kernel does some 2e10 a second.
_SMALLEST_BLOCK = 3e6
_LARGEST_BLOCK = 5e8
_USUAL_BLOCKS = 32
_HELD_BLOCKS = 64

_abandoned: contextvars.ContextVar[threading.Event | None]
_abandoned = contextvars.ContextVar("abandoned", default=None)
_executor: contextvars.ContextVar[Executor | None]
_executor = contextvars.ContextVar("executor", default=None)


def thread_count() -> int:
    return int(numba.config.NUMBA_NUM_THREADS)


@functools.cache
def _threads(process: int, count: int) -> ThreadPoolExecutor:
    """Keep one pool per process id, since a forked child inherits none of the threads."""
    return ThreadPoolExecutor(count, thread_name_prefix="mlcompat")


def cut(count: int, work_each: float, multiple: int = 1) -> list[slice]:
    """Cut ``range(count)`` into blocks worth a thread, yet short enough for Ctrl-C."""
    work = count * work_each
    blocks = max(min(work // _SMALLEST_BLOCK, _USUAL_BLOCKS), work // _LARGEST_BLOCK, 1)
    size = max(-int(-count // (blocks * multiple)), 1) * multiple
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def checkpoint() -> None:
    """Leave a long task on a worker thread once its caller has failed or been interrupted."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise CancelledError


def run_blocks(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Compute ``[function(item) for item in items]`` on this thread and the pool's."""
    helpers = min(thread_count(), len(items)) - 1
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

    try:
        pool = _threads(os.getpid(), thread_count() - 1)
        futures = [pool.submit(contextvars.copy_context().run, work) for _ in range(helpers)]
        contextvars.copy_context().run(work)
        for future in futures:
            if not future.cancel():  # It may still be queued behind another caller's work.
                future.result()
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


def run_tasks(
    title: str, tasks: Sequence[Callable[[], Result]], verbose: bool = False, in_order: bool = False
) -> list[Result]:
    """Run whole fits, on the executor of `parpool` or else on local threads.

    Tasks must pickle, and draw nothing from the global random stream. They run one by one here
    if ``in_order``, or if they are ``verbose`` and print logs.
    """
    executor = _executor.get()
    with progress(title, len(tasks), shown=not verbose) as advance:

        def run(task: Callable[[], Result]) -> Result:
            result = task()
            advance()
            return result

        if in_order or verbose:
            return [run(task) for task in tasks]
        if executor is None:
            return run_blocks(run, tasks)
        futures = [executor.submit(task) for task in tasks]
        try:
            for future in as_completed(futures):
                run(future.result)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()


@contextlib.contextmanager
def parpool(executor: Executor) -> Iterator[Executor]:
    """Send the folds of a cross-validated fit, and the fits of a Lambda search, to an executor.

    Results are identical to those of a local run. The executor is left open.

    Parameters
    ----------
    executor : concurrent.futures.Executor
        For example a process pool, or ``client.get_executor()`` for a Dask client.

    Examples
    --------
    >>> from concurrent.futures import ThreadPoolExecutor
    >>> x = ml.rand(50, 1)
    >>> with ThreadPoolExecutor(2) as executor, ml.parpool(executor):
    ...     ml.fitrqlinear(x, 2 * x, KFold=5).KFold
    5
    """
    allowed = "a concurrent.futures executor (for Dask, client.get_executor())"
    token = _executor.set(instance(Executor, allowed).check("executor", executor))
    try:
        yield executor
    finally:
        _executor.reset(token)
