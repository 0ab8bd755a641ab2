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
def _accumulated(
    sums: Vector, basis: Basis, tile: int, query: np.ndarray, start: int, stop: int
) -> Vector:
    """Add some features' squared differences, or their products."""
    if basis.formula.form == _GAUSSIAN:
        for feature in range(np.uint64(start), np.uint64(stop)):
            # In this order x86 loads and subtracts in one instruction, which doubles the speed.
            gap = query[feature] - load_vector(basis.tiles, (tile, feature, 0), WIDE)
            sums = fma(gap, gap, sums)
    else:
        for feature in range(np.uint64(start), np.uint64(stop)):
            sums = fma(load_vector(basis.tiles, (tile, feature, 0), WIDE), query[feature], sums)
    return sums


@inlined
def _power(base: Vector, order: int) -> Vector:
    power = splat(1.0, WIDE)
    while order > 1:
        if order & 1:
            power = power * base
        base, order = base * base, order >> 1
    return power * base


@inlined
def _values(sums: Vector, formula: Formula) -> Vector:
    """Turn squared distances or inner products into kernel values."""
    if formula.form == _GAUSSIAN:
        return exp(sums * -formula.gamma)
    return _power(sums + 1.0, formula.order) if formula.form == _POLYNOMIAL else sums


@subroutine
def fill_row(basis: Basis, query: np.ndarray, row: np.ndarray) -> None:
    for tile in range(len(basis.tiles)):
        sums = _accumulated(splat(0.0, WIDE), basis, tile, query, np.int64(0), len(query))
        store_vector(row, (tile * WIDE,), _values(sums, basis.formula))


@kernel
def fill_rows(basis: Basis, queries: np.ndarray, rows: np.ndarray, slots: np.ndarray) -> None:
    """Put the row of each query into its slot of ``rows``, in one pass over the basis."""
    features = queries.shape[1]
    for tile in range(len(basis.tiles)):
        for start in range(0, max(features, 1), _FEATURES_AT_ONCE):
            stop = min(start + _FEATURES_AT_ONCE, features)
            for k in range(np.uint64(len(queries))):
                place = (slots[k], tile * WIDE)
                sums = load_vector(rows, place, WIDE) if start else splat(0.0, WIDE)
                store_vector(rows, place, _accumulated(sums, basis, tile, queries[k], start, stop))
        for slot in slots[: len(queries)]:
            place = (slot, tile * WIDE)
            store_vector(rows, place, _values(load_vector(rows, place, WIDE), basis.formula))


@kernel
def fill_diagonal(basis: Basis, out: np.ndarray) -> None:
    """Give each sample's value with itself under a linear or polynomial kernel."""
    for tile in range(len(basis.tiles)):
        sums = splat(0.0, WIDE)
        for feature in range(basis.tiles.shape[1]):
            x = load_vector(basis.tiles, (tile, feature, 0), WIDE)
            sums = fma(x, x, sums)
        if basis.formula.form == _POLYNOMIAL:
            sums = _power(sums + 1.0, basis.formula.order)
        store_vector(out, (tile * WIDE,), sums)
