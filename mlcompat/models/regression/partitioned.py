"""Cross-validated regression models."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from mlcompat.core.notices import held_warnings
from mlcompat.core.options import matlab_call
from mlcompat.core.rules import choice
from mlcompat.models.partitioned import FoldOptions, PartitionedModel
from mlcompat.models.regression.bands import draw_bands
from mlcompat.models.regression.options import (
    KfoldLossOptions,
    QuantileKfoldLossOptions,
    QuantileResubPredictOptions,
    ResubPredictOptions,
)
from mlcompat.models.regression.responses import HasResponseTransform, fallback_consequence
from mlcompat.plots.quantiles import plot_calibration
from mlcompat.stats.dimensions import squeezed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PartitionedRegressor(PartitionedModel, HasResponseTransform):
    def _predictions(self, options: Mapping[str, Any]) -> np.ndarray:
        """Predict each row by the model that did not see it; NaN for a row in no chosen fold."""
        chosen, rule = options.get("Folds", "all"), options["PredictionForMissingValue"]
        with held_warnings() as held:
            parts = [
                (rows, model._predictions(matrix, options))
                for model, rows, matrix in self._folds(chosen)
            ]
        if held:  # Each fold has counted only its own incomplete rows.
            self._warn_of_gaps(chosen, fallback_consequence(rule))
        predictions = np.full((len(self._data), parts[0][1].shape[1]), np.nan)
        for rows, part in parts:
            predictions[rows] = part
        return predictions

    def _loss(self, options: Mapping[str, Any]) -> Any:
        predictions, data, model = self._predictions(options), self._data, self.Trained[0]

        def on_rows(mask: np.ndarray) -> np.ndarray:
            return model._measure(data.y[mask], predictions[mask], data.weights[mask], options)

        losses = self._by_mode(on_rows, cast(FoldOptions, options))
        if losses.ndim == 1:
            return squeezed(losses)
        return losses if losses.shape[1] > 1 else losses[:, 0]

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("ResponseTransform")


class RegressionPartitionedQuantileModel(PartitionedRegressor):
    """A cross-validated `fitrqnet` or `fitrqlinear`; ``Trained`` holds the compact models."""

    @property
    def Quantiles(self) -> np.ndarray:
        return self.Trained[0].Quantiles

    @matlab_call()
    def kfoldPredict(
        self, *pairs: object, nargout: int = 1, **options: Unpack[QuantileResubPredictOptions]
    ) -> Any:
        """Predict each row by the model that did not see it; NaN for a row in no test set.

        Parameters
        ----------
        nargout : 1 or 2

        Returns
        -------
        Yhat : ndarray or DataFrame
        crossingIndicator : ndarray of bool

        Examples
        --------
        >>> x = ml.rand(50, 1)
        >>> ml.fitrqlinear(x, 2 * x, Quantiles=[0.1, 0.9], KFold=5).kfoldPredict().shape
        (50, 2)
        """
        return self.Trained[0]._presented(
            self._predictions(options), self._data.X, nargout, options
        )

    @matlab_call()
    def kfoldLoss(self, *pairs: object, **options: Unpack[QuantileKfoldLossOptions]) -> Any:
        """Measure the weighted pinball loss on the test rows.

        Returns
        -------
        ndarray or float
            One value per quantile; with ``Mode="individual"``, for each fold.

        Examples
        --------
        >>> x = ml.rand(50, 1)
        >>> CVMdl = ml.fitrqlinear(x, 2 * x, Quantiles=[0.1, 0.9], KFold=5)
        >>> CVMdl.kfoldLoss(Mode="individual").shape
        (5, 2)
        """
        return self._loss(options)

    def plot(
        self, kind: str = "calibration", ax: "Axes | None" = None, predictor: int | str = 1
    ) -> "Axes":
        """Draw nominal against out-of-fold coverage, or out-of-fold quantiles over the data.

        Parameters
        ----------
        kind : "calibration" or "bands"
        ax : matplotlib Axes, optional
        predictor : int or str, default 1
            The horizontal axis of the bands.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> x = ml.rand(50, 1)
        >>> ml.fitrqlinear(x, x + ml.rand(50, 1), KFold=5).plot().get_xlabel()
        'Nominal quantile'
        """
        predictions = self._predictions({"PredictionForMissingValue": "omitted"})
        if choice("calibration", "bands").check("kind", kind) == "bands":
            return draw_bands(
                self._data, predictions, self.Quantiles, predictor, ax, is_one_model=False
            )
        weights = self._data.weights * ~np.isnan(predictions[:, 0])
        coverage = np.average(self._data.y[:, None] <= predictions, axis=0, weights=weights)
        return plot_calibration(self.Quantiles, coverage, ax)

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("Quantiles")


class RegressionPartitionedModel(PartitionedRegressor):
    """A cross-validated model of the mean; ``Trained`` holds the compact models."""

    @matlab_call()
    def kfoldPredict(self, *pairs: object, **options: Unpack[ResubPredictOptions]) -> Any:
        """Predict each row by the model that did not see it; NaN for a row in no test set.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> x = ml.rand(50, 1)
        >>> ml.fitrnet(x, 2 * x, KFold=5).kfoldPredict().shape
        (50, 1)
        """
        return self._response.shaped(self._predictions(options))

    @matlab_call()
    def kfoldLoss(self, *pairs: object, **options: Unpack[KfoldLossOptions]) -> Any:
        """Measure the weighted mean squared error on the test rows.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> x = ml.rand(50, 1)
        >>> ml.fitrnet(x, 2 * x, Activations="none", KFold=5).kfoldLoss() < 1e-4
        True
        """
        return self._loss(options)
