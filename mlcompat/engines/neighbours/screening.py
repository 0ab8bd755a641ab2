"""A faster scan, for distances whose keys are like squared Euclidean ones.

In single precision, |x|² - 2 x·y + |y|² takes a quarter of the time of the exact sum. Less a bound
on its rounding (Higham, 2002), it is a lower bound on the key. Only the samples that this cannot
rule out are measured, so the neighbours are those of the plain scan.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input
from mlcompat.compiled.simd import NARROW, aligned_rows, lanes_less, minimum, store_vector
from mlcompat.compiled.singles import LANES, load_singles, multiply_add
from mlcompat.engines.neighbours import kernels
from mlcompat.engines.neighbours.kernels import PRODUCTS, SCALED_SQUARES, for_each_kind, offer

KINDS = (kernels.SQUARES, SCALED_SQUARES, kernels.POWERS, kernels.SQUARED, PRODUCTS)
TILE = 6  # The sums of so many queries fit the registers of AVX2 and NEON.
_CACHED_VALUES = 2**16  # So many of the samples' values stay in the second-level cache.
_LARGEST_NORM = 1e30  # A query beyond this is not screened, as its products might overflow.


class Screen(NamedTuple):
    """The samples as ``(x - centre) * factors``, which is at most 1 in magnitude."""

    bands: np.ndarray  # Each holds two panels, and a last row of squared lengths.
    centre: np.ndarray
    factors: np.ndarray
    key_factor: float  # It turns a key into a squared distance in these units.


@inlined
def _error_share(columns: int) -> float:
    """Bound an estimate's rounding error, as a share of |x|² + |y|²."""
    return (columns + 8) * 2.0**-22


