"""What each boosting method asks of its next learner, and what it makes of the answer.

Sums are taken in four lanes, since the last bit of a weight decides between tied splits.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.engines.trees.weights import lane_sum

_EPSILON = np.finfo(float).eps


class Step(NamedTuple):
    """The verdict on one learner."""

    weight: float  # In the ensemble's sum; NaN for a learner that ends the training.
    error: float


class Booster:
    """The state between two rounds. The next learner fits ``targets`` with ``weights``."""

    def __init__(self, y: np.ndarray, weights: np.ndarray, rate: float) -> None:
        self.targets, self.weights, self._rate = y, weights, rate

    def update(self, outputs: np.ndarray) -> Step:
        """Take a learner's outputs on all rows, with a column per class or one of responses."""
        raise NotImplementedError

    def _judged(self, error: float) -> Step:
        """Give AdaBoost's weight, which is not finite and positive for every error."""
        if not 0 < error <= 0.5:
            return Step(math.nan, error)
        return Step(self._rate * 0.5 * math.log((1 - error) / error), error)


def _normalized(weights: np.ndarray) -> np.ndarray:
    return weights / lane_sum(weights)


class AdaBoostM1(Booster):
    """Freund and Schapire (1997), for two classes. ``y`` holds class codes."""

    def update(self, outputs: np.ndarray) -> Step:
        is_wrong = outputs.argmax(axis=1) != self.targets
        step = self._judged(lane_sum(self.weights * is_wrong))
        if not math.isnan(step.weight):
            factors = np.where(is_wrong, math.exp(step.weight), math.exp(-step.weight))
            self.weights = _normalized(self.weights * factors)
        return step


class AdaBoostM2(Booster):
    """Freund and Schapire (1997), with a weight for each row and each class that it is not."""

    def __init__(self, y: np.ndarray, weights: np.ndarray, rate: float, rivals: np.ndarray) -> None:
        """``rivals`` marks the classes with which a row can be confused."""
        super().__init__(y, weights, rate)
        # A row per class keeps NumPy's loops long.
        self._is_rival = rivals[:, None] & (np.arange(len(rivals))[:, None] != y)
        self._own = np.arange(len(y)) * len(rivals) + y
        self._pair_weights = self._spread()

    def _spread(self) -> np.ndarray:
        return self._is_rival * (self.weights / self._is_rival.sum(axis=0))

    def update(self, outputs: np.ndarray) -> Step:
        margins = np.subtract(outputs.take(self._own), outputs.T, order="C")
        step = self._judged(0.5 * lane_sum((self._pair_weights * (1 - margins)).sum(axis=0)))
        if not math.isnan(step.weight):
            pairs = self._pair_weights * np.exp(-step.weight * (1 + margins))
            self._pair_weights = pairs / lane_sum(pairs.sum(axis=0))
            self.weights = self._pair_weights.sum(axis=0)
        return step


class RUSBoost(AdaBoostM2):
    """Seiffert et al. (2010). It forgets which wrong class a row was taken for."""

    def update(self, outputs: np.ndarray) -> Step:
        self._pair_weights = self._spread()
        return super().update(outputs)


class GentleBoost(Booster):
    """Friedman, Hastie and Tibshirani (2000). ``y`` holds 1 and -1."""

    def update(self, outputs: np.ndarray) -> Step:
        fitted = outputs[:, 0]
        error = lane_sum(self.weights * np.square(self.targets - fitted))
        self.weights = _normalized(self.weights * np.exp(-self.targets * fitted))
        return Step(self._rate, error)


class LogitBoost(Booster):
    """Friedman, Hastie and Tibshirani (2000). ``y`` holds 1 and -1."""

    def __init__(self, y: np.ndarray, weights: np.ndarray, rate: float) -> None:
        super().__init__(y, weights, rate)
        self._is_positive, self._first_weights = y > 0, weights
        self._scores = np.zeros(len(y))
        self._aim()

    def _aim(self) -> None:
        """Pose a Newton step. A probability of exactly 0 or 1 would leave no finite target."""
        with np.errstate(over="ignore"):
            probabilities = (1 / (1 + np.exp(-self._scores))).clip(_EPSILON, 1 - _EPSILON)
        variances = probabilities * (1 - probabilities)
        self.targets = (self._is_positive - probabilities) / variances
        self.weights = _normalized(self._first_weights * variances)

    def update(self, outputs: np.ndarray) -> Step:
        fitted = outputs[:, 0]
        step = Step(self._rate / 2, lane_sum(self.weights * np.square(self.targets - fitted)))
        self._scores += step.weight * fitted
        self._aim()
        return step


class LSBoost(Booster):
    """Friedman (2001), starting from 0 and not from the mean."""

    def update(self, outputs: np.ndarray) -> Step:
        fitted = outputs[:, 0]
        error = lane_sum(self.weights * np.square(self.targets - fitted))
        self.targets = self.targets - self._rate * fitted
        return Step(self._rate, error)
