"""Any object with scikit-learn's ``fit`` and ``predict``, as a classifier engine."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.data.arrays import require_length
from mlcompat.data.labels import codes_among, read_labels
from mlcompat.toolbox.classifiers.base import Classifier, Samples


class Fittable(Protocol):
    def fit(self, X: np.ndarray, y: np.ndarray, /) -> object: ...

    def predict(self, X: np.ndarray, /) -> ArrayLike: ...


class Fitted(NamedTuple):
    estimator: Fittable
    labels: np.ndarray


class Estimator(Classifier):
    """The user's object is never changed: each fit works on a fresh copy."""

    is_compiled = False

    def __init__(self, prototype: Any, parameters: Mapping[str, Any]) -> None:
        self.name, self.prototype = type(prototype).__name__, prototype
        if parameters:
            self.prototype = self._fresh().set_params(**parameters)

    def _fresh(self) -> Any:
        if hasattr(self.prototype, "__sklearn_clone__"):  # A copy would keep an earlier fit.
            return self.prototype.__sklearn_clone__()
        return copy.deepcopy(self.prototype)

    def fit(self, samples: Samples) -> Fitted:
        fitted = self._fresh()
        fitted.fit(samples.X.T.copy(), samples.labels[samples.codes])
        return Fitted(fitted, samples.labels)

    def predict(self, model: Fitted, X: np.ndarray) -> np.ndarray:
        fitted, labels = model
        name = f"The result of {self.name}.predict"
        predicted = read_labels(fitted.predict(X.T.copy()), name)
        require_length(predicted, X.shape[1], name, per="sample")
        return codes_among(labels, predicted, name)

    def scores(self, model: Fitted, X: np.ndarray) -> np.ndarray:
        return np.full(X.shape[1], np.nan)
