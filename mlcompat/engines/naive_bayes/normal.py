"""Normal distributions.

One pass gathers each class's weighted sums about one of its own values, which keeps them accurate
far from zero (Chan, Golub and LeVeque, 1983). A fold's training sums follow by subtraction.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    Vector,
    fma,
    load_vector,
    splat,
    store_vector,
    total,
    where_less,
)
from mlcompat.core.pool import run_blocks, split_into_blocks, sum_blocks
from mlcompat.engines.naive_bayes.rows import CANCELLATION, Folds, Sample, row_numbers
from mlcompat.stats.moments import mean_and_deviation

# The sums of a class: of w, w², w·d and w·d², where d is a value less its origin.
_WEIGHT, _SQUARED_WEIGHT, _FIRST, _SECOND = range(4)
# The terms of a log density: -2 ln f = ((x - mean) * precision)² + constant.
_MEAN, _PRECISION, _CONSTANT = range(3)
_LOG_TAU = math.log(2 * math.pi)
_UNDERFLOW = 1e-250  # A smaller sum of squares may have lost terms.
_WORK_PER_ENTRY = 10
_SUMS_IN_CACHE = 2**16


class Batch(NamedTuple):
    """Row numbers, in ascending order, each with the slot that holds its sums or its terms."""

    rows: np.ndarray
    slots: np.ndarray

    @classmethod
    def whole(cls, count: int) -> Self:
        return cls(row_numbers(slice(0, count)), kernel_input(np.zeros(count, np.int64), np.int64))

    def part(self, block: slice) -> "Batch":
        return Batch(self.rows[block], self.slots[block])


class Normals(NamedTuple):
    """Classes by predictors; NaN where a class has no value."""

    means: np.ndarray
    deviations: np.ndarray

    def add_scores(self, X: np.ndarray, scores: np.ndarray) -> None:
        terms = _terms(kernel_input(self.means), kernel_input(self.deviations))
        _score(X, Batch.whole(len(X)), terms[None], scores)


def fit(sample: Sample) -> Normals:
    """Give weighted means and unbiased deviations; a constant has a deviation of exactly 0."""
    origins, sums = _class_sums(sample)
    means, deviations = _moments(origins, sums, sample.X.shape[1])
    has_values = sums[:, _WEIGHT, : means.shape[1]] > 0
    for k, j in np.argwhere(has_values & np.isnan(deviations)):
        rows = (sample.y == k) & ~np.isnan(sample.X[:, j])
        mean, deviation = mean_and_deviation(sample.X[rows, j, None], sample.shares[rows])
        means[k, j], deviations[k, j] = mean[0], deviation[0]
    return Normals(means, deviations)


def add_out_of_fold_scores(sample: Sample, folds: Folds, scores: np.ndarray) -> None:
    """Score each fold by the other rows. A fold that needs a fit of its own gets NaN."""
    origins, sums = _class_sums(sample)
    columns = sample.X.shape[1]
    whole_terms = _terms(*map(kernel_input, _moments(origins, sums, columns)))
    # Taking many folds at once lets the rows be read in their order, which memory is quick at.
    step = max(_SUMS_IN_CACHE // sums.size, 1)
    for first in range(1, len(folds.trains), step):
        trains = folds.trains[first : first + step]
        rows = np.flatnonzero((first <= folds.of_row) & (folds.of_row < first + step))
        batch = Batch(
            *(kernel_input(each, np.int64) for each in (rows, folds.of_row[rows] - first))
        )
        parts = _sums(sample, batch, origins, len(trains))
        terms = whole_terms[None].repeat(len(trains), axis=0)
        is_lost = _leave_out(origins, sums, parts, trains, columns, terms)
        _score(sample.X, batch, terms, scores)
        if is_lost.any():
            scores[rows[is_lost[batch.slots]]] = np.nan


def _class_sums(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Give the origins and the sums, both with the predictors filled up to whole vectors."""
    origins = _first_values(sample.X, sample.y, sample.classes)
    return origins, _sums(sample, Batch.whole(len(sample.X)), origins, 1)[0]


def _sums(sample: Sample, batch: Batch, origins: np.ndarray, slots: int) -> np.ndarray:
    def sums_of(block: slice) -> np.ndarray:
        sums = np.zeros((slots, sample.classes, 4, origins.shape[1]))
        _add_sums(sample.X, sample.y, sample.shares, *batch.part(block), origins, sums)
        return sums

    # A block is long enough to be worth sums of its own.
    work, shortest = sample.X.shape[1] * _WORK_PER_ENTRY, 32 * slots * sample.classes
    return sum_blocks(sums_of, split_into_blocks(len(batch.rows), work, shortest) or [slice(0)])


def _score(X: np.ndarray, batch: Batch, terms: np.ndarray, scores: np.ndarray) -> None:
    blocks = split_into_blocks(
        len(batch.rows), X.shape[1] * (_WORK_PER_ENTRY + 2 * scores.shape[1])
    )
    run_blocks(lambda block: _add_scores(X, *batch.part(block), terms, scores), blocks)


