"""Sums over training rows and neighbours, in order, since their last bits decide ties."""

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.neighbours.kernels import NONE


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
