"""Mini-batch descent on any objective that is a mean over rows, and the tuning of its rate."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from mlcompat.core.errors import FitError, warn
from mlcompat.core.jit import kernel_input
from mlcompat.core.pool import checkpoint
from mlcompat.core.progress import progress
from mlcompat.solvers.kernels import descend
from mlcompat.solvers.logs import StochasticLog
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings
from mlcompat.stats.stream import Stream, current_stream

_FIRST_RATE = 0.1
_MOST_RESERVED_PASSES = 1000
_GLANCED_ROWS = 500
_CLEAR_GAIN = 0.1
_ATTEMPTS = 8
_DIVERGED = 100


class RowObjective(Protocol):
    def __call__(
        self, point: np.ndarray, gradient: np.ndarray | None, rows: np.ndarray, divisor: int
    ) -> float:
        """Give the rows' summed loss over ``divisor``, plus any penalty; fill in the gradient."""

    def overshot(self, start: np.ndarray, end: np.ndarray) -> bool:
        """Tell whether ``end`` is worse than ``start`` in a way that the value does not show."""


class Schedule(NamedTuple):
    rate: float | str  # Or "auto".
    batch_size: int
    pass_limit: int
    iteration_limit: int
    step_tolerance: float
    tuning_trials: int
    tuning_rows: int
    per_batch: Settings | None  # L-BFGS on each batch, in place of one gradient step.

    def passes(self, rows: int) -> int:
        return min(self.pass_limit, -(-self.iteration_limit // -(-rows // self.batch_size)))


class Draws(NamedTuple):
    """A fit's random numbers, taken up front so that fits can run side by side."""

    subset: np.ndarray
    tuning: Stream
    passes: Stream


class Descent(NamedTuple):
    point: np.ndarray
    gradient: np.ndarray
    rate: float
    values: list[float]  # Of each batch, before its update; likewise the next.
    squared_norms: list[float]


def draw(schedule: Schedule, rows: int) -> Draws:
    """Consume the global stream as MATLAB does in a fit that runs to its limit."""
    size = min(schedule.tuning_rows, rows) if schedule.rate == "auto" else 0
    subset = current_stream().sample(rows, size)
    tuning = current_stream().reserve(size * (schedule.tuning_trials + 3))
    shuffles = min(schedule.passes(rows), _MOST_RESERVED_PASSES) + 1
    return Draws(kernel_input(subset, np.int64), tuning, current_stream().reserve(rows * shuffles))


class StochasticSolver:
    def __init__(
        self,
        objective: RowObjective,
        rows: int,
        start: np.ndarray,
        schedule: Schedule,
        draws: Draws,
        log: StochasticLog,
    ) -> None:
        self.objective, self.rows, self.start = objective, rows, start
        self.schedule, self.draws, self.log = schedule, draws, log
        self.gradient = np.zeros_like(start)

    @np.errstate(all="ignore")  # A rate may overflow; the scores tell.
    def minimize(self) -> Descent:
        """Descend, and make sure that the end is no worse than the start."""
        if math.isinf(self._score(self.start, self._every(self._stride(_GLANCED_ROWS)))):
            raise FitError("The objective is not finite at the start; scale the data down.")
        if not isinstance(self.schedule.rate, str):
            descent = self._descend(self.schedule.rate)
            _report_given_rate(descent.rate, *self._before_and_after(descent.point))
            return descent
        rate = tuned = self._tune()
        best, best_gain = None, 0.0
        for retry in range(1, _ATTEMPTS + 1):
            descent = self._descend(rate)
            before, after = self._before_and_after(descent.point)
            if before - after >= best_gain:
                best, best_gain = descent, before - after
                if not self.objective.overshot(self.start, descent.point):
                    break
            elif best is not None:  # A lower rate only learns less, so that was no overshoot.
                break
            rate /= 4**retry
        if best is None:
            warn("No learning rate improved on the initial weights, so they are kept.")
        elif best.rate != tuned:
            warn(
                f"At the tuned learning rate {tuned:g} the fit ended worse than it began, "
                f"so it was done again at the lower rate {best.rate:g}."
            )
        return best or descent._replace(point=self.start)

    def _before_and_after(self, end: np.ndarray) -> tuple[float, float]:
        """Score start and end on some rows; without a clear gain, on all that are affordable."""
        affordable = self.schedule.iteration_limit * self.schedule.batch_size // 5
        strides = {self._stride(_GLANCED_ROWS), self._stride(max(affordable, _GLANCED_ROWS))}
        for stride in sorted(strides, reverse=True):
            rows = self._every(stride)
            before, after = self._score(self.start, rows), self._score(end, rows)
            if after < before - _CLEAR_GAIN * abs(before):
                break
        return before, after

    def _stride(self, count: int) -> int:
        return max(self.rows // count, 1)

    def _every(self, stride: int) -> np.ndarray:
        return kernel_input(np.arange(0, self.rows, stride), np.int64)

    def _score(self, point: np.ndarray, rows: np.ndarray) -> float:
        value = self.objective(point, None, rows, len(rows))
        return value if math.isfinite(value) else math.inf

    def _batches(self, order: np.ndarray) -> Iterator[np.ndarray]:
        order, size = kernel_input(order, np.int64), self.schedule.batch_size
        return (order[start : start + size] for start in range(0, len(order), size))

    def _update(self, point: np.ndarray, batch: np.ndarray, rate: float) -> tuple[float, ...]:
        """Move ``point``; give the value and gradient norm from before, and the step's norm."""
        checkpoint()
        size = self.schedule.batch_size
        value = self.objective(point, self.gradient, batch, size)
        if self.schedule.per_batch is None or not math.isfinite(value):
            return value, *descend(point, self.gradient, rate)

        def tethered(trial: np.ndarray, gradient: np.ndarray) -> float:
            moved = trial - point
            value = self.objective(trial, gradient, batch, size)
            gradient += moved / rate
            return value + float(moved @ moved) / (2 * rate)

        solver = QuasiNewton(point, self.schedule.per_batch)
        for _ in solver.minimize(tethered):
            pass
        return value, abs(self.gradient).max(), descend(point, point - solver.point, 1.0)[1]

    def _tune(self) -> float:
        subset, stream = self.draws.subset, self.draws.tuning
        count = self.schedule.tuning_trials + 2
        first, _, *orders = (subset[stream.permutation(len(subset))] for _ in range(count))

        def trial(rate: float, order: np.ndarray) -> float:
            point = self.start.copy()
            for batch in self._batches(order):
                self._update(point, batch, rate)
            return self._score(point, subset)

        baseline = (trial(_FIRST_RATE, first), _FIRST_RATE)
        bests = list(_improvements(trial, baseline, 2.0, orders))
        if bests[-1] == baseline:
            bests = list(_improvements(trial, baseline, 0.5, orders))
        self.log.tuning(bests, len(subset))
        return bests[-1][1]

    def _descend(self, rate: float) -> Descent:
        schedule, stream = self.schedule, self.draws.passes.copy()
        descent = Descent(self.start.copy(), np.empty(0), rate, [], [])
        scale = max(1.0, float(np.linalg.norm(self.start)))
        batches = (
            (lap, batch)
            for lap in range(schedule.pass_limit)
            for batch in self._batches(stream.permutation(self.rows))
        )
        total = schedule.pass_limit * -(-self.rows // schedule.batch_size)
        total = min(total, schedule.iteration_limit)
        self.log.begin(schedule.per_batch is not None, schedule.batch_size, schedule.pass_limit)
        with progress("mini-batches", total, shown=not self.log.verbose) as advance:
            for iteration, (lap, batch) in zip(range(total), batches, strict=False):
                descent.squared_norms.append(descent.point @ descent.point)
                value, gradient_norm, step = self._update(descent.point, batch, rate / (lap + 1))
                descent.values.append(value)
                self.log.batch(lap, iteration, value, gradient_norm, step, rate / (lap + 1))
                advance()
                if not step / scale > schedule.step_tolerance:
                    break
        self.log.end(step, step / scale, schedule.step_tolerance)
        return descent._replace(gradient=self.gradient.copy())


def _improvements(
    trial: Callable[[float, np.ndarray], float],
    best: tuple[float, float],
    factor: float,
    orders: Iterable[np.ndarray],
) -> Iterator[tuple[float, float]]:
    """Keep multiplying the best rate; yield the best score and rate after each trial."""
    for order in orders:
        rate = factor * best[1]
        score = trial(rate, order)
        if score < best[0] or (factor < 1 and math.isinf(best[0])):
            best = (score, rate)
        yield best


def _report_given_rate(rate: float, before: float, after: float) -> None:
    story = (
        f"With InitialLearningRate={rate:g} the objective went from {before:.4g} to {after:.4g}; "
        "use a lower rate, or 'auto'."
    )
    if after > before + _DIVERGED * max(abs(before), 1):
        raise FitError(f"The fit diverged. {story}")
    if after > before:
        warn(f"The fit ended worse than it began. {story}")
