"""``fitcsvm``, ``templateSVM`` and their models."""

from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.options import matlab_call
from mlcompat.data.arrays import Data
from mlcompat.learners.svm.model import HasSolution, HasSupportVectors
from mlcompat.learners.svm.options import (
    FitClassSVMOptions,
    TemplateCallOptions,
    TemplateSVMOptions,
)
from mlcompat.learners.svm.posterior import HasPosterior
from mlcompat.learners.svm.solving import Solution
from mlcompat.learners.svm.template import MachineTemplate
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import fit_function, fit_model


class CompactClassificationSVM(HasPosterior, HasSupportVectors):
    """A support vector machine for one or two classes, without its training data."""

    _gives_posteriors = False
    SupportVectorLabels: np.ndarray

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        decisions = self._decisions(matrix)
        is_lost = ~np.isfinite(decisions)
        if is_lost.any() and not self._encoding.gaps(matrix[is_lost]).any(axis=1).all():
            raise DataError("The scores overflow; X is far larger than the training data.")
        return decisions[:, None] * ([1.0] if len(self._classes) == 1 else [-1.0, 1.0])

    def _coefficients(self) -> np.ndarray:
        return self.Alpha * self.SupportVectorLabels

    def _no_support_vectors(self) -> dict[str, np.ndarray]:
        return super()._no_support_vectors() | {"SupportVectorLabels": np.empty(0)}

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._machine_summary() | self._last_summary()

    def _last_summary(self) -> dict[str, Any]:
        if not self.Alpha.size:
            return {}
        return self._properties("SupportVectors") | self._columns_of("SupportVectorLabels")


class ClassificationSVM(FullClassifier, HasSolution, CompactClassificationSVM):
    """The result of `fitcsvm`."""

    _compact = CompactClassificationSVM

    @classmethod
    def _solution_fields(cls, solution: Solution) -> dict[str, Any]:
        fields = super()._solution_fields(solution)
        signed = fields["Alpha"]
        return fields | {"Alpha": np.abs(signed), "SupportVectorLabels": np.sign(signed)}

    @property
    def Nu(self) -> float | np.ndarray:
        """It is empty unless there is only one class."""
        return float(self._settings["Nu"]) if len(self._classes) == 1 else np.empty(0)

    def _last_summary(self) -> dict[str, Any]:
        return self._solver_summary()


class SVMTemplate(MachineTemplate, ClassifierTemplate):
    Options = TemplateSVMOptions
    _model = ClassificationSVM
    _fewest_classes = 1


@fit_function("CachingMethod")
def fitcsvm(X: Data, Y: Data, *pairs: object, **options: Unpack[FitClassSVMOptions]) -> Any:
    """Train a support vector machine on two classes, or on one to find outliers.

    A positive score stands for the second of ClassNames. With one class there is one column of
    scores, which is negative for outliers. For more than two classes, use `fitcecoc`.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The labels, or the name of their column, or a formula.

    Returns
    -------
    ClassificationSVM or ClassificationPartitionedModel
        The latter comes with a cross-validation option.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcsvm(iris.input.T[50:, 2:] / 10, iris.output[50:])
    >>> len(Mdl.Alpha), round(Mdl.Bias, 4)
    (24, -14.4149)
    """
    return fit_model(SVMTemplate, X, Y, options)


@matlab_call(("CachingMethod", "Epsilon"), fill_defaults=False)
def templateSVM(*pairs: object, **options: Unpack[TemplateCallOptions]) -> SVMTemplate:
    """Keep the options of a support vector machine, for a function that fits many.

    Returns
    -------
    template

    Examples
    --------
    >>> ml.templateSVM("KernelFunction", "gaussian", "Standardize", True).Method
    'SVM'
    """
    return SVMTemplate.of(options)
