"""The matrix products of a dense network, in tiles that stay in registers.

BLAS would add in an order that depends on the CPU and the number of threads.
"""

from typing import Any

import numpy as np

from mlcompat.core.jit import inlined, kernel, subroutine
from mlcompat.core.simd import NARROW, WIDE, aligned_rows, fma, load, splat, store, total

_TILE = 4
# A piece of a wide X, small enough to stay in cache while every tile passes over it.
_PIECE_ROWS, _PIECE_COLUMNS = 8, 1024


@inlined
def _tile(first: int, count: int) -> tuple[int, int, int, int]:
    """Give four indices, repeating the last one where they run out."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@subroutine
def multiply(
    matrix: np.ndarray,
    place: tuple[int, int, int],
    values: np.ndarray,
    source: tuple[int, int],
    out: np.ndarray,
    target: tuple[int, int],
    width: int,
    is_added: bool,
) -> None:
    """Multiply the ``source`` rows of ``values`` by a matrix, into the ``target`` rows of ``out``.

    ``place`` is the matrix's offset, row stride and column stride; the others are (first, count).
    """
    offset, down, across = place
    for column in range(0, width, WIDE):
        for first in range(0, target[1], _TILE):
            a, b, c, d = _tile(first, target[1])
            to_a = to_b = to_c = to_d = splat(0.0, WIDE)
            if is_added:
                to_a = load(out, (target[0] + a, column), WIDE)
                to_b = load(out, (target[0] + b, column), WIDE)
                to_c = load(out, (target[0] + c, column), WIDE)
                to_d = load(out, (target[0] + d, column), WIDE)
            for k in range(source[1]):
                x, at = load(values, (source[0] + k, column), WIDE), offset + k * across
                to_a = fma(matrix[np.uint64(at + a * down)], x, to_a)
                to_b = fma(matrix[np.uint64(at + b * down)], x, to_b)
                to_c = fma(matrix[np.uint64(at + c * down)], x, to_c)
                to_d = fma(matrix[np.uint64(at + d * down)], x, to_d)
            store(out, (target[0] + a, column), to_a)
            store(out, (target[0] + b, column), to_b)
            store(out, (target[0] + c, column), to_c)
            store(out, (target[0] + d, column), to_d)


@inlined
def _add_products(sums: tuple[Any, ...], slopes: tuple[Any, ...], x: Any) -> tuple[Any, ...]:
    return (
        fma(slopes[0], x, sums[0]),
        fma(slopes[1], x, sums[1]),
        fma(slopes[2], x, sums[2]),
        fma(slopes[3], x, sums[3]),
    )


@inlined
def _add_totals(out: np.ndarray, at: int, count: int, sums: tuple[Any, ...]) -> None:
    out[np.uint64(at)] += total(sums[0])
    if count > 1:
        out[np.uint64(at + 1)] += total(sums[1])
    if count > 2:
        out[np.uint64(at + 2)] += total(sums[2])
    if count > 3:
        out[np.uint64(at + 3)] += total(sums[3])


@subroutine
def add_dot_products(
    left: np.ndarray,
    left_rows: tuple[int, int],
    right: np.ndarray,
    right_rows: tuple[int, int],
    width: int,
    out: np.ndarray,
    offset: int,
) -> None:
    """Add ``left @ right.T``, for rows given as (first, count), to ``out`` from ``offset`` on."""
    (left_at, inputs), (right_at, outputs) = left_rows, right_rows
    zero = splat(0.0, NARROW)
    for output in range(0, outputs, _TILE):
        a, b, c, d = _tile(output, outputs)
        for first in range(0, inputs, _TILE):
            i, j, k, m = _tile(first, inputs)
            of_i = of_j = of_k = of_m = (zero, zero, zero, zero)
            for column in range(0, width, NARROW):
                four = (
                    load(right, (right_at + a, column), NARROW),
                    load(right, (right_at + b, column), NARROW),
                    load(right, (right_at + c, column), NARROW),
                    load(right, (right_at + d, column), NARROW),
                )
                of_i = _add_products(of_i, four, load(left, (left_at + i, column), NARROW))
                of_j = _add_products(of_j, four, load(left, (left_at + j, column), NARROW))
                of_k = _add_products(of_k, four, load(left, (left_at + k, column), NARROW))
                of_m = _add_products(of_m, four, load(left, (left_at + m, column), NARROW))
            at, rest = offset + first * outputs + output, outputs - output
            _add_totals(out, at, rest, of_i)
            if j > i:
                _add_totals(out, at + outputs, rest, of_j)
            if k > j:
                _add_totals(out, at + 2 * outputs, rest, of_k)
            if m > k:
                _add_totals(out, at + 3 * outputs, rest, of_m)


@kernel
def wide_sums(X: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add ``X @ weights.T`` to the flat ``sums``, over as many leading columns as weights has."""
    units, width = weights.shape
    for start in range(0, width, _PIECE_COLUMNS):
        stop = min(start + _PIECE_COLUMNS, width)
        for row in range(0, len(X), _TILE):
            rows = row, min(_TILE, len(X) - row)
            left, right = X[:, start:stop], weights[:, start:stop]
            add_dot_products(
                left, rows, right, (np.int64(0), units), stop - start, sums, row * units
            )


@kernel
def wide_gradient(
    X: np.ndarray,
    slopes: np.ndarray,
    first: int,
    weights: np.ndarray,
    penalties: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Fill in ``X.T @ slopes + penalties * weights``, and give the ridge penalty.

    The last three are inputs by units, for the columns of X from ``first`` on. ``slopes`` is flat.
    """
    (inputs, units), penalty = gradient.shape, 0.0
    piece = aligned_rows(units, _PIECE_COLUMNS + NARROW)  # The margin staggers rows in the cache.
    for start in range(0, inputs, _PIECE_COLUMNS):
        width = min(_PIECE_COLUMNS, inputs - start)
        columns = X[:, first + start : first + start + width]
        for row in range(0, len(X), _PIECE_ROWS):
            place, rows = (row * units, np.int64(1), units), (row, min(_PIECE_ROWS, len(X) - row))
            multiply(slopes, place, columns, rows, piece, (np.int64(0), units), width, row > 0)
        for column in range(np.uint64(width)):
            at = np.uint64(start) + column
            for unit in range(np.uint64(units)):
                pull = penalties[at, unit] * weights[at, unit]
                gradient[at, unit] = pull + piece[unit, column]
                penalty += 0.5 * pull * weights[at, unit]
    return penalty
