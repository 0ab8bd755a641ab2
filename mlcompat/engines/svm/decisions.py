"""Decision values: a weighted sum of kernel values with the support vectors, plus a bias."""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input, subroutine
from mlcompat.compiled.simd import WIDE, aligned_rows, exp2, load_vector, splat, store_vector
from mlcompat.core.pool import checkpoint, run_blocks, split_into_blocks
from mlcompat.engines.svm.kernel import Form, Formula, Kernel, KernelFunction, evaluate
from mlcompat.engines.svm.rows import apply_formula, compare, fill_tiles, work_per_value

_VECTORS_AT_ONCE = 32
_FUNCTION_VALUES = 2**20  # A user's function gives about this many values in a call.


class Expansion(NamedTuple):
    """The function sum(coefficients * K(vectors, x)) + bias. The bias holds any kernel offset."""

    kernel: Kernel
    vectors: np.ndarray
    coefficients: np.ndarray
    bias: float

    @classmethod
    def of(
        cls, kernel: Kernel, vectors: np.ndarray, coefficients: np.ndarray, bias: float
    ) -> "Expansion":
        return cls(kernel, kernel_input(vectors), kernel_input(coefficients), float(bias))

    def decisions(self, X: np.ndarray, is_exact: bool = False) -> np.ndarray:
        """Give the value of each row of X, or NaN if the row holds one.

        ``is_exact`` asks for kernel values with the very bits of a solver's, which is slower.
        """
        X, sums = kernel_input(X), np.zeros(len(X))
        if not len(self.vectors):
            sums[np.isnan(X).any(axis=1)] = np.nan
        elif callable(self.kernel.form):
            self._call_function(self.kernel.form, X, sums)
        else:
            terms = (self.kernel.formula(), is_exact, self.vectors, self.coefficients)
            work = (len(self.vectors) + 8) * work_per_value(X)
            run_blocks(
                lambda span: _kernel_sums(*terms, X[span], sums[span]),
                split_into_blocks(len(X), work, WIDE),
            )
        return sums + self.bias

    def _call_function(self, function: KernelFunction, X: np.ndarray, sums: np.ndarray) -> None:
        is_missing = np.isnan(X).any(axis=1)
        sums[is_missing] = np.nan
        complete, size = np.flatnonzero(~is_missing), max(_FUNCTION_VALUES // len(self.vectors), 1)
        for start in range(0, len(complete), size):
            checkpoint()
            rows = complete[start : start + size]
            sums[rows] = weighted_sum(evaluate(function, self.vectors, X[rows]), self.coefficients)


def weighted_sum(vectors: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Add up the weighted rows in their order, which BLAS would not keep."""
    sums = np.zeros(vectors.shape[1])
    _add_rows(kernel_input(vectors), kernel_input(coefficients), sums)
    return sums


@kernel
def _add_rows(vectors: np.ndarray, coefficients: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(vectors)):
        for column in range(len(sums)):
            sums[column] += coefficients[row] * vectors[row, column]


@subroutine
def _kernel_values(formula: Formula, is_exact: bool, row: np.ndarray) -> None:
    if formula.form == Form.GAUSSIAN.value and not is_exact:
        factor = -formula.gamma / math.log(2)
        for at in range(0, len(row), WIDE):
            store_vector(row, (at,), exp2(load_vector(row, (at,), WIDE) * factor))
    else:
        apply_formula(formula, row)


@kernel
def _kernel_sums(
    formula: Formula,
    is_exact: bool,
    vectors: np.ndarray,
    coefficients: np.ndarray,
    X: np.ndarray,
    out: np.ndarray,
) -> None:
    """Take a tile of X at a time past all the vectors, so that each lane adds up one row's sum."""
    tile = aligned_rows(X.shape[1], np.int64(WIDE)).reshape(1, X.shape[1], WIDE)
    values = aligned_rows(np.int64(_VECTORS_AT_ONCE), np.int64(WIDE))
    flat = values.reshape(-1)
    tile[:] = 0
    for start in range(0, len(X), WIDE):
        fill_tiles(X[start : start + WIDE], tile)
        sums = splat(0.0, WIDE)
        for first in range(0, len(vectors), _VECTORS_AT_ONCE):
            some = vectors[first : first + _VECTORS_AT_ONCE]
            compare(formula.form, tile[0], some, values)
            _kernel_values(formula, is_exact, flat[: len(some) * WIDE])
            for k in range(len(some)):
                sums = sums + load_vector(values, (k, 0), WIDE) * coefficients[first + k]
        store_vector(values, (0, 0), sums)
        for lane in range(min(WIDE, len(X) - start)):
            out[start + lane] = values[0, lane]
