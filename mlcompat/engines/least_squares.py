"""Linear regression by the singular value decomposition. ``X`` is features by samples."""

from typing import NamedTuple

import numpy as np

_RANK_TOLERANCE = 1e-11
_LEAST_SLACK = 1e-6


class HeldOut(NamedTuple):
    predictions: np.ndarray
    is_unreliable: np.ndarray  # The sample's leverage is so near 1 that digits are lost.


def _decomposed(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give an orthonormal basis of the centred features, and the map from it to coefficients."""
    spans = np.ptp(X, axis=1, keepdims=True)
    scales = np.divide(1, spans, out=np.zeros_like(spans), where=spans > 0)
    centred = (X - X.mean(axis=1, keepdims=True)) * scales
    basis, sizes, directions = np.linalg.svd(centred.T, full_matrices=False)
    kept = sizes > _RANK_TOLERANCE * sizes[0]
    return basis[:, kept], scales * directions[kept].T / sizes[kept]


def fit_line(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Give the coefficients, with the constant last."""
    basis, back = _decomposed(X)
    slopes = back @ ((y - y.mean()) @ basis)
    return np.append(slopes, y.mean() - slopes @ X.mean(axis=1))


def leave_one_out(X: np.ndarray, y: np.ndarray) -> HeldOut:
    """Divide each residual by 1 minus its sample's leverage (Allen, 1974)."""
    (basis, _), centred = _decomposed(X), y - y.mean()
    slack = 1 - 1 / len(y) - np.square(basis).sum(axis=1)
    predictions = y - (centred - basis @ (centred @ basis)) / np.maximum(slack, _LEAST_SLACK)
    return HeldOut(predictions, slack < _LEAST_SLACK)
