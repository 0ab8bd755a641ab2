"""Nonnegative least squares by the active sets of Lawson and Hanson (1974), for use in kernels."""

import math

import numpy as np

from mlcompat.compiled.jit import allocating, subroutine

_TOLERANCE = 1e-13
_MOST_ROUNDS_PER_UNKNOWN = 3  # Only rounding can make the method cycle.


@allocating
def nonnegative_solution(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Minimize |Ax - b| over x >= 0, given ``gram`` = A'A and ``moments`` = A'b."""
    size = len(moments)
    x, target, factor = np.zeros(size), np.zeros(size), np.zeros((size, size))
    free, count = np.zeros(size, np.int64), np.int64(0)
    for _ in range(_MOST_ROUNDS_PER_UNKNOWN * size):
        entering = _steepest(gram, moments, x)
        if entering < 0:
            break
        free[count] = entering
        if not _extend_factor(gram, free, count, factor):
            break
        count += 1
        while True:
            _solve(factor, moments, free, count, target)
            if _move_towards(target, free, count, x):
                break
            before, count = count, np.int64(0)
            for position in range(before):
                if x[free[position]] > 0:
                    free[count] = free[position]
                    _extend_factor(gram, free, count, factor)
                    count += 1
    return x


@subroutine
def _steepest(gram: np.ndarray, moments: np.ndarray, x: np.ndarray) -> int:
    """Find the unknown at 0 whose growth lowers the residual fastest; -1 if none does."""
    chosen, steepest = -1, 0.0
    for unknown in range(len(x)):
        if x[unknown] == 0:
            slope = moments[unknown]
            for other in range(len(x)):
                slope -= gram[unknown, other] * x[other]
            if slope > max(steepest, _TOLERANCE * abs(moments[unknown])):
                chosen, steepest = unknown, slope
    return chosen


@subroutine
def _extend_factor(gram: np.ndarray, free: np.ndarray, row: int, factor: np.ndarray) -> bool:
    """Add a row to the Cholesky factor of the free unknowns; False if it depends on the others."""
    for column in range(row + 1):
        rest = gram[free[row], free[column]]
        for earlier in range(column):
            rest -= factor[row, earlier] * factor[column, earlier]
        factor[row, column] = rest / factor[column, column] if column < row else math.sqrt(rest)
    return bool(factor[row, row] ** 2 > _TOLERANCE * gram[free[row], free[row]])


@subroutine
def _solve(
    factor: np.ndarray, moments: np.ndarray, free: np.ndarray, count: int, out: np.ndarray
) -> None:
    for row in range(count):
        rest = moments[free[row]]
        for column in range(row):
            rest -= factor[row, column] * out[column]
        out[row] = rest / factor[row, row]
    for row in range(count - 1, -1, -1):
        out[row] /= factor[row, row]
        for column in range(row):
            out[column] -= factor[row, column] * out[row]


@subroutine
def _move_towards(target: np.ndarray, free: np.ndarray, count: int, x: np.ndarray) -> bool:
    """Go as far towards the target as keeps x nonnegative, and tell whether that is all the way."""
    share, blocking = 1.0, -1
    for position in range(count):
        now = x[free[position]]
        reach = now / (now - target[position])
        if target[position] < 0 and reach <= share:
            share, blocking = reach, position
    for position in range(count):
        moved = (1 - share) * x[free[position]] + share * target[position]
        x[free[position]] = 0.0 if position == blocking else max(moved, 0.0)
    return blocking < 0
