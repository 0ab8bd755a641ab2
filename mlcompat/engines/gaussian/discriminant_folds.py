"""Cross-validation of a discriminant: a fold's training moments are the whole less its own."""

import functools
import operator

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.pool import checkpoint, run_blocks, split_into_blocks
from mlcompat.engines.gaussian.discriminant import Discriminant, Form
from mlcompat.engines.gaussian.estimates import Gaussians, covariances_from, estimate, is_tall
from mlcompat.engines.gaussian.moments import (
    FETCH_WORK,
    Moments,
    Sample,
    class_means,
    divided,
    moments_about,
    ordered_by,
)
from mlcompat.engines.softmax import softmax

# A difference that keeps a smaller share of a sum has lost digits, and its fold is fitted afresh.
_LEAST_SHARE = 1e-2
_ROWS_FOR_CENTRES = 4096  # Moments are accurate about any point near the mean.


def out_of_fold_posteriors(
    sample: Sample, fold_of_row: np.ndarray, form: Form, prior: np.ndarray
) -> np.ndarray:
    """Score each row without its fold. Folds count from 1; a row with 0 only trains."""
    ends = np.bincount(fold_of_row).cumsum()
    order = kernel_input(ordered_by(fold_of_row, len(ends)), np.int64)
    folds = [sample._replace(rows=rows) for rows in np.split(order, ends[:-1]) if len(rows)]
    columns = sample.X.shape[1]
    work = len(order) / len(folds) * columns * (columns / 2 + FETCH_WORK) + columns**3
    blocks = [range(len(folds))[block] for block in split_into_blocks(len(folds), work)]
    differences = (
        _Differences(sample, folds, blocks, form) if is_tall(sample, form.is_linear) else None
    )
    parts = [np.full((ends[0], sample.class_count), np.nan)] * len(folds)

    def score(block: range) -> None:
        for index in block:
            checkpoint()
            rows = folds[index].rows
            if number := fold_of_row[rows[0]]:
                gaussians = (differences and differences.without(index)) or estimate(
                    sample.at(np.flatnonzero(fold_of_row != number)),
                    form.is_linear,
                    is_diagonal=form.shrinkage == 1,
                )
                fitted = Discriminant(gaussians, form)
                parts[index] = softmax(fitted.log_scores(sample.X, rows, fitted.log_prior(prior)))

    run_blocks(score, blocks)
    positions = np.empty_like(order)
    positions[order] = sample.rows
    return np.concatenate(parts).take(positions, axis=0)


class _Differences:
    """The moments of all rows, from which those of any fold can be taken."""

    def __init__(
        self, sample: Sample, folds: list[Sample], blocks: list[range], form: Form
    ) -> None:
        self.folds, self.form = folds, form
        self.centres = class_means(sample, step=1 + len(sample.rows) // _ROWS_FOR_CENTRES)
        self.held: list[Moments] = []
        matrices = 1 if form.is_linear else sample.class_count
        # Where the folds' moments take less room than the rows, one pass serves for the whole too.
        if len(folds) * (matrices * sample.X.shape[1] + sample.class_count + 32) < len(sample.rows):
            parts = run_blocks(lambda block: [self._of(folds[index]) for index in block], blocks)
            self.held = [moments for part in parts for moments in part]
        self.whole = functools.reduce(operator.add, self.held or [self._of(sample)])
        self.least_sizes = _LEAST_SHARE * self.whole.sizes[1:]
        self.least_variances = _LEAST_SHARE * self.whole.products.diagonal(axis1=1, axis2=2)

    def _of(self, sample: Sample) -> Moments:
        return moments_about(self.centres, sample, self.form.is_linear)

    def without(self, index: int) -> Gaussians | None:
        """Estimate from all folds but one, or give None where that would be inaccurate."""
        rest = self.whole - (self.held[index] if self.held else self._of(self.folds[index]))
        if (rest.sizes[1:] < self.least_sizes).any():
            return None
        weights = rest.sizes[1]
        shifts = divided(rest.offsets, weights[:, None])
        explained = shifts * rest.offsets
        explained = explained.sum(axis=0) if self.form.is_linear else explained
        if (rest.products.diagonal(axis1=1, axis2=2) - explained < self.least_variances).any():
            return None
        factored = covariances_from(rest, self.centres, is_diagonal=self.form.shrinkage == 1)
        covariances = [covariance for covariance in factored if covariance]
        if len(covariances) < len(factored):
            return None
        return Gaussians(self.centres + shifts, weights, covariances)
