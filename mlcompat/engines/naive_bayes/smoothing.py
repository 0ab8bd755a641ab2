"""Kernel density estimates (Bowman and Azzalini, 1997), summed over windows of sorted values."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    absolute,
    exp,
    fma,
    load_vector,
    maximum,
    splat,
    total,
    where_less,
)
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.naive_bayes.rows import Folds, Sample

NORMAL, BOX, EPANECHNIKOV, TRIANGLE = range(4)
# Every kernel has variance 1. These are how far each reaches, in widths, and its height at 0.
_REACHES = (4.0, math.sqrt(3), math.sqrt(5), math.sqrt(6))
_HEIGHTS = (1 / math.sqrt(2 * math.pi), 0.5 / _REACHES[1], 0.75 / _REACHES[2], 1 / _REACHES[3])
# The normal kernel is cut off at its reach once points times queries exceed this.
_MOST_PAIRS_IN_FULL = 30000
_NORMAL_QUARTILE = 0.6745
_UNDERFLOW = 1e-290  # Below this, the terms that the vector `exp` flushes to 0 would count.
_LANES = np.arange(float(NARROW))
_WORK_PER_POINT, _WORK_PER_SEARCH = 5, 2000


class Cell(NamedTuple):
    """One class's values of one predictor, in ascending order."""

    points: np.ndarray
    shares: np.ndarray


class Densities(NamedTuple):
    """All cells end to end, class by class, and then a vector of filling."""

    points: np.ndarray
    shares: np.ndarray
    starts: np.ndarray  # Where each cell begins, and where the last one ends.
    widths: np.ndarray  # Classes by predictors.
    shapes: np.ndarray  # Each predictor's kernel.

    @classmethod
    def of(cls, cells: Sequence[Cell], widths: np.ndarray, shapes: Sequence[int]) -> Self:
        points, shares = (_filled(parts) for parts in zip(*cells, strict=True))
        starts = np.cumsum([0, *(len(cell.points) for cell in cells)], dtype=np.int64)
        return cls(points, shares, starts, np.array(widths, float, order="C"), np.array(shapes))

    def cell(self, k: int, j: int) -> Cell:
        start, stop = self.starts[k * len(self.shapes) + j :][:2]
        return Cell(self.points[start:stop], self.shares[start:stop])

    @property
    def sizes(self) -> np.ndarray:
        return (self.starts[1:] - self.starts[:-1]).reshape(self.widths.shape)

    @property
    def work(self) -> int:
        """What it takes to score one row."""
        return _WORK_PER_POINT * len(self.points) + _WORK_PER_SEARCH * self.widths.size

    def add_scores(self, X: np.ndarray, scores: np.ndarray) -> None:
        def add(block: slice) -> None:
            _add_scores(*self, X[block], len(X), scores[block])

        run_blocks(add, split_into_blocks(len(X), self.work))


def fit(sample: Sample, widths: np.ndarray, shapes: Sequence[int]) -> Densities:
    """Estimate the densities; where a width is NaN, the data decide it."""
    densities, rows = _sorted(sample, widths, shapes)
    return _without(densities, rows, -1)


def add_out_of_fold_scores(
    sample: Sample, widths: np.ndarray, shapes: Sequence[int], folds: Folds, scores: np.ndarray
) -> None:
    """Score each fold by the other rows, sorted once. A fold that cannot be fitted gets NaN."""
    whole, rows = _sorted(sample, widths, shapes)
    fold_of_point, tested = folds.of_row[rows], folds.tested()

    def add(block: slice) -> None:
        for fold, test_rows in tested[block]:
            densities, part = _without(whole, fold_of_point, fold), scores[test_rows]
            densities.add_scores(kernel_input(sample.X[test_rows]), part)
            scores[test_rows] = part if densities.sizes[folds.trains[fold]].all() else np.nan

    run_blocks(add, split_into_blocks(len(tested), whole.work * (1 + len(sample.X) / len(tested))))


