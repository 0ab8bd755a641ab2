"""Standardizing: the Mu and Sigma that a model takes from its training rows."""

from typing import Annotated, NamedTuple, TypedDict

import numpy as np

from mlcompat.core.options import Option
from mlcompat.core.rules import FLAG
from mlcompat.stats.moments import mean_and_deviation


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
    def of(cls, matrix: np.ndarray, weights: np.ndarray, exempt: np.ndarray) -> "Scaling":
        """Scale complete rows, but for the ``exempt`` columns. A constant one is only centred."""
        mean, deviation = mean_and_deviation(matrix, weights)
        return cls(np.where(exempt, 0, mean), np.where(exempt | (deviation == 0), 1, deviation))

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        """Give (matrix - Mu) / Sigma, in which a Sigma of 0 counts as 1."""
        if not self.Mu.size:
            return matrix
        with np.errstate(over="ignore"):  # The learners' results show it.
            scaled = matrix - self.Mu
            scaled /= np.where(self.Sigma == 0, 1, self.Sigma)
        return scaled
