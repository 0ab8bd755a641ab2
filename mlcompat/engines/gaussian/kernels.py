"""A Gaussian's moments and Mahalanobis distances.

``X`` is features by samples. A covariance with a single column is diagonal.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input, subroutine
from mlcompat.compiled.simd import NARROW, fma, load_vector, splat, total

# A feature depends on the earlier ones if they explain all but this share of its variance.
DEPENDENT = 1e-12
_LOG_TAU = math.log(2 * math.pi)


class Distances(NamedTuple):
    """Squared Mahalanobis distances, then what `squared_distances` returns."""

    squares: np.ndarray
    log_constant: float
    least_unexplained: float
    weakest_feature: int


def mahalanobis(X: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> Distances:
    squares = np.empty(X.shape[1])
    return Distances(squares, *squared_distances(kernel_input(X), mean, covariance, squares))


@subroutine
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    whole, sums = len(a) - len(a) % NARROW, splat(0.0, NARROW)
    for k in range(0, whole, NARROW):
        sums = fma(load_vector(a, (k,), NARROW), load_vector(b, (k,), NARROW), sums)
    summed = total(sums)
    for k in range(whole, len(a)):
        summed += a[k] * b[k]
    return summed


@kernel
def moments(X: np.ndarray, shares: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> None:
    """Fill in the moments under ``shares`` that sum to 1. A constant has exactly no variance."""
    features, count = X.shape
    centred, weighted = np.empty((covariance.shape[1], count)), np.empty(count)
    for a in range(features):
        place = min(a, len(centred) - 1)
        row, origin = centred[place], X[a, 0]
        for k in range(count):
            row[k] = X[a, k] - origin
        shift = _dot(row, shares)
        mean[a] = origin + shift
        for k in range(count):
            row[k] -= shift
            weighted[k] = row[k] * shares[k]
        for b in range(place + 1):
            covariance[a, b] = _dot(weighted, centred[b])
            if place:
                covariance[b, a] = covariance[a, b]


@kernel
def squared_distances(
    X: np.ndarray, mean: np.ndarray, covariance: np.ndarray, out: np.ndarray
) -> tuple[float, float, int]:
    """Fill in Mahalanobis distances, by a Cholesky factorisation.

    Give the density's log constant, the least share of a feature's variance that the earlier ones
    leave unexplained, and that feature. At a `DEPENDENT` one the work stops.
    """
    features, count = X.shape
    factor, whitened = np.empty(covariance.shape), np.empty((covariance.shape[1], count))
    constant, least, weakest = -0.5 * features * _LOG_TAU, 1.0, 0
    for k in range(count):
        out[k] = 0
    for a in range(features):
        place = min(a, len(whitened) - 1)
        row, rest, centre = whitened[place], covariance[a, place], mean[a]
        for k in range(count):
            row[k] = X[a, k] - centre
        for b in range(place):
            explained = _dot(factor[a, :b], factor[b, :b])
            entry = factor[a, b] = (covariance[a, b] - explained) / factor[b, b]
            rest -= entry * entry
            earlier = whitened[b]
            for k in range(count):
                row[k] -= entry * earlier[k]
        if not rest > DEPENDENT * covariance[a, place]:
            return math.nan, 0.0, a
        if rest < least * covariance[a, place]:
            least, weakest = rest / covariance[a, place], a
        factor[a, place] = math.sqrt(rest)
        constant -= math.log(factor[a, place])
        scale = 1 / factor[a, place]
        for k in range(count):
            row[k] *= scale
            out[k] += row[k] * row[k]
    return constant, least, weakest
