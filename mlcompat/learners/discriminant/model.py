"""The fitted discriminant."""

from typing import Annotated, Any, NoReturn, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import DataError, NotSupportedError, OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.objects import remembered
from mlcompat.core.options import Option, declared, matlab_call
from mlcompat.core.rules import Rule
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import LayoutOption, listed_label, per_row
from mlcompat.data.arrays import Data, is_moderate, require_length
from mlcompat.data.labels import MISSING, read_labels
from mlcompat.engines.gaussian.covariance import Covariance
from mlcompat.engines.gaussian.discriminant import Discriminant, Form
from mlcompat.engines.gaussian.estimates import Gaussians
from mlcompat.engines.gaussian.moments import all_rows
from mlcompat.engines.softmax import log_sum_exp, softmax
from mlcompat.learners.discriminant.coefficients import FieldNames, boundaries
from mlcompat.learners.discriminant.options import (
    DiscriminantOptions,
    form_of,
    naming_singularities,
    type_of,
)
from mlcompat.models.classification.classifier import Classifier
from mlcompat.models.classification.full import FullClassifier

_FIELDS = FieldNames("DiscrimType", "Const", "Linear", "Quadratic", "Class1", "Class2")
_LABELS = Rule("a label for each row", lambda labels: labels)


class MahalOptions(LayoutOption, total=False):
    ClassLabels: Annotated[
        ArrayLike | None, Option(None, _LABELS, "Measure each row's distance to this class only.")
    ]


