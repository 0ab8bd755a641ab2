"""Mini-batch descent on any objective that is a mean over rows.

An update is a gradient step (Robbins and Monro, 1951) or a stochastic proximal step (Bertsekas,
2011), which L-BFGS solves. An epoch, which MATLAB calls a pass, visits every row once.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.pool import checkpoint
from mlcompat.core.progress import progress
from mlcompat.solvers.kernels import descend
from mlcompat.solvers.logs import StochasticLog
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings
from mlcompat.stats.stream import Stream

# It takes a point, a gradient to fill in or None, and rows, and gives mean loss plus penalty.
RowObjective = Callable[[np.ndarray, np.ndarray | None, np.ndarray], float]


class Schedule(NamedTuple):
    rows: int
    batch_size: int
    epoch_limit: int
    iteration_limit: int
    step_tolerance: float
    proximal: Settings | None  # None asks for plain gradient steps.

    @property
    def batches_per_epoch(self) -> int:
        return math.ceil(self.rows / self.batch_size)

    @property
    def most_updates(self) -> int:
        return min(self.epoch_limit * self.batches_per_epoch, self.iteration_limit)

    @property
    def most_epochs(self) -> int:
        return math.ceil(self.most_updates / self.batches_per_epoch)


class Update(NamedTuple):
    value: float  # The value and the gradient are those before the update.
    gradient_norm: float
    step_norm: float


class Descent(NamedTuple):
    point: np.ndarray
    gradient: np.ndarray
    rate: float
    # These two hold an entry for each batch, taken before its update.
    values: list[float]
    squared_norms: list[float]


class StochasticSolver:
    """Descents from one start. If too high a rate makes one overflow, its `score` is infinite."""

    def __init__(self, objective: RowObjective, start: np.ndarray, schedule: Schedule) -> None:
        self.objective, self.start, self.schedule = objective, start, schedule
        self._gradient = np.zeros_like(start)

    def score(self, point: np.ndarray, rows: np.ndarray) -> float:
        """Give the objective on some rows, or infinity if it is not finite."""
        value = self.objective(point, None, kernel_input(rows, np.int64))
        return value if math.isfinite(value) else math.inf

    @np.errstate(all="ignore")
    def sweep(self, rows: np.ndarray, rate: float) -> np.ndarray:
        """Give the point that one epoch over ``rows``, in their order, leads to."""
        point = self.start.copy()
        for batch in self._batches(rows):
            self._update(point, batch, rate)
        return point

    @np.errstate(all="ignore")
    def minimize(self, rate: float, stream: Stream, log: StochasticLog) -> Descent:
        """Descend at ``rate / k`` in epoch k. Each epoch draws its order as it begins."""
        schedule, point = self.schedule, self.start.copy()
        values, squared_norms = [], []
        scale = max(1.0, math.sqrt(np.square(point).sum()))
        batches = (
            (epoch, batch)
            for epoch in range(schedule.most_epochs)
            for batch in self._batches(stream.permutation(schedule.rows))
        )
        log.begin(schedule.proximal is not None, schedule.batch_size, schedule.epoch_limit)
        with progress("mini-batches", schedule.most_updates, shown=not log.verbose) as advance:
            for iteration, (epoch, batch) in enumerate(batches):
                squared_norms.append(np.square(point).sum())
                update = self._update(point, batch, rate / (epoch + 1))
                values.append(update.value)
                log.batch(epoch, iteration, *update, rate / (epoch + 1))
                advance()
                is_moving = update.step_norm / scale > schedule.step_tolerance
                if not is_moving or len(values) == schedule.most_updates:
                    break
        log.end(update.step_norm, update.step_norm / scale, schedule.step_tolerance)
        return Descent(point, self._gradient.copy(), rate, values, squared_norms)

    def _batches(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        rows, size = kernel_input(rows, np.int64), self.schedule.batch_size
        return (rows[start : start + size] for start in range(0, len(rows), size))

    def _update(self, point: np.ndarray, batch: np.ndarray, rate: float) -> Update:
        """Move ``point`` in place."""
        checkpoint()
        value = self.objective(point, self._gradient, batch)
        if self.schedule.proximal is None or not math.isfinite(value):
            return Update(value, *descend(point, self._gradient, rate))

        def proximal_objective(trial: np.ndarray, gradient: np.ndarray) -> float:
            step = trial - point
            value = self.objective(trial, gradient, batch)
            gradient += step / rate
            return value + float(np.square(step).sum()) / (2 * rate)

        solver = QuasiNewton(point, self.schedule.proximal)
        for _ in solver.minimize(proximal_objective):
            pass
        step_norm = math.sqrt(np.square(solver.point - point).sum())
        point[:] = solver.point
        return Update(value, abs(self._gradient).max(), step_norm)


def skip_descent(schedule: Schedule, stream: Stream) -> None:
    """Advance the stream as a descent does that runs to its limit."""
    stream.skip(schedule.most_epochs * schedule.rows)
