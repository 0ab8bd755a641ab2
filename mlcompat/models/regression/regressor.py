"""predict and loss, for every model of the mean response."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.options import matlab_call
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset
from mlcompat.models.model import FullModel
from mlcompat.models.regression.losses import squared_errors
from mlcompat.models.regression.options import (
    LossOptions,
    PredictOptions,
    ResubLossOptions,
    ResubPredictOptions,
)
from mlcompat.models.regression.responses import RegressionModel
from mlcompat.models.template import Template
from mlcompat.stats.quantiles import weighted_quantiles


class Regressor(RegressionModel):
    @classmethod
    def _shared_fields(cls, template: Template, data: Dataset) -> dict[str, object]:
        centres = {
            "median": weighted_quantiles(data.y, data.weights, 0.5).item(),
            "mean": float((data.y * data.weights).sum() / data.weights.sum()),
        }
        return super()._shared_fields(template, data) | {"DefaultResponse": centres}

    @matlab_call()
    def predict(self, X: Data, *pairs: object, **options: Unpack[PredictOptions]) -> Any:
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
        return self._response.shaped(self._predictions(self._encoded(X, options), options))

    @matlab_call()
    def loss(
        self, X: Data, Y: "Data | None" = None, *pairs: object, **options: Unpack[LossOptions]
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
        return self._loss_on_new_rows(X, Y, options)

    def _losses(
        self,
        y: np.ndarray,
        predictions: np.ndarray,
        weights: np.ndarray,
        options: Mapping[str, Any],
    ) -> np.ndarray:
        if callable(function := options["LossFun"]):
            return np.array([self._users_loss(function, (y, predictions[:, 0], weights))])
        return squared_errors(y, predictions, weights)

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._response_summary()

    def _response_summary(self) -> dict[str, Any]:
        return self._properties("ResponseTransform")


class FullRegressor(FullModel, Regressor):
    @matlab_call()
    def resubPredict(self, *pairs: object, **options: Unpack[ResubPredictOptions]) -> Any:
        """Do as `predict`, on the training rows.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> ml.fitrnet([0, 0, 1, 1], [0, 2, 4, 6]).resubPredict().round(2)
        array([1., 1., 5., 5.])
        """
        return self._response.shaped(self._predictions(self._data.matrix, options))

    @matlab_call()
    def resubLoss(self, *pairs: object, **options: Unpack[ResubLossOptions]) -> Any:
        """Do as `loss`, on the training rows with their weights.

        Returns
        -------
        float

        Examples
        --------
        >>> round(ml.fitrnet([0, 0, 1, 1], [0, 2, 4, 6]).resubLoss(), 2)
        1.0
        """
        return self._loss(self._data.matrix, self._data.y, self._data.weights, options)

    def _response_summary(self) -> dict[str, Any]:
        return super()._response_summary() | self._properties("NumObservations")
