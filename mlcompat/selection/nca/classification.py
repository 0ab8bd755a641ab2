"""``fscnca`` and its model."""

from typing import Any, Unpack, cast

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.options import matlab_call, outputs
from mlcompat.core.structs import Struct
from mlcompat.core.wording import describe
from mlcompat.data.arguments import read_arguments
from mlcompat.data.arrays import Data
from mlcompat.data.classes import PriorValue, read_classes
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.data.labels import (
    MISSING,
    Labels,
    codes_among,
    is_categorical,
    level_names,
    read_labels,
)
from mlcompat.models.fitting import fit_model
from mlcompat.selection.nca.model import NcaModel
from mlcompat.selection.nca.options import (
    ClassificationLossOptions,
    ClassificationOptions,
    FitClassificationOptions,
)
from mlcompat.selection.nca.template import NcaTemplate, usable_rows


class FeatureSelectionNCAClassification(NcaModel):
    """The result of `fscnca`; ``FeatureWeights`` holds one weight per expanded predictor."""

    @property
    def ClassNames(self) -> np.ndarray:
        return classes_of(self._data).levels.copy()

    def predict(self, X: Data, *, nargout: int = 1) -> Any:
        """Predict the most probable classes; the first class wins a tie.

        Parameters
        ----------
        X : matrix or DataFrame
        nargout : 1, 2 or 3

        Returns
        -------
        labels : ndarray or Categorical
            Of the training labels' type.
        posteriors : ndarray
            A column per class.
        classnames : list of str

        Examples
        --------
        >>> mdl = ml.fscnca([0, 1, 10, 11], ["a", "a", "b", "b"])
        >>> mdl.predict([2, 9]).tolist()
        ['a', 'b']
        """
        posteriors = self._predictions(X)
        labels = self._response.shaped(self._most_probable(posteriors))
        return outputs(nargout, labels, posteriors, level_names(self.ClassNames))

    def _most_probable(self, posteriors: np.ndarray) -> Labels:
        """Give the missing label of the labels' type to a row without posteriors."""
        names, codes = classes_of(self._data).names, posteriors.argmax(axis=1)
        if not (is_unknown := np.isnan(posteriors[:, 0])).any():
            return names[codes]
        if is_categorical(names):
            return names.take(np.where(is_unknown, MISSING, codes), allow_fill=True)
        return np.where(is_unknown, "" if names.dtype.kind == "U" else np.nan, names[codes])

    @matlab_call()
    def loss(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: object,
        **options: Unpack[ClassificationLossOptions],
    ) -> float:
        """Measure the error of `predict`, over the rows without missing values.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The labels or their column; by default the training response's column.

        Returns
        -------
        float

        Examples
        --------
        >>> mdl = ml.fscnca([0, 1, 10, 11], ["a", "a", "b", "b"])
        >>> mdl.loss([2, 9], ["a", "a"])
        0.5
        """
        posteriors, y = self._scored_rows(X, Y, read_labels)
        codes = codes_among(self.ClassNames, y, "Y")
        if (unknown := codes == MISSING).any():
            label = describe(y[unknown][0])
            warn(f"Y holds {label}, which is no training class and counts as wrong.")
        if options["LossFunction"] == "classiferror":
            return float(np.mean(posteriors.argmax(axis=1) != codes))
        truth = codes[:, None] == np.arange(posteriors.shape[1])
        return float(np.mean(np.square(posteriors - truth).sum(axis=1) + unknown))

    def _displayed(self) -> dict[str, object]:
        return super()._displayed() | {"ClassNames": self.ClassNames[:, None]}


class NcaClassificationTemplate(NcaTemplate):
    Type, Options = "classification", ClassificationOptions
    _model = FeatureSelectionNCAClassification

    def read(self, X: Data, Y: Data, options: Struct) -> Dataset:
        arguments = read_arguments(X, Y, options, read_labels)
        classes, codes = read_classes(arguments.y, arguments.weights, {})
        data = usable_rows(Dataset.of(arguments._replace(y=codes), classes), arguments.y)
        data = _without_absent_classes(data)
        return data._replace(classes=classes_of(data).with_prior(self.options["Prior"]))

    def weighted(self, data: Dataset) -> Dataset:
        """Share the weight out among the classes by their Prior."""
        classes, weights = classes_of(data), data.given_weights
        if not is_empirical(self.options["Prior"]):
            totals = classes.totals(data.y, weights)
            weights = weights * (classes.prior / np.where(totals > 0, totals, 1))[data.y]
            if np.count_nonzero(classes.prior) < 2:
                raise OptionError("Prior must be above 0 for at least 2 classes that Y holds.")
        return self.with_weights(data, weights)

    def with_weights(self, data: Dataset, weights: np.ndarray) -> Dataset:
        return _without_absent_classes(super().with_weights(data, weights))


def is_empirical(prior: PriorValue) -> bool:
    return isinstance(prior, str) and prior == "empirical"


def _without_absent_classes(data: Dataset) -> Dataset:
    """Renumber the classes, since a model knows only those of its own rows, even in a fold."""
    classes = classes_of(data)
    is_present = np.bincount(data.y, minlength=len(classes)) > 0
    if np.count_nonzero(is_present) < 2:
        names = level_names(classes.levels[is_present])
        raise DataError(f"Y must hold at least 2 classes; got only {names}.")
    if is_present.all():
        return data
    classes = classes._replace(
        names=classes.names[is_present],
        prior=classes.prior[is_present],
        shares=classes.shares[is_present],
    )
    return data._replace(classes=classes, y=(np.cumsum(is_present) - 1)[data.y])


@matlab_call(fill_defaults=False)
def fscnca(
    X: Data, Y: Data, *pairs: object, **options: Unpack[FitClassificationOptions]
) -> FeatureSelectionNCAClassification:
    """Weigh features for classification by neighbourhood component analysis.

    The method is that of Yang, Wang and Zuo (2012).

    Parameters
    ----------
    X : matrix or DataFrame
        One row per observation. Rows with NaN, Inf, a missing label or a weight of 0 are dropped.
    Y : vector or str
        Labels of any type; with a table also a column's name, or a formula.

    Returns
    -------
    FeatureSelectionNCAClassification

    Examples
    --------
    >>> _ = ml.rng(0)
    >>> X = ml.rand(100, 4)
    >>> ml.fscnca(X, X[:, 2] > 0.5).FeatureWeights > 0.1
    array([False, False,  True, False])
    """
    model = fit_model(NcaClassificationTemplate, X, Y, options)
    return cast(FeatureSelectionNCAClassification, model)
