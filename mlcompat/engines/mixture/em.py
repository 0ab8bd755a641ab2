"""Gaussian mixtures by expectation maximization (Dempster, Laird and Rubin, 1977).

``X`` is features by samples.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    exp,
    load_vector,
    splat,
    store_vector,
)
from mlcompat.core.pool import checkpoint
from mlcompat.engines.gaussian.kernels import moments, squared_distances

SPHERICAL, DIAGONAL, FULL = 1, 2, 3
_WORK_PER_CALL = 2e7


class Mixture(NamedTuple):
    weights: np.ndarray
    means: np.ndarray  # Components by features.
    covariances: np.ndarray  # Components by features by features; by 1 if diagonal.


class Settings(NamedTuple):
    kind: int = DIAGONAL
    iteration_limit: int = 100
    least_gain: float = 2.0**-52
    least_variance: float = 2.0**-52


def log_density(mixture: Mixture, X: np.ndarray) -> np.ndarray | None:
    """Give each sample's log density, or None if a covariance is singular."""
    scratch = _scratch(mixture, X)
    return scratch[-1, : X.shape[1]] if _expect(kernel_input(X), mixture, scratch) else None


def fit_in_place(mixture: Mixture, X: np.ndarray, settings: Settings) -> float:
    """Improve a mixture and give its log likelihood, which is NaN if it became singular."""
    X, scratch, likelihood = kernel_input(X), _scratch(mixture, X), -math.inf
    work = X.shape[1] * (mixture.covariances.size + 5 * len(mixture.weights))
    steps_per_call = max(int(_WORK_PER_CALL / work), 1)
    for done in range(0, settings.iteration_limit, steps_per_call):
        checkpoint()
        steps = min(steps_per_call, settings.iteration_limit - done)
        likelihood, is_done = _iterate(X, mixture, scratch, settings, steps, likelihood)
        if is_done:
            break
    return likelihood


def _scratch(mixture: Mixture, X: np.ndarray) -> np.ndarray:
    """Make a row per component and two more, all padded to whole vectors."""
    return np.zeros((len(mixture.weights) + 2, X.shape[1] + NARROW))


@kernel
def _expect(X: np.ndarray, mixture: Mixture, out: np.ndarray) -> bool:
    """Fill in each component's responsibilities, then the log density in the last row.

    Give False if a covariance is singular.
    """
    weights, means, covariances = mixture
    count, parts = X.shape[1], len(weights)
    for part in range(parts):
        constant, least, _ = squared_distances(X, means[part], covariances[part], out[part])
        if least == 0:
            return False
        constant += math.log(weights[part])
        for k in range(count):
            out[part, k] = constant - 0.5 * out[part, k]
            out[parts, k] = max(out[parts, k], out[part, k]) if part else out[part, k]
    for k in range(0, count, NARROW):
        top, sums = load_vector(out, (parts, k), NARROW), splat(0.0, NARROW)
        for part in range(parts):
            likelihoods = exp(load_vector(out, (part, k), NARROW) - top)
            store_vector(out, (part, k), likelihoods)
            sums = sums + likelihoods
        for part in range(parts):
            store_vector(out, (part, k), load_vector(out, (part, k), NARROW) / sums)
        store_vector(out, (parts + 1, k), sums)
    for k in range(count):
        out[parts + 1, k] = out[parts, k] + math.log(out[parts + 1, k])
    return True


@subroutine
def _constrain(covariance: np.ndarray, settings: Settings) -> None:
    """Give a covariance the shape that is asked for, and raise its entries to the floor."""
    features, spherical = len(covariance), 0.0
    for a in range(features):
        spherical += covariance[a, 0] / features
    for a in range(features):
        for b in range(covariance.shape[1]):
            entry = spherical if settings.kind == SPHERICAL else covariance[a, b]
            covariance[a, b] = max(entry, settings.least_variance)


@kernel
def _iterate(
    X: np.ndarray,
    mixture: Mixture,
    scratch: np.ndarray,
    settings: Settings,
    steps: int,
    before: float,
) -> tuple[float, bool]:
    """Take up to ``steps`` EM steps in place; give the last log likelihood, and whether to stop."""
    (weights, means, covariances), count = mixture, X.shape[1]
    for _ in range(steps):
        if not _expect(X, mixture, scratch):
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
            _constrain(covariance, settings)
        if not likelihood - before >= settings.least_gain:
            return likelihood, True
        before = likelihood
    return before, False
