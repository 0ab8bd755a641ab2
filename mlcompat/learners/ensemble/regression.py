"""Ensembles of regression trees."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

import numpy as np

from mlcompat.core.options import matlab_call, with_options
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data, require_moderate
from mlcompat.learners.ensemble.full import BaggedEnsemble, FullEnsemble
from mlcompat.learners.ensemble.members import TreeMembers
from mlcompat.learners.ensemble.model import Ensemble, by_mode
from mlcompat.learners.ensemble.options import (
    CurveOptions,
    LearnersOption,
    MaskOption,
    OutOfBagResponseLossOptions,
)
from mlcompat.learners.tree.storage import checked
from mlcompat.models.model import Model
from mlcompat.models.regression.regressor import FullRegressor, Regressor


@with_options(MaskOption, "predict", "loss")
@with_options(LearnersOption, "predict")
@with_options(CurveOptions, "loss")
class CompactRegressionEnsemble(Ensemble, Regressor):
    """An ensemble of regression trees without its training data.

    A row to which UseObsForLearner leaves no tree is predicted as NaN, and left out of a loss.
    """

    def _members(self) -> TreeMembers:
        return TreeMembers(checked(cast(Struct, self._nodes), self._encoding, 0), np.asarray)

    def _learner(self, index: int) -> Model:
        return self._tree(index, self._response._replace(transform="none"), None)

    def _encoded(self, X: Data, options: Mapping[str, Any]) -> np.ndarray:
        require_moderate(matrix := super()._encoded(X, options), "X")
        return matrix

    def _responses(self, matrix: np.ndarray) -> np.ndarray:
        return self._outputs(matrix, {})

    def _predictions(self, matrix: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        return self._transformed(self._outputs(matrix, options))

    def _loss(
        self, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray, options: Mapping[str, Any]
    ) -> Any:
        omitting = {**options, "PredictionForMissingValue": "omitted"}

        def on_stage(responses: np.ndarray) -> float:
            if np.isnan(responses).all():
                return np.nan
            return float(self._measure(y, self._transformed(responses), weights, omitting)[0])

        return by_mode(list(map(on_stage, self._stages(matrix, options))), options)


@with_options(LearnersOption, "resubPredict")
@with_options(CurveOptions, "resubLoss")
class RegressionEnsemble(FullEnsemble, FullRegressor, CompactRegressionEnsemble):
    """Boosted regression trees, from `fitrensemble`."""

    _compact = CompactRegressionEnsemble

    @property
    def Regularization(self) -> np.ndarray:
        return np.empty(0)

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("Regularization")


class RegressionBaggedEnsemble(BaggedEnsemble, RegressionEnsemble):
    """Regression trees that were grown on samples of the rows, from `fitrensemble`."""

    @matlab_call()
    def oobPredict(self, *pairs: object, **options: Unpack[LearnersOption]) -> Any:
        """Predict each training row by the trees that did not see it; NaN if all did.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> x = np.arange(40)
        >>> ml.fitrensemble(x, 5.0 * (x >= 20), Method="Bag").oobPredict()[[0, -1]]
        array([0., 5.])
        """
        matrix = self._data.matrix
        return self._response.shaped(self._predictions(matrix, self._out_of_bag(options)))

    @matlab_call()
    def oobLoss(self, *pairs: object, **options: Unpack[OutOfBagResponseLossOptions]) -> Any:
        """Measure the loss of `oobPredict`, over the rows that some tree did not see.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> x = np.arange(40)
        >>> ml.fitrensemble(x, x, Method="Bag").oobLoss(Mode="cumulative").shape
        (100,)
        """
        data = self._data
        return self._loss(data.matrix, data.y, data.weights, self._out_of_bag(options))
