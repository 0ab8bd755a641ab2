"""``fscnca`` and its model."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call, outputs
from mlcompat.core.rules import array
from mlcompat.core.wording import describe
from mlcompat.data.arrays import Data, require_length
from mlcompat.data.dataset import Dataset
from mlcompat.data.labels import (
    MISSING,
    Groups,
    codes_among,
    group,
    is_categorical,
    level_names,
    read_labels,
)
from mlcompat.selection.nca.model import NcaModel
from mlcompat.selection.nca.options import ClassificationLossOptions, ClassificationOptions

_CLASS_PROBABILITIES = array("numbers >= 0, not all 0", lambda p: (p >= 0) & p.any())


class FeatureSelectionNCAClassification(NcaModel):
    """The result of `fscnca`; ``FeatureWeights`` holds one weight per expanded predictor."""

    _read_response = staticmethod(read_labels)

    @staticmethod
    def _targets_and_weights(data: Dataset, options: Any) -> tuple[np.ndarray, np.ndarray]:
        codes, classes = group(data.y)
        if len(classes) < 2:
            raise DataError(f"Y must hold at least 2 classes; got only {level_names(classes)}.")
        if options["Prior"] == "empirical":
            return codes, data.weights
        totals = np.bincount(codes, data.weights)
        weights = (
            data.weights * (_prior(options["Prior"], classes) / np.where(totals, totals, 1))[codes]
        )
        if not weights.any():
            raise OptionError("Prior and Weights together leave no row with any weight.")
        return codes, weights

    @remembered
    def _groups(self) -> Groups:
        return group(self.data.y)

    @property
    def ClassNames(self) -> np.ndarray:
        return self._groups().levels.copy()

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
        posteriors, classes = self._predictions(X), self.ClassNames
        labels: Any = classes[posteriors.argmax(axis=1)]
        if (unknown := np.isnan(posteriors[:, 0])).any():
            labels = np.where(unknown, "" if classes.dtype.kind == "U" else np.nan, labels)
        if is_categorical(self.data.y):
            first_rows = np.unique(self._groups().codes, return_index=True)[1]
            rows = np.where(unknown, -1, first_rows[posteriors.argmax(axis=1)])
            labels = self.data.y.take(rows, allow_fill=True)
        return outputs(nargout, self.data.like_response(labels), posteriors, level_names(classes))

    @matlab_call()
    def loss(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: Any,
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
        posteriors, y = self._scored_rows(X, Y)
        codes = codes_among(self.ClassNames, y, "Y")
        if (unknown := codes == MISSING).any():
            warn(
                f"Y holds {describe(y[unknown][0])}, which is no training class and counts as wrong."
            )
        if options["LossFunction"] == "classiferror":
            return float(np.mean(posteriors.argmax(axis=1) != codes))
        truth = codes[:, None] == np.arange(posteriors.shape[1])
        return float(np.mean(np.square(posteriors - truth).sum(axis=1) + unknown))

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | {"ClassNames": self.ClassNames[:, None]}


def _prior(prior: str | Mapping[str, Any], classes: np.ndarray) -> np.ndarray:
    if isinstance(prior, str):
        return np.ones(len(classes))
    if not {"ClassNames", "ClassProbs"} <= set(prior):
        raise OptionError(f"Prior needs the fields ClassNames and ClassProbs; got {list(prior)}.")
    shares = _CLASS_PROBABILITIES.check("Prior.ClassProbs", prior["ClassProbs"]).ravel()
    names = np.asarray(read_labels(prior["ClassNames"], "Prior.ClassNames").tolist())
    require_length(shares, len(names), "Prior.ClassProbs", per="name in ClassNames")
    positions = codes_among(names, classes, "Y, beside Prior.ClassNames,")
    if (positions == MISSING).any():
        raise OptionError(f"Prior lacks the classes {level_names(classes[positions == MISSING])}.")
    return shares[positions]


@matlab_call(lists_given=True)
def fscnca(
    X: Data, Y: Data, *pairs: Any, **options: Unpack[ClassificationOptions]
) -> FeatureSelectionNCAClassification:
    """Weigh features for classification by neighbourhood component analysis.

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
    kind = FeatureSelectionNCAClassification
    return kind._unfitted(kind._usable_rows(X, Y, options), options).refit()
