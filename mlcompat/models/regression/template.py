"""What a full regression model adds to a compact one: its data, and the means to fit again."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, Unpack

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.options import declared, matlab_call
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import require_moderate
from mlcompat.data.dataset import DataOptions, Dataset, read_dataset, read_numbers
from mlcompat.data.encoding import Encoding, HoldsData
from mlcompat.engines.network.rescaling import Rows
from mlcompat.models.regression.bands import draw_bands
from mlcompat.models.regression.partitioned import (
    RegressionPartitionedModel,
    RegressionPartitionedQuantileModel,
)
from mlcompat.models.regression.regressor import Regressor, oriented
from mlcompat.partitions.splits import CrossvalOptions, partition_for, requested_split
from mlcompat.stats.quantiles import weighted_quantiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOT_PARAMETERS = {*declared(DataOptions), *declared(CrossvalOptions), "CrossVal"} - {"Standardize"}


def complete_rows(matrix: np.ndarray, y: np.ndarray, weights: np.ndarray, name: str) -> Rows:
    complete = ~np.isnan(matrix).any(axis=1) & ~np.isnan(y)
    if not weights[complete].any():
        raise DataError(f"{name} has no row that is free of missing values and has a weight.")
    return (
        (matrix, y, weights)
        if complete.all()
        else (matrix[complete], y[complete], weights[complete])
    )


def read_training_data(X: Any, Y: Any, options: Mapping[str, Any]) -> Dataset:
    data = read_dataset(oriented(X, options), Y, options, read_numbers)
    require_moderate(data.y, "Y")
    data = data.take(~np.isnan(data.y) & (data.weights > 0))
    if not len(data):
        raise DataError("Y has no value that is not NaN and has a weight.")
    return data


class RegressionLearner(Regressor, HoldsData):
    """A subclass gives ``_draw`` and ``_train``; fitting and cross-validation follow from them."""

    _compact: ClassVar[type[Regressor]]
    _name: ClassVar[str]
    _options: ClassVar[type]
    ModelParameters: Struct
    report: Struct  # What the solver reported.

    @classmethod
    def _draw(cls, data: Dataset, parameters: Mapping[str, Any]) -> Any:
        """Take all that the fit needs from the random stream; by default nothing."""

    @classmethod
    def _train(
        cls, rows: Rows, encoding: Encoding, parameters: Mapping[str, Any], drawn: Any
    ) -> dict[str, Any]:
        """Give the fields that depend on the kind of learner."""
        raise NotImplementedError

    @classmethod
    def _from_call(cls, data: Dataset, options: Mapping[str, Any]) -> Any:
        parameters = {name: options[name] for name in options if name not in _NOT_PARAMETERS}
        parameters["Quantiles"] = np.ravel(options.get("Quantiles", []))
        parameters["GivenOptions"] = sorted(parameters.keys() & options["GivenOptions"])
        if requested_split(options) or options["CrossVal"]:
            return cls._cross_validated(data, parameters, options)
        return cls._fit(data, parameters, cls._draw(data, parameters))

    @classmethod
    def _fit(cls, data: Dataset, parameters: Mapping[str, Any], drawn: Any) -> Self:
        encoding = Encoding.of(data)
        encoding.require_values(all_rows := encoding.encode(data.X))
        matrix, y, weights = complete_rows(all_rows, data.y, data.weights, "X")
        encoding.warn_incomplete(all_rows, "they take no part in the fit")
        if parameters["Standardize"]:
            encoding = encoding.standardized(matrix, weights)
        quantiles = parameters["Quantiles"]
        middles = weighted_quantiles(data.y, data.weights, quantiles if len(quantiles) else 0.5)
        centres = {"median": middles, "mean": float(np.average(data.y, weights=data.weights))}
        fields = {
            "encoding": encoding,
            "ResponseName": data.response_name,
            "ResponseTransform": parameters["ResponseTransform"],
            "y_is_column": data.y_is_column,
            "quantiles": quantiles,
            "fallbacks": {"quantile": middles} if len(quantiles) else centres,
            "data": data,
            "ModelParameters": parameters,
        }
        rows = encoding.scale(matrix), y, weights
        return cls.from_fields(fields | cls._train(rows, encoding, parameters, drawn))

    @classmethod
    def _cross_validated(
        cls, data: Dataset, parameters: Mapping[str, Any], options: Mapping[str, Any]
    ) -> Any:
        has_quantiles = len(parameters["Quantiles"])
        kind = RegressionPartitionedQuantileModel if has_quantiles else RegressionPartitionedModel
        return kind._train(cls._name, cls, data, parameters, partition_for(options, len(data)))

    @property
    def HyperparameterOptimizationResults(self) -> np.ndarray:
        return np.empty(0)

    def compact(self) -> Any:
        """Give the model without its training data and history.

        Returns
        -------
        compact model

        Examples
        --------
        >>> x = ml.rand(20, 1)
        >>> type(ml.fitrqlinear(x, 2 * x).compact()).__name__
        'CompactRegressionQuantileLinear'
        """
        dropped = ("data", "ModelParameters", "report")
        return self._compact.from_fields({k: v for k, v in vars(self).items() if k not in dropped})

    @matlab_call()
    def crossval(self, *pairs: Any, **options: Unpack[CrossvalOptions]) -> Any:
        """Fit afresh on each fold, with the same options; in 10 folds by default.

        Returns
        -------
        RegressionPartitionedQuantileModel or RegressionPartitionedModel

        Examples
        --------
        >>> x = ml.rand(20, 1)
        >>> ml.fitrqlinear(x, 2 * x).crossval(Holdout=0.25).KFold
        1
        """
        parameters = {"GivenOptions": self._changed_options(), **self.ModelParameters}
        return self._cross_validated(self.data, parameters, options)

    def _changed_options(self) -> list[str]:
        """Stand in for GivenOptions, which a model from a file of format 1 lacks."""
        return [
            name
            for name, option in declared(self._options).items()
            if np.isscalar(value := self.ModelParameters.get(name)) and value != option.default
        ]

    def _plot_bands(self, predictor: int | str, ax: "Axes | None") -> "Axes":
        predictions = self._predictions(self.data.X, {"PredictionForMissingValue": "omitted"})
        return draw_bands(self.data, predictions, self.quantiles, predictor, ax)
