"""Each distance, as a way to prepare rows and a kind of sum over their columns."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.neighbours import kernels


class Metric(NamedTuple):
    """``prepare`` treats each row on its own, and leaves NaN in one that has no distances."""

    kind: int
    parameter: np.ndarray = kernel_input(np.empty(0))
    prepare: Callable[[np.ndarray], np.ndarray] = np.asarray
    # Replaces the kind: it gives the distances from one row to each row of a matrix.
    function: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None


def _row_sums(matrix: np.ndarray) -> np.ndarray:
    """Add from left to right, which `np.sum` does not."""
    return np.cumsum(matrix, axis=1)[:, -1:]


def _unit_rows(matrix: np.ndarray) -> np.ndarray:
    # A power of two changes no digit, and keeps the squares of tiny values from vanishing.
    matrix = np.ldexp(matrix, -np.frexp(np.abs(matrix).max(axis=1, keepdims=True))[1])
    with np.errstate(invalid="ignore"):
        return np.asarray(matrix / np.sqrt(_row_sums(matrix * matrix)))


def _centred_unit_rows(matrix: np.ndarray) -> np.ndarray:
    varies = (matrix != matrix[:, :1]).any(axis=1, keepdims=True)
    return _unit_rows((matrix - _row_sums(matrix) / matrix.shape[1]) * varies)


def _centred_unit_ranks(matrix: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return _centred_unit_rows(rankdata(matrix, axis=1))


EUCLIDEAN = Metric(kernels.SQUARES)
SQUARED_EUCLIDEAN = Metric(kernels.SQUARED)
CITY_BLOCK = Metric(kernels.GAPS)
CHEBYSHEV = Metric(kernels.LARGEST_GAP)
COSINE = Metric(kernels.PRODUCTS, prepare=_unit_rows)
CORRELATION = Metric(kernels.PRODUCTS, prepare=_centred_unit_rows)
SPEARMAN = Metric(kernels.PRODUCTS, prepare=_centred_unit_ranks)
HAMMING = Metric(kernels.MISMATCHES)
JACCARD = Metric(kernels.JACCARD)


def scaled_euclidean(scale: np.ndarray) -> Metric:
    """A scale of 0, as a constant column has, counts as 1."""
    return Metric(kernels.SCALED_SQUARES, kernel_input(np.where(scale == 0, 1, scale)))


def minkowski(exponent: float, columns: int) -> Metric:
    if plain := {1: CITY_BLOCK, 2: EUCLIDEAN, math.inf: CHEBYSHEV}.get(exponent):
        return plain
    # The Euclidean distance is at most this multiple (Hölder's inequality), with room for rounding.
    ratio = columns ** max(0.5 - 1 / exponent, 0) * (1 + 1e-9)
    vanishing = 1e-300 ** (1 / exponent)  # The powers of smaller gaps may underflow.
    return Metric(kernels.POWERS, kernel_input([exponent, ratio, vanishing]))


def mahalanobis(factor: np.ndarray, centre: np.ndarray) -> Metric:
    """Take the covariance's lower Cholesky factor, and any point amid the data."""
    return Metric(kernels.SQUARES, prepare=functools.partial(_whitened, factor, centre))


def _whitened(factor: np.ndarray, centre: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    rows, upper = np.subtract(matrix, centre, order="C"), kernel_input(factor.T)
    run_blocks(
        lambda block: _substitute(upper, rows[block]), split_into_blocks(len(rows), 2 * factor.size)
    )
    return np.asarray(rows)


@kernel
def _substitute(upper: np.ndarray, rows: np.ndarray) -> None:
    """Solve by forward substitution. Unlike in BLAS, equal rows get equal bits in any batch."""
    for row in rows:
        for column in range(len(row)):
            solved = row[column] = row[column] / upper[column, column]
            for later in range(np.uint64(column + 1), np.uint64(len(row))):
                row[later] -= solved * upper[column, later]
