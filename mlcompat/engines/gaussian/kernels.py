"""Gaussian densities, k-means and expectation maximisation.

``X`` is features by samples. A covariance with a single column is diagonal.
"""

import math

import numpy as np

from mlcompat.compiled.jit import kernel, subroutine
from mlcompat.compiled.simd import NARROW, exp, fma, load, splat, store, total

SPHERICAL, DIAGONAL, FULL = 1, 2, 3
# A feature of which the earlier ones leave a smaller share unexplained depends on them.
DEPENDENT = 1e-12
_LOG_TAU = math.log(2 * math.pi)
_EPSILON = 2.0**-52


@subroutine
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    whole, sums = len(a) - len(a) % NARROW, splat(0.0, NARROW)
    for k in range(0, whole, NARROW):
        sums = fma(load(a, (k,), NARROW), load(b, (k,), NARROW), sums)
    summed = total(sums)
    for k in range(whole, len(a)):
        summed += a[k] * b[k]
    return summed


@kernel
def moments(X: np.ndarray, shares: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> None:
    """Fill in the moments under ``shares`` that sum to 1. A constant has exactly no variance."""
    features, count = X.shape
    centred, weighted = np.empty((covariance.shape[1], count)), np.empty((1, count))[0]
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


@subroutine
def _distances_from(X: np.ndarray, centre: np.ndarray, start: int, out: np.ndarray) -> None:
    for k in range(np.uint64(start), np.uint64(len(out))):
        out[k] = 0
    for a in range(len(X)):
        own = centre[a]
        for k in range(np.uint64(start), np.uint64(len(out))):
            out[k] += (X[a, k] - own) * (X[a, k] - own)


@kernel
def farthest_pair(X: np.ndarray, start: int, stop: int) -> tuple[float, int, int]:
    """Find the first longest distance from a sample in ``start:stop`` to a later one."""
    scratch = np.empty((2, max(X.shape)))
    centre, distances = scratch[0, : len(X)], scratch[1, : X.shape[1]]
    longest, first, second = -1.0, 0, 0
    for sample in range(start, stop):
        for a in range(len(X)):
            centre[a] = X[a, sample]
        _distances_from(X, centre, sample, distances)
        for other in range(sample, X.shape[1]):
            if distances[other] > longest:
                longest, first, second = distances[other], sample, other
    return longest, first, second


@kernel
def assign(X: np.ndarray, centres: np.ndarray, nearest: np.ndarray, owners: np.ndarray) -> None:
    """Fill in each sample's squared distance to its nearest centre, and that centre."""
    distances = np.empty((1, X.shape[1]))[0]
    for centre in range(len(centres)):
        _distances_from(X, centres[centre], np.int64(0), distances)
        for k in range(len(distances)):
            if centre == 0 or distances[k] < nearest[k]:
                nearest[k], owners[k] = distances[k], centre


@kernel
def lloyd(X: np.ndarray, centres: np.ndarray, steps: int) -> None:
    """Move each centre to the mean of its samples until the distortion stands still."""
    scratch, sums = np.empty((2, X.shape[1])), np.empty((len(centres), len(X) + 1))
    nearest, owners, before = scratch[0], scratch[1], math.inf
    for _ in range(steps):
        assign(X, centres, nearest, owners)
        for centre in range(len(centres)):
            for a in range(len(X) + 1):
                sums[centre, a] = 0
        distortion = 0.0
        for k in range(len(owners)):
            distortion += nearest[k]
            sums[int(owners[k]), -1] += 1
            for a in range(len(X)):
                sums[int(owners[k]), a] += X[a, k]
        for centre in range(len(centres)):
            for a in range(len(X) if sums[centre, -1] else 0):
                centres[centre, a] = sums[centre, a] / sums[centre, -1]
        if abs(before - distortion) < _EPSILON:
            break
        before = distortion


@kernel
def mixture_densities(
    X: np.ndarray, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray, out: np.ndarray
) -> int:
    """Fill in each component's responsibilities, then the log density in the last row.

    Rows of ``out`` are padded to whole vectors. Give a dependent feature, or else -1.
    """
    count, parts = X.shape[1], len(weights)
    for part in range(parts):
        constant, least, weakest = squared_distances(X, means[part], covariances[part], out[part])
        if least == 0:
            return weakest
        constant += math.log(weights[part])
        for k in range(count):
            out[part, k] = constant - 0.5 * out[part, k]
            out[parts, k] = max(out[parts, k], out[part, k]) if part else out[part, k]
    for k in range(0, count, NARROW):
        top, sums = load(out, (parts, k), NARROW), splat(0.0, NARROW)
        for part in range(parts):
            likelihoods = exp(load(out, (part, k), NARROW) - top)
            store(out, (part, k), likelihoods)
            sums = sums + likelihoods
        for part in range(parts):
            store(out, (part, k), load(out, (part, k), NARROW) / sums)
        store(out, (parts + 1, k), sums)
    for k in range(count):
        out[parts + 1, k] = out[parts, k] + math.log(out[parts + 1, k])
    return -1


@kernel
def maximize_likelihood(
    X: np.ndarray,
    mixture: tuple[np.ndarray, np.ndarray, np.ndarray],
    scratch: np.ndarray,
    settings: tuple[int, float, float],
    steps: int,
    before: float,
) -> tuple[float, bool]:
    """Take up to ``steps`` EM steps in place; give the last log likelihood, and whether to stop."""
    (weights, means, covariances), (kind, least_gain, floor) = mixture, settings
    features, count = X.shape
    for _ in range(steps):
        if mixture_densities(X, weights, means, covariances, scratch) >= 0:
            return math.nan, True
        likelihood = 0.0
        for k in range(count):
            likelihood += scratch[-1, k]
        for part in range(len(weights)):
            shares, covariance, mass = scratch[part], covariances[part], 0.0
            for k in range(count):
                mass += shares[k]
            weights[part] = mass / count
            if mass == 0:
                continue
            for k in range(count):
                shares[k] /= mass
            moments(X, shares, means[part], covariance)
            spherical = 0.0
            for a in range(features):
                spherical += covariance[a, 0] / features
            for a in range(features):
                for b in range(covariance.shape[1]):
                    covariance[a, b] = max(
                        spherical if kind == SPHERICAL else covariance[a, b], floor
                    )
        if not likelihood - before >= least_gain:
            return likelihood, True
        before = likelihood
    return before, False
