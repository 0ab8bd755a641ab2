"""Classification by rounding a linear regression of the class number."""

import numpy as np

from mlcompat.engines.least_squares import fit_line, leave_one_out
from mlcompat.toolbox.classifiers.base import Classifier, Samples

_NEAR_TIE = 1e-6


def _codes(numbers: np.ndarray) -> np.ndarray:
    """Round half away from zero. A result beyond the classes is not clipped, and so is wrong."""
    return np.trunc(np.clip(numbers + np.copysign(0.5, numbers), -1e15, 1e15)).astype(int) - 1


class LeastSquares(Classifier):
    """The model is the coefficients, with the constant last."""

    name = "lsec"
    is_compiled = False

    def fit(self, samples: Samples) -> np.ndarray:
        return fit_line(samples.X, samples.codes + 1.0)

    def predict(self, model: np.ndarray, X: np.ndarray) -> np.ndarray:
        return _codes((model[:-1, None] * X).sum(axis=0) + model[-1])

    def scores(self, model: np.ndarray, X: np.ndarray) -> np.ndarray:
        return np.full(X.shape[1], np.nan)

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        fitted, is_unreliable = leave_one_out(samples.X, samples.codes + 1.0)
        is_alone = np.bincount(samples.codes)[samples.codes] == 1
        return _codes(fitted), is_alone | is_unreliable | (np.abs(fitted % 1 - 0.5) < _NEAR_TIE)
