"""``parpool``, and the sending of tasks to an executor's workers."""

import contextlib
import contextvars
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait

from mlcompat.core.pool import POLL_SECONDS
from mlcompat.core.rules import instance
from mlcompat.tasks.jobs import Job, Outcome, run_job

_EXECUTOR = instance(Executor, "a concurrent.futures executor (for Dask, client.get_executor())")
# The process id is kept because a forked child inherits this variable, but not the workers.
_current: contextvars.ContextVar[tuple[int, Executor] | None]
_current = contextvars.ContextVar("executor", default=None)
# In a worker, the latest shipment by its key.
_received: dict[str, "Shipment"] = {}


def parpool(executor: Executor) -> contextlib.AbstractContextManager[Executor]:
    """Send the folds of a cross-validated fit, and the fits of a search, to an executor.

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
    # The check comes first, so that a ported ``parpool(4)`` does not pass in silence.
    return _using(_EXECUTOR.check("executor", executor))


@contextlib.contextmanager
def _using(executor: Executor) -> Iterator[Executor]:
    token = _current.set((os.getpid(), executor))
    try:
        yield executor
    finally:
        _current.reset(token)


def current_executor() -> Executor | None:
    process, executor = _current.get() or (None, None)
    return executor if process == os.getpid() else None


class Shipment:
    """Tasks with their data. A worker gets them once, and then only the numbers of its jobs."""

    def __init__(self, tasks: Sequence[Callable[[], object]]) -> None:
        self.tasks = tasks
        self.key = ""

    def run_on(self, executor: Executor, jobs: Iterator[Job]) -> Iterator[tuple[Job, Outcome]]:
        """Yield jobs as they finish, keeping one more under way than there are workers.

        An executor does not say how many workers it has. A job sent without the shipment comes
        back undone from a worker that lacks it, and that is how we learn of the worker.
        """
        running: dict[Future[Outcome | None], Job] = {}
        # A fresh key also keeps Dask from reusing the results of an earlier call.
        is_new, self.key = not self.key, self.key or uuid.uuid4().hex

        def submit(job: Job | None, shipment: Shipment | None = None) -> None:
            if job is not None:
                running[executor.submit(_work, self.key, job, shipment)] = job

        try:
            submit(next(jobs), self if is_new else None)
            submit(next(jobs, None))
            while running:
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    job = running.pop(future)
                    if (outcome := future.result()) is None:
                        submit(job, self)
                    else:
                        yield job, outcome
                    submit(next(jobs, None))
        except BrokenExecutor as error:
            raise type(error)(
                "A worker of the pool ended abruptly. On Windows and macOS, a script that starts a "
                'process pool must keep its work under `if __name__ == "__main__":`. If yours '
                "does, the worker may have run out of memory."
            ) from error
        finally:
            _received.pop(self.key, None)
            for future in running:
                future.cancel()


def _work(key: str, job: Job, shipment: Shipment | None) -> Outcome | None:
    if shipment is not None:
        _received.clear()
        _received[key] = shipment
    elif (shipment := _received.get(key)) is None:
        return None
    # A forked worker starts with its parent's context, which is not this job's.
    return contextvars.Context().run(run_job, shipment.tasks[job.number], job)
