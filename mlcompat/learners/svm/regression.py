"""``fitrsvm`` and its models."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.notices import held_warnings
from mlcompat.core.options import with_options
from mlcompat.data.arrays import Data
from mlcompat.learners.svm.model import HasSolution, HasSupportVectors
from mlcompat.learners.svm.options import (
    FitRegressionSVMOptions,
    RegressionLossOption,
    RegressionSVMOptions,
)
from mlcompat.learners.svm.rows import TrainingRows
from mlcompat.learners.svm.settings import settings_for
from mlcompat.learners.svm.solving import Solution
from mlcompat.learners.svm.template import MachineTemplate
from mlcompat.models.fitting import fit_function, fit_model
from mlcompat.models.regression.partitioned import RegressionPartitionedModel
from mlcompat.models.regression.regressor import FullRegressor, Regressor
from mlcompat.models.regression.template import RegressorTemplate


def _insensitive_loss(epsilon: float) -> Callable[..., float]:
    """Make the LossFun that overlooks errors up to ``epsilon``."""

    def insensitive(y: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> float:
        return float((weights * np.maximum(np.abs(y - fitted) - epsilon, 0)).sum())

    return insensitive


@with_options(RegressionLossOption, "loss")
class CompactRegressionSVM(Regressor, HasSupportVectors):
    """A support vector machine for regression, without its training data. Alpha is signed."""

    Epsilon: float

    def _responses(self, matrix: np.ndarray) -> np.ndarray:
        return self._decisions(matrix)[:, None]

    def _loss(
        self, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray, options: Mapping[str, Any]
    ) -> Any:
        if options["LossFun"] == "epsiloninsensitive":
            options = {**options, "LossFun": _insensitive_loss(self.Epsilon)}
        return super()._loss(matrix, y, weights, options)

    def _displayed(self) -> dict[str, Any]:
        shown = super()._displayed()
        shown.pop("NumObservations", None)  # MATLAB shows it later.
        return shown | self._machine_summary() | self._last_summary()

    def _last_summary(self) -> dict[str, Any]:
        return self._properties("SupportVectors") if self.Alpha.size else {}


@with_options(RegressionLossOption, "resubLoss")
class RegressionSVM(FullRegressor, HasSolution, CompactRegressionSVM):
    """The result of `fitrsvm`."""

    _compact = CompactRegressionSVM

    @classmethod
    def _solution_fields(cls, solution: Solution) -> dict[str, Any]:
        return super()._solution_fields(solution) | {"Epsilon": solution.dual.settings["Epsilon"]}

    def _last_summary(self) -> dict[str, Any]:
        return self._properties("NumObservations") | self._solver_summary()


@with_options(RegressionLossOption, "kfoldLoss")
class RegressionPartitionedSVM(RegressionPartitionedModel):
    """A cross-validated `fitrsvm`; ``Trained`` holds the compact models.

    Each fold is fitted with its own default Epsilon, but all are judged by that of all the rows.
    """

    def _loss(self, options: Mapping[str, Any]) -> Any:
        if options["LossFun"] == "epsiloninsensitive":
            with held_warnings():  # The folds have given them already.
                settings = settings_for(self._template.options, TrainingRows.of(self._data))
            options = {**options, "LossFun": _insensitive_loss(settings.Epsilon)}
        return super()._loss(options)


class RegressionSVMTemplate(MachineTemplate, RegressorTemplate):
    Options = RegressionSVMOptions
    _model = RegressionSVM
    _partitioned = RegressionPartitionedSVM


@fit_function("CachingMethod", "Nu")
def fitrsvm(X: Data, Y: Data, *pairs: object, **options: Unpack[FitRegressionSVMOptions]) -> Any:
    """Train a support vector machine to predict a response, overlooking errors up to Epsilon.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The responses; with a table also a column's name, or a formula such as ``"y ~ a + b"``.

    Returns
    -------
    RegressionSVM or RegressionPartitionedSVM
        The latter comes with a cross-validation option.

    Examples
    --------
    >>> x = np.linspace(-3, 3, 61)
    >>> Mdl = ml.fitrsvm(x, np.sin(x), KernelFunction="gaussian", Epsilon=0.01)
    >>> Mdl.predict([0.5, 1.5]).round(1)
    array([0.5, 1. ])
    """
    return fit_model(RegressionSVMTemplate, X, Y, options)