class CompactClassificationDiscriminant(Classifier):
    """A discriminant without its training data. DiscrimType, Gamma and Delta may be assigned."""

    _trains_on_prior = False

    Mu: np.ndarray  # NaN for a class without rows.
    _class_weights: np.ndarray
    _covariances: list[Struct]  # The fields of each `Covariance`.
    _options: Struct  # DiscrimType, Gamma, Delta and FillCoeffs, as given or assigned.

    @property
    def DiscrimType(self) -> str:
        return type_of(self._form)

    @DiscrimType.setter
    def DiscrimType(self, value: str) -> None:
        kind = _checked("DiscrimType", value)
        if form_of({"DiscrimType": kind, "Gamma": 0, "Delta": 0}).is_linear != self._form.is_linear:
            raise OptionError(
                f"DiscrimType cannot change from {self.DiscrimType!r} to {kind!r}; fit again to go "
                "between the linear and the quadratic types."
            )
        if kind != self.DiscrimType:
            self._change(DiscrimType=kind, Gamma=0.0)

    @property
    def Gamma(self) -> float:
        """The share of the identity in the correlation matrix; 'linear' has at least MinGamma."""
        return self._engine.shrinkage

    @Gamma.setter
    def Gamma(self, value: float) -> None:
        kind = type_of(self._form._replace(shrinkage=0.0))
        self._change(DiscrimType=kind, Gamma=_checked("Gamma", value))

    @property
    def Delta(self) -> float:
        return self._form.threshold

    @Delta.setter
    def Delta(self, value: float) -> None:
        self._change(Delta=_checked("Delta", value))

    @property
    def MinGamma(self) -> float:
        """The least Gamma that makes the correlation matrix invertible."""
        return self._gaussians.covariances[0].least_shrinkage() if self._form.is_linear else 0.0

    @property
    def DeltaPredictor(self) -> np.ndarray:
        """The Delta above which each predictor drops out of a linear model."""
        if not self._form.is_linear:
            return np.zeros(self.Mu.shape[1])
        return self._engine.strengths.max(axis=0)

    @remembered
    def Sigma(self) -> np.ndarray:
        """The covariance, or its diagonal; the quadratic types have a last axis of classes."""
        covariances, columns = self._gaussians.covariances, self.Mu.shape[1]
        if self.Gamma == 1:
            pages = [np.square(covariance.deviations)[None] for covariance in covariances]
        else:
            require_memory(16 * len(covariances) * columns**2, f"Sigma of {columns} predictors")
            pages = [covariance.matrix(self.Gamma) for covariance in covariances]
        if self._form.is_linear:
            return pages[0][0] if self.Gamma == 1 else pages[0]
        return np.where(self._engine.is_present, np.stack(pages, axis=2), np.nan)

    @property
    def LogDetSigma(self) -> float | np.ndarray:
        values = self._engine.log_determinants
        if self._form.is_linear:
            return float(values[0])
        return np.where(self._engine.is_present, values, np.nan)

    @remembered
    def Coeffs(self) -> np.ndarray:
        """``Coeffs[i][j]`` holds the boundary between two classes, which count from 0."""
        if not self._options.FillCoeffs:
            return np.empty(0)
        return boundaries(self._engine, self._log_prior, self._classes, self.DiscrimType, _FIELDS)

    @matlab_call()
    def mahal(self, X: Data, *pairs: object, **options: Unpack[MahalOptions]) -> np.ndarray:
        """Give the squared Mahalanobis distances to the means of the classes.

        Parameters
        ----------
        X : matrix or DataFrame

        Returns
        -------
        ndarray
            A column per class; with ClassLabels, a value per row.

        Examples
        --------
        >>> ml.fitcdiscr([1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1]).mahal([4]).round(4)
        array([[ 4., 16.]])
        """
        matrix = self._measurable(X, options)
        distances = self._engine.distances(matrix, rows := all_rows(matrix))
        distances[:, ~self._engine.is_present] = np.nan
        if options["ClassLabels"] is None:
            return distances
        given = listed_label(X, options["ClassLabels"], len(matrix))
        labels = read_labels(per_row(X, given, "ClassLabels"), "ClassLabels")
        codes = self._classes.codes(labels, "ClassLabels")
        require_length(codes, len(matrix), "ClassLabels")
        return np.where(codes == MISSING, np.nan, distances[rows, codes])

    @matlab_call()
    def logp(self, X: Data, *pairs: object, **options: Unpack[LayoutOption]) -> np.ndarray:
        """Give the logarithm of each row's density, over all classes with their Prior.

        Parameters
        ----------
        X : matrix or DataFrame

        Returns
        -------
        ndarray

        Examples
        --------
        >>> ml.fitcdiscr([1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1]).logp([2, 5]).round(4)
        array([-1.6121, -5.4189])
        """
        matrix = self._measurable(X, options)
        return log_sum_exp(self._engine.log_densities(matrix, all_rows(matrix), self._log_prior))

    def _measurable(self, X: Data, options: LayoutOption) -> np.ndarray:
        matrix = kernel_input(self._encoded(X, options))
        if not is_moderate(matrix):
            self._encoding.warn_of_gaps(self._encoding.gaps(matrix), "their results are NaN")
        return matrix

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return softmax(
            self._engine.log_scores(kernel_input(matrix), all_rows(matrix), self._log_prior)
        )

    def _change(self, **changes: object) -> None:
        options = self._options | changes
        _ = self._replace(_options=options)._engine  # A change that fails must change nothing.
        self._assign(_options=options)

    @remembered
    def _form(self) -> Form:
        return form_of(self._options)

    @remembered
    def _gaussians(self) -> Gaussians:
        count, columns = len(self._classes), len(self._encoding.names)
        covariances = [Covariance(**fields) for fields in self._covariances]
        if (
            self.Mu.shape != (count, columns)
            or self._class_weights.shape != (count,)
            or len(covariances) != (1 if self._form.is_linear else count)
            or not all(covariance.has_shapes_for(columns) for covariance in covariances)
        ):
            raise DataError("The model's means and covariances do not fit its predictors.")
        return Gaussians(np.nan_to_num(self.Mu), self._class_weights, covariances)

    @remembered
    def _engine(self) -> Discriminant:
        with naming_singularities(self._classes, self._encoding.names):
            return Discriminant(self._gaussians, self._form)

    @remembered
    def _log_prior(self) -> np.ndarray:
        return self._engine.log_prior(self._classes.prior)

    def _displayed(self) -> dict[str, Any]:
        count = len(self._classes) if self._options.FillCoeffs else 0
        outline = np.broadcast_to(np.array(Struct()), (count, count))  # Coeffs may be large.
        return super()._displayed() | self._properties("DiscrimType", "Mu") | {"Coeffs": outline}


class ClassificationDiscriminant(FullClassifier, CompactClassificationDiscriminant):
    """A discriminant with its training data, from `fitcdiscr`."""

    _compact = CompactClassificationDiscriminant

    @property
    def XCentered(self) -> np.ndarray:
        """The training rows, less the means of their classes."""
        return self._data.matrix - self.Mu[self._data.y]

    def cvshrink(self, *arguments: object, **options: object) -> NoReturn:
        """Refuse, as this method of MATLAB is not provided.

        Examples
        --------
        >>> ml.fitcdiscr([1, 2, 5, 6], [0, 0, 1, 1]).cvshrink()
        Traceback (most recent call last):
        mlcompat.core.errors.NotSupportedError: cvshrink is not supported; ...
        """
        raise NotSupportedError(
            "cvshrink is not supported; assign Gamma and Delta in a loop, and compare the "
            "kfoldLoss of crossval on one CVPartition."
        )

    def _change(self, **changes: object) -> None:
        super()._change(**changes)
        self._assign(_template=self._template.replace(**changes))


def _checked(name: str, value: object) -> Any:
    option = declared(DiscriminantOptions)[name]
    checked = option.check(name, value)
    return option.default if checked is None else checked
