"""Rows of a kernel matrix.

Samples lie in tiles of WIDE, one to a lane. Every value adds up its features in order, so its bits
do not depend on which other values are computed with it.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import (
    WIDE,
    Vector,
    aligned_rows,
    aligned_zeros,
    exp,
    fma,
    load_vector,
    splat,
    store_vector,
)
from mlcompat.compiled.sizes import ceil_div
from mlcompat.engines.svm.kernel import Form, Formula, Kernel

_GAUSSIAN, _POLYNOMIAL = int(Form.GAUSSIAN), int(Form.POLYNOMIAL)
_FEATURES_AT_ONCE = 64  # This much of a tile stays in the fastest cache while queries pass.


class Basis(NamedTuple):
    """The samples that a kernel row compares a query with."""

    tiles: np.ndarray  # Tiles by features by lanes.
    formula: Formula

    @classmethod
    def of(cls, X: np.ndarray, kernel: Kernel) -> "Basis":
        tiles = aligned_zeros(ceil_div(len(X), WIDE), X.shape[1], WIDE)
        fill_tiles(kernel_input(X), tiles)
        return cls(tiles, kernel.formula())


def work_per_value(X: np.ndarray) -> int:
    """Estimate the multiply-adds that a kernel value costs."""
    return X.shape[1] + 25


@kernel
def fill_tiles(X: np.ndarray, tiles: np.ndarray) -> None:
    for sample in range(len(X)):
        tile, lane = np.uint64(sample // WIDE), np.uint64(sample % WIDE)
        for feature in range(np.uint64(X.shape[1])):
            tiles[tile, feature, lane] = X[np.uint64(sample), feature]


@inlined
def _add_squares(
    sums: Vector, tile: np.ndarray, query: np.ndarray, start: int, stop: int
) -> Vector:
    for feature in range(np.uint64(start), np.uint64(stop)):
        # In this order x86 loads and subtracts in one instruction, which doubles the speed.
        gap = query[feature] - load_vector(tile, (feature, 0), WIDE)
        sums = fma(gap, gap, sums)
    return sums


@inlined
def _add_products(
    sums: Vector, tile: np.ndarray, query: np.ndarray, start: int, stop: int
) -> Vector:
    for feature in range(np.uint64(start), np.uint64(stop)):
        sums = fma(load_vector(tile, (feature, 0), WIDE), query[feature], sums)
    return sums


@inlined
def _power(base: Vector, order: int) -> Vector:
    power = splat(1.0, WIDE)
    while order > 1:
        if order & 1:
            power = power * base
        base, order = base * base, order >> 1
    return power * base


@subroutine
def apply_formula(formula: Formula, row: np.ndarray) -> None:
    """Turn squared distances or inner products into kernel values."""
    if formula.form == _GAUSSIAN:
        for at in range(0, len(row), WIDE):
            store_vector(row, (at,), exp(load_vector(row, (at,), WIDE) * -formula.gamma))
    elif formula.form == _POLYNOMIAL:
        for at in range(0, len(row), WIDE):
            store_vector(row, (at,), _power(load_vector(row, (at,), WIDE) + 1.0, formula.order))


@subroutine
def fill_row(basis: Basis, query: np.ndarray, row: np.ndarray) -> None:
    tiles, formula = basis
    zero, first = splat(0.0, WIDE), np.int64(0)
    if formula.form == _GAUSSIAN:  # In one loop, the wait for the next tile hides behind exp.
        for tile in range(np.uint64(len(tiles))):
            squares = _add_squares(zero, tiles[tile], query, first, len(query))
            store_vector(row, (np.int64(tile) * WIDE,), exp(squares * -formula.gamma))
    else:
        for tile in range(np.uint64(len(tiles))):
            products = _add_products(zero, tiles[tile], query, first, len(query))
            store_vector(row, (np.int64(tile) * WIDE,), products)
        apply_formula(formula, row)


@subroutine
def compare(form: int, tile: np.ndarray, queries: np.ndarray, out: np.ndarray) -> None:
    """Give each query a row of its squared distances to a tile's samples, or inner products."""
    features, zero = queries.shape[1], splat(0.0, WIDE)
    for start in range(0, max(features, 1), _FEATURES_AT_ONCE):
        stop = min(start + _FEATURES_AT_ONCE, features)
        if form == _GAUSSIAN:
            for k in range(np.uint64(len(queries))):
                sums = load_vector(out, (k, 0), WIDE) if start else zero
                store_vector(out, (k, 0), _add_squares(sums, tile, queries[k], start, stop))
        else:
            for k in range(np.uint64(len(queries))):
                sums = load_vector(out, (k, 0), WIDE) if start else zero
                store_vector(out, (k, 0), _add_products(sums, tile, queries[k], start, stop))


@kernel
def fill_rows(basis: Basis, queries: np.ndarray, rows: np.ndarray, slots: np.ndarray) -> None:
    """Put the row of each query into its slot of ``rows``, in one pass over the basis."""
    values = aligned_rows(len(queries), np.int64(WIDE))
    for tile in range(len(basis.tiles)):
        compare(basis.formula.form, basis.tiles[tile], queries, values)
        apply_formula(basis.formula, values.reshape(-1))
        for k in range(len(queries)):
            store_vector(rows, (slots[k], tile * WIDE), load_vector(values, (k, 0), WIDE))


@kernel
def fill_diagonal(basis: Basis, out: np.ndarray) -> None:
    """Give each sample's value with itself under a linear or polynomial kernel."""
    for tile in range(len(basis.tiles)):
        sums = splat(0.0, WIDE)
        for feature in range(basis.tiles.shape[1]):
            x = load_vector(basis.tiles, (tile, feature, 0), WIDE)
            sums = fma(x, x, sums)
        store_vector(out, (tile * WIDE,), sums)
    apply_formula(basis.formula, out)
