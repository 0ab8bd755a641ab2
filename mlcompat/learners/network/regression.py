"""``fitrqnet``, ``fitrnet`` and their models: one network under two losses."""

from typing import Any, Unpack

from mlcompat.core.options import matlab_call
from mlcompat.data.arrays import Data
from mlcompat.learners.network.shared import Layered, NetworkLearner
from mlcompat.models.regression.options import REFUSED, NetworkOptions, QuantileNetworkOptions
from mlcompat.models.regression.regressor import MeanRegressor, QuantileRegressor
from mlcompat.models.regression.resubstitution import MeanResubstitution, QuantileResubstitution


class CompactRegressionQuantileNeuralNetwork(QuantileRegressor, Layered):
    """A network with one output per quantile, without its training data."""

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._layout() | self._properties("Quantiles")


class RegressionQuantileNeuralNetwork(
    CompactRegressionQuantileNeuralNetwork, NetworkLearner, QuantileResubstitution
):
    """The result of `fitrqnet`."""

    _compact = CompactRegressionQuantileNeuralNetwork
    _name = "QuantileNeuralNetwork"


class CompactRegressionNeuralNetwork(MeanRegressor, Layered):
    """A network for the mean response, without its training data."""

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("ResponseTransform") | self._layout()


class RegressionNeuralNetwork(CompactRegressionNeuralNetwork, NetworkLearner, MeanResubstitution):
    """The result of `fitrnet`."""

    _compact = CompactRegressionNeuralNetwork
    _name = "NeuralNetwork"

    def _displayed(self) -> dict[str, Any]:
        head = MeanRegressor._displayed(self) | self._properties(
            "ResponseTransform", "NumObservations"
        )
        tail = self._properties("Solver", "ConvergenceInfo", "TrainingHistory")
        return head | self._layout() | tail


@matlab_call(refuses=REFUSED, lists_given=True)
def fitrqnet(X: Data, Y: Data, *pairs: Any, **options: Unpack[QuantileNetworkOptions]) -> Any:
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
    return RegressionQuantileNeuralNetwork._from_arguments(X, Y, options)


@matlab_call(refuses=REFUSED, lists_given=True)
def fitrnet(X: Data, Y: Data, *pairs: Any, **options: Unpack[NetworkOptions]) -> Any:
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
    return RegressionNeuralNetwork._from_arguments(X, Y, options)
