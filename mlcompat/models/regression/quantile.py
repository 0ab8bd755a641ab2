"""predict and loss, for every model of quantiles."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.options import matlab_call, outputs
from mlcompat.data.arrays import Data, is_table
from mlcompat.data.dataset import Dataset
from mlcompat.models.model import FullModel
from mlcompat.models.regression.losses import pinball_losses
from mlcompat.models.regression.options import (
    QuantileLossOptions,
    QuantilePredictOptions,
    QuantileResubLossOptions,
    QuantileResubPredictOptions,
)
from mlcompat.models.regression.responses import RegressionModel
from mlcompat.models.template import Template
from mlcompat.stats.quantiles import weighted_quantiles


class QuantileRegressor(RegressionModel):
    Quantiles: np.ndarray

    @classmethod
    def _shared_fields(cls, template: Template, data: Dataset) -> dict[str, object]:
        levels = np.ravel(template.options.Quantiles)
        default = {"quantile": weighted_quantiles(data.y, data.weights, levels)}
        own = {"Quantiles": levels, "DefaultResponse": default}
        return super()._shared_fields(template, data) | own

    @matlab_call()
    def predict(
        self, X: Data, *pairs: object, nargout: int = 1, **options: Unpack[QuantilePredictOptions]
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
        predictions = self._predictions(self._encoded(X, options), options)
        return self._presented(predictions, X, nargout, options)

    @matlab_call()
    def loss(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: object,
        **options: Unpack[QuantileLossOptions],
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
        return self._loss_on_new_rows(X, Y, options)

    def _columns(self, options: Mapping[str, Any]) -> np.ndarray | slice:
        wanted = options.get("Quantiles", "all")
        if wanted == "all":
            return slice(None)
        gaps = np.abs(np.subtract.outer(wanted, self.Quantiles))
        if gaps.min(axis=1).max() > 1e-9:
            fitted = self.Quantiles.tolist()
            raise OptionError(f"Quantiles must be among the fitted {fitted}; got {wanted}.")
        return gaps.argmin(axis=1)

    def _presented(
        self, predictions: np.ndarray, X: Data, nargout: int, options: Mapping[str, Any]
    ) -> Any:
        quantiles = self.Quantiles[self._columns(options)]
        result: object = predictions if len(quantiles) > 1 else self._response.shaped(predictions)
        if options["OutputType"] == "table":
            import pandas as pd

            names = [f"Quantile{level:g}" for level in quantiles]
            result = pd.DataFrame(predictions, X.index if is_table(X) else None, names)
        crossing = None
        if nargout != 1:
            crossing = (np.diff(predictions[:, np.argsort(quantiles)]) < 0).any(axis=1)
        return outputs(nargout, result, crossing)

    def _losses(
        self,
        y: np.ndarray,
        predictions: np.ndarray,
        weights: np.ndarray,
        options: Mapping[str, Any],
    ) -> np.ndarray:
        quantiles = self.Quantiles[self._columns(options)]
        if not callable(function := options["LossFun"]):
            return pinball_losses(y, predictions, weights, quantiles)
        columns = zip(predictions.T, quantiles, strict=True)
        return np.array([self._users_loss(function, (y, each, weights), q) for each, q in columns])


class FullQuantileRegressor(FullModel, QuantileRegressor):
    @matlab_call()
    def resubPredict(
        self, *pairs: object, nargout: int = 1, **options: Unpack[QuantileResubPredictOptions]
    ) -> Any:
        """Do as `predict`, on the training rows.

        Parameters
        ----------
        nargout : 1 or 2

        Returns
        -------
        Yhat : ndarray or DataFrame
        crossingIndicator : ndarray of bool

        Examples
        --------
        >>> x = np.linspace(0, 1, 5)
        >>> ml.fitrqlinear(x, 1 + 2 * x, Lambda=0).resubPredict().round(1)
        array([1. , 1.5, 2. , 2.5, 3. ])
        """
        predictions = self._predictions(self._data.matrix, options)
        return self._presented(predictions, self._data.X, nargout, options)

    @matlab_call()
    def resubLoss(self, *pairs: object, **options: Unpack[QuantileResubLossOptions]) -> Any:
        """Do as `loss`, on the training rows with their weights.

        Returns
        -------
        ndarray or float
            One value per quantile.

        Examples
        --------
        >>> round(ml.fitrqlinear([0, 0, 1, 1], [0, 2, 0, 2], Bias=0.5).resubLoss(), 2)
        0.5
        """
        return self._loss(self._data.matrix, self._data.y, self._data.weights, options)
