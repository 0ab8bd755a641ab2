"""The weighted sums from which the means and covariances of classes follow."""

from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.pool import split_into_blocks, sum_blocks
from mlcompat.engines.gaussian import covariance_kernels as kernels

# Fetching a value from memory takes about as long as this many multiply-adds.
FETCH_WORK = 12


class Sample(NamedTuple):
    """Complete rows with positive weights, as kernels take them. Only ``rows`` are in use."""

    X: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    class_count: int
    rows: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, codes: np.ndarray, weights: np.ndarray, class_count: int) -> Self:
        arrays = kernel_input(X), kernel_input(codes, np.int64), kernel_input(weights)
        return cls(*arrays, class_count, all_rows(X))

    def at(self, rows: np.ndarray) -> Self:
        return self._replace(rows=kernel_input(rows, np.int64))


class Moments(NamedTuple):
    """Sums over some rows, about a fixed centre for each class, so that they add and subtract."""

    sizes: np.ndarray  # Three rows: each class's count, weight and sum of squared weights.
    offsets: np.ndarray  # Each class's weighted sum of residuals.
    products: np.ndarray  # Lower triangles of residuals' products: one pooled, or one per class.

    def __add__(self, other: "Moments") -> "Moments":  # type: ignore[override]
        return Moments(*map(np.add, self, other))

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(*map(np.subtract, self, other))


def all_rows(X: np.ndarray) -> np.ndarray:
    return kernel_input(np.arange(len(X)), np.int64)


def ordered_by(keys: np.ndarray, count: int) -> np.ndarray:
    """Give the stable order of keys below ``count``. NumPy sorts short integers by radix."""
    return keys.astype(np.min_scalar_type(count)).argsort(kind="stable")


def class_means(sample: Sample, step: int = 1) -> np.ndarray:
    """Give the weighted means; that of a constant is exact, and an absent class has zeros.

    A ``step`` above 1 estimates them from only some of the rows.
    """
    X, codes, weights, count, rows = sample
    members = np.full(count, -1)
    members[codes.take(rows)] = rows
    origins = kernel_input(np.where(members[:, None] < 0, 0, X[members]))
    rows = kernel_input(rows[::step], np.int64)
    offsets = sum_blocks(
        lambda block: kernels.shifted_totals(X, rows[block], codes, weights, origins),
        split_into_blocks(len(rows), FETCH_WORK * X.shape[1] / 2),
    )
    totals = np.bincount(codes.take(rows), weights.take(rows), count)
    return kernel_input(origins + divided(offsets, totals[:, None]))


def moments_about(centres: np.ndarray, sample: Sample, is_pooled: bool) -> Moments:
    """Gather the moments of the sample's rows, of which there may be none."""
    X, codes, weights, count, rows = sample
    columns = X.shape[1]
    if not is_pooled:
        rows = kernel_input(rows[ordered_by(codes[rows], count)], np.int64)

    def gather(block: slice) -> Moments:
        products = np.zeros((1 if is_pooled else count, columns, columns))
        moments = Moments(np.zeros((3, count)), np.zeros((count, columns)), products)
        own = rows[block]
        kernels.add_moments(X, own, codes.take(own), weights.take(own), centres, *moments)
        return moments

    # A block of this many rows outweighs its own sums, in both time and memory.
    fewest = 4 * columns * (1 if is_pooled else count)
    blocks = split_into_blocks(len(rows), columns * (columns / 2 + FETCH_WORK), fewest)
    moments: Moments = sum_blocks(gather, blocks or [slice(0)])
    return moments


def divided(values: np.ndarray | float, divisors: np.ndarray) -> np.ndarray:
    """Divide, giving 0 where the divisor is not positive."""
    return values / np.where(divisors > 0, divisors, np.inf)
