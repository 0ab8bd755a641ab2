"""Weighted means and standard deviations. The sums run row by row, so every CPU agrees."""

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input


def mean_and_deviation(matrix: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give them for each column, over its values that are not NaN.

    Equal weights give the divisor n - 1, and a constant column has the deviation 0.
    """
    shares = weights / weights.sum()
    moments = _moments(kernel_input(matrix), kernel_input(shares), np.square(shares).sum())
    return moments[0], moments[1]


def standardized(matrix: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """Centre and divide each column. A deviation of 0 counts as 1."""
    units = np.where(deviation == 0, 1.0, deviation)
    return np.asarray(_standardized(kernel_input(matrix), kernel_input(mean), kernel_input(units)))


@kernel
def _moments(matrix: np.ndarray, shares: np.ndarray, squared_shares: float) -> np.ndarray:
    sums = np.zeros((7, matrix.shape[1]))
    mean, spread, low, high, gaps, total, squares = (
        sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6],
    )  # fmt: skip
    for column in range(len(mean)):
        low[column], high[column] = np.inf, -np.inf
    for row, share in enumerate(shares):
        for column in range(len(mean)):
            value = matrix[row, column]
            mean[column] += share * value if value == value else 0.0
            gaps[column] += value != value
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
    # Dividing by the range keeps the squares of tiny values from vanishing.
    span = high
    for column in range(len(mean)):
        total[column], squares[column] = 1.0, squared_shares
        if gaps[column]:
            total[column] = squares[column] = 0.0
            for row, share in enumerate(shares):
                if matrix[row, column] == matrix[row, column]:
                    total[column] += share
                    squares[column] += share * share
        is_constant = low[column] == high[column]
        mean[column] = low[column] if is_constant else mean[column] / total[column]
        span[column] = high[column] - low[column] if high[column] > low[column] else 1.0
    for row, share in enumerate(shares):
        for column in range(len(mean)):
            centred = (matrix[row, column] - mean[column]) / span[column]
            spread[column] += share * centred * centred if centred == centred else 0.0
    for column in range(len(mean)):
        freedom = total[column] - squares[column] / total[column]
        spread[column] = span[column] * np.sqrt(spread[column] / (freedom if freedom > 0 else 1.0))
    return sums[:2]


@kernel
def _standardized(matrix: np.ndarray, mean: np.ndarray, units: np.ndarray) -> np.ndarray:
    scaled = np.empty(matrix.shape)
    for row in range(len(matrix)):
        for column in range(len(mean)):
            scaled[row, column] = (matrix[row, column] - mean[column]) / units[column]
    return scaled