def _filled(parts: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([*parts, np.zeros(NARROW)])


def _sorted(
    sample: Sample, widths: np.ndarray, shapes: Sequence[int]
) -> tuple[Densities, np.ndarray]:
    """Give the cells, with their shares not yet rescaled, and the row of each point."""
    parts = []
    for k in range(sample.classes):
        members = np.flatnonzero((sample.y == k) & (sample.shares > 0))
        values, shares = np.ascontiguousarray(sample.X[members].T), sample.shares[members]
        # The order of ties shows only through their weights, and the stable sort is slower.
        order = values.argsort(kind="stable" if (shares != shares[:1]).any() else None)
        values = np.take_along_axis(values, order, axis=1)
        is_known = ~np.isnan(values)
        parts.append((values[is_known], members[order[is_known]], is_known.sum(axis=1)))
    points, rows, sizes = map(np.concatenate, zip(*parts, strict=True))
    densities = Densities.of([Cell(points, sample.shares[rows])], widths, shapes)
    return densities._replace(starts=np.append(0, sizes.cumsum())), rows


def _without(whole: Densities, groups: np.ndarray, left_out: int) -> Densities:
    """Drop one group of points, make each cell's shares sum to 1, and find automatic widths."""
    return Densities._make([*_remaining(*whole[:4], groups, left_out), whole.shapes])


@kernel
def _remaining(
    points: np.ndarray,
    shares: np.ndarray,
    starts: np.ndarray,
    widths: np.ndarray,
    groups: np.ndarray,
    left_out: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    new_points, new_shares = np.zeros(len(points)), np.zeros(len(points))
    new_starts, new_widths = starts.copy(), widths.copy()
    end = np.int64(0)
    for cell in range(widths.size):
        begin, weight = end, 0.0
        for at in range(starts[cell], starts[cell + 1]):
            is_kept = groups[at] != left_out
            new_points[end], new_shares[end] = points[at], shares[at]
            weight += shares[at] * is_kept
            end += is_kept
        for at in range(begin, end):
            new_shares[at] /= weight
        new_starts[cell + 1] = end
        k, j = divmod(cell, widths.shape[1])
        if end == begin:
            new_widths[k, j] = np.nan
        elif np.isnan(widths[k, j]):
            new_widths[k, j] = _automatic_width(new_points[begin:end])
    return new_points, new_shares, new_starts, new_widths


@subroutine
def _automatic_width(points: np.ndarray) -> float:
    """Give the width that is best for normal data, from the median absolute deviation."""
    count = len(points)
    low, high = (count - 1) // 2, count // 2
    median = (points[low] + points[high]) / 2
    deviation = (_distance(points, median, low) + _distance(points, median, high)) / 2
    spread = deviation / _NORMAL_QUARTILE if deviation else points[-1] - points[0]
    return spread * (4 / (3 * count)) ** 0.2 if spread else 1.0


@subroutine
def _distance(points: np.ndarray, centre: float, rank: int) -> float:
    """Give the distance of a rank, from 0. The points that are no farther away are consecutive."""
    least = np.inf
    for first in range(len(points) - rank):
        least = min(least, max(centre - points[first], points[first + rank] - centre))
    return least


@kernel
def _add_scores(
    points: np.ndarray,
    shares: np.ndarray,
    starts: np.ndarray,
    widths: np.ndarray,
    shapes: np.ndarray,
    X: np.ndarray,
    batch: int,
    scores: np.ndarray,
) -> None:
    for cell in range(widths.size):
        k, j = divmod(cell, widths.shape[1])
        begin, end, width, shape = starts[cell], starts[cell + 1], widths[k, j], shapes[j]
        is_windowed = shape != NORMAL or (end - begin) * batch > _MOST_PAIRS_IN_FULL
        reach = _REACHES[shape] * width if is_windowed else np.inf
        constant = math.log(_HEIGHTS[shape]) - math.log(width)
        for row in range(len(X) if end > begin else 0):
            x = X[row, j]
            if np.isinf(x):
                scores[row, k] = -np.inf
            elif not np.isnan(x):
                first, last = _window(points, begin, end, x - reach, x + reach)
                summed = _kernel_sum(points, shares, first, last + 1, x, width, shape)
                scores[row, k] += math.log(summed) + constant


@inlined
def _window(points: np.ndarray, begin: int, end: int, low: float, high: float) -> tuple[int, int]:
    """Find the first point >= ``low`` and the first > ``high``; the last one stands in for none."""
    first, last, count = begin, begin, end - begin
    while count > 1:
        half = count // 2
        first += half * (points[np.uint64(first + half - 1)] < low)
        last += half * (points[np.uint64(last + half - 1)] <= high)
        count -= half
    return first, last


@subroutine
def _kernel_sum(
    points: np.ndarray, shares: np.ndarray, begin: int, end: int, x: float, width: float, shape: int
) -> float:
    sums, lanes = splat(0.0, NARROW), load_vector(_LANES, (0,), NARROW)
    scale = 1 / (width * (1.0 if shape == NORMAL else _REACHES[shape]))
    for at in range(begin, end, NARROW):
        u = (load_vector(points, (at,), NARROW) - x) * scale
        if shape == NORMAL:
            height = exp(u * u * -0.5)
        elif shape == BOX:
            height = where_less(1.0, absolute(u), 0.0, 1.0)
        elif shape == EPANECHNIKOV:
            height = maximum(1.0 - u * u, 0.0)
        else:
            height = maximum(1.0 - absolute(u), 0.0)
        share = where_less(lanes, float(end - at), load_vector(shares, (at,), NARROW), 0.0)
        sums = fma(share, height, sums)
    summed = total(sums)
    if shape == NORMAL and summed < _UNDERFLOW:
        summed = 0.0
        for at in range(begin, end):
            summed += shares[at] * math.exp(-0.5 * ((points[at] - x) * scale) ** 2)
    return summed
