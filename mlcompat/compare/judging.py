"""One pair of plain values, of whatever types, turned into arrays and judged."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.compare.comparison import (
    DIFFERS,
    FLINTMAX,
    Comparison,
    Tolerance,
    compare,
    compare_sizes,
)
from mlcompat.compare.pasted import OnlySize, Printed
from mlcompat.compare.sparse_comparison import compare_sparse
from mlcompat.core.cells import MadeOnDemand
from mlcompat.core.errors import DataError
from mlcompat.core.objects import MatlabObject
from mlcompat.data.arrays import as_array, is_missing, is_series, real_array
from mlcompat.files.values import Undecoded
from mlcompat.partitions.cvpartition import cvpartition

if TYPE_CHECKING:
    import pandas as pd

ABSENT = object()


def column_values(series: "pd.Series") -> np.ndarray:
    """Keep pandas from turning integers into floats because some are missing."""
    return series.to_numpy(object if series.dtype.kind in "iu" and series.hasnans else None)


def is_cell(value: object) -> bool:
    """Tell a list of separate things from a vector or matrix that is spelled as a list."""
    holds_objects = isinstance(value, np.ndarray) and value.dtype == object and value.ndim
    if isinstance(value, Printed) or not (holds_objects or isinstance(value, list | tuple)):
        return isinstance(value, MadeOnDemand)
    try:
        _array(value)
    except DataError:
        return True
    return False


def _array(value: Any) -> np.ndarray:
    """Give numbers or text, or raise DataError."""
    if isinstance(value, Printed):
        return value.values
    if isinstance(value, cvpartition):
        value = value.folds
    value = column_values(value) if is_series(value) else [] if value is None else value
    value = value.toarray() if _is_sparse(value) else value
    array = as_array(value, "The value")
    if array.dtype.kind == "U" and isinstance(value, list | tuple):
        array = np.array(value, dtype=object)
    if array.dtype.kind == "O" and array.ndim:
        filled = np.where(is_missing(array), "", array)
        if all(isinstance(item, str) for item in filled.flat):
            array = filled.astype(str)
    if array.dtype.kind in "mM":
        return array.astype(f"{array.dtype.kind}8[ns]").astype(str)
    return array if array.dtype.kind in "Uciu" else _real(value, array)


def _real(value: Any, array: np.ndarray) -> np.ndarray:
    """Give doubles, or Python's numbers where a double would lose an integer's last digits."""
    doubles = real_array(array, "The value")
    if array.dtype == object or isinstance(value, list | tuple):
        is_large = np.abs(doubles) >= FLINTMAX
        items = np.array(value, object)[is_large] if is_large.any() else []
        if any(isinstance(item, int | np.integer) for item in items):
            return np.where(is_large, np.array(value, object), doubles)
    return doubles


def _is_sparse(value: object) -> bool:
    return hasattr(value, "tocoo")


def judge(name: str, theirs: Any, ours: Any, tolerance: Tolerance) -> Comparison:
    for side, value in (("MATLAB", theirs), ("Python", ours)):
        if value is ABSENT:
            return Comparison(name, f"missing in {side}")
        if isinstance(value, Undecoded):
            return Comparison(name, "not decoded", cause=value.reason)
    if isinstance(theirs, OnlySize):
        is_one = isinstance(ours, Mapping | MatlabObject)
        shape = () if is_one else (len(ours),) if is_cell(ours) else np.shape(ours)
        return compare_sizes(name, theirs.shape, shape)
    if _is_sparse(theirs) and _is_sparse(ours):
        return compare_sparse(name, theirs, ours, tolerance)
    try:
        if _is_sparse(theirs) or _is_sparse(ours):
            # A sparse matrix is made dense only beside a dense one that is as large.
            shapes = [
                each.shape if _is_sparse(each) else _array(each).shape for each in (theirs, ours)
            ]
            if math.prod(shapes[0]) != math.prod(shapes[1]):
                return compare_sizes(name, *shapes)
        arrays = _array(theirs), _array(ours)
    except DataError:
        kinds = [type(each).__name__.replace("Printed", "numbers") for each in (theirs, ours)]
        return Comparison(name, DIFFERS, cause=f"cannot compare {kinds[0]} with {kinds[1]}")
    units = np.zeros(arrays[0].shape, bool)
    for side in (theirs, ours):
        if isinstance(side, Printed) and side.units.squeeze().shape == units.squeeze().shape:
            units = np.maximum(units, side.units.reshape(units.shape))
    return compare(name, arrays[0], units, arrays[1], tolerance)
