"""The training rows of a learner that cannot use a row with a missing value."""

from typing import NamedTuple

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.data.dataset import Dataset


class CompleteRows(NamedTuple):
    matrix: np.ndarray  # Encoded, with no dummy columns yet.
    y: np.ndarray
    weights: np.ndarray
    mask: np.ndarray  # Which of the data's rows these are.


def complete_rows(data: Dataset) -> CompleteRows:
    """Leave out the rows with NaN, with a warning if they are many. They stay in the model's X."""
    matrix = data.matrix
    if data.predictors.is_moderate:
        return CompleteRows(matrix, data.y, data.weights, np.ones(len(data), bool))
    gaps = data.encoding.gaps(matrix)
    data.encoding.require_values(gaps)
    if not (mask := ~np.asarray(gaps.any(axis=1))).any():
        raise DataError("X has no row that is free of missing values.")
    data.encoding.warn_of_gaps(gaps, "they take no part in the fit")
    return CompleteRows(matrix[mask], data.y[mask], data.weights[mask], mask)
