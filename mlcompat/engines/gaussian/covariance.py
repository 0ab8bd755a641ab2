"""One covariance matrix, factored on the correlation scale so that units play no part."""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.gaussian import covariance_kernels as kernels
from mlcompat.engines.gaussian.moments import FETCH_WORK, all_rows, divided

# Sums of products lose as many digits as a column's variance inflation factor has. Past this
# factor we decompose the residuals themselves, which loses half as many.
_LARGEST_INFLATION = 1e6
_NONE = kernel_input(np.empty((0, 0)))


class Covariance(NamedTuple):
    """``whitener.T @ whitener`` is the pseudo-inverse of the correlation matrix.

    A well-conditioned ``correlation`` is kept, and its whitener is triangular. Any other is left
    empty, and each row of the whitener is a principal axis over its standard deviation.
    """

    deviations: np.ndarray  # 0 for a constant column.
    resolution: np.ndarray  # The spacing of floating-point numbers near each column's values.
    correlation: np.ndarray = _NONE
    whitener: np.ndarray = _NONE

    @property
    def is_singular(self) -> bool:
        return len(self.whitener) < len(self.deviations)

    def has_shapes_for(self, columns: int) -> bool:
        """Tell whether kernels can safely read these arrays, which may come from a file."""
        rank = columns if self.correlation.size else min(len(self.whitener), columns)
        return (
            self.deviations.shape == self.resolution.shape == (columns,)
            and self.correlation.shape in ((0, 0), (columns, columns))
            and self.whitener.shape == (rank, columns)
        )

    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the positive eigenvalues and their axes, where no ``correlation`` is kept."""
        eigenvalues = 1 / np.square(self.whitener).sum(axis=1)
        return eigenvalues, self.whitener * np.sqrt(eigenvalues)[:, None]

    def least_shrinkage(self) -> float:
        """Give the share of the identity that makes the correlation matrix invertible."""
        if not self.is_singular:
            return 0.0
        return float(len(self.deviations) * np.spacing(self.spectrum()[0].max(initial=0)))

    def dependent_column(self) -> int:
        """Find the last column that is a combination of others, in a singular matrix."""
        unexplained = 1 - np.square(self.spectrum()[1]).sum(axis=0)
        return int(np.flatnonzero(unexplained > 1e-6 * unexplained.max())[-1])

    def matrix(self, shrinkage: float) -> np.ndarray:
        correlation = self.correlation
        if not correlation.size:
            eigenvalues, axes = self.spectrum()
            root = axes * np.sqrt(eigenvalues)[:, None]
            correlation = root.T @ root
        matrix = _shrunk(correlation, shrinkage)
        matrix *= self.deviations
        matrix *= self.deviations[:, None]
        return matrix


def diagonal_covariance(variances: np.ndarray, means: np.ndarray) -> Covariance:
    """Leave out the correlations. A column that varies only in its last bit counts as constant."""
    deviations, resolution = np.sqrt(np.maximum(variances, 0)), np.spacing(np.abs(means).max(0))
    return Covariance(deviations * (deviations > resolution), resolution)


def with_correlation(diagonal: Covariance, correlation: np.ndarray) -> Covariance | None:
    """Factor by Cholesky's method, or give None if the matrix is too ill-conditioned for that."""
    whitener, inflation = _inverse_factor(correlation)
    if inflation > _LARGEST_INFLATION:
        return None
    return Covariance(diagonal.deviations, diagonal.resolution, correlation, whitener)


def with_residuals(diagonal: Covariance, residuals: np.ndarray) -> Covariance:
    """Factor ``residuals.T @ residuals`` by the singular values of the scaled residuals."""
    scaled = divided(residuals, diagonal.deviations)
    rows, columns = scaled.shape
    if rows > columns:
        _, values, axes = np.linalg.svd(np.linalg.qr(scaled, mode="r"))
    else:  # LAPACK is faster on the tall form.
        transposed, values, _ = np.linalg.svd(scaled.T, full_matrices=False)
        axes = transposed.T
    # Far from zero, the rounding of the data gives dependent columns a spread of their own.
    rounding = (np.abs(axes) * divided(diagonal.resolution, diagonal.deviations)).sum(axis=1) / 2
    is_kept = values > np.maximum(max(rows, columns) * np.spacing(values.max(initial=0)), rounding)
    return diagonal._replace(whitener=np.ascontiguousarray(axes[is_kept] / values[is_kept, None]))


