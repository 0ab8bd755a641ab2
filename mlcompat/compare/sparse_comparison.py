"""Sparse matrices compared at their stored elements, without being made dense."""

from typing import TYPE_CHECKING

import numpy as np

from mlcompat.compare.comparison import Comparison, Places, Tolerance, compare, compare_sizes

if TYPE_CHECKING:
    from scipy.sparse import coo_array, sparray


def compare_sparse(
    name: str, theirs: "sparray", ours: "sparray", tolerance: Tolerance
) -> Comparison:
    row = _compare_stored(name, theirs, ours, tolerance)
    if not row.ok and _compare_stored(name, theirs, ours.T, tolerance).ok:
        return row._replace(cause="transposed")
    return row


def _compare_stored(
    name: str, theirs: "sparray", ours: "sparray", tolerance: Tolerance
) -> Comparison:
    if not (sizes := compare_sizes(name, theirs.shape, ours.shape)).ok:
        return sizes
    sides = theirs.tocoo(), ours.tocoo()
    # The first element always takes part, so that matrices of zeros match and are not empty.
    first = np.arange(min(1, *theirs.shape))
    indices = np.unique(np.concatenate([first, *map(_linear_indices, sides)]))
    their_values, our_values = (_values_at(indices, side) for side in sides)
    places = Places(indices, tuple(length for length in theirs.shape if length != 1))
    return compare(name, their_values, np.zeros(len(indices)), our_values, tolerance, places)


def _linear_indices(matrix: "coo_array") -> np.ndarray:
    return matrix.row.astype(np.int64) * matrix.shape[-1] + matrix.col


def _values_at(indices: np.ndarray, matrix: "coo_array") -> np.ndarray:
    values = np.zeros(len(indices), matrix.dtype)
    np.add.at(values, np.searchsorted(indices, _linear_indices(matrix)), matrix.data)
    return values
