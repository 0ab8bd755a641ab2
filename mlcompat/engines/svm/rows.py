"""Rows of the kernel matrix exp(-gamma |a - b|²), and their cache.

Samples are columns, padded to whole vectors. The cache rounds to single precision, as LIBSVM does.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    WIDE,
    Vector,
    aligned_rows,
    aligned_zeros,
    exp,
    fma,
    load_vector,
    padded,
    rounded_to_single,
    splat,
    store_vector,
)

_CACHE_BYTES = 256e6


class Basis(NamedTuple):
    """The samples that a kernel row compares a query with."""

    X: np.ndarray
    gamma: float


class RowCache(NamedTuple):
    basis: Basis
    rows: np.ndarray
    slots: np.ndarray  # This gives each sample's row in the cache, or -1.
    owners: np.ndarray  # This gives each row's sample, or -1, and then the next row to use.


def empty_cache(X: np.ndarray, gamma: float) -> RowCache:
    basis = Basis(padded(X), gamma)
    width = basis.X.shape[1]
    count = int(min(max(_CACHE_BYTES // (8 * width), 2), X.shape[1]))
    owners = np.append(np.full(count, -1), 0)
    return RowCache(basis, aligned_zeros(count, width), np.full(width, -1), owners)


@inlined
def _gaussian_kernel(basis: Basis, column: int, queries: np.ndarray, query: int) -> Vector:
    X, squares = basis.X, splat(0.0, WIDE)
    for feature in range(np.uint64(len(X))):
        gap = load_vector(X, (feature, column), WIDE) - queries[feature, query]
        squares = fma(gap, gap, squares)
    return exp(squares * -basis.gamma)


@subroutine
def cached_row(cache: RowCache, sample: int, spared: int) -> int:
    """Give the cache slot of a sample's kernel row, evicting the oldest but not ``spared``."""
    basis, rows, slots, owners = cache
    if slots[sample] < 0:
        slot = owners[-1] if owners[-1] != spared else (spared + 1) % len(rows)
        if owners[slot] >= 0:
            slots[owners[slot]] = -1
        slots[sample], owners[slot], owners[-1] = slot, sample, (slot + 1) % len(rows)
        for column in range(0, rows.shape[1], WIDE):
            store_vector(
                rows,
                (slot, column),
                rounded_to_single(_gaussian_kernel(basis, column, basis.X, sample)),
            )
    return slots[sample]


@subroutine
def fill_row(basis: Basis, queries: np.ndarray, query: int, row: np.ndarray) -> None:
    for column in range(0, basis.X.shape[1], WIDE):
        store_vector(row, (column,), _gaussian_kernel(basis, column, queries, query))


@inlined
def add_terms(
    summed: float, coefficients: np.ndarray, row: np.ndarray, start: int, stop: int
) -> float:
    for vector in range(np.uint64(start), np.uint64(stop)):
        summed += coefficients[vector] * row[vector]
    return summed


@kernel
def kernel_sums(basis: Basis, coefficients: np.ndarray, start: int, out: np.ndarray) -> None:
    """Fill in the kernel sums of the basis's own samples, from ``start`` on."""
    row = aligned_rows(np.int64(1), basis.X.shape[1])[0]
    for sample in range(len(out)):
        fill_row(basis, basis.X, start + sample, row)
        out[sample] = add_terms(0.0, coefficients, row, np.int64(0), len(coefficients))
