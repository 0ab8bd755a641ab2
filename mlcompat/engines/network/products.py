"""A layer's matrix products on a block of ``units[unit, row]``, in tiles of four units.

BLAS would add in an order that depends on the CPU and the number of threads.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    fma,
    load_vector,
    splat,
    store_vector,
    total,
)

TILE = 4
Vectors = tuple[Vector, ...]


class Span(NamedTuple):
    """Consecutive rows of ``units``."""

    first: int
    length: int


class Layout(NamedTuple):
    """Where a matrix lies in a flat array."""

    offset: int
    row_stride: int | np.int64
    column_stride: int | np.int64


@inlined
def tile(first: int, count: int) -> tuple[int, int, int, int]:
    """Give four indices, repeating the last one where they run out."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@subroutine
def multiply(
    matrix: np.ndarray,
    layout: Layout,
    units: np.ndarray,
    source: Span,
    target: Span,
    width: int,
) -> None:
    """Multiply the ``source`` rows of ``units`` by a matrix, into the ``target`` rows."""
    offset, down, across = layout
    for column in range(0, width, WIDE):
        for first in range(0, target.length, TILE):
            a, b, c, d = tile(first, target.length)
            to_a = to_b = to_c = to_d = splat(0.0, WIDE)
            for k in range(source.length):
                x, at = load_vector(units, (source.first + k, column), WIDE), offset + k * across
                to_a = fma(matrix[np.uint64(at + a * down)], x, to_a)
                to_b = fma(matrix[np.uint64(at + b * down)], x, to_b)
                to_c = fma(matrix[np.uint64(at + c * down)], x, to_c)
                to_d = fma(matrix[np.uint64(at + d * down)], x, to_d)
            store_vector(units, (target.first + a, column), to_a)
            store_vector(units, (target.first + b, column), to_b)
            store_vector(units, (target.first + c, column), to_c)
            store_vector(units, (target.first + d, column), to_d)


@inlined
def _add_products(sums: Vectors, slopes: Vectors, x: Vector) -> Vectors:
    return (
        fma(slopes[0], x, sums[0]),
        fma(slopes[1], x, sums[1]),
        fma(slopes[2], x, sums[2]),
        fma(slopes[3], x, sums[3]),
    )


@inlined
def _add_totals(gradient: np.ndarray, at: int, count: int, sums: Vectors) -> None:
    gradient[np.uint64(at)] += total(sums[0])
    if count > 1:
        gradient[np.uint64(at + 1)] += total(sums[1])
    if count > 2:
        gradient[np.uint64(at + 2)] += total(sums[2])
    if count > 3:
        gradient[np.uint64(at + 3)] += total(sums[3])


@subroutine
def add_weight_gradient(
    units: np.ndarray,
    source: Span,
    slopes: Span,
    width: int,
    gradient: np.ndarray,
    offset: int,
) -> None:
    """Add the products, over rows, of each input with each output's slope."""
    (inputs_at, inputs), (slopes_at, outputs) = source, slopes
    zero = splat(0.0, NARROW)
    for output in range(0, outputs, TILE):
        a, b, c, d = tile(output, outputs)
        for first in range(0, inputs, TILE):
            i, j, k, m = tile(first, inputs)
            of_i = of_j = of_k = of_m = (zero, zero, zero, zero)
            for column in range(0, width, NARROW):
                four = (
                    load_vector(units, (slopes_at + a, column), NARROW),
                    load_vector(units, (slopes_at + b, column), NARROW),
                    load_vector(units, (slopes_at + c, column), NARROW),
                    load_vector(units, (slopes_at + d, column), NARROW),
                )
                of_i = _add_products(
                    of_i, four, load_vector(units, (inputs_at + i, column), NARROW)
                )
                of_j = _add_products(
                    of_j, four, load_vector(units, (inputs_at + j, column), NARROW)
                )
                of_k = _add_products(
                    of_k, four, load_vector(units, (inputs_at + k, column), NARROW)
                )
                of_m = _add_products(
                    of_m, four, load_vector(units, (inputs_at + m, column), NARROW)
                )
            at, left = offset + first * outputs + output, outputs - output
            _add_totals(gradient, at, left, of_i)
            if j > i:
                _add_totals(gradient, at + outputs, left, of_j)
            if k > j:
                _add_totals(gradient, at + 2 * outputs, left, of_k)
            if m > k:
                _add_totals(gradient, at + 3 * outputs, left, of_m)
