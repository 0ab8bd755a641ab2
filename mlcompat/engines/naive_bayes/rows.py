"""Training rows and their folds, as the kernels read them."""

from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel_input

# A difference below this share of its terms has lost too many digits, and is computed afresh.
CANCELLATION = 1e-3


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray  # Class codes.
    shares: np.ndarray  # Weights that sum to 1 in each class, or are all 0 in it.
    classes: int

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, shares: np.ndarray, classes: int) -> Self:
        return cls(kernel_input(X), kernel_input(y, np.int64), kernel_input(shares), classes)

    def columns(self, chosen: np.ndarray) -> Self:
        return self._replace(X=columns_of(self.X, chosen))


class Folds(NamedTuple):
    """Fold 0 holds the rows that are never tested."""

    of_row: np.ndarray
    trains: np.ndarray  # Folds by classes: whether the rows outside the fold hold the class.

    @classmethod
    def of(cls, of_row: np.ndarray, y: np.ndarray, is_weighted: np.ndarray) -> Self:
        count, classes = int(of_row.max()) + 1, len(is_weighted)
        sizes = np.bincount(of_row * classes + y, minlength=count * classes).reshape(count, -1)
        trains = (sizes < sizes.sum(axis=0)) & is_weighted
        return cls(kernel_input(of_row, np.int64), kernel_input(trains, bool))

    def tested(self) -> list[tuple[int, np.ndarray]]:
        """List each fold from 1 on, with its row numbers."""
        # NumPy sorts short integers in linear time.
        order = self.of_row.astype(np.min_scalar_type(len(self.trains))).argsort(kind="stable")
        parts = np.split(kernel_input(order, np.int64), np.bincount(self.of_row).cumsum()[:-1])
        return list(enumerate(parts))[1:]


def columns_of(X: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Take columns, which are in ascending order, with no copy if they are all."""
    return kernel_input(X if len(chosen) == X.shape[1] else X.take(chosen, axis=1))


def row_numbers(block: slice) -> np.ndarray:
    return kernel_input(np.arange(block.start, block.stop), np.int64)
