"""``fitcnet`` and its models."""

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from mlcompat.core.rules import choice
from mlcompat.data.arguments import LayoutOption
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.engines.softmax import softmax
from mlcompat.learners.network.goals import ClassGoal
from mlcompat.learners.network.model import HasHistory, HasLayers
from mlcompat.learners.network.options import NetworkOptions
from mlcompat.learners.network.template import NetworkTemplate, fit_network
from mlcompat.models.classification.classifier import Classifier
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.options import ClassifierOptions
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import fit_function

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class FitClassNetworkOptions(NetworkOptions, LayoutOption, ClassifierOptions, total=False): ...


class CompactClassificationNeuralNetwork(Classifier, HasLayers):
    """A network with one output per class, without its training data."""

    OutputLayerActivation = "softmax"

    def _output_count(self) -> int:
        return len(self._classes)

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        outputs = self._outputs(matrix)
        # A class that had no training rows could otherwise win far away from those rows.
        outputs[:, self._classes.prior == 0] -= np.inf
        return softmax(outputs)

    def _displayed(self) -> dict[str, object]:
        return super()._displayed() | self._layer_summary()


class ClassificationNeuralNetwork(FullClassifier, CompactClassificationNeuralNetwork, HasHistory):
    """The result of `fitcnet`."""

    _compact = CompactClassificationNeuralNetwork

    def plot(self, kind: str = "history", ax: "Axes | None" = None) -> "Axes":
        """Draw the training loss, and any validation loss, by iteration.

        Parameters
        ----------
        kind : "history"
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> ml.fitcnet([-2, -1, 1, 2], [0, 0, 1, 1], StoreHistory=True).plot().get_xlabel()
        'Iteration'
        """
        choice("history").check("kind", kind)
        return self._plot_history(ax)

    def _displayed(self) -> dict[str, object]:
        return super()._displayed() | self._training_summary()


class ClassificationNetworkTemplate(NetworkTemplate, ClassifierTemplate):
    Method, Options = "NeuralNetwork", NetworkOptions
    _model = ClassificationNeuralNetwork

    def _goal(self, data: Dataset) -> ClassGoal:
        return ClassGoal(len(classes_of(data)))


@fit_function("Network")
def fitcnet(X: Data, Y: Data, *pairs: object, **options: Unpack[FitClassNetworkOptions]) -> Any:
    """Train a neural network to predict classes, by least cross-entropy.

    The last layer has an output for each class, and a softmax turns these into scores. Prior
    weights the training rows; Cost acts only on the predicted labels.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The labels; with a table also a column's name, or a formula such as ``"y ~ a + b"``.

    Returns
    -------
    ClassificationNeuralNetwork
        Or, with a cross-validation option, a ClassificationPartitionedModel.

    Examples
    --------
    >>> Mdl = ml.fitcnet([-2, -1, 1, 2], ["cold", "cold", "warm", "warm"])
    >>> label, score = Mdl.predict([-3, 3], nargout=2)
    >>> label.tolist(), score.round(2).tolist()
    (['cold', 'warm'], [[1.0, 0.0], [0.0, 1.0]])
    """
    return fit_network(ClassificationNetworkTemplate, X, Y, options)
