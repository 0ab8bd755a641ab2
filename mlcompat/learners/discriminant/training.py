"""``fitcdiscr`` and its template."""

from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.options import matlab_call
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.engines.gaussian.discriminant_folds import out_of_fold_posteriors
from mlcompat.engines.gaussian.estimates import estimate
from mlcompat.engines.gaussian.moments import Sample
from mlcompat.learners.discriminant.model import ClassificationDiscriminant
from mlcompat.learners.discriminant.options import (
    DiscriminantOptions,
    FitDiscriminantOptions,
    form_of,
    naming_singularities,
)
from mlcompat.models.classification.partitioned import ClassificationPartitionedModel
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import fit_function, fit_model
from mlcompat.models.missing import complete_rows
from mlcompat.partitions.cvpartition import cvpartition


class DiscriminantTemplate(ClassifierTemplate):
    """The options of a discriminant, from `templateDiscriminant`."""

    Method, Options = "Discriminant", DiscriminantOptions

    def check(self) -> None:
        form_of(self.options)

    def weighted(self, data: Dataset) -> Dataset:
        """Make the weights sum to 1. Unlike those of other classifiers, they ignore the prior."""
        classes = classes_of(data).balanced(totals := self._class_totals(data))
        return data._replace(classes=classes, weights=data.given_weights / totals.sum())

    def fit(self, data: Dataset) -> ClassificationDiscriminant:
        means, weights, covariances = estimate(_sample(data)[0], form_of(self.options).is_linear)
        model = ClassificationDiscriminant._fitted(
            self,
            data,
            Mu=np.where(weights[:, None] > 0, means, np.nan),
            _class_weights=weights,
            _covariances=[Struct(covariance._asdict()) for covariance in covariances],
            _options=self.options,
        )
        _ = model._engine  # A singular covariance must fail now.
        return model

    def cross_validated(
        self, data: Dataset, partition: cvpartition
    ) -> ClassificationPartitionedModel:
        template = self.replace(FillCoeffs=self.given.get("FillCoeffs", False))
        return self._partitioned._train(template, data, partition)

    @property
    def refits_folds(self) -> bool:
        return True

    def out_of_fold_scores(self, data: Dataset, fold_of_row: np.ndarray) -> np.ndarray | None:
        (sample, is_complete), classes = _sample(data), classes_of(data)
        folds = fold_of_row if is_complete.all() else fold_of_row[is_complete]
        if folds.min() == folds.max():
            return None
        with naming_singularities(classes, data.encoding.names, " in the training rows of a fold"):
            posteriors = out_of_fold_posteriors(sample, folds, form_of(self.options), classes.prior)
        if len(posteriors) == len(data):
            return posteriors
        scores = np.full((len(data), len(classes)), np.nan)
        scores[is_complete] = posteriors
        return scores


def _sample(data: Dataset) -> tuple[Sample, np.ndarray]:
    """Give the rows that are free of NaN, and a mask of them."""
    if categorical := data.encoding.categorical:
        raise DataError(
            f"A discriminant takes only numeric predictors, but column "
            f"{data.encoding.names[categorical[0]]!r} is categorical; remove it, or use fitcnb."
        )
    matrix, codes, weights, mask = complete_rows(data)
    return Sample.of(matrix, codes, weights, len(classes_of(data))), mask


@fit_function()
def fitcdiscr(X: Data, Y: Data, *pairs: object, **options: Unpack[FitDiscriminantOptions]) -> Any:
    """Fit a linear or quadratic discriminant: a normal distribution for each class.

    Rows with NaN take no part in the fit, and get NaN scores.

    Parameters
    ----------
    X : matrix or DataFrame
        The predictors, which must be numbers.
    Y : vector or str
        The labels; for a table also their column's name, or a formula.

    Returns
    -------
    ClassificationDiscriminant or ClassificationPartitionedModel
        The latter with a cross-validation option.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcdiscr(iris.input.T, iris.output)
    >>> round(Mdl.resubLoss(), 4)
    0.02
    """
    return fit_model(DiscriminantTemplate, X, Y, options)


@matlab_call(fill_defaults=False)
def templateDiscriminant(
    *pairs: object, **options: Unpack[DiscriminantOptions]
) -> DiscriminantTemplate:
    """Describe a discriminant, for a function that fits many of them.

    Returns
    -------
    template

    Examples
    --------
    >>> ml.templateDiscriminant("DiscrimType", "diagquad").options.DiscrimType
    'diagQuadratic'
    """
    return DiscriminantTemplate.of(options)
