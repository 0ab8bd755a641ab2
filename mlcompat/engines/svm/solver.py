"""The dual problem of a support vector machine, solved on MATLAB's path.

With c = signs * alpha it minimises c·K·c / 2 + linear·alpha, each alpha between 0 and its box. SMO
keeps sum(c) as it was at the start. ISDA has no such constraint, and adds an offset to K.
"""

import math
from collections.abc import Callable, Iterator
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.simd import aligned_zeros
from mlcompat.core.errors import FitError
from mlcompat.core.pool import checkpoint
from mlcompat.engines.svm import solver_kernels as kernels
from mlcompat.engines.svm.cache import Budget, RowCache, load_all_rows, load_rows
from mlcompat.engines.svm.decisions import Expansion
from mlcompat.engines.svm.kernel import Form, Kernel, evaluate
from mlcompat.engines.svm.rows import fill_diagonal, work_per_value
from mlcompat.engines.svm.solver_table import (
    COEFFICIENT,
    DIAGONAL,
    FALL,
    FALL_DIAGONAL,
    FIELDS,
    HIGH,
    LOW,
    RESIDUAL,
    RISE,
    TARGET,
    Measures,
    Settings,
    fill_violations,
    measure,
)

_CLIPPING_MARGIN = 1e-12
_WORK_PER_CALL = 2e8  # This counts multiply-adds, as if no row were cached.
# Such data leaves the fast caches, so its rows pay in batches, though some will go unused.
_LEAST_BATCHED_SIZE, _LEAST_BATCHED_FEATURES = 100_000, 64
_BATCH = 64
_DIAGONAL_BLOCK = 64
_LARGEST_VALUE = 1e300


class Problem(NamedTuple):
    """There are one or two unknowns for each row of X; unknown i belongs to row i % len(X)."""

    X: np.ndarray
    kernel: Kernel
    signs: np.ndarray
    linear: np.ndarray
    boxes: np.ndarray


class State(NamedTuple):
    """All that a solver needs to go on. A gradient that is absent is computed from alpha."""

    alpha: np.ndarray
    gradient: np.ndarray | None = None
    iterations: int = 0


class Tolerances(NamedTuple):
    """A tolerance of 0 turns its test off. ``iterations`` limits the state's count."""

    delta_gradient: float = 0
    gap: float = 0
    kkt: float = 0
    iterations: int = 10**6


class Method(IntEnum):
    SMO = 0
    ISDA = 1


class Reason(Enum):
    DELTA_GRADIENT = kernels.MET_DELTA_GRADIENT
    GAP = kernels.MET_GAP
    KKT = kernels.MET_KKT
    LIMIT = kernels.PAUSED


class Report(NamedTuple):
    state: State
    bias: float
    objective: float
    gap: float
    delta_gradient: float
    kkt_violation: float
    reason: Reason | None  # None while the solver goes on.


def solve(
    problem: Problem,
    tolerances: Tolerances,
    start: State | None = None,
    *,
    method: Method = Method.SMO,
    every: int = 0,
    cache_bytes: float = 1e9,
    clips: bool = True,
    advance: Callable[[int], object] | None = None,
) -> Iterator[Report]:
    """Yield a report at each multiple of ``every`` iterations, and one at the end.

    ``advance`` is told, many times a second, how many more iterations are done.
    """
    start = start or State(np.zeros(len(problem.signs)))
    settings = _settings(problem, tolerances, method, clips)
    at_once = math.ceil(_WORK_PER_CALL / (len(problem.signs) * work_per_value(problem.X)))
    with Budget(cache_bytes) as budget:
        run = _Run(problem, settings, start, budget)
        count = 0 if every else at_once
        while True:
            before = run.iterations
            reason = run.iterate(int(min(before + count, tolerances.iterations)))
            if advance:
                advance(run.iterations - before)
            if reason is not Reason.LIMIT or run.iterations >= tolerances.iterations:
                break
            if every and run.iterations % every == 0:
                yield run.report(None)
            count = min(at_once, every - run.iterations % every) if every else at_once
    yield run.report(reason)


def _settings(problem: Problem, tolerances: Tolerances, method: Method, clips: bool) -> Settings:
    is_isda = method is Method.ISDA
    return Settings(
        is_isda,
        offset=float(problem.kernel.offset) if is_isda else 0.0,
        margin=_CLIPPING_MARGIN if clips else 0.0,
        delta_gradient=float(tolerances.delta_gradient),
        gap=float(tolerances.gap),
        kkt=float(tolerances.kkt),
        period=math.isqrt(len(problem.signs)) + 1,
    )


