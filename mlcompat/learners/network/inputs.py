"""The rows that a network sees: complete, with dummy columns, and standardized if so asked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.wording import describe
from mlcompat.data import dummies, tables
from mlcompat.data.arguments import oriented, per_row, read_numbers, read_weights
from mlcompat.data.arrays import Data, Rows, is_table, require_length, require_moderate
from mlcompat.data.dataset import Dataset
from mlcompat.data.labels import MISSING, Labels, read_labels
from mlcompat.engines.network.losses import WeightedRows
from mlcompat.learners.network.options import VALIDATION
from mlcompat.models.missing import complete_rows
from mlcompat.models.scaling import Scaling


class TrainingRows(NamedTuple):
    rows: WeightedRows
    scaling: Scaling


def training_rows(data: Dataset, standardizes: bool) -> TrainingRows:
    matrix, y, weights, _ = complete_rows(data)
    X, weights = dummies.expand(matrix, data.encoding), _keeping_prior(data, y, weights)
    scaling = Scaling.of(X, weights, dummies.is_dummy(data.encoding)) if standardizes else Scaling()
    return TrainingRows(WeightedRows(scaling.apply(X), y, weights), scaling)


def _keeping_prior(data: Dataset, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rescale a classifier's weights, so that each class has its Prior in these rows too."""
    if (classes := data.classes) is None:
        return weights
    return classes.reweighted(y, weights, classes.totals(y, weights))


def read_validation(data: Dataset, options: Mapping[str, Any]) -> tuple[Rows, Labels, np.ndarray]:
    """Check and copy a call's ValidationData, as its predictors, responses and weights."""
    parts = options["ValidationData"]
    if not (is_table(parts) or (isinstance(parts, list | tuple) and len(parts) in (2, 3))):
        raise OptionError(f"ValidationData must be {VALIDATION.allowed}; got {describe(parts)}.")
    try:
        if is_table(parts):
            column = options["Weights"]
            has_weights = isinstance(column, str) and column in tables.column_names(parts)
            X, Y, weights = parts, data.response.name, column if has_weights else None
        else:
            X, Y, weights = parts[0], parts[1], parts[2] if len(parts) == 3 else None
        predictors = data.encoding.matched(oriented(X, options)).copy()
        require_moderate(data.encoding.encode(predictors), "X")
        y = _read_response(data, per_row(X, Y, "Y"))
        require_length(y, len(predictors), "Y")
        return predictors, y, read_weights(X, weights, len(y))
    except (DataError, OptionError) as error:
        raise type(error)(f"In ValidationData: {error}") from None


def _read_response(data: Dataset, Y: Data) -> Labels:
    if data.classes is None:
        require_moderate(y := read_numbers(Y, "Y"), "Y")
        return y
    labels = read_labels(Y, "Y").copy()
    data.classes.codes(labels)  # This refuses a label that is no class.
    return labels


def validation_rows(
    data: Dataset, validation: tuple[Rows, Labels, np.ndarray], scaling: Scaling
) -> WeightedRows:
    """Prepare the result of `read_validation` for a fit to ``data``, which may be a fold."""
    X, Y, weights = validation
    matrix = data.encoding.encode(X)
    gaps = data.encoding.gaps(matrix)
    y = np.asarray(Y) if data.classes is None else data.classes.codes(Y)
    is_kept = ~gaps.any(axis=1) & (~np.isnan(y) if data.classes is None else y != MISSING)
    y = y[is_kept]
    weights = _keeping_prior(data, y, weights[is_kept])
    if not weights.any():
        raise DataError(
            "ValidationData has no row that is free of missing values and has a weight."
        )
    data.encoding.warn_of_gaps(gaps, "those rows of ValidationData are left out")
    return WeightedRows(scaling.apply(dummies.expand(matrix[is_kept], data.encoding)), y, weights)