@kernel
def _first_values(X: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    rows, columns = X.shape
    firsts = np.full((classes, -(-columns // NARROW) * NARROW), np.nan)
    lacking = np.full(classes, columns)
    for row in range(rows):
        k = y[row]
        for j in range(columns if lacking[k] else 0):
            if np.isnan(firsts[k, j]) and not np.isnan(X[row, j]):
                firsts[k, j] = X[row, j]
                lacking[k] -= 1
    return firsts


@subroutine
def _vector(flat: np.ndarray, at: int, spare: np.ndarray) -> Vector:
    """Read on past the end of a row, as those lanes meet only NaN, but not past the last row."""
    if at + NARROW <= len(flat):
        return load_vector(flat, (at,), NARROW)
    for lane in range(len(flat) - at):
        spare[lane] = flat[at + lane]
    return load_vector(spare, (0,), NARROW)


@kernel
def _add_sums(
    X: np.ndarray,
    y: np.ndarray,
    shares: np.ndarray,
    rows: np.ndarray,
    slots: np.ndarray,
    origins: np.ndarray,
    sums: np.ndarray,
) -> None:
    flat, columns, spare = X.reshape(-1), X.shape[1], np.zeros(NARROW)
    for position, row in enumerate(rows):
        slot, k, share = slots[position], y[row], shares[row]
        for j in range(0, columns, NARROW):
            offset = _vector(flat, row * columns + j, spare) - load_vector(origins, (k, j), NARROW)
            weight = where_less(offset, np.inf, share, 0.0)
            offset = where_less(offset, np.inf, offset, 0.0)
            _accumulate(sums, (slot, k, _WEIGHT, j), weight)
            _accumulate(sums, (slot, k, _SQUARED_WEIGHT, j), weight * weight)
            _accumulate(sums, (slot, k, _FIRST, j), weight * offset)
            _accumulate(sums, (slot, k, _SECOND, j), weight * offset * offset)


@inlined
def _accumulate(sums: np.ndarray, index: tuple[int, ...], values: Vector) -> None:
    store_vector(sums, index, load_vector(sums, index, NARROW) + values)


@subroutine
def _moments_without(sums: np.ndarray, part: np.ndarray, k: int, j: int) -> tuple[float, float]:
    """Give the mean offset and the deviation of ``sums - part``; NaN if digits were lost."""
    weight = sums[k, _WEIGHT, j] - part[k, _WEIGHT, j]
    first = sums[k, _FIRST, j] - part[k, _FIRST, j]
    shift = first / weight
    spread = sums[k, _SECOND, j] - part[k, _SECOND, j] - first * shift
    divisor = weight - (sums[k, _SQUARED_WEIGHT, j] - part[k, _SQUARED_WEIGHT, j]) / weight
    has_weight = min(weight, divisor) > CANCELLATION * sums[k, _WEIGHT, j]
    has_spread = spread > max(CANCELLATION * sums[k, _SECOND, j], _UNDERFLOW)
    return shift, math.sqrt(spread / divisor) if has_weight and has_spread else np.nan


@kernel
def _moments(origins: np.ndarray, sums: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
    means, deviations = np.empty((len(sums), columns)), np.empty((len(sums), columns))
    nothing = np.zeros(sums.shape)
    for k in range(len(sums)):
        for j in range(columns):
            shift, deviations[k, j] = _moments_without(sums, nothing, k, j)
            means[k, j] = origins[k, j] + shift
    return means, deviations


@subroutine
def _set_terms(terms: np.ndarray, k: int, j: int, mean: float, deviation: float) -> None:
    terms[k, _MEAN, j], terms[k, _PRECISION, j] = mean, 1 / deviation
    terms[k, _CONSTANT, j] = 2 * math.log(deviation) + _LOG_TAU


@kernel
def _terms(means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    classes, columns = means.shape
    terms = np.full((classes, 3, -(-columns // NARROW) * NARROW), np.nan)
    for k in range(classes):
        for j in range(columns):
            _set_terms(terms, k, j, means[k, j], deviations[k, j])
    return terms


@kernel
def _leave_out(
    origins: np.ndarray,
    sums: np.ndarray,
    parts: np.ndarray,
    trains: np.ndarray,
    columns: int,
    terms: np.ndarray,
) -> np.ndarray:
    """Take each fold's part of the sums out of its terms; mark the folds that lose digits."""
    is_lost = np.zeros(len(parts), np.bool_)
    for fold in range(len(parts)):
        for k in range(len(sums)):
            for j in range(columns if trains[fold, k] else 0):
                if parts[fold, k, _WEIGHT, j]:
                    shift, deviation = _moments_without(sums, parts[fold], k, j)
                    _set_terms(terms[fold], k, j, origins[k, j] + shift, deviation)
                is_lost[fold] |= np.isnan(terms[fold, k, _PRECISION, j])
    return is_lost


@kernel
def _add_scores(
    X: np.ndarray, rows: np.ndarray, slots: np.ndarray, terms: np.ndarray, scores: np.ndarray
) -> None:
    flat, columns, spare = X.reshape(-1), X.shape[1], np.zeros(NARROW)
    for position, row in enumerate(rows):
        slot = slots[position]
        for k in range(terms.shape[1]):
            summed = splat(0.0, NARROW)
            for j in range(0, columns, NARROW):
                z = _vector(flat, row * columns + j, spare) - load_vector(
                    terms, (slot, k, _MEAN, j), NARROW
                )
                z = z * load_vector(terms, (slot, k, _PRECISION, j), NARROW)
                term = fma(z, z, load_vector(terms, (slot, k, _CONSTANT, j), NARROW))
                summed = summed + where_less(-np.inf, term, term, 0.0)  # NaN adds nothing.
            scores[np.uint64(row), k] -= 0.5 * total(summed)