def _new_cache(X: np.ndarray, kernel: Kernel, size: float) -> RowCache:
    count, features = X.shape
    is_wide = X.size >= _LEAST_BATCHED_SIZE and features >= _LEAST_BATCHED_FEATURES
    cache = RowCache.of(X, kernel, size, is_deferred=is_wide or callable(kernel.form))
    # With so many features, most rows tend to become support vectors.
    if is_wide and not callable(kernel.form) and count <= min(2 * features, len(cache.rows)):
        load_all_rows(cache)
    return cache


class _Run:
    """A problem's unknowns, in the table that the kernels work on."""

    def __init__(self, problem: Problem, settings: Settings, start: State, budget: Budget) -> None:
        self.problem, self.settings, self.iterations = problem, settings, int(start.iterations)
        cache = _new_cache(problem.X, problem.kernel, budget.share())
        self.budget, self.cache = budget, cache
        count, width = len(problem.X), cache.rows.shape[1]
        table = aligned_zeros(FIELDS, len(problem.signs) // count, width)
        self.table, self.unpadded = table.reshape(len(table), -1), table[:, :, :count]
        signs, boxes = problem.signs, problem.boxes * problem.signs
        self._set(COEFFICIENT, signs * start.alpha)
        self._set(LOW, np.minimum(boxes, 0))
        self._set(HIGH, np.maximum(boxes, 0))
        self._set(TARGET, -signs * problem.linear)
        self.unpadded[DIAGONAL] = _diagonal(problem.kernel, cache)
        table[RISE] = np.where(table[COEFFICIENT] < table[HIGH], 0, -np.inf)
        table[FALL] = np.where(table[COEFFICIENT] > table[LOW], 0, np.inf)
        table[FALL_DIAGONAL] = table[DIAGONAL] + table[FALL]
        if start.gradient is None:
            self.unpadded[RESIDUAL] = self.unpadded[TARGET] - self._kernel_sums(cache.X)
        else:
            self._set(RESIDUAL, -signs * start.gradient)

    def _set(self, field: int, values: np.ndarray) -> None:
        self.unpadded[field] = values.reshape(self.unpadded.shape[1:])

    def _kernel_sums(self, X: np.ndarray) -> np.ndarray | float:
        coefficients = self.unpadded[COEFFICIENT].sum(axis=0)
        used = np.flatnonzero(coefficients)
        if not len(used):
            return 0.0
        bias = self.settings.offset * coefficients.sum()
        return Expansion.of(self.problem.kernel, X[used], coefficients[used], bias).decisions(X)

    def iterate(self, stop: int) -> Reason:
        """Iterate until a tolerance is met, or up to the count ``stop``."""
        steps = kernels.isda if self.settings.is_isda else kernels.smo
        self.cache = cache = self.cache.within(self.budget.share())
        while True:
            checkpoint()
            self.iterations, outcome = steps(
                cache, self.table, self.settings, self.iterations, stop
            )
            if outcome < 0:
                break
            load_rows(cache, self.problem.kernel, outcome, self._likely_rows())
        if not np.isfinite(self.unpadded[RESIDUAL]).all():
            raise FitError("The SVM's gradient overflowed. Standardize the data, or lower the box.")
        return Reason(outcome)

    def _likely_rows(self) -> np.ndarray:
        """Guess which rows will be needed next: those farthest from the optimum's conditions."""
        count = min(_BATCH - 1, len(self.cache.rows) // 4, 7 + self.iterations // 2)
        scores = np.empty(len(self.cache.ledger.slots))
        fill_violations(self.table, self.settings, self.cache.ledger.slots, scores)
        violators = np.flatnonzero(scores > 0)
        if len(violators) <= count:
            return violators
        return violators[np.argpartition(-scores[violators], count)[:count]]

    def report(self, reason: Reason | None) -> Report:
        alpha = np.abs(self.unpadded[COEFFICIENT]).ravel()
        gradient = -self.problem.signs * self.unpadded[RESIDUAL].ravel()
        state = State(alpha, gradient, self.iterations)
        measures: Measures = measure(self.table, self.settings)
        return Report(state, *measures, reason)


def _diagonal(kernel: Kernel, cache: RowCache) -> np.ndarray:
    X = cache.X
    if callable(kernel.form):
        blocks = np.split(X, range(_DIAGONAL_BLOCK, len(X), _DIAGONAL_BLOCK))
        return np.concatenate([evaluate(kernel.form, each, each).diagonal() for each in blocks])
    if kernel.form is Form.GAUSSIAN:
        return np.ones(len(X))
    diagonal = np.empty(cache.rows.shape[1])
    fill_diagonal(cache.basis, diagonal)
    # No value of a built-in kernel is larger than the largest on its diagonal.
    if not diagonal.max() < _LARGEST_VALUE:
        raise FitError(
            "The kernel's values are not finite. Standardize the predictors, or raise the "
            "kernel's scale."
        )
    return diagonal[: len(X)]
