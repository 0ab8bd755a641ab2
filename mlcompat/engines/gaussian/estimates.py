"""The means of classes, with one pooled covariance or one for each class."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.engines.gaussian import covariance_kernels as kernels
from mlcompat.engines.gaussian.covariance import (
    Covariance,
    diagonal_covariance,
    with_correlation,
    with_residuals,
)
from mlcompat.engines.gaussian.moments import Moments, Sample, class_means, divided, moments_about


class Gaussians(NamedTuple):
    means: np.ndarray  # A class without rows has zeros.
    weights: np.ndarray  # Of each class's rows.
    covariances: list[Covariance]


def estimate(sample: Sample, is_pooled: bool, is_diagonal: bool = False) -> Gaussians:
    """Estimate without bias, under reliability weights."""
    means = class_means(sample)
    if is_tall(sample, is_pooled):
        moments = moments_about(means, sample, is_pooled)
        weights, factored = moments.sizes[1], covariances_from(moments, means, is_diagonal)
    else:
        weights = np.bincount(sample.codes[sample.rows], sample.weights[sample.rows], len(means))
        factored = [None] * (1 if is_pooled else len(means))
    covariances = [
        covariance or _from_residuals(sample, means, None if is_pooled else code, is_diagonal)
        for code, covariance in enumerate(factored)
    ]
    return Gaussians(means, weights, covariances)


def is_tall(sample: Sample, is_pooled: bool) -> bool:
    """Tell whether the covariances take less room than the rows, as they do unless singular."""
    return sample.X.shape[1] * (1 if is_pooled else sample.class_count) < len(sample.rows)


def covariances_from(
    moments: Moments, centres: np.ndarray, is_diagonal: bool
) -> list[Covariance | None]:
    """Factor each covariance, or give None for one that is too ill-conditioned."""
    _, weights, squares = moments.sizes
    # Taking these off moves the products from the centres to the means (Chan et al., 1983).
    offsets = kernel_input(divided(moments.offsets, np.sqrt(np.abs(weights))[:, None]))
    freedom = _freedom(moments.sizes[0], weights, squares)
    covariances: list[Covariance | None] = []
    for code, products in enumerate(kernel_input(moments.products)):
        own = slice(None) if len(moments.products) == 1 else slice(code, code + 1)
        divisor = freedom[own].sum() or np.inf
        variances = (products.diagonal() - np.square(offsets[own]).sum(axis=0)) / divisor
        diagonal = diagonal_covariance(variances, centres[own])
        if is_diagonal:
            covariances.append(diagonal)
            continue
        scales = kernel_input(divided(divisor**-0.5, diagonal.deviations))
        correlation = kernels.correlations(products, offsets[own], scales)
        covariances.append(with_correlation(diagonal, correlation))
    return covariances


def _from_residuals(
    sample: Sample, means: np.ndarray, code: int | None, is_diagonal: bool
) -> Covariance:
    """Estimate the covariance of one class, or with None the pooled one."""
    rows = sample.rows if code is None else sample.rows[sample.codes[sample.rows] == code]
    codes, weights = sample.codes[rows], sample.weights[rows]
    residuals = sample.X[rows]
    if len(rows):
        residuals -= means[codes]
        # The rounding of a mean far from zero would pass for one more direction of spread.
        residuals -= class_means(Sample.of(residuals, codes, weights, len(means)))[codes]
        sizes = (np.bincount(codes, weights**power, len(means)) for power in range(3))
        residuals *= np.sqrt(divided(weights, _freedom(*sizes).sum()))[:, None]
    own_means = means if code is None else means[code, None]
    diagonal = diagonal_covariance(np.square(residuals).sum(axis=0), own_means)
    return diagonal if is_diagonal else with_residuals(diagonal, residuals)


def _freedom(counts: np.ndarray, weights: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Give each class's weight less one row's worth: n - 1, for weights of 1."""
    return np.maximum(weights - divided(squares, weights), 0) * (counts > 1)
