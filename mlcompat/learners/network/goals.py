"""What a network is trained to predict: the loss of each kind, and how to judge a fit under it."""

from abc import ABC, abstractmethod

import numpy as np

from mlcompat.engines.network.losses import Loss, WeightedRows
from mlcompat.engines.network.rescaling import Rescaling, is_extremely_scaled, is_well_scaled
from mlcompat.engines.softmax import log_sum_exp
from mlcompat.models.regression.losses import pinball_losses, squared_errors
from mlcompat.stats.quantiles import weighted_quantiles

_LARGEST_LEAP = 5  # In ranges of the response.


class Goal(ABC):
    """The methods that are not abstract suit a numeric response."""

    loss: Loss
    power: int  # The loss is measured in this power of the response's unit.
    margin: float  # The logarithm of a sound fit's loss may exceed what is within reach by this.
    negligible = 0.005  # So small a share of a constant's loss is not worth a repair.

    @abstractmethod
    def mean_loss(self, outputs: np.ndarray, rows: WeightedRows) -> float:
        """Give the loss of a network's outputs on some rows."""

    @abstractmethod
    def best_constant(self, rows: WeightedRows) -> np.ndarray:
        """Give the outputs that have the least loss, of those that are the same for all rows."""

    def doubts(self, rows: WeightedRows, stopped_early: bool) -> bool:
        """Tell if the scale of the rows is a reason to check a fit."""
        return not (is_well_scaled(rows.X) and is_well_scaled(rows.y))

    def rescaling(self, rows: WeightedRows) -> Rescaling:
        return Rescaling.of(rows)

    def largest_leap(self, rows: WeightedRows) -> float | None:
        """Give how far a sound fit's outputs may move just outside the rows; None for any way."""
        return _LARGEST_LEAP * float(np.ptp(rows.y)) or None


class MeanGoal(Goal):
    loss, power, margin = Loss.squared(), 2, 0.2

    def mean_loss(self, outputs: np.ndarray, rows: WeightedRows) -> float:
        return squared_errors(rows.y, outputs, rows.weights).item()

    def best_constant(self, rows: WeightedRows) -> np.ndarray:
        return np.average(rows.y, weights=rows.weights, keepdims=True)


class QuantileGoal(Goal):
    power, margin = 1, 0.1

    def __init__(self, quantiles: np.ndarray) -> None:
        self.loss = Loss.pinball(quantiles)

    def mean_loss(self, outputs: np.ndarray, rows: WeightedRows) -> float:
        return float(pinball_losses(rows.y, outputs, rows.weights, self.loss.quantiles).mean())

    def best_constant(self, rows: WeightedRows) -> np.ndarray:
        return weighted_quantiles(rows.y, rows.weights, self.loss.quantiles)


class ClassGoal(Goal):
    # Where classes hardly overlap, the loss goes on falling long after the labels are right.
    power, margin, negligible = 0, 0.2, 0.05

    def __init__(self, classes: int) -> None:
        self.loss = Loss.cross_entropy(classes)

    def mean_loss(self, outputs: np.ndarray, rows: WeightedRows) -> float:
        losses = log_sum_exp(outputs) - outputs[np.arange(len(outputs)), rows.y]
        return float(np.average(losses, weights=rows.weights)) / self.loss.outputs

    def best_constant(self, rows: WeightedRows) -> np.ndarray:
        with np.errstate(divide="ignore"):  # A class without rows rightly gets no probability.
            return np.log(np.bincount(rows.y, rows.weights, self.loss.outputs))

    def doubts(self, rows: WeightedRows, stopped_early: bool) -> bool:
        # MATLAB's own example stops early on raw measurements, and a port must print its log.
        return is_extremely_scaled(rows.X) if stopped_early else not is_well_scaled(rows.X)

    def rescaling(self, rows: WeightedRows) -> Rescaling:
        return Rescaling.of_predictors(rows.X, rows.weights)

    def largest_leap(self, rows: WeightedRows) -> None:
        return None  # The softmax bounds the scores, however far the outputs move.
