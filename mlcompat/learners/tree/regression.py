"""Regression trees."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call, outputs
from mlcompat.data.arrays import Data, require_moderate
from mlcompat.learners.tree.options import (
    LossOptions,
    PredictOptions,
    ResubLossOptions,
    ResubPredictOptions,
)
from mlcompat.learners.tree.subtrees import FullTree, Judged, Tree
from mlcompat.models.regression.regressor import FullRegressor, Regressor


class CompactRegressionTree(Tree, Regressor):
    """A regression tree without its training data."""

    _task = "regression"

    @property
    def NodeMean(self) -> np.ndarray:
        return self._engine.values[:, 0]

    @remembered
    def NodeError(self) -> np.ndarray:
        """The weighted mean squared error."""
        return self.NodeRisk / np.where(self.NodeProbability > 0, self.NodeProbability, 1)

    @matlab_call()
    def predict(
        self, X: Data, *pairs: object, nargout: int = 1, **options: Unpack[PredictOptions]
    ) -> Any:
        """Predict responses. A row stops at a branch if it lacks the values that it needs there.

        With several Subtrees, each output gets a column for each.

        Parameters
        ----------
        X : matrix or DataFrame
        nargout : 1 or 2

        Returns
        -------
        Yfit : ndarray
            Flat or a column, as the training response was.
        node : ndarray
            The node where each row stops, from 1.

        Examples
        --------
        >>> Mdl = ml.fitrtree([1, 2, 4, 5], [0, 2, 10, 12], MinParentSize=4)
        >>> Mdl.predict([0, 9], nargout=2)
        (array([ 1., 11.]), array([2, 3]))
        """
        return self._predict(self._encoded(X, options), nargout, options)

    @matlab_call()
    def loss(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: object,
        nargout: int = 1,
        **options: Unpack[LossOptions],
    ) -> Any:
        """Measure the weighted mean squared error, over the rows that have a response.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The responses or their column; by default the training response's column.
        nargout : 1 to 4

        Returns
        -------
        L, SE, Nleaf : number or ndarray
            The loss, its standard error and the number of leaves, for each of the Subtrees.
            SE is NaN if LossFun is a function.
        BestLevel : int

        Examples
        --------
        >>> x, y = [1, 2, 4, 5], [0, 2, 10, 12]
        >>> ml.fitrtree(x, y, MinParentSize=4).loss(x, y, Subtrees="all")
        array([ 1., 26.])
        """
        return self._loss_on_new_rows(X, Y, {**options, "nargout": nargout})

    def _encoded(self, X: Data, options: Mapping[str, Any]) -> np.ndarray:
        matrix = super()._encoded(X, options)
        require_moderate(matrix, "X")
        return matrix

    def _responses(self, matrix: np.ndarray) -> np.ndarray:
        return self._engine.values.take(self._stops(matrix), axis=0)

    def _predictions_at(self, nodes: np.ndarray) -> np.ndarray:
        return self._transformed(self._engine.values.take(nodes, axis=0))

    def _predict(self, matrix: np.ndarray, nargout: int, options: Mapping[str, Any]) -> Any:
        nodes = self._pruned_stops(matrix, options)
        if nodes.ndim == 1:
            fitted = self._response.shaped(self._predictions_at(nodes))
        else:
            fitted = np.hstack([self._predictions_at(column) for column in nodes.T])
        return outputs(nargout, fitted, None if nargout == 1 else nodes.astype(int) + 1)

    def _loss(
        self, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray, options: Mapping[str, Any]
    ) -> Any:
        counts = ~np.isnan(y) & (weights > 0)
        rows = Judged(self._stops(matrix)[counts], y[counts], weights[counts])

        def loss_at(nodes: np.ndarray) -> float:
            return self._measure(rows.y, self._predictions_at(nodes), rows.weights, options).item()

        return self._losses_by_level(rows, loss_at, options["nargout"], options)

    def _row_losses(self, nodes: np.ndarray, y: np.ndarray, function: str | None) -> np.ndarray:
        return np.square(y - self._predictions_at(nodes)[:, 0])

    def _node_texts(self) -> list[str]:
        return [f"{mean:g}" for mean in self.NodeMean.tolist()]

    def _node_shades(self) -> np.ndarray:
        return (self.NodeMean - self.NodeMean.min()) / (np.ptp(self.NodeMean) or 1)


class RegressionTree(FullTree, FullRegressor, CompactRegressionTree):
    """The result of `fitrtree`."""

    _compact = CompactRegressionTree

    @matlab_call()
    def resubPredict(
        self, *pairs: object, nargout: int = 1, **options: Unpack[ResubPredictOptions]
    ) -> Any:
        """Do as `predict`, on the training rows.

        Parameters
        ----------
        nargout : 1 or 2

        Returns
        -------
        Yfit, node

        Examples
        --------
        >>> ml.fitrtree([1, 2, 4, 5], [0, 2, 10, 12], MinParentSize=4).resubPredict()
        array([ 1.,  1., 11., 11.])
        """
        return self._predict(self._data.matrix, nargout, options)

    @matlab_call()
    def resubLoss(
        self, *pairs: object, nargout: int = 1, **options: Unpack[ResubLossOptions]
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
        >>> ml.fitrtree([1, 2, 4, 5], [0, 2, 10, 12], MinParentSize=4).resubLoss()
        1.0
        """
        data = self._data
        return self._loss(data.matrix, data.y, data.weights, {**options, "nargout": nargout})
