"""Prediction and loss, for models of quantiles and of the mean."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call, outputs
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import (
    Data,
    is_table,
    real_array,
    real_vector,
    require_length,
    require_moderate,
)
from mlcompat.data.dataset import read_weights
from mlcompat.data.encoding import EncodedModel
from mlcompat.engines.network.network import Network
from mlcompat.models.regression.options import (
    MeanLossOptions,
    MeanPredictOptions,
    QuantileLossOptions,
    QuantilePredictOptions,
)
from mlcompat.partitions.callbacks import one_number
from mlcompat.stats.dimensions import plain


def oriented(X: Any, options: Mapping[str, Any]) -> Any:
    if options.get("ObservationsIn") != "columns":
        return X
    if is_table(X):
        raise OptionError("ObservationsIn='columns' is for a matrix, not a table.")
    return real_array(X, "X").T


def mean_losses(
    y: np.ndarray, predictions: np.ndarray, weights: np.ndarray, quantiles: np.ndarray
) -> np.ndarray:
    """Give each column's weighted pinball loss or, with no quantiles, its squared error."""
    errors = np.subtract(y, predictions.T, order="C")
    errors *= quantiles[:, None] - (errors < 0) if len(quantiles) else errors
    errors *= weights  # Not by einsum or BLAS, whose rounding depends on the CPU.
    return errors.sum(axis=1) / weights.sum()


def fallback_consequence(rule: str) -> str:
    """Say what a named PredictionForMissingValue does to incomplete rows."""
    if rule == "omitted":
        return "they are left out"
    return f"their prediction is just the {rule} of the training response"


class Regressor(EncodedModel):
    """A fitted network, with or without hidden layers."""

    sizes: list[int]
    activations: list[str]
    parameters: np.ndarray
    quantiles: np.ndarray  # None at all in a model of the mean.
    fallbacks: Struct  # What PredictionForMissingValue can name.
    y_is_column: bool
    ResponseTransform: str | Callable[[Any], Any]

    @remembered
    def _network(self) -> Network:
        return Network(self.sizes, self.activations)

    def _columns(self, options: Mapping[str, Any]) -> Any:
        """Index the outputs that the Quantiles option asks for."""
        wanted = options.get("Quantiles", "all")
        if wanted == "all":
            return slice(None)
        gaps = np.abs(np.subtract.outer(wanted, self.quantiles))
        if gaps.min(axis=1).max() > 1e-9:
            fitted = self.quantiles.tolist()
            raise OptionError(f"Quantiles must be among the fitted {fitted}; got {wanted}.")
        return gaps.argmin(axis=1)

    def _predictions(self, X: Any, options: Mapping[str, Any]) -> np.ndarray:
        """Give a column per chosen output, with a warning if many rows get no true prediction."""
        return self._outputs(self.encoding.expand(X), options, warns=True)

    def _outputs(
        self, matrix: np.ndarray, options: Mapping[str, Any], warns: bool = False
    ) -> np.ndarray:
        """Predict from expanded predictors; an omitted row is NaN."""
        columns = self._columns(options)
        predictions = self._network().outputs(self.parameters, self.encoding.scale(matrix))
        if np.isfinite(predictions).all():
            return self._transformed(predictions[:, columns])
        require_moderate(matrix, "X")
        missing = np.isnan(matrix).any(axis=1)
        if not np.isfinite(predictions[~missing]).all():
            raise DataError("The predictions overflow; X is far larger than the training data.")
        rule = options["PredictionForMissingValue"]
        is_named = isinstance(rule, str)
        if warns and is_named:
            self.encoding.warn_incomplete(matrix, fallback_consequence(rule))
        predictions[missing] = self.fallbacks.get(rule, np.nan) if is_named else np.nan
        predictions = self._transformed(predictions[:, columns])
        if not is_named:
            if np.size(rule) > 1:
                require_length(rule, predictions.shape[1], "PredictionForMissingValue", "quantile")
            predictions[missing] = rule
        return predictions

    def _transformed(self, predictions: np.ndarray) -> np.ndarray:
        if isinstance(self.ResponseTransform, str):
            return predictions
        name = "The result of ResponseTransform"
        result = np.array(real_array(self.ResponseTransform(predictions), name))
        if result.shape != predictions.shape:
            raise OptionError(
                f"{name} must have the shape {predictions.shape}; got {result.shape}."
            )
        return result

    def _like_response(self, values: np.ndarray) -> np.ndarray:
        if values.ndim == 2 and values.shape[1] > 1:
            return values
        return values.reshape((-1, 1) if self.y_is_column else -1)

    def _score(
        self,
        y: np.ndarray,
        predictions: np.ndarray,
        weights: np.ndarray,
        options: Mapping[str, Any],
    ) -> np.ndarray:
        """Give a loss per column, over the rows that have a response and were not omitted."""
        scored = ~np.isnan(y)
        if options["PredictionForMissingValue"] == "omitted":
            scored &= ~np.isnan(predictions[:, 0])
        if not scored.all():
            y, predictions, weights = y[scored], predictions[scored], weights[scored]
        if not weights.any():
            raise DataError("There is no row with a response and a weight to compute a loss on.")
        quantiles, function = self.quantiles[self._columns(options)], options["LossFun"]
        if isinstance(function, str):
            return mean_losses(y, predictions, weights, quantiles)
        losses = []
        for column, fitted in enumerate(predictions.T):
            rows = (
                self._like_response(each.copy()) for each in (y, fitted, weights / weights.sum())
            )
            try:
                result = function(*rows, *quantiles[column : column + 1])
            except TypeError as error:
                form = "f(Y, Yfit, W, q)" if len(quantiles) else "f(Y, Yfit, W)"
                raise OptionError(f"LossFun is called as {form}; it failed: {error}") from error
            losses.append(one_number(result, "The result of LossFun"))
        return np.array(losses)

    def _loss(self, X: Any, Y: Any, options: Mapping[str, Any]) -> Any:
        predictions = self._predictions(oriented(X, options), options)
        y = real_vector(self._responses(X, Y), "Y")
        require_length(y, len(predictions), "Y")
        require_moderate(y, "Y")
        weights = read_weights(X, options["Weights"], len(y))
        return plain(self._score(y, predictions, weights, options))

    def _displayed(self) -> dict[str, Any]:
        names = ["PredictorNames"] if self.encoding.from_table else []
        return self._properties(*names, "ResponseName", "CategoricalPredictors")


