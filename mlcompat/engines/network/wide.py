"""The first layer of a network with thousands of inputs.

Vectors run over inputs here, so X is read as it is stored. The tiles fit sixteen registers of four
lanes, which every supported CPU has room for.
"""

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    Vector,
    aligned_rows,
    fma,
    load_vector,
    splat,
    store_vector,
    total,
)
from mlcompat.core.pool import run_blocks, split_into_blocks, sum_blocks
from mlcompat.engines.network.products import TILE, Vectors, tile

_LANES = 4
_UNITS_PER_TILE = 3
_ROWS_PER_BLOCK = 16
# Inputs are taken in pieces, so that what each row needs again is still in cache.
_SUM_PIECE, _GRADIENT_PIECE = 4096, 512


class WideInputs:
    """The weights of the first ``count`` inputs, which lead the parameters.

    ``count`` is a multiple of `NARROW`. ``sums`` and ``slopes`` are rows by units.
    """

    def __init__(self, X: np.ndarray, count: int, units: int, penalties: np.ndarray) -> None:
        self._X, self._shape, self.size = kernel_input(X), (count, units), count * units
        self._penalties = penalties if len(penalties) else kernel_input(np.zeros(self.size))

    def fill_sums(self, parameters: np.ndarray, sums: np.ndarray) -> None:
        weights = parameters[: self.size].reshape(self._shape).T.copy()
        sums[:] = 0
        run_blocks(
            lambda rows: _add_sums(self._X[rows], weights, sums[rows]),
            split_into_blocks(len(sums), self.size, _ROWS_PER_BLOCK),
        )

    def fill_gradient(
        self, parameters: np.ndarray, slopes: np.ndarray, gradient: np.ndarray
    ) -> float:
        """Fill in the gradient for these weights, and give their penalty."""
        arrays = parameters, self._penalties, gradient
        weights, penalties, out = (each[: self.size].reshape(self._shape) for each in arrays)
        whole_tiles = np.vstack([slopes, np.zeros((TILE, slopes.shape[1]))])

        def block(inputs: slice) -> float:
            own = weights[inputs], penalties[inputs], out[inputs]
            return _fill_gradient(self._X, whole_tiles, inputs.start, *own)

        return sum_blocks(block, split_into_blocks(len(weights), slopes.size, _GRADIENT_PIECE))


@inlined
def _add_products(sums: Vectors, weights: Vectors, x: Vector) -> Vectors:
    return fma(weights[0], x, sums[0]), fma(weights[1], x, sums[1]), fma(weights[2], x, sums[2])


@inlined
def _add_totals(sums: np.ndarray, row: int, unit: int, lanes: Vectors) -> None:
    if row < len(sums):
        totals = total(lanes[0]), total(lanes[1]), total(lanes[2])
        for offset in range(min(_UNITS_PER_TILE, sums.shape[1] - unit)):
            sums[row, unit + offset] += totals[offset]


@kernel
def _add_sums(X: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add ``X @ weights.T`` to ``sums``, over as many leading columns as ``weights`` has."""
    (units, inputs), zero = weights.shape, splat(0.0, _LANES)
    for start in range(0, inputs, _SUM_PIECE):
        for row in range(0, len(X), TILE):
            i, j, k, m = tile(row, len(X))
            for unit in range(0, units, _UNITS_PER_TILE):
                a, b, c, _ = tile(unit, units)
                of_i = of_j = of_k = of_m = (zero, zero, zero)
                for at in range(start, min(start + _SUM_PIECE, inputs), _LANES):
                    three = (
                        load_vector(weights, (a, at), _LANES),
                        load_vector(weights, (b, at), _LANES),
                        load_vector(weights, (c, at), _LANES),
                    )
                    of_i = _add_products(of_i, three, load_vector(X, (i, at), _LANES))
                    of_j = _add_products(of_j, three, load_vector(X, (j, at), _LANES))
                    of_k = _add_products(of_k, three, load_vector(X, (k, at), _LANES))
                    of_m = _add_products(of_m, three, load_vector(X, (m, at), _LANES))
                _add_totals(sums, row, unit, of_i)
                _add_totals(sums, row + 1, unit, of_j)
                _add_totals(sums, row + 2, unit, of_k)
                _add_totals(sums, row + 3, unit, of_m)


@subroutine
def _add_rows(X: np.ndarray, slopes: np.ndarray, start: int, width: int, piece: np.ndarray) -> None:
    """Add ``slopes.T @ X[:, start : start + width]`` to ``piece``."""
    for row in range(0, len(X), TILE):
        i, j, k, m = tile(row, len(X))
        first = np.uint64(row)
        for at in range(0, width, NARROW):
            x_i, x_j = (
                load_vector(X, (i, start + at), NARROW),
                load_vector(X, (j, start + at), NARROW),
            )
            x_k, x_m = (
                load_vector(X, (k, start + at), NARROW),
                load_vector(X, (m, start + at), NARROW),
            )
            for unit in range(np.uint64(len(piece))):
                sums = fma(slopes[first, unit], x_i, load_vector(piece, (unit, at), NARROW))
                sums = fma(slopes[first + np.uint64(1), unit], x_j, sums)
                sums = fma(slopes[first + np.uint64(2), unit], x_k, sums)
                store_vector(piece, (unit, at), fma(slopes[first + np.uint64(3), unit], x_m, sums))


@kernel
def _fill_gradient(
    X: np.ndarray,
    slopes: np.ndarray,
    first: int,
    weights: np.ndarray,
    penalties: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Fill in ``X.T @ slopes + penalties * weights``, and give the ridge penalty.

    The last three are inputs by units, for the columns of X from ``first`` on. ``slopes`` is padded
    with zeros to whole tiles.
    """
    (inputs, units), penalty = gradient.shape, 0.0
    piece = aligned_rows(units, _GRADIENT_PIECE + NARROW)  # The margin avoids cache conflicts.
    for start in range(0, inputs, _GRADIENT_PIECE):
        width = min(_GRADIENT_PIECE, inputs - start)
        piece[:] = 0
        _add_rows(X, slopes, first + start, width, piece)
        for column in range(np.uint64(width)):
            at = np.uint64(start) + column
            for unit in range(np.uint64(units)):
                ridge_slope = penalties[at, unit] * weights[at, unit]
                gradient[at, unit] = ridge_slope + piece[unit, column]
                penalty += 0.5 * ridge_slope * weights[at, unit]
    return penalty
