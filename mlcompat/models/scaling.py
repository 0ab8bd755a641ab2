"""Standardizing: the Mu and Sigma that a model takes from its training rows."""

from typing import Annotated, NamedTuple, TypedDict

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.options import Option
from mlcompat.core.rules import FLAG
from mlcompat.stats.moments import mean_and_deviation, standardized


class StandardizeOption(TypedDict, total=False):
    Standardize: Annotated[
        bool | str,
        Option(False, FLAG, "Centre each numeric predictor and divide it by its deviation."),
    ]


class Scaling(NamedTuple):
    """Both are empty in a model that does not standardize."""

    Mu: np.ndarray = np.empty(0)
    Sigma: np.ndarray = np.empty(0)

    @classmethod
    def of(
        cls, matrix: np.ndarray, weights: np.ndarray, exempt: np.ndarray | bool = False
    ) -> "Scaling":
        """Scale all but the ``exempt`` columns, ignoring NaN. A constant one is only centred."""
        mean, deviation = mean_and_deviation(matrix, weights)
        return cls(np.where(exempt, 0, mean), np.where(exempt | (deviation == 0), 1, deviation))

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        """Give (matrix - Mu) / Sigma, in which a Sigma of 0 counts as 1."""
        if not self.Mu.size:
            return matrix
        if not self.Mu.shape == self.Sigma.shape == matrix.shape[1:]:
            raise DataError("The model is damaged: its Mu and Sigma do not fit its predictors.")
        return standardized(matrix, self.Mu, self.Sigma)
