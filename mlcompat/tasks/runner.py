"""Run tasks side by side, although each continues the random stream where the last one left it.

We guess where each task will find the stream, and start them all from those guesses. Outcomes are
then accepted in order for as long as the guesses hold, and the remaining tasks are planned anew.
"""

from collections.abc import Callable, Sequence
from typing import cast

from mlcompat.core.notices import held_warnings, warn, warnings_once
from mlcompat.core.pool import checkpoint, run_blocks
from mlcompat.core.progress import progress
from mlcompat.core.repairs import repairs_are_on
from mlcompat.stats.stream import Position, current_stream, stream_at
from mlcompat.tasks.executors import Shipment, current_executor
from mlcompat.tasks.jobs import Job, Outcome, Result, run_job


def run_tasks(
    title: str,
    tasks: Sequence[Callable[[], Result]],
    skips: Sequence[Callable[[], object]] | None = None,
    in_order: bool = False,
    verbose: bool = False,
) -> list[Result]:
    """Compute ``[task() for task in tasks]`` on the executor of `parpool`, or on local threads.

    Parameters
    ----------
    title
        For the progress bar.
    tasks
        For a process pool they must pickle. Data that they share is sent once to each worker.
    skips
        ``skips[i]()`` advances the stream as task i is expected to. Without them tasks are
        expected to draw nothing, and run one by one as soon as one does.
    in_order, verbose
        Run the tasks here, one by one. ``verbose`` ones print logs, so they get no progress bar.
    """
    results: list[Result] = []
    with progress(title, len(tasks), shown=not verbose) as advance:
        if not (in_order or verbose):
            shipment = Shipment(tasks)
            with warnings_once():
                while len(results) < len(tasks) and (skips or not results):
                    attempt = _Attempt(range(len(results), len(tasks)), skips, advance)
                    attempt.run(shipment)
                    results += attempt.accepted()
        for task in tasks[len(results) :]:
            checkpoint()
            results.append(task())
            advance()
    return results


class _Attempt:
    """One plan for the remaining tasks. No more of them begin once it is known to be wrong."""

    def __init__(
        self,
        numbers: range,
        skips: Sequence[Callable[[], object]] | None,
        advance: Callable[[], object],
    ) -> None:
        self.jobs: list[Job] = []
        self.expected_ends: dict[int, Position] = {}
        self.outcomes: dict[int, Outcome] = {}
        self.last_useful, self.advance = numbers[-1], advance
        start = current_stream().position
        for number in numbers:
            self.jobs.append(Job(number, start, repairs_are_on()))
            if skips:
                with stream_at(start) as stream, held_warnings():
                    skips[number]()
                    start = stream.end() or start
            self.expected_ends[number] = start

    def run(self, shipment: Shipment) -> None:
        def run_here(job: Job) -> None:
            if self._is_useful(job):
                self._record(job, run_job(shipment.tasks[job.number], job))

        if (executor := current_executor()) is None:
            run_blocks(run_here, self.jobs)
        else:
            for job, outcome in shipment.run_on(executor, filter(self._is_useful, self.jobs)):
                self._record(job, outcome)

    def _is_useful(self, job: Job) -> bool:
        return job.number <= self.last_useful

    def _record(self, job: Job, outcome: Outcome) -> None:
        self.outcomes[job.number] = outcome
        if outcome.has_failed or (outcome.end or job.start) != self.expected_ends[job.number]:
            self.last_useful = min(self.last_useful, job.number)
        if self._is_useful(job):
            self.advance()

    def accepted(self) -> list[Result]:
        """Do what the loop would have done, up to the first task that began at a wrong guess."""
        results, position = [], self.jobs[0].start
        for job in self.jobs:
            outcome = self.outcomes.get(job.number)
            if outcome is None or (outcome.end and job.start != position):
                break
            if outcome.end:
                position = current_stream().position = outcome.end
            for message in outcome.warnings:
                warn(message)
            if outcome.has_failed:
                raise cast(Exception, outcome.result)
            results.append(cast(Result, outcome.result))
        return results
