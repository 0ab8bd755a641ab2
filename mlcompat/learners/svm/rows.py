"""The rows that the solver sees: complete, with dummy columns, and with weights that sum to 1."""

from typing import Literal, NamedTuple

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.wording import describe
from mlcompat.data import dummies
from mlcompat.data.classes import Classes, normalized
from mlcompat.data.dataset import Dataset
from mlcompat.data.labels import level_names
from mlcompat.models.missing import complete_rows

Task = Literal["two classes", "one class", "regression"]


class TrainingRows(NamedTuple):
    task: Task
    X: np.ndarray
    y: np.ndarray  # The response, or else -1 for the first of two classes and +1 otherwise.
    weights: np.ndarray
    mask: np.ndarray  # Which of the data's rows these are.
    is_dummy: np.ndarray  # For each column of X.

    @classmethod
    def of(cls, data: Dataset) -> "TrainingRows":
        matrix, y, weights, mask = complete_rows(data)
        task: Task = "regression"
        if (classes := data.classes) is not None:
            task = "one class" if len(classes) == 1 else "two classes"
            if len(y) < len(data):  # The rows that are left share their class's whole prior.
                weights = classes.reweighted(y, weights, classes.totals(y, weights))
            weights = _with_costs(weights, y, classes)
            y = np.where(y == len(classes) - 1, 1.0, -1.0)
        X, is_dummy = dummies.expand(matrix, data.encoding), dummies.is_dummy(data.encoding)
        return cls(task, X, y, normalized(weights), mask, is_dummy)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Give the solver's one or two values a row for all rows, with 0 for the incomplete."""
        if len(self.y) == len(self.mask):
            return values
        mask = np.tile(self.mask, len(values) // len(self.y))
        spread = np.zeros(len(mask), values.dtype)
        spread[mask] = values
        return spread


def _with_costs(weights: np.ndarray, codes: np.ndarray, classes: Classes) -> np.ndarray:
    """Weight each row by the cost of misclassifying it."""
    if len(classes) > 2:
        names = describe(level_names(classes.levels))
        raise DataError(
            f"An SVM takes one or two classes; Y and ClassNames give {len(classes)}: {names}. Use "
            "fitcecoc, or list just two in ClassNames."
        )
    if classes.given_cost is None or len(classes) == 1:
        return weights
    weights = weights * classes.cost[codes, 1 - codes]
    if not weights.any():
        raise OptionError("Cost must be above 0 for misclassifying some class that has rows.")
    return weights
