"""Sums of products, Cholesky factors and projections, each added up in a fixed order.

``X`` has a row per observation, and ``rows`` lists those to use.
"""

import math

import numpy as np

from mlcompat.compiled.jit import kernel, subroutine
from mlcompat.compiled.prefetch import fetch_ahead
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    aligned_rows,
    fma,
    load_vector,
    splat,
    store_vector,
    total,
)
from mlcompat.compiled.sizes import ceil_div, round_up

_CHUNK = 128  # The rows whose products are added while they are in the cache.


@kernel
def shifted_totals(
    X: np.ndarray, rows: np.ndarray, codes: np.ndarray, weights: np.ndarray, origins: np.ndarray
) -> np.ndarray:
    """Add up each class's weighted offsets from its origin."""
    totals, columns = np.zeros(origins.shape), X.shape[1]
    whole = columns - columns % NARROW
    for row in rows:
        k, weight = codes[row], weights[row]
        for j in range(0, whole, NARROW):
            offsets = load_vector(X, (row, j), NARROW) - load_vector(origins, (k, j), NARROW)
            store_vector(totals, (k, j), fma(offsets, weight, load_vector(totals, (k, j), NARROW)))
        for j in range(whole, columns):
            totals[k, j] += (X[row, j] - origins[k, j]) * weight
    return totals


