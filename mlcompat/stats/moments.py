"""Weighted means and standard deviations, with the same bits on every CPU."""

import numpy as np


def mean_and_deviation(matrix: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted, by column; equal weights give the divisor n - 1, and a constant column 0."""
    shares = weights / weights.sum()
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    mean = np.where(low == high, low, _column_sums(shares[:, None] * matrix))
    span = np.where(low == high, 1, high - low)  # Or the squares of tiny values would vanish.
    centred = matrix - mean
    centred /= span
    spread = _column_sums(shares[:, None] * centred * centred)
    return mean, span * np.sqrt(spread / (1 - np.square(shares).sum() or 1))


def _column_sums(terms: np.ndarray) -> np.ndarray:
    """Add row by row whatever the layout; einsum and BLAS round differently on each kind of CPU."""
    return np.ascontiguousarray(terms).sum(axis=0)
