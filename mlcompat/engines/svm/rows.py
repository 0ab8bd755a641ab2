"""Rows of a kernel matrix.

Samples lie in tiles of WIDE, one to a lane. Every value adds up its features in order, so its bits
do not depend on which other values are computed with it.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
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


@kernel
def fill_tiles(X: np.ndarray, tiles: np.ndarray) -> None:
    for sample in range(len(X)):
        tile, lane = np.uint64(sample // WIDE), np.uint64(sample % WIDE)
        for feature in range(np.uint64(X.shape[1])):
            tiles[tile, feature, lane] = X[np.uint64(sample), feature]


@inlined
def _accumulated(sums: Vector, basis: Basis, tile: int, query: np.ndarray, start: int) -> Vector:
    """Add some features' squared differences, or their products."""
    first, stop = np.uint64(start), np.uint64(min(start + _FEATURES_AT_ONCE, len(query)))
    if basis.formula.form == _GAUSSIAN:
        for feature in range(first, stop):
            gap = load_vector(basis.tiles, (tile, feature, 0), WIDE) - query[feature]
            sums = fma(gap, gap, sums)
    else:
        for feature in range(first, stop):
            sums = fma(load_vector(basis.tiles, (tile, feature, 0), WIDE), query[feature], sums)
    return sums


@inlined
def _finish(formula: Formula, row: np.ndarray) -> None:
    """Turn squared distances or inner products into kernel values."""
    if formula.form == _GAUSSIAN:
        for at in range(0, len(row), NARROW):
            store_vector(row, (at,), exp(load_vector(row, (at,), NARROW) * -formula.gamma))
    elif formula.form == _POLYNOMIAL:
        for at in range(0, len(row), WIDE):
            base, power, order = (
                load_vector(row, (at,), WIDE) + 1.0,
                splat(1.0, WIDE),
                formula.order,
            )
            while order > 1:
                if order & 1:
                    power = power * base
                base, order = base * base, order >> 1
            store_vector(row, (at,), power * base)


@subroutine
def fill_rows(
    basis: Basis, queries: np.ndarray, chosen: np.ndarray, rows: np.ndarray, slots: np.ndarray
) -> None:
    """Put the kernel row of ``queries[chosen[k]]`` into ``rows[slots[k]]``, for every k."""
    for tile in range(len(basis.tiles)):
        for start in range(0, max(queries.shape[1], 1), _FEATURES_AT_ONCE):
            for k in range(np.uint64(len(chosen))):
                place = (slots[k], tile * WIDE)
                sums = load_vector(rows, place, WIDE) if start else splat(0.0, WIDE)
                query = queries[np.uint64(chosen[k])]
                store_vector(rows, place, _accumulated(sums, basis, tile, query, start))
    for slot in slots:
        _finish(basis.formula, rows[slot])


@kernel
def fill_diagonal(basis: Basis, out: np.ndarray) -> None:
    """Give each sample's kernel value with itself, with the bits that its row holds."""
    for tile in range(len(basis.tiles)):
        sums = splat(0.0, WIDE)
        for feature in range(basis.tiles.shape[1]):
            x = load_vector(basis.tiles, (tile, feature, 0), WIDE)
            if basis.formula.form == _GAUSSIAN:
                x = x - x
            sums = fma(x, x, sums)
        store_vector(out, (tile * WIDE,), sums)
    _finish(basis.formula, out)
