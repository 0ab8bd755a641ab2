"""``fsrnca`` and its model."""

from typing import Any, Unpack

import numpy as np

from mlcompat.core.options import matlab_call
from mlcompat.data.arrays import Data, require_moderate
from mlcompat.data.dataset import Dataset, read_numbers
from mlcompat.selection.nca.model import NcaModel
from mlcompat.selection.nca.options import RegressionLossOptions, RegressionOptions


class FeatureSelectionNCARegression(NcaModel):
    """The result of `fsrnca`; ``FeatureWeights`` holds one weight per expanded predictor."""

    _read_response = staticmethod(read_numbers)

    @staticmethod
    def _targets_and_weights(data: Dataset, options: Any) -> tuple[np.ndarray, np.ndarray]:
        require_moderate(data.y, "Y")
        return data.y, data.weights

    def predict(self, X: Data) -> np.ndarray:
        """Predict responses as averages over the training rows.

        Parameters
        ----------
        X : matrix or DataFrame

        Returns
        -------
        ndarray
            Flat or a column, as the training response was.

        Examples
        --------
        >>> mdl = ml.fsrnca([0, 100, 200], [1, 2, 4], FitMethod="none")
        >>> mdl.predict([50, 200])
        array([1.5, 4. ])
        """
        return self.data.like_response(self._predictions(X)[:, 0])

    @matlab_call()
    def loss(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: Any,
        **options: Unpack[RegressionLossOptions],
    ) -> float:
        """Measure the error of `predict`, over the rows without missing values.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The responses or their column; by default the training response's column.

        Returns
        -------
        float

        Examples
        --------
        >>> mdl = ml.fsrnca([0, 100, 200], [1, 2, 4], FitMethod="none")
        >>> mdl.loss([50, 200], [1, 4], LossFunction="mad")
        0.25
        """
        averages, y = self._scored_rows(X, Y)
        require_moderate(y, "Y")
        errors = np.abs(y - averages[:, 0])
        return float(np.mean(errors**2 if options["LossFunction"] == "mse" else errors))


@matlab_call(lists_given=True)
def fsrnca(
    X: Data, Y: Data, *pairs: Any, **options: Unpack[RegressionOptions]
) -> FeatureSelectionNCARegression:
    """Weigh features for regression by neighbourhood component analysis.

    Parameters
    ----------
    X : matrix or DataFrame
        One row per observation. Rows with NaN, Inf or a weight of 0 are dropped.
    Y : vector or str
        The responses; with a table also a column's name, or a formula such as ``"y ~ a + b"``.

    Returns
    -------
    FeatureSelectionNCARegression

    Examples
    --------
    >>> _ = ml.rng(0)
    >>> X = ml.rand(100, 4)
    >>> ml.fsrnca(X, 5 * X[:, 2]).FeatureWeights > 0.1
    array([False, False,  True, False])
    """
    kind = FeatureSelectionNCARegression
    return kind._unfitted(kind._usable_rows(X, Y, options), options).refit()