@kernel
def _screen(panels: np.ndarray, scale: np.ndarray) -> tuple[Any, ...]:
    count, columns = -(-len(panels) // 2), panels.shape[1]
    centre, reaches = np.zeros(columns), np.zeros((columns, NARROW))
    for panel in range(len(panels)):
        for column in range(columns):
            centre[column] += panels[panel, column, panel % NARROW] / len(panels)
    for panel in range(len(panels)):
        for column in range(columns):
            for lane in range(NARROW):
                gap = abs(panels[panel, column, lane] - centre[column])
                reaches[column, lane] = max(reaches[column, lane], gap)
    unit, factors = 1e-100, np.empty(columns)
    for column in range(columns):
        for lane in range(NARROW):
            unit = max(unit, reaches[column, lane] / scale[column])
    for column in range(columns):
        factors[column] = 1 / unit / scale[column]

    bands = aligned_rows(count * (columns + 1), NARROW).view(np.float32)
    bands, norms = bands.reshape(count, columns + 1, LANES), np.empty(NARROW)
    for half in range(2 * count):
        panel, band, first = panels[min(half, len(panels) - 1)], bands[half // 2], half % 2 * NARROW
        norms[:] = 0 if half < len(panels) else np.inf
        for column in range(columns):
            for lane in range(NARROW):
                value = (panel[column, lane] - centre[column]) * factors[column]
                band[column, np.uint64(first + lane)] = value
                norms[lane] += value * value
        for lane in range(NARROW):
            band[columns, first + lane] = norms[lane] * (1 - _error_share(columns))
    return bands, centre, factors, 1 / unit / unit


def screen_of(kind: int, panels: np.ndarray, parameter: np.ndarray) -> Screen:
    scale = parameter if kind == SCALED_SQUARES else np.ones(panels.shape[1])
    return Screen(*_screen(panels, kernel_input(scale)))


@inlined
def _convert(queries: np.ndarray, screen: Any, doubled: np.ndarray, norms: np.ndarray) -> None:
    """Fill in -2y and |y|² for each query, in the screen's units."""
    _, centre, factors, _ = screen
    for query in range(len(queries)):
        norm = 0.0
        for column in range(len(centre)):
            value = (queries[query, column] - centre[column]) * factors[column]
            doubled[query, column] = -2 * value
            norm += value * value
        norms[query] = norm * (1 - _error_share(len(centre)))
        if norm > _LARGEST_NORM:
            doubled[query, :], norms[query] = 0, -np.inf


@inlined
def _estimate(bands: np.ndarray, doubled: np.ndarray, estimates: np.ndarray) -> None:
    """Fill in |x|² - 2 x·y, from some bands to a tile of queries."""
    for band in range(len(bands)):
        a = b = c = d = e = f = load_singles(bands, (band, doubled.shape[1], 0))
        for column in range(np.uint64(doubled.shape[1])):
            x = load_singles(bands, (band, column, 0))
            a, b = multiply_add(x, doubled[0, column], a), multiply_add(x, doubled[1, column], b)
            c, d = multiply_add(x, doubled[2, column], c), multiply_add(x, doubled[3, column], d)
            e, f = multiply_add(x, doubled[4, column], e), multiply_add(x, doubled[5, column], f)
        store_vector(estimates, (0, band, 0), a)
        store_vector(estimates, (1, band, 0), b)
        store_vector(estimates, (2, band, 0), c)
        store_vector(estimates, (3, band, 0), d)
        store_vector(estimates, (4, band, 0), e)
        store_vector(estimates, (5, band, 0), f)


@inlined
def _guess(estimates: np.ndarray, k: int, minima: np.ndarray) -> np.float32:
    """Find an estimate with a few more than k below it, among the minima of the lanes."""
    least = load_singles(estimates, (0, 0))
    for band in range(len(estimates)):
        least = minimum(least, load_singles(estimates, (band, 0)))
    store_vector(minima, (0,), least)
    guess = np.float32(-np.inf)
    for lane in range(LANES):
        smaller = 0
        for other in range(LANES):
            smaller += minima[other] < minima[lane]
        guess = max(guess, minima[lane] if smaller <= k + 1 else guess)
    return guess


@inlined
def _threshold(kind: int, limit: float, norm: float, key_factor: float, columns: int) -> np.float32:
    """Give an estimate above that of any sample whose key is below the limit."""
    if kind == PRODUCTS:  # For rows of length 1, the key is half the squared distance.
        limit = 2 * limit + (columns + 8) * 1e-15
    return np.float32(limit * key_factor * (1 + _error_share(columns)) - norm + 1e-30)


@for_each_kind
def scan(kind: int) -> Any:
    def run(samples: Any, search: Any, scratch: np.ndarray, screen: Any) -> None:
        """Try each sample that the screen lets through; at first only the most promising."""
        code, bands, key_factor = np.int64(kind), screen[0], screen[3]
        (count, columns), k, limits = search[0].shape, search[2].shape[1], search[4]
        doubled, norms = np.zeros((count + TILE, columns), np.float32), np.empty(count)
        _convert(search[0], screen, doubled, norms)
        step = min(max(_CACHED_VALUES // (LANES * columns), 32), len(bands))
        estimates, minima = np.empty((TILE, step, LANES), np.float32), np.empty(LANES, np.float32)
        hopefuls = np.empty((2 * step + 1, 2), np.int64)
        for start in range(0, len(bands), step):
            run_of_bands = bands[start : start + step]
            for query in range(count):
                if query % TILE == 0:
                    _estimate(run_of_bands, doubled[query : query + TILE], estimates)
                own, tried = estimates[query % TILE][: len(run_of_bands)], np.float32(-np.inf)
                for is_last in range(limits[query] < np.inf, 2):
                    if is_last:
                        below = _threshold(code, limits[query], norms[query], key_factor, columns)
                    else:
                        below = _guess(own, k, minima)
                    for each in range(_list_hopefuls(own, tried, below, hopefuls)):
                        panel, lanes = 2 * start + hopefuls[each, 0], hopefuls[each, 1]
                        offer(code, samples, panel, lanes, search, query, scratch)
                    tried = below

    return run


@inlined
def _list_hopefuls(
    estimates: np.ndarray, low: np.float32, high: np.float32, hopefuls: np.ndarray
) -> int:
    """List the panels that have estimates from ``low`` to below ``high``, each with those lanes."""
    count = np.uint64(0)
    for band in range(len(estimates) if low < high else 0):
        values = load_singles(estimates, (band, 0))
        lanes = lanes_less(values, high) & ~lanes_less(values, low)
        for half in range(2):
            own = lanes >> (half * NARROW) & kernels.ALL_LANES
            hopefuls[count, 0], hopefuls[count, 1] = 2 * band + half, own
            count += np.uint64(own != 0)
    return int(np.int64(count))
