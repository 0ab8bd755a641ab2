"""Linear and quadratic discriminants, with the regularisation of Guo et al. (2007)."""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.engines.gaussian.covariance import Covariance, metric_of, projected
from mlcompat.engines.gaussian.estimates import Gaussians


class Form(NamedTuple):
    """Which discriminant to make of the estimates."""

    is_linear: bool
    shrinkage: float = 0.0  # The share of the identity in the correlations; 1 makes them diagonal.
    threshold: float = 0.0  # Standardised linear coefficients below this become 0.
    is_pseudo: bool = False


class Singular(Exception):
    """A covariance cannot be inverted. ``code`` is its class, or None for the pooled one."""

    def __init__(self, code: int | None, column: int, is_constant: bool) -> None:
        self.code, self.column, self.is_constant = code, column, is_constant


class Polynomial(NamedTuple):
    """A class's log score, as ``constant + x @ linear + x @ quadratic @ x``."""

    constant: float
    linear: np.ndarray
    quadratic: np.ndarray | None  # Only its diagonal, for a diagonal covariance.


def require_invertible(gaussians: Gaussians, is_pooled: bool, needs_full_rank: bool) -> None:
    for code, covariance in enumerate(gaussians.covariances):
        if is_pooled or gaussians.weights[code]:
            _require_invertible(covariance, None if is_pooled else code, needs_full_rank)


def _require_invertible(covariance: Covariance, code: int | None, needs_full_rank: bool) -> None:
    if not covariance.deviations.all():
        raise Singular(code, int(covariance.deviations.argmin()), is_constant=True)
    if needs_full_rank and covariance.is_singular:
        raise Singular(code, covariance.dependent_column(), is_constant=False)


class Discriminant:
    """Scores the rows of an ``X`` that is a kernel's input."""

    def __init__(self, gaussians: Gaussians, form: Form) -> None:
        self.means, weights, covariances = gaussians
        self.form, self.is_present, self.shrinkage = form, weights > 0, form.shrinkage
        if not form.is_pseudo and form.shrinkage < 1:
            require_invertible(gaussians, form.is_linear, needs_full_rank=not form.is_linear)
            if form.is_linear:
                self.shrinkage = max(form.shrinkage, covariances[0].least_shrinkage())
        self.metrics = [metric_of(covariance, self.shrinkage) for covariance in covariances]
        self.log_determinants = np.array([metric.log_determinant for metric in self.metrics])
        if form.is_linear:
            self._fit_slopes(weights, covariances[0].deviations)

    def _fit_slopes(self, weights: np.ndarray, deviations: np.ndarray) -> None:
        """Work from the mean of all rows, so that no large offset cancels."""
        self.centre = (self.means * (weights / weights.sum())[:, None]).sum(axis=0)
        offsets = (self.means - self.centre) * self.is_present[:, None]
        slopes = self.metrics[0].solve(offsets)
        self.strengths = np.abs(slopes * deviations)
        self.slopes = slopes * (self.strengths >= self.form.threshold)
        self.intercepts = -0.5 * (self.slopes * offsets).sum(axis=1)

    def log_scores(self, X: np.ndarray, rows: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
        """Give the log posteriors, but for a constant in each row."""
        if not self.form.is_linear:
            return self.log_densities(X, rows, log_prior)
        return projected(X, rows, self.centre, self.slopes, self.intercepts + log_prior)

    def log_densities(self, X: np.ndarray, rows: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
        """Give the logarithm of each class's prior times its density."""
        constants = 0.5 * (self.log_determinants + X.shape[1] * math.log(math.tau))
        densities = self.distances(X, rows)
        densities *= -0.5
        densities += log_prior - constants
        return densities

    def distances(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Give the squared Mahalanobis distance to each class's mean."""
        distances = np.full((len(rows), len(self.means)), np.inf)
        for code in np.flatnonzero(self.is_present):
            metric = self.metrics[0 if self.form.is_linear else code]
            distances[:, code] = metric.distances(X, rows, self.means[code])
        return distances

    def polynomials(self, log_prior: np.ndarray) -> list[Polynomial]:
        if self.form.is_linear:
            constants = self.intercepts + log_prior - (self.slopes * self.centre).sum(axis=1)
            return [Polynomial(*each, None) for each in zip(constants, self.slopes, strict=True)]
        polynomials = []
        for mean, metric, own in zip(self.means, self.metrics, log_prior, strict=True):
            linear = metric.solve(mean[None])[0]
            constant = own - 0.5 * (metric.log_determinant + (linear * mean).sum())
            root = metric.scales if self.shrinkage == 1 else metric.whitener * metric.scales
            inverse = np.square(root) if root.ndim == 1 else root.T @ root
            polynomials.append(Polynomial(constant, linear, -0.5 * inverse))
        return polynomials

    def log_prior(self, prior: np.ndarray) -> np.ndarray:
        """Give -Inf for a class without rows or without a prior."""
        return np.log(prior, out=np.full(len(prior), -np.inf), where=self.is_present & (prior > 0))
