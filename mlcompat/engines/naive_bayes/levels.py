"""A multinomial distribution over each predictor's levels, with add-one smoothing."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input, subroutine
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.naive_bayes.rows import CANCELLATION, Folds, Sample

_WORK_PER_ENTRY = 50


class Levels(NamedTuple):
    """All predictors' levels end to end, each predictor's in ascending order."""

    values: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, levels: Sequence[np.ndarray]) -> Self:
        starts = np.cumsum([0, *map(len, levels)], dtype=np.int64)
        return cls(np.concatenate(levels, dtype=float), starts)

    @classmethod
    def occurring(cls, X: np.ndarray) -> Self:
        return cls.of([np.unique(column[~np.isnan(column)]) for column in X.T])

    def split(self, by_level: np.ndarray) -> list[np.ndarray]:
        """Cut the last axis into a part per predictor."""
        return np.split(by_level, self.starts[1:-1], axis=-1)


class LevelProbabilities(NamedTuple):
    levels: Levels
    probabilities: np.ndarray  # Classes by levels.

    def add_scores(self, X: np.ndarray, scores: np.ndarray) -> None:
        logs = np.log(np.ascontiguousarray(self.probabilities))
        run_blocks(
            lambda block: _add_scores(_positions(X[block], *self.levels), logs, scores[block]),
            split_into_blocks(len(X), X.shape[1] * _WORK_PER_ENTRY * len(logs)),
        )


def fit(sample: Sample) -> LevelProbabilities:
    levels, _, tally = _tallied(sample)
    return LevelProbabilities(levels, _probabilities(tally, levels.starts))


def add_out_of_fold_scores(sample: Sample, folds: Folds, scores: np.ndarray) -> None:
    """Score each fold by the whole tally less its own. A fold that needs a fit gets NaN."""
    levels, positions, whole = _tallied(sample)
    for _, rows in folds.tested():
        tested, part = positions[rows], scores[rows]
        y, shares = kernel_input(sample.y[rows], np.int64), kernel_input(sample.shares[rows])
        rest = whole - _tally(tested, y, shares, sample.classes, len(levels.values))
        _add_scores(tested, np.log(_probabilities(rest, levels.starts)), part)
        is_lost = _has_cancelled(rest, whole, levels.starts)
        scores[rows] = np.nan if is_lost else part


def _tallied(sample: Sample) -> tuple[Levels, np.ndarray, np.ndarray]:
    levels = Levels.occurring(sample.X)
    positions = _positions(sample.X, *levels)
    tally = _tally(positions, sample.y, sample.shares, sample.classes, len(levels.values))
    return levels, positions, tally


@kernel
def _positions(X: np.ndarray, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Find each entry among the levels; -1 if it is missing or none of them."""
    positions = np.empty(X.shape, np.int64)
    for row in range(len(X)):
        for j in range(X.shape[1]):
            at, count = starts[j], starts[j + 1] - starts[j]
            while count > 1:
                half = count // 2
                at += half * (values[np.uint64(at + half)] <= X[row, j])
                count -= half
            positions[row, j] = at if count and values[at] == X[row, j] else -1
    return positions


@kernel
def _tally(
    positions: np.ndarray, y: np.ndarray, shares: np.ndarray, classes: int, levels: int
) -> np.ndarray:
    """Give the number of rows and their weight, for each class and level."""
    tally = np.zeros((classes, levels, 2))
    for row in range(len(positions)):
        for level in positions[row]:
            if level >= 0:
                tally[y[row], level, 0] += 1
                tally[y[row], level, 1] += shares[row]
    return tally


@subroutine
def _totals(tally: np.ndarray, k: int, begin: int, end: int) -> tuple[float, float]:
    count = weight = 0.0
    for level in range(begin, end):
        count, weight = count + tally[k, level, 0], weight + tally[k, level, 1]
    return count, weight


@kernel
def _probabilities(tally: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A level that no row has gets 1 in every class, so that it counts as missing."""
    classes, levels, _ = tally.shape
    probabilities, occurs = np.ones((classes, levels)), np.zeros(levels, np.int64)
    for k in range(classes):
        for level in range(levels):
            occurs[level] |= tally[k, level, 0] > 0
    for j in range(len(starts) - 1):
        begin, end, seen = starts[j], starts[j + 1], 0
        for level in range(begin, end):
            seen += occurs[level]
        for k in range(classes):
            count, weight = _totals(tally, k, begin, end)
            scale = count / weight if weight > 0 else 0.0
            for level in range(begin, end):
                if occurs[level]:
                    probabilities[k, level] = (1 + scale * max(tally[k, level, 1], 0.0)) / (
                        seen + count
                    )
    return probabilities


@kernel
def _has_cancelled(rest: np.ndarray, whole: np.ndarray, starts: np.ndarray) -> bool:
    for j in range(len(starts) - 1):
        for k in range(len(rest)):
            count, weight = _totals(rest, k, starts[j], starts[j + 1])
            if count and weight < CANCELLATION * _totals(whole, k, starts[j], starts[j + 1])[1]:
                return True
    return False


@kernel
def _add_scores(positions: np.ndarray, logs: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(positions)):
        for k in range(len(logs)):
            summed = 0.0
            for level in positions[row]:
                summed += logs[k, level] if level >= 0 else 0.0
            scores[row, k] += summed
