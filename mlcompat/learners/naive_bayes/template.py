"""fitcnb and its template."""

from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.options import matlab_call
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset, Predictors, classes_of
from mlcompat.data.encoding import Encoding
from mlcompat.engines.naive_bayes.rows import Folds, Sample
from mlcompat.learners.naive_bayes.families import FAMILIES, Cells, FamilyFit
from mlcompat.learners.naive_bayes.model import (
    ClassificationNaiveBayes,
    columns_by_name,
    log_prior,
    posteriors,
)
from mlcompat.learners.naive_bayes.options import (
    FitNaiveBayesOptions,
    NaiveBayesOptions,
    as_list,
    distribution_names,
)
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import fit_function, fit_model
from mlcompat.models.partitioned import encoded_for
from mlcompat.models.scaling import Scaling


class NaiveBayesTemplate(ClassifierTemplate):
    """An unfitted naive Bayes classifier, from `templateNaiveBayes`."""

    Method, Options = "NaiveBayes", NaiveBayesOptions

    def check(self) -> None:
        names = as_list(self.options.DistributionNames)
        if "mn" in names and len(set(names)) > 1:
            raise OptionError("DistributionNames='mn' is for all predictors together.")
        for option in ("Kernel", "Support", "Width"):
            if option in self.given and "kernel" not in names:
                raise OptionError(f"{option} needs a predictor with DistributionNames='kernel'.")

    def with_categories(self, data: Dataset) -> Dataset:
        """Make the predictors that are named 'mvmn' categorical."""
        categorical = [j for j, name in enumerate(self._names(data)) if name == "mvmn"]
        if categorical == data.encoding.categorical:
            return data
        encoding = Encoding.of(data.predictors.X, data.encoding.names, categorical)
        return data._replace(predictors=Predictors(X=data.predictors.X, encoding=encoding))

    def fit(self, data: Dataset) -> ClassificationNaiveBayes:
        names, families = self._names(data), self._families(data)
        fields: dict[str, object] = {
            "DistributionNames": "mn" if names[0] == "mn" else names,
            "DistributionParameters": _side_by_side(families),
            "_levels": [],
            **Scaling()._asdict(),
        }
        for family in families:
            fields |= family.fields()
        return ClassificationNaiveBayes._fitted(self, data, **fields)

    @property
    def refits_folds(self) -> bool:
        return True

    def out_of_fold_scores(self, data: Dataset, fold_of_row: np.ndarray) -> np.ndarray | None:
        prior = classes_of(data).prior
        folds = Folds.of(fold_of_row, data.y, prior > 0)
        is_scaled_by_fold = self.options.Standardize and "kernel" in self._names(data)
        if is_scaled_by_fold or len(folds.trains) == 1 or not folds.trains[1:].any(axis=1).all():
            return None
        priors = prior * folds.trains
        priors[0] = np.nan  # These rows are in no test set, and this is what they will score.
        priors /= priors.sum(axis=1, keepdims=True)
        log_scores = log_prior(priors).take(fold_of_row, axis=0)
        for family in self._families(data):
            family.add_out_of_fold_scores(folds, log_scores)
        # A fold that defeats the shortcut is fitted on its own, which also names any fault.
        for fold in np.unique(fold_of_row[np.isnan(log_scores[:, 0])]):
            model = self.fit(self.weighted(data.take(fold_of_row != fold)))
            rows = np.flatnonzero(fold_of_row == fold)
            log_scores[rows] = model._log_scores(encoded_for(model, data, rows))
        return posteriors(log_scores, priors.take(fold_of_row, axis=0))

    def _names(self, data: Dataset) -> list[str]:
        return distribution_names(self.options.DistributionNames, data.encoding)

    def _families(self, data: Dataset) -> list[FamilyFit]:
        prior = classes_of(data).prior
        shares = data.weights / np.where(prior > 0, prior, 1)[data.y]
        whole = Sample.of(data.matrix, data.y, shares, len(prior))
        columns = columns_by_name(self._names(data))
        return [FAMILIES[name](data, whole, columns[name], self.options) for name in columns]


def _side_by_side(families: list[FamilyFit]) -> Cells:
    """Put the families' parameters into the order of the predictors."""
    parts = [family.parameters() for family in families]
    if len(parts) == 1:
        return parts[0]
    order = np.concatenate([family.columns for family in families]).argsort()
    rows = ([cell for part in row for cell in part] for row in zip(*parts, strict=True))
    return [[row[position] for position in order] for row in rows]


@fit_function()
def fitcnb(X: Data, Y: Data, *pairs: object, **options: Unpack[FitNaiveBayesOptions]) -> Any:
    """Fit a naive Bayes classifier, which takes the predictors as independent within each class.

    A missing value is skipped, and the rest of its row still counts.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The labels; for a table, also the name of their column or a formula.

    Returns
    -------
    ClassificationNaiveBayes
        With a cross-validation option, a `ClassificationPartitionedModel`.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcnb(iris.input.T, iris.output)
    >>> Mdl.DistributionParameters[0][2].round(3), round(Mdl.resubLoss(), 4)
    (array([14.62 ,  1.737]), 0.04)
    """
    return fit_model(NaiveBayesTemplate, X, Y, options)


@matlab_call(fill_defaults=False)
def templateNaiveBayes(*pairs: object, **options: Unpack[NaiveBayesOptions]) -> NaiveBayesTemplate:
    """Describe a naive Bayes classifier without fitting it, for a function that takes learners.

    Returns
    -------
    template

    Examples
    --------
    >>> t = ml.templateNaiveBayes("DistributionNames", "kernel", "Kernel", "box")
    >>> t.Method, t.options.Kernel
    ('NaiveBayes', 'box')
    """
    return NaiveBayesTemplate.of(options)
