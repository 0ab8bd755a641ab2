"""Cross-validated regression models."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from mlcompat.core.options import matlab_call
from mlcompat.core.rules import choice
from mlcompat.models.partitioned import PartitionedModel
from mlcompat.models.regression.bands import draw_bands
from mlcompat.models.regression.options import (
    MeanKfoldLossOptions,
    MeanKfoldPredictOptions,
    QuantileKfoldLossOptions,
    QuantileKfoldPredictOptions,
)
from mlcompat.models.regression.regressor import Regressor, fallback_consequence
from mlcompat.plots.quantiles import plot_calibration
from mlcompat.stats.dimensions import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PartitionedRegressor(PartitionedModel):
    @property
    def ResponseTransform(self) -> Any:
        return self.Trained[0].ResponseTransform

    def _predictions(self, options: Mapping[str, Any]) -> np.ndarray:
        with self._fold_predictor(options) as predict:
            return self._out_of_fold(predict)

    @contextlib.contextmanager
    def _fold_predictor(
        self, options: Mapping[str, Any]
    ) -> Iterator[Callable[[Regressor, Any], np.ndarray]]:
        """Give ``predict(model, X)``, and warn at the end of all folds' incomplete rows at once."""
        gaps = []

        def predict(model: Regressor, X: Any) -> np.ndarray:
            matrix = model.encoding.expand(X)
            gaps.append(model.encoding.gaps(matrix))
            return model._outputs(matrix, options)

        yield predict
        if isinstance(rule := options["PredictionForMissingValue"], str):
            self.Trained[0].encoding.warn_of_gaps(np.vstack(gaps), fallback_consequence(rule))

    def _loss(self, options: Mapping[str, Any]) -> Any:
        score = functools.partial(self.Trained[0]._score, options=options)
        with self._fold_predictor(options) as predict:
            losses = self._fold_losses(predict, score, options)
        if losses.ndim == 1:
            return plain(losses)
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
        self, *pairs: Any, nargout: int = 1, **options: Unpack[QuantileKfoldPredictOptions]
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
        return self.Trained[0]._presented(self._predictions(options), self.data.X, nargout, options)

    @matlab_call()
    def kfoldLoss(self, *pairs: Any, **options: Unpack[QuantileKfoldLossOptions]) -> Any:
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
                self.data, predictions, self.Quantiles, predictor, ax, is_one_model=False
            )
        weights = self.data.weights * ~np.isnan(predictions[:, 0])
        coverage = np.average(self.data.y[:, None] <= predictions, axis=0, weights=weights)
        return plot_calibration(self.Quantiles, coverage, ax)

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("Quantiles")


class RegressionPartitionedModel(PartitionedRegressor):
    """A cross-validated `fitrnet`; ``Trained`` holds the compact models."""

    @matlab_call()
    def kfoldPredict(self, *pairs: Any, **options: Unpack[MeanKfoldPredictOptions]) -> np.ndarray:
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
        return self.Trained[0]._like_response(self._predictions(options))

    @matlab_call()
    def kfoldLoss(self, *pairs: Any, **options: Unpack[MeanKfoldLossOptions]) -> Any:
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
