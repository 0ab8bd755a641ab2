"""Normal distributions.

One pass gathers each class's weighted sums about one of its own values, which keeps them accurate
far from zero (Chan, Golub and LeVeque, 1983). A fold's training sums follow by subtraction.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import NARROW, fma, load, splat, store, where_less
from mlcompat.core.pool import cut, run_blocks, sum_blocks
from mlcompat.engines.naive_bayes.rows import CANCELLATION, Folds, Sample, row_numbers
from mlcompat.stats.moments import mean_and_deviation

# The sums of a class: of w, w², w·d and w·d², where d is a value less its origin.
_WEIGHT, _SQUARED_WEIGHT, _FIRST, _SECOND = range(4)
# The terms of a log density: -2 ln f = ((x - mean) * precision)² + constant.
_MEAN, _PRECISION, _CONSTANT = range(3)
_LOG_TAU = math.log(2 * math.pi)
_UNDERFLOW = 1e-250  # A smaller sum of squares may have lost terms.
_WORK_PER_ENTRY = 10


class Normals(NamedTuple):
    """Classes by predictors; NaN where a class has no value."""

    means: np.ndarray
    deviations: np.ndarray

    def add_scores(self, X: np.ndarray, scores: np.ndarray) -> None:
        terms = _terms(kernel_input(self.means), kernel_input(self.deviations))
        blocks = cut(len(X), X.shape[1] * (_WORK_PER_ENTRY + len(terms)))
        run_blocks(lambda block: _add_scores(X, row_numbers(block), terms, scores), blocks)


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
    terms = _terms(*map(kernel_input, _moments(origins, sums, sample.X.shape[1])))

    def add(block: slice) -> None:
        starts, trains = folds.starts[1:][block.start : block.stop + 1], folds.trains[1:][block]
        _add_fold_scores(*sample[:3], folds.order, starts, trains, origins, sums, terms, scores)

    work = sample.X.size / len(folds.tested) * (2 * _WORK_PER_ENTRY + sample.classes)
    run_blocks(add, cut(len(folds.tested), work + 8 * sums.size))


def _class_sums(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Give the origins and the sums, both with the predictors filled up to whole vectors."""
    origins = _first_values(sample.X, sample.y, sample.classes)

    def sums_of(block: slice) -> np.ndarray:
        sums = np.zeros((sample.classes, 4, origins.shape[1]))
        _add_sums(*sample[:3], row_numbers(block), origins, sums)
        return sums

    blocks = cut(len(sample.X), sample.X.shape[1] * _WORK_PER_ENTRY, multiple=16 * sample.classes)
    return origins, sum_blocks(sums_of, blocks)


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


@kernel
def _add_sums(
    X: np.ndarray,
    y: np.ndarray,
    shares: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    sums: np.ndarray,
) -> None:
    """A row's last vector runs on into the next row; those lanes end up in the sums' filling."""
    flat, columns, last = X.reshape(-1), X.shape[1], np.zeros(NARROW)
    for row in rows:
        k, share = y[row], shares[row]
        for j in range(0, columns, NARROW):
            at = row * columns + j
            if at + NARROW <= len(flat):
                values = load(flat, (at,), NARROW)
            else:
                for lane in range(len(flat) - at):
                    last[lane] = flat[at + lane]
                values = load(last, (0,), NARROW)
            offset = values - load(origins, (k, j), NARROW)
            weight = where_less(offset, np.inf, share, 0.0)
            offset = where_less(offset, np.inf, offset, 0.0)
            _accumulate(sums, (k, _WEIGHT, j), weight)
            _accumulate(sums, (k, _SQUARED_WEIGHT, j), weight * weight)
            _accumulate(sums, (k, _FIRST, j), weight * offset)
            _accumulate(sums, (k, _SECOND, j), weight * offset * offset)


@inlined
def _accumulate(sums: np.ndarray, index: tuple[int, int, int], values: np.ndarray) -> None:
    store(sums, index, load(sums, index, NARROW) + values)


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
    terms[k, j, _MEAN], terms[k, j, _PRECISION] = mean, 1 / deviation
    terms[k, j, _CONSTANT] = 2 * math.log(deviation) + _LOG_TAU


@kernel
def _terms(means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    classes, columns = means.shape
    terms = np.empty((classes, columns, 3))
    for k in range(classes):
        for j in range(columns):
            _set_terms(terms, k, j, means[k, j], deviations[k, j])
    return terms


@kernel
def _add_scores(X: np.ndarray, rows: np.ndarray, terms: np.ndarray, scores: np.ndarray) -> None:
    """Take a row in each lane, so that every sum runs over the predictors in order."""
    columns = X.shape[1]
    tile, results = np.zeros((columns, NARROW)), np.zeros(NARROW)
    for start in range(0, len(rows), NARROW):
        lanes = min(NARROW, len(rows) - start)
        for lane in range(lanes):
            row = np.uint64(rows[start + lane])
            for j in range(columns):
                tile[j, lane] = X[row, j]
        for k in range(len(terms)):
            summed = splat(0.0, NARROW)
            for j in range(columns):
                z = (load(tile, (j, 0), NARROW) - terms[k, j, _MEAN]) * terms[k, j, _PRECISION]
                term = fma(z, z, terms[k, j, _CONSTANT])
                summed = summed + where_less(-np.inf, term, term, 0.0)  # NaN adds nothing.
            store(results, (0,), summed)
            for lane in range(lanes):
                scores[rows[start + lane], k] -= 0.5 * results[lane]


@kernel
def _add_fold_scores(
    X: np.ndarray,
    y: np.ndarray,
    shares: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    trains: np.ndarray,
    origins: np.ndarray,
    sums: np.ndarray,
    whole_terms: np.ndarray,
    scores: np.ndarray,
) -> None:
    for fold in range(len(trains)):
        rows, part = order[starts[fold] : starts[fold + 1]], np.zeros(sums.shape)
        _add_sums(X, y, shares, rows, origins, part)
        terms, is_sound = whole_terms.copy(), True
        for k in range(len(sums)):
            for j in range(X.shape[1] if trains[fold, k] else 0):
                if part[k, _WEIGHT, j]:
                    shift, deviation = _moments_without(sums, part, k, j)
                    _set_terms(terms, k, j, origins[k, j] + shift, deviation)
                is_sound &= not np.isnan(terms[k, j, _PRECISION])
        if is_sound:
            _add_scores(X, rows, terms, scores)
        else:
            for row in rows:
                scores[row, 0] = np.nan
