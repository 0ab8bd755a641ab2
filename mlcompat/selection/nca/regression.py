"""``fsrnca`` and its model."""

from typing import Unpack, cast

import numpy as np

from mlcompat.core.options import matlab_call
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import read_arguments, read_numbers
from mlcompat.data.arrays import Data, require_moderate
from mlcompat.data.dataset import Dataset
from mlcompat.models.fitting import fit_model
from mlcompat.selection.nca.model import NcaModel
from mlcompat.selection.nca.options import (
    FitRegressionOptions,
    RegressionLossOptions,
    RegressionOptions,
)
from mlcompat.selection.nca.problem import Parameters
from mlcompat.selection.nca.template import NcaTemplate, usable_rows
from mlcompat.stats.quantiles import quantile


class FeatureSelectionNCARegression(NcaModel):
    """The result of `fsrnca`; ``FeatureWeights`` holds one weight per expanded predictor."""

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
        return self._response.shaped(self._predictions(X)[:, 0])

    @matlab_call()
    def loss(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: object,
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
        averages, y = self._scored_rows(X, Y, read_numbers)
        require_moderate(y := np.asarray(y), "Y")
        errors = np.abs(y - averages[:, 0])
        return float(np.mean(errors**2 if options["LossFunction"] == "mse" else errors))


class NcaRegressionTemplate(NcaTemplate):
    Type, Options = "regression", RegressionOptions
    _model = FeatureSelectionNCARegression

    def read(self, X: Data, Y: Data, options: Struct) -> Dataset:
        arguments = read_arguments(X, Y, options, read_numbers)
        data = usable_rows(Dataset.of(arguments), arguments.y)
        require_moderate(data.y, "Y")
        return data

    def parameters(self, data: Dataset) -> Parameters:
        parameters = super().parameters(data)
        if parameters["Epsilon"] is not None:
            return parameters
        # This is a tenth of the deviation of a normal response with the same quartiles.
        return {**parameters, "Epsilon": float(np.ptp(quantile(data.y, [0.25, 0.75]))) / 13.49}


@matlab_call(fill_defaults=False)
def fsrnca(
    X: Data, Y: Data, *pairs: object, **options: Unpack[FitRegressionOptions]
) -> FeatureSelectionNCARegression:
    """Weigh features for regression by neighbourhood component analysis.

    The method is that of Yang, Wang and Zuo (2012).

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
    return cast(FeatureSelectionNCARegression, fit_model(NcaRegressionTemplate, X, Y, options))
