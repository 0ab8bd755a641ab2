"""Weighted mean losses, for each column of predictions.

The sums avoid einsum and BLAS, whose rounding depends on the CPU, since early stopping uses them.
"""

import numpy as np


def squared_errors(y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    errors = np.subtract(y, predictions.T, order="C")
    errors *= errors
    return _means(errors, weights)


def pinball_losses(
    y: np.ndarray, predictions: np.ndarray, weights: np.ndarray, quantiles: np.ndarray
) -> np.ndarray:
    """Give the loss of Koenker and Bassett (1978), which each column's quantile minimizes."""
    errors = np.subtract(y, predictions.T, order="C")
    errors *= quantiles[:, None] - (errors < 0)
    return _means(errors, weights)


def _means(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    terms *= weights
    return terms.sum(axis=1) / weights.sum()
