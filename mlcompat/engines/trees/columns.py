"""Predictors, sorted once for all the trees that grow on them."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.core.pool import run_blocks, split_into_blocks

_WORK_PER_VALUE = 150
_MAGNITUDE = 2**63 - 1


class Columns(NamedTuple):
    """A matrix, with a row of `order` and of `ranks` for each of its columns.

    The order lists the rows by value and then by number, with the missing ones last. Equal values
    share a rank, and the rank of a missing value is the number of rows.
    """

    matrix: np.ndarray
    categorical: np.ndarray
    order: np.ndarray
    ranks: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    def take(self, rows: np.ndarray) -> "Columns":
        return rank_columns(self.matrix[rows], self.categorical)


def rank_columns(matrix: np.ndarray, categorical: np.ndarray | None = None) -> Columns:
    """Sort each column. Those in the mask `categorical` hold level codes, and NaN is missing."""
    matrix = kernel_input(matrix)
    count, width = matrix.shape
    order, ranks = np.empty((2, width, count), np.uint32)
    row_mask = (1 << count.bit_length()) - 1

    def rank(block: slice) -> None:
        values = np.add(matrix[:, block].T, 0.0, order="C")  # Adding 0 turns -0 into 0.
        keys = _sort_keys(values, row_mask)
        keys.sort()
        np.bitwise_and(keys, row_mask, out=order[block], casting="unsafe")
        while not _fill_ranks(values, order[block], ranks[block]):
            # Some values differ only in the bits that gave way to the row numbers.
            for column, rows in zip(values, order[block], strict=True):
                rows[:] = rows[np.argsort(column[rows], kind="stable")]

    run_blocks(rank, split_into_blocks(width, count * _WORK_PER_VALUE))
    mask = kernel_input(np.zeros(width) if categorical is None else categorical, bool)
    return Columns(matrix, mask, kernel_input(order, np.uint32), kernel_input(ranks, np.uint32))


@kernel
def _sort_keys(values: np.ndarray, row_mask: int) -> np.ndarray:
    """Make integers that sort as the values do, with the row in their lowest bits."""
    keys = np.empty(values.shape, np.int64)
    for column in range(len(values)):
        for row in range(values.shape[1]):
            value = np.float64(values[column, row])
            bits = value.view(np.int64) if value == value else _MAGNITUDE
            keys[column, row] = (bits ^ (bits >> 63 & _MAGNITUDE)) & ~row_mask | row
    return keys


@kernel
def _fill_ranks(values: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> bool:
    """Number the distinct values, unless the order turns out to be wrong."""
    for column in range(len(values)):
        rank, previous = 0, np.nan
        for row in order[column]:
            value = values[column, row]
            if value < previous:
                return False
            rank += value > previous
            ranks[column, row] = rank if value == value else values.shape[1]
            previous = value
    return True