@kernel
def add_moments(
    X: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    offsets: np.ndarray,
    products: np.ndarray,
) -> None:
    """Add rows to the arrays of a `Moments`. If each class has its products, sort rows by class.

    ``codes`` and ``weights`` go with ``rows``.
    """
    columns, is_pooled = X.shape[1], len(products) == 1
    whole, panel_count = columns - columns % NARROW, ceil_div(columns, NARROW)
    # A panel holds one vector's worth of columns, for all rows of a chunk.
    panels, tile = aligned_rows(panel_count, _CHUNK * NARROW), aligned_rows(4, NARROW)
    for at in range(min(_CHUNK, len(rows)) * NARROW):
        panels[panel_count - 1, at] = 0
    filled = 0
    for position in range(len(rows)):
        fetch_ahead(X, rows, position)
        row = rows[position]
        k, weight, at = codes[position], weights[position], filled * NARROW
        sizes[0, k] += 1
        sizes[1, k] += weight
        sizes[2, k] += weight * weight
        root = math.sqrt(weight)
        for j in range(0, whole, NARROW):
            residuals = load_vector(X, (row, j), NARROW) - load_vector(centres, (k, j), NARROW)
            store_vector(
                offsets, (k, j), fma(residuals, weight, load_vector(offsets, (k, j), NARROW))
            )
            store_vector(panels, (j // NARROW, at), residuals * root)
        for j in range(whole, columns):
            residual = X[row, j] - centres[k, j]
            offsets[k, j] += residual * weight
            panels[panel_count - 1, at + j - whole] = residual * root
        filled += 1
        is_last = position + 1 == len(rows) or not (is_pooled or codes[position + 1] == k)
        if is_last or filled == _CHUNK:
            _add_products(panels, filled, tile, products[0 if is_pooled else k])
            filled = 0


@subroutine
def _add_products(panels: np.ndarray, filled: int, tile: np.ndarray, products: np.ndarray) -> None:
    """Add to the lower triangle, four of its rows at a time."""
    columns = len(products)
    for a in range(0, columns, 4):
        own, lane = a // NARROW, a % NARROW
        for other in range(own + 1):
            first = second = third = fourth = splat(0.0, NARROW)
            for at in range(0, filled * NARROW, NARROW):
                values, place = load_vector(panels, (other, at), NARROW), np.uint64(at + lane)
                first = fma(values, panels[own, place], first)
                second = fma(values, panels[own, place + np.uint64(1)], second)
                third = fma(values, panels[own, place + np.uint64(2)], third)
                fourth = fma(values, panels[own, place + np.uint64(3)], fourth)
            store_vector(tile, (0, 0), first)
            store_vector(tile, (1, 0), second)
            store_vector(tile, (2, 0), third)
            store_vector(tile, (3, 0), fourth)
            start = other * NARROW
            for i in range(min(4, columns - a)):
                for j in range(min(NARROW, a + i + 1 - start)):
                    products[a + i, start + j] += tile[i, j]


@kernel
def correlations(products: np.ndarray, offsets: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Take each offset's outer product from a lower triangle, and scale it to a unit diagonal."""
    columns = len(products)
    matrix = np.empty((columns, columns))
    for a in range(columns):
        for b in range(a):
            matrix[a, b] = products[a, b]
        for k in range(len(offsets)):
            for b in range(a):
                matrix[a, b] -= offsets[k, a] * offsets[k, b]
        for b in range(a):
            matrix[b, a] = matrix[a, b] = matrix[a, b] * scales[a] * scales[b]
        matrix[a, a] = 1
    return matrix


@kernel
def inverse_factor(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Invert the lower Cholesky factor; also give the top diagonal entry of the matrix's inverse.

    That entry is Inf if the matrix is not positive definite.
    """
    size = len(matrix)
    width = round_up(size, NARROW)
    factor, inverse = np.zeros((size, width)), np.zeros((size, width))
    diagonal, largest = np.zeros(size), 0.0
    # Working by columns leaves the sums of one step independent of each other.
    for b in range(size):
        pivot = matrix[b, b] - _leading_dot(factor, b, b)
        if not pivot > 0:
            return inverse, math.inf
        scale = 1 / math.sqrt(pivot)
        for a in range(b + 1, size):
            factor[a, b] = (matrix[b, a] - _leading_dot(factor, a, b)) * scale
        for j in range(0, b, NARROW):
            sums = splat(0.0, NARROW)
            for earlier in range(j, b):
                sums = fma(load_vector(inverse, (earlier, j), NARROW), factor[b, earlier], sums)
            store_vector(inverse, (b, j), sums * -scale)
        inverse[b, b] = scale
        for j in range(b + 1):
            diagonal[j] += inverse[b, j] * inverse[b, j]
    for entry in diagonal:
        largest = max(largest, entry)
    return inverse, largest


@subroutine
def _leading_dot(factor: np.ndarray, a: int, b: int) -> float:
    """Multiply two rows up to column b, from which on row b holds zeros."""
    sums = splat(0.0, NARROW)
    for j in range(0, b, NARROW):
        sums = fma(load_vector(factor, (a, j), NARROW), load_vector(factor, (b, j), NARROW), sums)
    return total(sums)


@kernel
def project(
    X: np.ndarray,
    rows: np.ndarray,
    centre: np.ndarray,
    directions: np.ndarray,
    constants: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill ``out`` with ``(X[rows] - centre) @ directions.T + constants``."""
    block, results = aligned_rows(X.shape[1], WIDE), aligned_rows(1, WIDE)
    for start in range(0, len(rows), WIDE):
        count = _transpose(X, rows, start, centre, block)
        for k in range(len(directions)):
            store_vector(
                results, (0, 0), _combined(block, directions, k, len(block)) + constants[k]
            )
            for lane in range(count):
                out[start + lane, k] = results[0, lane]


@kernel
def squared_lengths(
    X: np.ndarray,
    rows: np.ndarray,
    centre: np.ndarray,
    scales: np.ndarray,
    whitener: np.ndarray,
    is_triangular: bool,
    out: np.ndarray,
) -> None:
    """Measure ``((X[rows] - centre) * scales) @ whitener.T``; one of no columns is the identity."""
    block, results = aligned_rows(X.shape[1], WIDE), aligned_rows(1, WIDE)
    for start in range(0, len(rows), WIDE):
        count = _transpose(X, rows, start, centre, block)
        sums = splat(0.0, WIDE)
        for j in range(len(block)):
            scaled = load_vector(block, (j, 0), WIDE) * scales[j]
            store_vector(block, (j, 0), scaled)
            # A product with 0 adds nothing, but passes on a NaN.
            sums = fma(scaled, scaled * (0.0 if whitener.shape[1] else 1.0), sums)
        for k in range(len(whitener)):
            whitened = _combined(block, whitener, k, k + 1 if is_triangular else len(block))
            sums = fma(whitened, whitened, sums)
        store_vector(results, (0, 0), sums)
        for lane in range(count):
            out[start + lane] = results[0, lane]


@subroutine
def _transpose(
    X: np.ndarray, rows: np.ndarray, start: int, centre: np.ndarray, block: np.ndarray
) -> int:
    """Give each of the next rows, less the centre, a lane of the block; count those rows."""
    count = min(WIDE, len(rows) - start)
    if count < WIDE:
        for j in range(len(block)):
            store_vector(block, (j, 0), splat(0.0, WIDE))
    for lane in range(count):
        fetch_ahead(X, rows, start + lane)
        row = np.uint64(rows[start + lane])
        for j in range(len(block)):
            block[j, lane] = X[row, j]
    for j in range(len(block)):
        store_vector(block, (j, 0), load_vector(block, (j, 0), WIDE) - centre[j])
    return count


@subroutine
def _combined(block: np.ndarray, directions: np.ndarray, k: int, length: int) -> Vector:
    sums = splat(0.0, WIDE)
    for j in range(length):
        sums = fma(load_vector(block, (j, 0), WIDE), directions[k, j], sums)
    return sums
