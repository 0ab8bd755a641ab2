"""The fitted nearest-neighbour classifier."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.objects import AssignableArray, remembered
from mlcompat.core.options import outputs
from mlcompat.core.rules import is_empty
from mlcompat.distances.options import PARAMETER_RULES, DistanceValue, parameter_name
from mlcompat.engines.neighbours.kernels import NONE
from mlcompat.learners.knn.options import WeightValue
from mlcompat.learners.knn.voting import Neighbourhood, distance_of, vote
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.scaling import Scaling
from mlcompat.stats.stream import current_stream


class ClassificationKNN(FullClassifier):
    """A nearest-neighbour classifier, from `fitcknn`.

    NumNeighbors, Distance, DistParameter, DistanceWeight, BreakTies, IncludeTies, Prior, Cost and
    ScoreTransform may be assigned. Mu and Sigma are empty unless the model standardizes.
    """

    _trains_on_prior = False
    NSMethod: str
    Mu: np.ndarray
    Sigma: np.ndarray

    @property
    def NumNeighbors(self) -> int:
        return int(min(self._template.options.NumNeighbors, self.NumObservations))

    @NumNeighbors.setter
    def NumNeighbors(self, value: int) -> None:
        self._change(NumNeighbors=value)

    @property
    def Distance(self) -> DistanceValue:
        """Assigning to it resets DistParameter."""
        return distance_of(self._template.options, self._encoding)

    @Distance.setter
    def Distance(self, value: DistanceValue) -> None:
        self._change(Distance=value, NSMethod=self.NSMethod, **dict.fromkeys(PARAMETER_RULES))

    @property
    def DistParameter(self) -> Any:
        """The Exponent, Cov or Scale of the distance; empty if it has none."""
        parameter = self._neighbourhood.parameter
        return (
            AssignableArray.of(self, "DistParameter", parameter)
            if np.ndim(parameter)
            else parameter
        )

    @DistParameter.setter
    def DistParameter(self, value: Any) -> None:
        if name := parameter_name(self.Distance):
            self._change(**{name: value})
        elif not is_empty(value):
            raise OptionError(f"The Distance {self.Distance!r} takes no DistParameter.")

    @property
    def DistanceWeight(self) -> WeightValue:
        return self._template.options.DistanceWeight

    @DistanceWeight.setter
    def DistanceWeight(self, value: WeightValue) -> None:
        self._change(DistanceWeight=value)

    @property
    def BreakTies(self) -> str:
        return str(self._template.options.BreakTies)

    @BreakTies.setter
    def BreakTies(self, value: str) -> None:
        self._change(BreakTies=value)

    @property
    def IncludeTies(self) -> bool:
        return bool(self._template.options.IncludeTies)

    @IncludeTies.setter
    def IncludeTies(self, value: bool | str) -> None:
        self._change(IncludeTies=value)

    def _change(self, **options: object) -> None:
        template = self._template.replace(**options)
        _ = self._replace(_template=template)._neighbourhood  # A bad Cov must change nothing.
        self._assign(_template=template)

    @remembered
    def _neighbourhood(self) -> Neighbourhood:
        matrix, scaling = self._data.matrix, Scaling(self.Mu, self.Sigma)
        if self.Mu.shape != self.Sigma.shape or self.Mu.shape not in ((0,), matrix.shape[1:]):
            raise DataError("The model's Mu and Sigma do not fit its predictors.")
        if not ((self._data.y >= 0) & (self._data.y < len(self._classes))).all():
            raise DataError("The model's Y does not fit its ClassNames.")
        return Neighbourhood(self._template.options, self._encoding, matrix, scaling)

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        scores, data = np.empty((len(matrix), len(self._classes))), self._data
        for rows, found in self._neighbourhood.batches(matrix):
            codes, weights = data.y[found.rows], data.weights[found.rows]
            scores[rows] = vote(found, codes, weights, self.DistanceWeight, scores.shape[1])
        return scores

    def _predict(self, matrix: np.ndarray, nargout: int, options: Mapping[str, Any]) -> Any:
        if self.BreakTies == "smallest":
            return super()._predict(matrix, nargout, options)
        scores = self._scored(matrix, options)
        codes, costs = scores.predicted(), scores.expected_costs()
        is_cheapest = costs == costs.min(axis=1, keepdims=True)
        tied = np.flatnonzero(is_cheapest.sum(axis=1) > 1)
        if self.BreakTies == "nearest":
            codes[tied] = self._nearest_of(is_cheapest[tied], matrix[tied])
        else:
            codes[tied] = _one_at_random(is_cheapest[tied])
        labels = self._response.shaped(self._classes.labels(codes))
        return outputs(nargout, labels, scores.values().copy(), costs)

    def _nearest_of(self, is_tied: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Give each row the tied class of its nearest neighbour in one, or else the first."""
        chosen = is_tied.argmax(axis=1)
        for rows, found in self._neighbourhood.batches(matrix):
            codes = self._data.y[found.rows]
            is_eligible = is_tied[rows[:, None], codes] & (found.rows != NONE)
            nearest = codes[np.arange(len(rows)), is_eligible.argmax(axis=1)]
            chosen[rows] = np.where(is_eligible.any(axis=1), nearest, chosen[rows])
        return np.asarray(chosen)

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("Distance", "NumNeighbors")


def _one_at_random(is_tied: np.ndarray) -> np.ndarray:
    counts = is_tied.cumsum(axis=1)
    drawn = np.ceil(counts[:, -1] * current_stream().uniforms(len(counts)))
    return np.asarray((counts >= drawn[:, None]).argmax(axis=1))
