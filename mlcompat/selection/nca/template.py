"""An unfitted NCA: which rows it uses, the defaults that follow from them, and the fit."""

from typing import ClassVar

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.rules import integer
from mlcompat.data import dummies
from mlcompat.data.arrays import flatten, is_moderate, require_length, require_moderate
from mlcompat.data.dataset import Dataset
from mlcompat.data.labels import Labels, has_label
from mlcompat.models.model import HoldsData
from mlcompat.models.scaling import Scaling
from mlcompat.models.template import Draws, Template
from mlcompat.selection.nca.problem import Parameters, Problem
from mlcompat.selection.nca.training import skip_training, train

_MOST_ROWS_FOR_LBFGS = 1000


class NcaTemplate(Template):
    Method = "NCA"
    _model: ClassVar[type[HoldsData]]

    def weighted(self, data: Dataset) -> Dataset:
        return self.with_weights(data, data.given_weights)

    def with_weights(self, data: Dataset, weights: np.ndarray) -> Dataset:
        """Drop the rows whose weight is 0, and scale the others' weights to a mean of 1."""
        if not weights.all():
            data, weights = data.keep(weights > 0), weights[weights > 0]
        _require_two_rows(len(data))
        return data._replace(weights=weights / weights.mean())

    def parameters(self, data: Dataset) -> Parameters:
        """Fill in the defaults that depend on the data, and check the options against it."""
        return self._solver_parameters(data)

    def _solver_parameters(self, data: Dataset) -> Parameters:
        """Resolve all but Epsilon, whose default takes a tenth as long as a small fit."""
        rows, width = len(data), dummies.dummy_widths(data.encoding).sum()
        if not width:
            raise DataError("X has no usable predictor: an ordinal one needs two levels.")
        solver = self.given.get("Solver", "lbfgs" if rows <= _MOST_ROWS_FOR_LBFGS else "sgd")
        sized = {
            "Lambda": 1 / rows,
            "Solver": solver,
            "IterationLimit": 10000 if solver == "sgd" else 1000,
            "MiniBatchSize": min(10, rows),
            "NumPartitions": min(10, rows),
            "InitialFeatureWeights": np.ones(width),
        }
        parameters = self.options | sized | self.given
        integer(1, rows).check("MiniBatchSize", parameters["MiniBatchSize"])
        integer(2, rows).check("NumPartitions", parameters["NumPartitions"])
        start = flatten(parameters["InitialFeatureWeights"], "InitialFeatureWeights")
        require_length(start, width, "InitialFeatureWeights", per="expanded predictor")
        return parameters | {"InitialFeatureWeights": start}

    def fit(self, data: Dataset) -> HoldsData:
        uses_epsilon = self.options["LossFunction"] == "epsiloninsensitive"
        parameters = self.parameters(data) if uses_epsilon else self._solver_parameters(data)
        matrix, scaling = dummies.expand(data.matrix, data.encoding), Scaling()
        if parameters["Standardize"]:
            scaling = Scaling.of(matrix, np.ones(len(data)), dummies.is_dummy(data.encoding))
        problem = Problem.of(scaling.apply(matrix), data)
        fits, parameters = train(problem, parameters, frozenset(self.given))
        is_single = len(fits) == 1
        rates = [fit.rate for fit in fits if fit.rate is not None]
        weights = np.column_stack([fit.weights for fit in fits])
        return self._model._fitted(
            self,
            data,
            Lambda=parameters["Lambda"],
            FeatureWeights=weights[:, 0] if is_single else weights,
            FitInfo=fits[0].info if is_single else tuple(fit.info for fit in fits),
            InitialLearningRate=rates[0] if len(rates) == 1 else np.array(rates),
            **scaling._asdict(),
        )

    @property
    def draws(self) -> Draws:
        method, solver = self.options["FitMethod"], self.options["Solver"]
        is_fixed = method == "none" or (method == "exact" and solver == "lbfgs")
        return "nothing" if is_fixed else "planned"

    def skip(self, data: Dataset) -> None:
        skip_training(len(data), self._solver_parameters(data))


def has_response(y: Labels) -> np.ndarray:
    """Mark the responses that are neither missing nor infinite."""
    return np.isfinite(np.asarray(y)) if y.dtype.kind == "f" else has_label(y)


def usable_rows(data: Dataset, y: Labels) -> Dataset:
    """Drop the rows with a weight of 0, NaN, Inf or a missing label. ``y`` is as it was given."""
    is_usable = has_response(y)[data.weights > 0]
    data = data.keep(data.weights > 0)
    if not is_moderate(matrix := data.matrix):
        gaps = data.encoding.gaps(matrix)
        data.encoding.require_values(gaps)
        data.encoding.warn_of_gaps(gaps, "they take no part in the fit")
        is_usable &= np.isfinite(matrix).all(axis=1)
    _require_two_rows(int(is_usable.sum()))
    data = data.keep(is_usable)
    require_moderate(data.matrix, "X")
    return data


def _require_two_rows(count: int) -> None:
    if count < 2:
        raise DataError(
            "NCA needs at least 2 rows without NaN, Inf or a missing label, and some weight "
            f"on them; got {count}."
        )
