"""From a learner's raw responses to predictions and losses, for means and quantiles alike."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.rules import is_empty
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import oriented, read_weights
from mlcompat.data.arrays import Data, real_vector, require_length, require_moderate
from mlcompat.data.dataset import Transform
from mlcompat.models.model import Model
from mlcompat.models.regression.options import RESPONSE_TRANSFORM
from mlcompat.partitions.callbacks import one_number, same_shape
from mlcompat.stats.dimensions import squeezed


class HasResponseTransform(Model):
    """A regression model, or a cross-validated one."""

    @property
    def ResponseTransform(self) -> Transform:
        return self._response.transform

    @ResponseTransform.setter
    def ResponseTransform(self, value: Transform) -> None:
        name = "ResponseTransform"
        transform = "none" if is_empty(value) else RESPONSE_TRANSFORM.check(name, value)
        self._assign(_response=self._response._replace(transform=transform))


class RegressionModel(HasResponseTransform):
    """A learner's compact class adds its own fields and `_responses`."""

    DefaultResponse: Struct  # Each value that PredictionForMissingValue can name.

    def _responses(self, matrix: np.ndarray) -> np.ndarray:
        """Predict encoded rows, with a column per output; NaN for a row that cannot be."""
        raise NotImplementedError

    def _losses(
        self,
        y: np.ndarray,
        predictions: np.ndarray,
        weights: np.ndarray,
        options: Mapping[str, Any],
    ) -> np.ndarray:
        """Give the loss that the option LossFun asks for, for each column."""
        raise NotImplementedError

    def _columns(self, options: Mapping[str, Any]) -> np.ndarray | slice:
        """Index the outputs that the options ask for."""
        return slice(None)

    def _predictions(self, matrix: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        """Give a column per chosen output; an omitted row is NaN."""
        responses, columns = self._responses(matrix), self._columns(options)
        if np.isfinite(responses).all():
            return self._transformed(responses[:, columns])
        require_moderate(matrix, "X")
        is_missing = ~np.isfinite(responses).all(axis=1)
        if not self._encoding.gaps(matrix[is_missing]).any(axis=1).all():
            raise DataError("The predictions overflow; X is far larger than the training data.")
        rule = options["PredictionForMissingValue"]
        if isinstance(rule, str):
            self._encoding.warn_of_gaps(self._encoding.gaps(matrix), fallback_consequence(rule))
            responses[is_missing] = self.DefaultResponse.get(rule, np.nan)
            return self._transformed(responses[:, columns])
        predictions = self._transformed(responses[:, columns])
        if np.size(rule) > 1:
            require_length(rule, predictions.shape[1], "PredictionForMissingValue", "quantile")
        predictions[is_missing] = rule
        return predictions

    def _transformed(self, responses: np.ndarray) -> np.ndarray:
        if isinstance(transform := self._response.transform, str):
            return responses
        return same_shape(transform(responses), responses, "ResponseTransform")

    def _encoded(self, X: Data, options: Mapping[str, Any]) -> np.ndarray:
        return self._encoding.encode(oriented(X, options))

    def _loss_on_new_rows(self, X: Data, Y: "Data | None", options: Mapping[str, Any]) -> Any:
        matrix, y = self._encoded(X, options), real_vector(self._given_response(X, Y), "Y")
        require_length(y, len(matrix), "Y")
        require_moderate(y, "Y")
        return self._loss(matrix, y, read_weights(X, options["Weights"], len(y)), options)

    def _loss(
        self, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray, options: Mapping[str, Any]
    ) -> Any:
        return squeezed(self._measure(y, self._predictions(matrix, options), weights, options))

    def _measure(
        self,
        y: np.ndarray,
        predictions: np.ndarray,
        weights: np.ndarray,
        options: Mapping[str, Any],
    ) -> np.ndarray:
        """Give a loss per column, over the rows that have a response and were not omitted."""
        is_scored = ~np.isnan(y)
        if options["PredictionForMissingValue"] == "omitted":
            is_scored &= ~np.isnan(predictions[:, 0])
        if not is_scored.all():
            y, predictions, weights = y[is_scored], predictions[is_scored], weights[is_scored]
        if not weights.any():
            raise DataError("There is no row with a response and a weight to compute a loss on.")
        return self._losses(y, predictions, weights, options)

    def _users_loss(
        self, function: Callable[..., ArrayLike], rows: tuple[np.ndarray, ...], *quantile: float
    ) -> float:
        y, fitted, weights = rows
        shaped = (
            self._response.shaped(each.copy()) for each in (y, fitted, weights / weights.sum())
        )
        try:
            result = function(*shaped, *quantile)
        except TypeError as error:
            form = "f(Y, Yfit, W, q)" if quantile else "f(Y, Yfit, W)"
            raise OptionError(f"LossFun is called as {form}; it failed: {error}") from error
        return one_number(result, "The result of LossFun")


def fallback_consequence(rule: str) -> str:
    """Say what a named PredictionForMissingValue does to incomplete rows."""
    if rule == "omitted":
        return "they are left out"
    return f"their prediction is just the {rule} of the training response"