class QuantileRegressor(Regressor):
    @property
    def Quantiles(self) -> np.ndarray:
        return self.quantiles

    @matlab_call()
    def predict(
        self, X: Data, *pairs: Any, nargout: int = 1, **options: Unpack[QuantilePredictOptions]
    ) -> Any:
        """Predict quantiles. Predictions that cross are flagged, not sorted.

        Parameters
        ----------
        X : matrix or DataFrame
        nargout : 1 or 2

        Returns
        -------
        Yhat : ndarray or DataFrame
            A column per quantile; for one quantile, shaped as the training response.
        crossingIndicator : ndarray of bool
            Rows where a lower quantile predicts more than a higher one.

        Examples
        --------
        >>> x = ml.rand(50, 1)
        >>> ml.fitrqlinear(x, x + ml.rand(50, 1), Quantiles=[0.1, 0.9]).predict(x).shape
        (50, 2)
        """
        return self._presented(
            self._predictions(oriented(X, options), options), X, nargout, options
        )

    def _presented(
        self, predictions: np.ndarray, X: Any, nargout: int, options: Mapping[str, Any]
    ) -> Any:
        quantiles = self.quantiles[self._columns(options)]
        result: Any = self._like_response(predictions)
        if options["OutputType"] == "table":
            import pandas as pd

            names = [f"Quantile{level:g}" for level in quantiles]
            result = pd.DataFrame(predictions, X.index if is_table(X) else None, names)
        crossing = None
        if nargout != 1:
            crossing = (np.diff(predictions[:, np.argsort(quantiles)]) < 0).any(axis=1)
        return outputs(nargout, result, crossing)

    @matlab_call()
    def loss(
        self, X: Data, Y: "Data | None" = None, *pairs: Any, **options: Unpack[QuantileLossOptions]
    ) -> Any:
        """Measure the weighted pinball loss, over the rows that have a response.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The responses or their column; by default the training response's column.

        Returns
        -------
        ndarray or float
            One value per quantile.

        Examples
        --------
        >>> x = ml.rand(50, 1)
        >>> ml.fitrqlinear(x, 2 * x, Quantiles=[0.1, 0.9]).loss(x, 2 * x).shape
        (2,)
        """
        return self._loss(X, Y, options)


class MeanRegressor(Regressor):
    @matlab_call()
    def predict(self, X: Data, *pairs: Any, **options: Unpack[MeanPredictOptions]) -> np.ndarray:
        """Predict responses.

        Parameters
        ----------
        X : matrix or DataFrame

        Returns
        -------
        ndarray
            Flat or a column, as the training response was.

        Examples
        --------
        >>> x = np.linspace(0, 1, 20)
        >>> ml.fitrnet(x, 2 * x, Activations="none").predict([0.5]).round(2)
        array([1.])
        """
        return self._like_response(self._predictions(oriented(X, options), options))

    @matlab_call()
    def loss(
        self, X: Data, Y: "Data | None" = None, *pairs: Any, **options: Unpack[MeanLossOptions]
    ) -> Any:
        """Measure the weighted mean squared error, over the rows that have a response.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The responses or their column; by default the training response's column.

        Returns
        -------
        float

        Examples
        --------
        >>> x = np.linspace(0, 1, 20)
        >>> round(ml.fitrnet(x, 2 * x, Activations="none").loss(x, 2 * x + 3), 1)
        9.0
        """
        return self._loss(X, Y, options)
