"""Prediction and loss on the rows that a full model was trained on."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.options import matlab_call
from mlcompat.data.encoding import HoldsData
from mlcompat.models.regression.options import (
    MeanKfoldPredictOptions,
    MeanScoreOptions,
    QuantileKfoldPredictOptions,
    QuantileScoreOptions,
)
from mlcompat.models.regression.regressor import MeanRegressor, QuantileRegressor, Regressor


class Resubstitution(Regressor, HoldsData):
    def _training_loss(self, options: Mapping[str, Any]) -> Any:
        return self._loss(self.data.X, self.data.y, {**options, "Weights": self.data.weights})


class QuantileResubstitution(QuantileRegressor, Resubstitution):
    @matlab_call()
    def resubPredict(
        self, *pairs: Any, nargout: int = 1, **options: Unpack[QuantileKfoldPredictOptions]
    ) -> Any:
        """Predict the quantiles of the training rows.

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
        X = self.data.X
        return self._presented(self._predictions(X, options), X, nargout, options)

    @matlab_call()
    def resubLoss(self, *pairs: Any, **options: Unpack[QuantileScoreOptions]) -> Any:
        """Measure the pinball loss on the training rows, with their weights.

        Returns
        -------
        ndarray or float
            One value per quantile.

        Examples
        --------
        >>> round(ml.fitrqlinear([0, 0, 1, 1], [0, 2, 0, 2], Bias=0.5).resubLoss(), 2)
        0.5
        """
        return self._training_loss(options)


class MeanResubstitution(MeanRegressor, Resubstitution):
    @matlab_call()
    def resubPredict(self, *pairs: Any, **options: Unpack[MeanKfoldPredictOptions]) -> np.ndarray:
        """Predict the responses of the training rows.

        Returns
        -------
        ndarray
            Flat or a column, as the training response was.

        Examples
        --------
        >>> ml.fitrnet([0, 0, 1, 1], [0, 2, 4, 6]).resubPredict().round(2)
        array([1., 1., 5., 5.])
        """
        return self._like_response(self._predictions(self.data.X, options))

    @matlab_call()
    def resubLoss(self, *pairs: Any, **options: Unpack[MeanScoreOptions]) -> Any:
        """Measure the mean squared error on the training rows, with their weights.

        Returns
        -------
        float

        Examples
        --------
        >>> round(ml.fitrnet([0, 0, 1, 1], [0, 2, 4, 6]).resubLoss(), 2)
        1.0
        """
        return self._training_loss(options)
