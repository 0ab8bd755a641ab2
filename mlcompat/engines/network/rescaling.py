"""Telling when a fit was ruined by the scale of its data, and the well-scaled problem to solve.

MATLAB's starting points, tolerances and default penalty suit data of about unit size. A learner
follows MATLAB's path first. If the data is not of that size, it compares the result with what the
standardized data allows, and if it `falls_short`, fits that data and unscales the weights.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from mlcompat.core.repairs import report_repair
from mlcompat.engines.network.losses import WeightedRows
from mlcompat.engines.network.network import Layer
from mlcompat.stats.moments import mean_and_deviation

Losses = float | np.ndarray

_NARROWEST_RANGE, _WIDEST_RANGE = 0.5, 60
_FARTHEST_OFFSET = 0.5  # From zero, in ranges.
_EXTREME = 1000


def is_well_scaled(values: np.ndarray) -> bool:
    """Tell if each column has a range of moderate width that lies near zero."""
    low, high = values.min(axis=0), values.max(axis=0)
    ranges = np.where(low == high, 2, high - low)  # A column of ones is in order.
    is_near_zero = np.maximum(low, -high) <= _FARTHEST_OFFSET * ranges
    return bool(np.all(is_near_zero & (ranges >= _NARROWEST_RANGE) & (ranges <= _WIDEST_RANGE)))


def is_extremely_scaled(values: np.ndarray) -> bool:
    """Tell if some column is about three orders of magnitude away from unit size."""
    ranges = np.ptp(values, axis=0)
    return bool(
        np.any((np.abs(values).max(axis=0) > _EXTREME) | ((ranges > 0) & (ranges < 1 / _EXTREME)))
    )


class Rescaling(NamedTuple):
    """The centres and units that standardize a problem. The defaults leave the response as is."""

    centres: np.ndarray
    units: np.ndarray
    y_centre: float = 0.0
    y_unit: float = 1.0

    @classmethod
    def of_predictors(cls, X: np.ndarray, weights: np.ndarray, centred: bool = True) -> Self:
        """Dummy columns keep their unit. A constant column's is infinite, so it gets no weight."""
        centres, units = _centres_and_units(X, weights, centred)
        units[((X == 0) | (X == 1)).all(axis=0) & (units > 0)] = 1
        return cls(centres, np.where(units > 0, units, np.inf))

    @classmethod
    def of(cls, rows: WeightedRows, centred: bool = True) -> Self:
        X, y, weights = rows
        centre, unit = (each.item() for each in _centres_and_units(y[:, None], weights, centred))
        return cls.of_predictors(X, weights, centred)._replace(y_centre=centre, y_unit=unit or 1.0)

    def scaled(self, rows: WeightedRows) -> WeightedRows:
        X, y, weights = rows
        if (self.y_centre, self.y_unit) != (0, 1):  # The codes of classes must stay integers.
            y = (y - self.y_centre) / self.y_unit
        return WeightedRows((X - self.centres) / self.units, y, weights)

    def unscale(self, layers: Iterable[Layer]) -> None:
        """Change a model of the scaled data, in place, into the same model of the user's data."""
        layers = list(layers)
        weights, biases = layers[0]
        weights /= self.units
        biases -= (weights * self.centres).sum(axis=1)
        weights, biases = layers[-1]
        weights *= self.y_unit
        biases[:] = biases * self.y_unit + self.y_centre

    def scale_gradient(self, layers: Iterable[Layer]) -> None:
        """Apply, in place, the chain rule through `unscale`."""
        layers = list(layers)
        for slopes in layers[-1]:
            slopes *= self.y_unit
        weights, biases = layers[0]
        weights[:] = (weights - biases[:, None] * self.centres) / self.units


def _centres_and_units(
    values: np.ndarray, weights: np.ndarray, centred: bool
) -> tuple[np.ndarray, np.ndarray]:
    mean, deviation = mean_and_deviation(values, weights)
    return (mean, deviation) if centred else (np.zeros_like(mean), np.hypot(mean, deviation))


def held_out_loss(
    rows: WeightedRows, learning_curve: Callable[[WeightedRows, WeightedRows], Sequence[float]]
) -> float:
    """Estimate the loss within reach, by training on alternate rows and testing on the others.

    ``learning_curve(train, test)`` gives the test loss at fixed stages of a short fit. Unlike a
    training loss, the estimate does not reward a flexible model for fitting noise.
    """
    X, y, weights = rows
    if len(y) < 2:
        return math.inf
    odd, even = (WeightedRows(X[first::2], y[first::2], weights[first::2]) for first in (0, 1))
    curves = learning_curve(odd, even), learning_curve(even, odd)
    return float(np.average(curves, axis=0, weights=[even.weights.sum(), odd.weights.sum()]).min())


def chance_gain(weights: np.ndarray, quantile: float = 0.5) -> float:
    """Give about how much one parameter lowers the logarithm of a loss by fitting pure noise.

    It is one over the effective number of rows (Kish, 1965). An extreme quantile rests on fewer.
    """
    shares = weights / weights.sum()
    balance = 4 * quantile * (1 - quantile)
    return float(np.square(shares).sum() / max(balance, 1 / len(shares)))


def falls_short(loss: Losses, reachable: Losses, margin: Losses, negligible: Losses) -> bool:
    """Tell if any loss, less a negligible amount, is too high by a margin in its logarithm."""
    return not np.all(loss - negligible <= reachable * np.exp(margin))


def report_rescaling() -> None:
    report_repair(
        "MATLAB's method ended in a poor fit, as it can on data that is far from unit size",
        "the model was fitted again on standardized data and converted back to your units",
    )
