"""Coding matrices: a row per class and a column per binary problem, of -1, 0 and 1."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel, subroutine

_ENTRIES_AT_ONCE = 2**18


class Design(NamedTuple):
    """Both functions take the number of classes."""

    columns: Callable[[int], int]
    matrix: Callable[[int], np.ndarray]


class RandomDesign(NamedTuple):
    """The random codes of Allwein et al. (2000)."""

    columns_per_bit: int
    zero_share: float

    def columns(self, classes: int) -> int:
        return math.ceil(self.columns_per_bit * math.log2(classes))

    def draw(self, classes: int, trials: int, uniforms: Callable[[int], np.ndarray]) -> np.ndarray:
        """Keep the first of the trials whose two closest rows are farthest apart.

        More are drawn for as long as that leaves two classes which no column tells apart.
        """
        columns, half = self.columns(classes), (1 - self.zero_share) / 2
        at_once = max(_ENTRIES_AT_ONCE // (classes * columns), 1)
        best, widest = np.empty((classes, 0)), 0
        while trials > 0 or not widest:
            count = min(max(trials, 1), at_once)
            drawn = uniforms(count * classes * columns).reshape(count, classes, columns)
            candidates = (drawn < half).astype(np.int8) - (drawn >= 1 - half)
            candidates *= _is_useful(candidates)[:, None]
            chosen, widest = _first_widest(candidates, widest)
            best = best if chosen < 0 else candidates[chosen]
            trials -= count
        return best[:, best.any(axis=0)].astype(int)


def _is_useful(candidates: np.ndarray) -> np.ndarray:
    """Mark each matrix's columns that have both signs, and repeat no earlier one up to sign."""
    # A column is read as a number in base 3. Overflow only turns that number into a hash.
    powers = 3 ** np.arange(candidates.shape[1], dtype=np.int64)
    keys = np.abs(np.einsum("k,tkl->tl", powers, candidates))
    order = keys.argsort(axis=1, kind="stable")
    is_new = np.empty(keys.shape, bool)
    steps = np.diff(np.take_along_axis(keys, order, axis=1), axis=1, prepend=-1)
    np.put_along_axis(is_new, order, steps != 0, axis=1)
    return is_new & (candidates.max(axis=1) > 0) & (candidates.min(axis=1) < 0)


@kernel
def _first_widest(candidates: np.ndarray, widest: int) -> tuple[int, int]:
    """Find the matrix whose closest rows are farthest apart, or -1 if none beats ``widest``."""
    chosen = -1
    for trial in range(len(candidates)):
        distance = _smallest_distance(candidates[trial], widest)
        if distance > widest:
            chosen, widest = trial, distance
    return chosen, widest


@subroutine
def _smallest_distance(matrix: np.ndarray, to_beat: int) -> int:
    """Two rows are as far apart as they have opposite signs. Give up at or below ``to_beat``."""
    smallest = matrix.shape[1]
    for row in range(len(matrix)):
        for other in range(row):
            distance = 0
            for column in range(matrix.shape[1]):
                distance += matrix[row, column] * matrix[other, column] < 0
            smallest = min(smallest, distance)
            if smallest <= to_beat:
                return smallest
    return smallest


def _ordinal(classes: int) -> np.ndarray:
    return np.where(np.arange(classes)[:, None] > np.arange(classes - 1), 1, -1)


def _one_versus_one(classes: int) -> np.ndarray:
    if classes == 2:
        return _ordinal(2)
    earlier, later = np.triu_indices(classes, 1)
    matrix, columns = np.zeros((classes, len(later)), int), np.arange(len(later))
    matrix[earlier, columns], matrix[later, columns] = 1, -1
    return matrix


def _one_versus_all(classes: int) -> np.ndarray:
    return _ordinal(2) if classes == 2 else 2 * np.eye(classes, dtype=int) - 1


def _complete(classes: int, codes: tuple[int, ...]) -> np.ndarray:
    """List every column of ``codes`` that has both signs, the positive one first."""
    every = np.array(codes)[np.indices([len(codes)] * classes).reshape(classes, -1)]
    leading = every[(every != 0).argmax(axis=0), np.arange(every.shape[1])]
    return np.ascontiguousarray(every[:, (leading > 0) & (every < 0).any(axis=0)])


ONE_VERSUS_ONE = Design(lambda k: k * (k - 1) // 2, _one_versus_one)
ONE_VERSUS_ALL = Design(lambda k: k if k > 2 else 1, _one_versus_all)
ORDINAL = Design(lambda k: k - 1, _ordinal)
BINARY_COMPLETE = Design(lambda k: 2 ** (k - 1) - 1, lambda k: _complete(k, (1, -1)))
TERNARY_COMPLETE = Design(
    lambda k: (3**k - 2 ** (k + 1) + 1) // 2, lambda k: _complete(k, (1, 0, -1))
)
DENSE_RANDOM = RandomDesign(10, 0.0)
SPARSE_RANDOM = RandomDesign(15, 0.5)
