"""The properties that models share, whatever they predict."""

import math
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import matlab_call
from mlcompat.core.structs import Struct
from mlcompat.data import dummies, tables
from mlcompat.data.arguments import per_row
from mlcompat.data.arrays import Data, Rows, is_table
from mlcompat.data.dataset import Dataset, Response
from mlcompat.data.encoding import Encoding
from mlcompat.data.labels import Labels
from mlcompat.models.fitting import draw_partition
from mlcompat.models.scaling import Scaling
from mlcompat.models.template import Template
from mlcompat.partitions.splits import CrossvalOptions


class Model(MatlabObject):
    """Anything that was fitted to predictors and a response."""

    _encoding: Encoding
    _response: Response

    @classmethod
    def _shared_fields(cls, template: Template, data: Dataset) -> dict[str, object]:
        return {"_encoding": data.encoding, "_response": data.response}

    @classmethod
    def _fitted(cls, template: Template, data: Dataset, **own: object) -> Self:
        """Build the model from the learner's ``own`` fields; the rest follow from the data."""
        return cls._from_fields(cls._shared_fields(template, data) | own)

    @property
    def PredictorNames(self) -> list[str]:
        return list(self._encoding.names)

    @property
    def ExpandedPredictorNames(self) -> list[str]:
        return self.PredictorNames

    @property
    def CategoricalPredictors(self) -> np.ndarray:
        return np.array(self._encoding.categorical, int) + 1

    @property
    def ResponseName(self) -> str:
        return self._response.name

    def _given_response(self, X: Data, Y: "Data | None") -> Data:
        """Give the responses that go with X: by default, its column of the training response."""
        X = tables.as_row(X, self._encoding.names)
        return per_row(X, self.ResponseName if Y is None and is_table(X) else Y, "Y")

    def _displayed(self) -> dict[str, Any]:
        names = ["PredictorNames"] if self._encoding.from_table else []
        return self._properties(*names, "ResponseName", "CategoricalPredictors")


class UsesDummies(Model):
    """A model of numbers only: it turns categories into dummy columns, and may standardize."""

    Mu: np.ndarray
    Sigma: np.ndarray

    @property
    def ExpandedPredictorNames(self) -> list[str]:
        return dummies.expanded_names(self._encoding)

    def _expanded(self, matrix: np.ndarray) -> np.ndarray:
        return Scaling(self.Mu, self.Sigma).apply(dummies.expand(matrix, self._encoding))


class HoldsData(Model):
    """A model that keeps its training rows and its template: a full or a partitioned one."""

    _data: Dataset
    _template: Template

    @classmethod
    def _shared_fields(cls, template: Template, data: Dataset) -> dict[str, object]:
        return super()._shared_fields(template, data) | {"_data": data, "_template": template}

    @property
    def NumObservations(self) -> int:
        return len(self._data)

    @property
    def RowsUsed(self) -> np.ndarray:
        """Which of the given rows were kept; empty if all were."""
        return np.empty(0, bool) if self._data.rows_used is None else self._data.rows_used

    @property
    def X(self) -> Rows:
        return self._data.X

    @property
    def Y(self) -> Labels:
        y, classes = self._data.y, self._data.classes
        return self._response.shaped(y if classes is None else classes.labels(y))

    @property
    def W(self) -> np.ndarray:
        """The rows' weights, which sum to 1."""
        weights, total = self._data.weights, self._data.weights.sum()
        # A learner that has scaled its weights did so in MATLAB's order, whose last bits matter.
        return self._response.shaped(weights if math.isclose(total, 1) else weights / total)

    @property
    def ModelParameters(self) -> Struct:
        return self._template.options

    @property
    def BinEdges(self) -> list[np.ndarray]:
        return []


class FullModel(HoldsData):
    """What a fit function returns. It comes before the compact class among a model's bases."""

    _compact: ClassVar[type[Model] | None] = None  # None if the model needs its rows to predict.

    @property
    def HyperparameterOptimizationResults(self) -> np.ndarray:
        return np.empty(0)

    def compact(self) -> Any:
        """Give the model without its training data; a k-NN model, which needs them, stays whole.

        Returns
        -------
        compact model

        Examples
        --------
        >>> x = ml.rand(20, 1)
        >>> type(ml.fitrqlinear(x, 2 * x).compact()).__name__
        'CompactRegressionQuantileLinear'
        """
        if self._compact is None:
            return self._replace()
        fields = vars(self)
        return self._compact._from_fields({k: fields[k] for k in self._compact._field_names()})

    @matlab_call()
    def crossval(self, *pairs: object, **options: Unpack[CrossvalOptions]) -> Any:
        """Fit afresh on each fold, with the same options; in 10 folds by default.

        A classifier's folds are stratified, and keep its ClassNames, Prior and Cost.

        Returns
        -------
        partitioned model

        Examples
        --------
        >>> x = ml.rand(20, 1)
        >>> ml.fitrqlinear(x, 2 * x).crossval(Holdout=0.25).KFold
        1
        """
        data = self._training_data()
        return self._template.cross_validated(data, draw_partition(data, options))

    def _training_data(self) -> Dataset:
        """Give the training rows, with whatever has been assigned to the model since the fit."""
        return self._data._replace(response=self._response)
