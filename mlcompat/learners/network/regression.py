"""``fitrqnet``, ``fitrnet`` and their models: one network under two losses."""

from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from mlcompat.core.rules import choice
from mlcompat.data.arguments import LayoutOption
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset
from mlcompat.learners.network.goals import MeanGoal, QuantileGoal
from mlcompat.learners.network.model import HasHistory, HasLayers
from mlcompat.learners.network.options import NetworkOptions
from mlcompat.learners.network.template import NetworkTemplate, fit_network
from mlcompat.models.fitting import fit_function
from mlcompat.models.regression.bands import draw_bands
from mlcompat.models.regression.options import QuantilesOption, RegressorOptions
from mlcompat.models.regression.quantile import FullQuantileRegressor, QuantileRegressor
from mlcompat.models.regression.regressor import FullRegressor, Regressor
from mlcompat.models.regression.template import QuantileTemplate, RegressorTemplate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class QuantileNetworkOptions(QuantilesOption, NetworkOptions, total=False): ...


class FitNetworkOptions(NetworkOptions, LayoutOption, RegressorOptions, total=False): ...


class FitQuantileNetworkOptions(QuantilesOption, FitNetworkOptions, total=False): ...


class _PlotsBands(HasHistory):
    """The plots of either full regression network."""

    def plot(
        self, kind: str = "bands", ax: "Axes | None" = None, predictor: int | str = 1
    ) -> "Axes":
        """Draw the predictions over the training data, or the training history.

        Parameters
        ----------
        kind : "bands" or "history"
        ax : matplotlib Axes, optional
        predictor : int or str, default 1
            The horizontal axis of the bands.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> x = ml.rand(20, 1)
        >>> ml.fitrqnet(x, 2 * x, StoreHistory=True).plot("history").get_xlabel()
        'Iteration'
        """
        if choice("bands", "history").check("kind", kind) == "history":
            return self._plot_history(ax)
        model = cast(FullRegressor | FullQuantileRegressor, self)
        fitted = model._predictions(model._data.matrix, {"PredictionForMissingValue": "omitted"})
        quantiles = getattr(model, "Quantiles", np.empty(0))
        return draw_bands(model._data, fitted, quantiles, predictor, ax)


class CompactRegressionQuantileNeuralNetwork(QuantileRegressor, HasLayers):
    """A network with one output per quantile, without its training data."""

    def _output_count(self) -> int:
        return len(self.Quantiles)

    def _responses(self, matrix: np.ndarray) -> np.ndarray:
        return self._outputs(matrix)

    def _displayed(self) -> dict[str, object]:
        return super()._displayed() | self._layer_summary() | self._properties("Quantiles")


class RegressionQuantileNeuralNetwork(
    FullQuantileRegressor, CompactRegressionQuantileNeuralNetwork, _PlotsBands
):
    """The result of `fitrqnet`."""

    _compact = CompactRegressionQuantileNeuralNetwork


class CompactRegressionNeuralNetwork(Regressor, HasLayers):
    """A network for the mean response, without its training data."""

    def _output_count(self) -> int:
        return 1

    def _responses(self, matrix: np.ndarray) -> np.ndarray:
        return self._outputs(matrix)

    def _displayed(self) -> dict[str, object]:
        return super()._displayed() | self._layer_summary()


class RegressionNeuralNetwork(FullRegressor, CompactRegressionNeuralNetwork, _PlotsBands):
    """The result of `fitrnet`."""

    _compact = CompactRegressionNeuralNetwork

    def _displayed(self) -> dict[str, object]:
        return super()._displayed() | self._training_summary()


class QuantileNetworkTemplate(NetworkTemplate, QuantileTemplate):
    Method, Options = "QuantileNeuralNetwork", QuantileNetworkOptions
    _model = RegressionQuantileNeuralNetwork

    def _goal(self, data: Dataset) -> QuantileGoal:
        return QuantileGoal(self.options.Quantiles)


class RegressionNetworkTemplate(NetworkTemplate, RegressorTemplate):
    Method, Options = "NeuralNetwork", NetworkOptions
    _model = RegressionNeuralNetwork

    def _goal(self, data: Dataset) -> MeanGoal:
        return MeanGoal()


@fit_function("Network")
def fitrqnet(X: Data, Y: Data, *pairs: object, **options: Unpack[FitQuantileNetworkOptions]) -> Any:
    """Train a neural network to predict quantiles of the response.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The responses; with a table also a column's name, or a formula such as ``"y ~ a + b"``.

    Returns
    -------
    RegressionQuantileNeuralNetwork
        Or, with a cross-validation option, a RegressionPartitionedQuantileModel.

    Examples
    --------
    >>> x = ml.rand(100, 1)
    >>> Mdl = ml.fitrqnet(x, x + ml.rand(100, 1), Quantiles=[0.1, 0.9], LayerSizes=[5, 5])
    >>> [weights.shape for weights in Mdl.LayerWeights]
    [(5, 1), (5, 5), (2, 5)]
    """
    return fit_network(QuantileNetworkTemplate, X, Y, options)


@fit_function("Network")
def fitrnet(X: Data, Y: Data, *pairs: object, **options: Unpack[FitNetworkOptions]) -> Any:
    """Train a neural network to predict one response, by least squares.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The responses; with a table also a column's name, or a formula such as ``"y ~ a + b"``.

    Returns
    -------
    RegressionNeuralNetwork
        Or, with a cross-validation option, a RegressionPartitionedModel.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)
    >>> ml.fitrnet(x, x**2, Activations="tanh").loss(x, x**2) < 1e-3
    True
    """
    return fit_network(RegressionNetworkTemplate, X, Y, options)
