"""Classification by rounding a linear regression of the class number."""

import numpy as np

from mlcompat.toolbox.classifiers.base import Classifier, Samples

_NEAR = 1e-6
_RANK_TOLERANCE = 1e-11


def _decomposed(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give an orthonormal basis of the centred features, and the map from it to coefficients."""
    spans = np.ptp(X, axis=1, keepdims=True)
    scales = np.divide(1, spans, out=np.zeros_like(spans), where=spans > 0)
    centred = (X - X.mean(axis=1, keepdims=True)) * scales
    basis, sizes, directions = np.linalg.svd(centred.T, full_matrices=False)
    kept = sizes > _RANK_TOLERANCE * sizes[0]
    return basis[:, kept], scales * directions[kept].T / sizes[kept]


def _codes(numbers: np.ndarray) -> np.ndarray:
    """Round half away from zero. A result beyond the classes is not clipped, and so is wrong."""
    return np.trunc(np.clip(numbers + np.copysign(0.5, numbers), -1e15, 1e15)).astype(int) - 1


class LeastSquares(Classifier):
    """The model is the coefficients, with the constant last."""

    name = "lsec"
    is_compiled = False

    def fit(self, samples: Samples) -> np.ndarray:
        numbers = samples.codes + 1.0
        basis, back = _decomposed(samples.X)
        slopes = back @ ((numbers - numbers.mean()) @ basis)
        return np.append(slopes, numbers.mean() - slopes @ samples.X.mean(axis=1))

    def predict(self, model: np.ndarray, X: np.ndarray) -> np.ndarray:
        return _codes((model[:-1, None] * X).sum(axis=0) + model[-1])

    def scores(self, model: np.ndarray, X: np.ndarray) -> np.ndarray:
        return np.full(X.shape[1], np.nan)

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """A left-out residual is the ordinary one, divided by 1 minus the sample's leverage."""
        numbers = samples.codes + 1.0
        basis, centred = _decomposed(samples.X)[0], numbers - numbers.mean()
        slack = 1 - 1 / len(numbers) - np.square(basis).sum(axis=1)
        fitted = numbers - (centred - basis @ (centred @ basis)) / np.maximum(slack, _NEAR)
        is_alone = np.bincount(samples.codes)[samples.codes] == 1
        return _codes(fitted), is_alone | (slack < _NEAR) | (np.abs(fitted % 1 - 0.5) < _NEAR)
