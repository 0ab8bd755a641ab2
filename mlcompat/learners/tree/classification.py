"""Classification trees."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call, outputs, with_options
from mlcompat.data.arrays import Data
from mlcompat.data.classes import Classes
from mlcompat.data.labels import MISSING, level_names
from mlcompat.engines.trees.nodes import Trees
from mlcompat.learners.tree.options import (
    ClassLossOptions,
    ClassPredictOptions,
    ClassResubLossOptions,
    SubtreesOption,
)
from mlcompat.learners.tree.subtrees import FullTree, Judged, Tree
from mlcompat.models.classification.classifier import Classifier, Labelled
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.scores import Scores


def node_errors(trees: Trees, classes: Classes) -> np.ndarray:
    """Give each node's least expected cost."""
    if classes.given_cost is not None:
        return Scores(trees.values, classes, "none", True).expected_costs().min(axis=1)
    # Adding the other classes' shares keeps the digits of a small error, which 1 - share loses.
    others = trees.values.copy()
    others[np.arange(len(others)), others.argmax(axis=1)] = 0
    return others.sum(axis=1)


class CompactClassificationTree(Tree, Classifier):
    """A classification tree without its training data."""

    _task = "classification"

    @remembered
    def ClassCount(self) -> np.ndarray:
        return self._engine.counts.astype(int)

    @property
    def ClassProbability(self) -> np.ndarray:
        return self._engine.values

    @remembered
    def NodeClass(self) -> np.ndarray:
        """The class of least expected cost, as text."""
        return np.array(level_names(self._classes.levels), object)[self._node_codes]

    @remembered
    def NodeError(self) -> np.ndarray:
        return node_errors(self._engine, self._classes)

    @matlab_call()
    def predict(
        self, X: Data, *pairs: object, nargout: int = 1, **options: Unpack[ClassPredictOptions]
    ) -> Any:
        """Predict classes. A row stops at a branch if it lacks the values that it needs there.

        With several Subtrees, each output gets a last dimension for them.

        Parameters
        ----------
        X : matrix or DataFrame
        nargout : 1 to 4

        Returns
        -------
        label : ndarray or Categorical
            Of the training labels' type and shape.
        score : ndarray
            The probability of each class, in the order of ClassNames.
        node, cnum : ndarray
            The node where each row stops, and its label's place in ClassNames; both from 1.

        Examples
        --------
        >>> Mdl = ml.fitctree([1, 2, 4, 5], ["a", "a", "b", "b"], MinParentSize=2)
        >>> label, score, node = Mdl.predict([0, 9], nargout=3)
        >>> label.tolist(), node.tolist()
        (['a', 'b'], [2, 3])
        """
        return self._predict(self._encoded(X, options), nargout, options)

    @matlab_call()
    def loss(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: object,
        nargout: int = 1,
        **options: Unpack[ClassLossOptions],
    ) -> Any:
        """Measure the loss on labelled rows; by default, the weighted share that is misclassified.

        The weights are rescaled so that each class has the model's Prior.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The labels or their column; by default the training response's column.
        nargout : 1 to 4

        Returns
        -------
        L, SE, Nleaf : number or ndarray
            The loss, its standard error and the number of leaves, for each of the Subtrees.
            SE is NaN if LossFun is a function.
        BestLevel : int

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> Mdl = ml.fitctree(iris.input.T, iris.output)
        >>> Mdl.loss(iris.input.T, iris.output, Subtrees=[0, 2, 4]).round(4)
        array([0.02  , 0.04  , 0.6667])
        """
        return self._tree_loss(self._labelled(X, Y, options), nargout, options)

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return self._scores_at(self._stops(matrix)).raw

    def _scores_at(self, nodes: np.ndarray) -> Scores:
        return self._as_scores(self._engine.values.take(nodes, axis=0))

    def _predict(self, matrix: np.ndarray, nargout: int, options: Mapping[str, Any]) -> Any:
        nodes, classes = self._pruned_stops(matrix, options), self._classes
        codes, is_flat = self._node_codes[nodes], nodes.ndim == 1
        labels = self._response.shaped(classes.labels(codes)) if is_flat else classes.levels[codes]
        if nargout == 1:
            return outputs(nargout, labels, None, None, None)
        scores = [self._scores_at(column).values() for column in np.atleast_2d(nodes.T)]
        score = scores[0] if is_flat else np.stack(scores, axis=-1)
        return outputs(nargout, labels, score, nodes.astype(int) + 1, codes + 1)

    def _tree_loss(self, given: Labelled, nargout: int, options: Mapping[str, Any]) -> Any:
        rows = Judged(self._stops(given.matrix), given.codes, given.weights)
        counts = (given.codes != MISSING) & (given.weights > 0)
        rows, function = Judged(*(part[counts] for part in rows)), self._loss_function(options)

        def loss_at(nodes: np.ndarray) -> float:
            return self._scores_at(nodes).loss(function, rows.y, rows.weights)

        return self._losses_by_level(rows, loss_at, nargout, options)

    def _row_losses(self, nodes: np.ndarray, y: np.ndarray, function: str | None) -> np.ndarray:
        return self._scores_at(nodes).row_losses(function or "mincost", y)

    @remembered
    def _node_codes(self) -> np.ndarray:
        return self._as_scores(self._engine.values).predicted()

    def _class_count(self) -> int:
        return len(self._classes)

    def _error_risks(self) -> np.ndarray:
        return self.NodeProbability * self.NodeError

    def _node_texts(self) -> list[str]:
        return list(self.NodeClass)

    def _node_shades(self) -> np.ndarray:
        return self._node_codes


@with_options(SubtreesOption, "resubPredict")
class ClassificationTree(FullTree, FullClassifier, CompactClassificationTree):
    """The result of `fitctree`."""

    _compact = CompactClassificationTree

    @matlab_call()
    def resubLoss(
        self, *pairs: object, nargout: int = 1, **options: Unpack[ClassResubLossOptions]
    ) -> Any:
        """Do as `loss`, on the training rows with their weights.

        Parameters
        ----------
        nargout : 1 to 4

        Returns
        -------
        L, SE, Nleaf, BestLevel

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> round(ml.fitctree(iris.input.T, iris.output).resubLoss(), 4)
        0.02
        """
        return self._tree_loss(self._training_rows(), nargout, options)