class Metric(NamedTuple):
    """The inverse of a covariance whose correlations are shrunk towards the identity."""

    scales: np.ndarray  # The reciprocal deviations; 0 for a column that is ignored.
    whitener: np.ndarray  # It has no columns for a diagonal covariance.
    log_determinant: float
    is_triangular: bool = False
    # Where shrinkage alone makes the matrix invertible, it is the variance off these axes.
    axes: np.ndarray | None = None
    shrinkage: float = 0.0
    rounding: float = 0.0  # How far off the axes the rounding of its values can put a scaled row.

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        """Multiply each row by the inverse."""
        scaled = vectors * self.scales
        if not self.whitener.shape[1]:
            return scaled * self.scales
        solved = _product(_product(scaled, self.whitener), self.whitener.T)
        if self.axes is not None:
            solved += self._off_axes(scaled, self.axes) / self.shrinkage
        return solved * self.scales

    def distances(self, X: np.ndarray, rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """Give the squared Mahalanobis distances of some rows."""
        out = np.empty(len(rows))
        arrays = kernel_input(centre), kernel_input(self.scales), kernel_input(self.whitener)

        def fill(block: slice) -> None:
            kernels.squared_lengths(X, rows[block], *arrays, self.is_triangular, out[block])
            if self.axes is not None:
                rest = self._off_axes((X[rows[block]] - centre) * self.scales, self.axes)
                out[block] += np.square(rest).sum(axis=1) / self.shrinkage

        run_blocks(
            fill, split_into_blocks(len(rows), self.whitener.size + FETCH_WORK * len(centre))
        )
        return out

    def _off_axes(self, scaled: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """Give what the axes leave of each row, less the noise that a tiny variance magnifies."""
        rest = scaled
        for _ in range(2):  # The second pass removes the rounding of the first (Parlett, 1980).
            rest = rest - _product(_product(rest, axes), axes.T)
        noise = self.rounding + 8 * len(self.scales) * np.spacing(np.linalg.norm(scaled, axis=1))
        return rest * (np.linalg.norm(rest, axis=1) > noise)[:, None]


def metric_of(covariance: Covariance, shrinkage: float) -> Metric:
    """Invert; without shrinkage, a singular covariance gives the pseudo-inverse."""
    deviations, resolution, correlation, whitener = covariance
    scales = divided(1.0, deviations)
    log_variances = 2 * np.log(deviations[deviations > 0]).sum()
    if shrinkage == 1:
        return Metric(scales, _NONE, log_variances)
    if correlation.size:
        whitener = _inverse_factor(_shrunk(correlation, shrinkage))[0] if shrinkage else whitener
        return Metric(scales, whitener, log_variances - 2 * np.log(whitener.diagonal()).sum(), True)
    eigenvalues, axes = covariance.spectrum()
    eigenvalues = (1 - shrinkage) * eigenvalues + shrinkage
    whitener = axes / np.sqrt(eigenvalues)[:, None]
    log_determinant = log_variances + np.log(eigenvalues).sum()
    if not (shrinkage and covariance.is_singular):
        return Metric(scales, whitener, log_determinant)
    log_determinant += (len(scales) - len(axes)) * math.log(shrinkage)
    rounding = 2 * math.hypot(*resolution * scales)
    return Metric(scales, whitener, log_determinant, False, axes, shrinkage, rounding)


def projected(
    X: np.ndarray,
    rows: np.ndarray,
    centre: np.ndarray,
    directions: np.ndarray,
    constants: np.ndarray,
) -> np.ndarray:
    """Give ``(X[rows] - centre) @ directions.T + constants``, the same on any processor."""
    out = np.empty((len(rows), len(directions)))
    arrays = kernel_input(centre), kernel_input(directions), kernel_input(constants)
    run_blocks(
        lambda block: kernels.project(X, rows[block], *arrays, out[block]),
        split_into_blocks(len(rows), directions.size + FETCH_WORK * len(centre), 32),
    )
    return out


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Give ``left @ right.T``."""
    out, zeros = np.empty((len(left), len(right))), kernel_input(np.zeros(max(right.shape)))
    kernels.project(kernel_input(left), all_rows(left), zeros, kernel_input(right), zeros, out)
    return out


def _inverse_factor(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    padded, inflation = kernels.inverse_factor(kernel_input(matrix))
    return kernel_input(padded[:, : len(matrix)]), inflation


def _shrunk(correlation: np.ndarray, shrinkage: float) -> np.ndarray:
    shrunk = (1 - shrinkage) * correlation
    np.fill_diagonal(shrunk, 1)
    return shrunk
