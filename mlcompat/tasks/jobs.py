"""One task run apart from its caller, on its own copy of the random stream."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from mlcompat.core.notices import held_warnings
from mlcompat.core.repairs import private_repairs
from mlcompat.stats.stream import Position, stream_at

Result = TypeVar("Result")


class Job(NamedTuple):
    """All of the caller's state that a task depends on."""

    number: int
    start: Position
    may_repair: bool


class Outcome(NamedTuple, Generic[Result]):
    """All that a task did. It counts only if the job's start turns out to be right."""

    result: Result | Exception
    has_failed: bool
    end: Position | None  # None if the task never used the stream.
    warnings: list[str]


def run_job(task: Callable[[], Result], job: Job) -> Outcome[Result]:
    with (
        stream_at(job.start) as stream,
        private_repairs(job.may_repair),
        held_warnings() as warnings,
    ):
        try:
            return Outcome(task(), False, stream.end(), warnings)
        except Exception as error:
            return Outcome(error, True, stream.end(), warnings)
