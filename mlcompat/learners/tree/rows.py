"""The training rows of any learner that is made of trees.

Tied splits are settled by rounding, so the weights are summed in MATLAB's order.
"""

import weakref

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.objects import remembered
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data
from mlcompat.data.classes import normalized
from mlcompat.data.dataset import Dataset, Predictors, classes_of
from mlcompat.data.encoding import Encoding
from mlcompat.engines.trees.columns import Columns, rank_columns
from mlcompat.engines.trees.weights import class_totals, lane_sum
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.regression.template import RegressorTemplate

_RANKED: weakref.WeakKeyDictionary[Predictors, Columns] = weakref.WeakKeyDictionary()


class TreeRows(Dataset):
    """Rows whose subsets keep every level's code, so that they can share the ranked columns."""

    @remembered
    def encoding(self) -> Encoding:
        return self.predictors.encoding


class ClassifierOfTrees(ClassifierTemplate):
    def read(self, X: Data, Y: Data, options: Struct) -> Dataset:
        data = _without_blank_rows(super().read(X, Y, options))
        if isinstance(prior := options.get("Prior", "empirical"), str) and prior == "empirical":
            shares = normalized(self._class_totals(data))
            return data._replace(classes=classes_of(data)._replace(prior=shares))
        return data

    def weighted(self, data: Dataset) -> Dataset:
        return super().weighted(TreeRows(**data.__getstate__()))

    def _class_totals(self, data: Dataset) -> np.ndarray:
        return class_totals(data.given_weights, data.y, len(classes_of(data)))


class RegressorOfTrees(RegressorTemplate):
    def read(self, X: Data, Y: Data, options: Struct) -> Dataset:
        return _without_blank_rows(super().read(X, Y, options))

    def weighted(self, data: Dataset) -> Dataset:
        weights = data.given_weights / lane_sum(data.given_weights)
        return TreeRows(**data.__getstate__() | {"weights": weights})


def _without_blank_rows(data: Dataset) -> Dataset:
    if data.predictors.is_moderate:
        return data
    if (is_blank := np.isnan(data.matrix).all(axis=1)).all():
        raise DataError("X is missing or NaN in every row that has a response and a weight.")
    return data.keep(~is_blank)


def ranked(data: Dataset) -> Columns:
    """Give the ranked columns of all the predictors' rows, of which ``data.rows`` are in use."""
    predictors = data.predictors
    if (columns := _RANKED.get(predictors)) is None:
        is_categorical = np.zeros(len(predictors.encoding.names), bool)
        is_categorical[predictors.encoding.categorical] = True
        columns = _RANKED[predictors] = rank_columns(predictors.matrix, is_categorical)
    return columns


def split_weights(data: Dataset) -> np.ndarray | None:
    """Scale each row's weight by its class's row sum of Cost, relative to the mean of those.

    A single tree grows on these, though they need not sum to 1. Without a Cost, give None.
    """
    if data.classes is None or data.classes.given_cost is None:
        return None
    sums = data.classes.given_cost.sum(axis=1)
    return data.weights * (sums / sums.mean())[data.y] if sums[data.y].any() else None


def cost_weights(data: Dataset) -> np.ndarray:
    """Give `split_weights` with a sum of 1, or else ``data.weights``."""
    weights = split_weights(data)
    return data.weights if weights is None else weights / lane_sum(weights)
