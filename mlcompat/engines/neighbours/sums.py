"""Sums over training rows, in row order, since their last bits decide ties."""

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.core.pool import cut, run_blocks


@kernel
def _moments(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((7, matrix.shape[1]))
    mean, spread, total, squares, low, high, unit = [sums[each] for each in range(7)]
    low[:], high[:] = np.inf, -np.inf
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
    run_blocks(lambda at: _add_outside(*rows, at.start, totals[at]), cut(count, 4 * len(weights)))
    return totals
