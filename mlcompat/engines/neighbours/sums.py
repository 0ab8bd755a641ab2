"""Sums over training rows and neighbours, in order, since their last bits decide ties."""

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.neighbours.kernels import NONE


@kernel
def _moments(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((7, matrix.shape[1]))
    mean, spread, total, squares = sums[0], sums[1], sums[2], sums[3]
    low, high, unit = sums[4], sums[5], sums[6]
    for column in range(len(mean)):
        low[column], high[column] = np.inf, -np.inf
    for row, weight in enumerate(weights):
        for column in range(len(mean)):
            value = matrix[row, column]
            total[column] += weight if value == value else 0.0
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
    for row, weight in enumerate(weights):
        for column in range(len(mean)):
            value, share = matrix[row, column], weight / total[column]
            mean[column] += share * value if value == value else 0.0
            squares[column] += share * share if value == value else 0.0
    for column in range(len(mean)):
        # A power of two changes no digit, and keeps the squares of tiny values from vanishing.
        unit[column] = 2.0**500 if high[column] - low[column] < 1e-100 else 1.0
        mean[column] = low[column] if low[column] == high[column] else mean[column]
    for row, weight in enumerate(weights):
        for column in range(len(mean)):
            gap = (matrix[row, column] - mean[column]) * unit[column]
            spread[column] += weight * (gap * gap) if gap == gap else 0.0
    for column in range(len(mean)):
        variance = spread[column] / total[column] / (1 - squares[column])
        spread[column] = np.sqrt(variance) / unit[column] if 0 < variance < np.inf else 0.0
    return sums[:2]


def column_moments(matrix: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give weighted means and standard deviations, each over its column's values but for NaN."""
    moments = _moments(kernel_input(matrix), kernel_input(weights))
    return moments[0], moments[1]


@kernel
def _standardized(matrix: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    scaled = np.empty(matrix.shape)
    for row in range(len(matrix)):
        for column in range(len(mean)):
            unit = deviation[column] if deviation[column] else 1.0
            scaled[row, column] = (matrix[row, column] - mean[column]) / unit
    return scaled


def standardized(matrix: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """Centre and divide in one pass, since each fold does so. A deviation of 0 counts as 1."""
    return np.asarray(_standardized(*map(kernel_input, (matrix, mean, deviation))))


@kernel
def _class_shares(rows: np.ndarray, codes: np.ndarray, votes: np.ndarray, count: int) -> np.ndarray:
    shares = np.zeros((len(rows), count))
    for query in range(len(rows)):
        for rank in range(rows.shape[1]):
            if rows[query, rank] != NONE:
                shares[query, codes[query, rank]] += votes[query, rank]
        total = 0.0
        for code in range(count):
            total += shares[query, code]
        for code in range(count):
            shares[query, code] /= total
    return shares


def class_shares(rows: np.ndarray, codes: np.ndarray, votes: np.ndarray, count: int) -> np.ndarray:
    """Add the neighbours' votes by class, nearest first. A query without votes gets NaN."""
    rows, codes = kernel_input(rows, np.int64), kernel_input(codes, np.int64)
    return np.asarray(_class_shares(rows, codes, kernel_input(votes), count))


@kernel
def _add_outside(weights: np.ndarray, folds: np.ndarray, first: int, totals: np.ndarray) -> None:
    for row, weight in enumerate(weights):
        own = folds[row] - first
        for fold in range(len(totals)):
            totals[fold] += weight if fold != own else 0.0


def totals_outside(weights: np.ndarray, folds: np.ndarray, count: int) -> np.ndarray:
    """For each of ``count`` folds, numbered from 0, add up the weights of the other rows."""
    if (weights == weights[:1]).all():  # Then only their number matters.
        running = np.concatenate([[0], np.cumsum(weights)])
        return np.asarray(running[len(weights) - np.bincount(folds, minlength=count)])
    totals, rows = np.zeros(count), (kernel_input(weights), kernel_input(folds, np.int64))
    run_blocks(
        lambda at: _add_outside(*rows, at.start, totals[at]),
        split_into_blocks(count, 4 * len(weights)),
    )
    return totals
