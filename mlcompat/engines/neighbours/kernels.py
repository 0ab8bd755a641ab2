"""Distances, and each query's nearest samples.

Samples lie in panels, with a row per column of the data and a lane per sample. Vectors therefore
run across samples, and each sum keeps its column order. Ties decide results, so no operation is
fused. A tile of one panel by four queries fits the registers of AVX2 and NEON.

A search compares keys: the sums before any root. Only a sample whose key is below the query's
limit has its distance finished, and is ranked by that distance and then by its row number.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mlcompat.compiled.jit import inlined, kernel
from mlcompat.compiled.simd import (
    NARROW,
    absolute,
    lanes_less,
    load_vector,
    lowest_bit,
    maximum,
    minimum,
    splat,
    store_vector,
    where_less,
)

# The kinds of distance. Up to POWERS the key is like a squared distance. Up to LARGEST_GAP it grows
# with each column's gap, so that a tree can bound it.
SQUARES, SCALED_SQUARES, POWERS, SQUARED, GAPS, LARGEST_GAP = range(6)
PRODUCTS, MISMATCHES, JACCARD = range(6, 9)
ROW, GROUP = range(2)  # The rows of the samples' tags. A spare lane has the row number NONE.
NONE = -1
LEAF_PANELS = 4
ALL_LANES = 2**NARROW - 1
_CACHED_VALUES = 2**12  # So many of the samples' values stay in the first-level cache.
_MATCH = 2.0**26  # Jaccard's two counts share a sum: the mismatches, and this per nonzero match.
_ROUNDER = 2.0**52
_STACK_SIZE = 32 * NARROW


def for_each_kind(make: Callable[[int], Any]) -> Callable[[int], Any]:
    """Compile a kernel per kind, on first use, so that its inner loop has no branch."""

    def compiled(kind: int) -> Any:
        function = make(kind)
        function.__qualname__ = f"{make.__name__}_{kind}"  # It names the symbol and its cache.
        return kernel(function)

    return functools.cache(compiled)


@inlined
def _add_term(kind: int, total: Any, x: Any, y: float, scale: float) -> Any:
    gap = x - y
    if kind == GAPS:
        return total + absolute(gap)
    if kind == LARGEST_GAP:
        return maximum(total, absolute(gap))
    if kind == PRODUCTS:
        return total + x * y
    if kind >= MISMATCHES:
        match = _MATCH if kind == JACCARD and y != 0 else 0.0
        return total + where_less(0.0, absolute(gap), 1.0, match)
    if kind == SCALED_SQUARES:
        gap = gap / scale
    return total + gap * gap


@inlined
def _key(kind: int, total: Any) -> Any:
    if kind == PRODUCTS:
        return maximum(1.0 - total, 0.0)
    if kind == JACCARD:
        matches = (total / _MATCH + _ROUNDER) - _ROUNDER
        mismatches = total - matches * _MATCH
        return mismatches / (mismatches + matches)
    return total


@inlined
def _tile(
    kind: int, panels: np.ndarray, panel: int, queries: np.ndarray, four: Any, parameter: np.ndarray
) -> tuple[Any, Any, Any, Any]:
    """Give the keys from a panel to four queries. The compiler drops those that go unused."""
    a = b = c = d = splat(0.0, NARROW)
    for column in range(np.uint64(queries.shape[1])):
        x = load_vector(panels, (panel, column, 0), NARROW)
        scale = parameter[column] if kind == SCALED_SQUARES else 1.0
        a = _add_term(kind, a, x, queries[np.uint64(four[0]), column], scale)
        b = _add_term(kind, b, x, queries[np.uint64(four[1]), column], scale)
        c = _add_term(kind, c, x, queries[np.uint64(four[2]), column], scale)
        d = _add_term(kind, d, x, queries[np.uint64(four[3]), column], scale)
    return _key(kind, a), _key(kind, b), _key(kind, c), _key(kind, d)


@inlined
def _four_from(first: int, count: int) -> tuple[int, int, int, int]:
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@inlined
def _distance(
    kind: int, key: float, panels: np.ndarray, place: int, query: np.ndarray, parameter: np.ndarray
) -> float:
    if kind == POWERS:  # Powers are slow, so its key is only the Euclidean one, as a bound.
        total = 0.0
        for column in range(len(query)):
            gap = panels[place // NARROW, column, place % NARROW] - query[column]
            total += abs(gap) ** parameter[0]
        return total ** (1 / parameter[0])
    if kind == MISMATCHES:
        return key / len(query)
    return math.sqrt(key) if kind <= SCALED_SQUARES else key


@inlined
def _limit(kind: int, distance: float, columns: int, parameter: np.ndarray) -> float:
    """Give a key above that of any sample within the distance, with room for rounding."""
    if kind == POWERS:
        distance = (distance + parameter[2]) * parameter[1]
    if kind <= POWERS:
        distance *= distance
    if kind == MISMATCHES:
        distance *= columns
    return distance * (1 + 1e-14) + 1e-300


@inlined
def offer(
    kind: int, samples: Any, panel: int, lanes: int, search: Any, query: int, scratch: np.ndarray
) -> None:
    """Rank some lanes of a panel among a query's nearest so far."""
    panels, _, parameter = samples
    keys = _tile(kind, panels, panel, search[0], (query, query, query, query), parameter)[0]
    _rank(kind, keys, samples, panel, lanes, search, query, scratch)


@inlined
def _rank(
    kind: int,
    keys: Any,
    samples: Any,
    panel: int,
    lanes: int,
    search: Any,
    query: int,
    scratch: np.ndarray,
) -> None:
    panels, tags, parameter = samples
    queries, groups, rows, distances, limits = search
    each, last = np.uint64(query), np.uint64(rows.shape[1] - 1)
    lanes &= lanes_less(keys, limits[each])
    store_vector(scratch, (0,), keys)
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        place, key = panel * NARROW + lane, scratch[np.uint64(lane)]
        row, group = tags[ROW, np.uint64(place)], tags[GROUP, np.uint64(place)]
        if (row == NONE) | (group == groups[each]) | (key >= limits[each]):
            continue
        distance, rank = _distance(kind, key, panels, place, queries[each], parameter), last
        if _precedes(distances[each, last], rows[each, last], distance, row):
            continue
        while rank:
            before = rank - np.uint64(1)
            if _precedes(distances[each, before], rows[each, before], distance, row):
                break
            distances[each, rank], rows[each, rank] = distances[each, before], rows[each, before]
            rank = before
        distances[each, rank], rows[each, rank] = distance, row
        if rows[each, last] != NONE:
            limits[each] = _limit(kind, distances[each, last], queries.shape[1], parameter)


@inlined
def _precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    """An empty rank has the distance NaN, and so precedes nothing."""
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@for_each_kind
def measure_all(kind: int) -> Any:
    def run(
        panels: np.ndarray, parameter: np.ndarray, queries: np.ndarray, out: np.ndarray
    ) -> None:
        """Fill a row of ``out`` per query with its distance to each sample."""
        code, keys, count = np.int64(kind), np.empty((4, NARROW)), out.shape[1]
        for first in range(0, len(queries), 4):
            four = _four_from(first, len(queries))
            for panel in range(len(panels)):
                for slot, key in enumerate(_tile(code, panels, panel, queries, four, parameter)):
                    store_vector(keys, (slot, 0), key)
                start = panel * NARROW
                for slot in range(min(4, len(queries) - first)):
                    query, row = queries[first + slot], out[first + slot]
                    for lane in range(min(NARROW, count - start)):
                        row[np.uint64(start + lane)] = _distance(
                            code, keys[slot, lane], panels, start + lane, query, parameter
                        )

    return run


@for_each_kind
def scan(kind: int) -> Any:
    def run(samples: Any, search: Any, scratch: np.ndarray) -> None:
        """Try every sample for every query."""
        code, (panels, _, parameter) = np.int64(kind), samples
        queries, limits = search[0], search[4]
        step = max(_CACHED_VALUES // (NARROW * queries.shape[1]), 1)
        for start in range(0, len(panels), step):
            for first in range(0, len(queries), 4):
                four = _four_from(first, len(queries))
                for panel in range(start, min(start + step, len(panels))):
                    keys, hopefuls = _tile(code, panels, panel, queries, four, parameter), 0
                    hopefuls |= (lanes_less(keys[0], limits[np.uint64(four[0])]) != 0) << 0
                    hopefuls |= (lanes_less(keys[1], limits[np.uint64(four[1])]) != 0) << 1
                    hopefuls |= (lanes_less(keys[2], limits[np.uint64(four[2])]) != 0) << 2
                    hopefuls |= (lanes_less(keys[3], limits[np.uint64(four[3])]) != 0) << 3
                    hopefuls &= (2 << (four[3] - first)) - 1
                    while hopefuls:
                        slot = lowest_bit(hopefuls)
                        hopefuls &= hopefuls - 1
                        _rank(
                            code,
                            keys[slot],
                            samples,
                            panel,
                            ALL_LANES,
                            search,
                            first + slot,
                            scratch,
                        )

    return run


@inlined
def _box_keys(kind: int, tree: Any, node: int, query: np.ndarray, parameter: np.ndarray) -> Any:
    """Give the key of the nearest point in each child's box. Rounding keeps it a lower bound."""
    lows, highs, _ = tree
    total = splat(0.0, NARROW)
    for column in range(np.uint64(len(query))):
        low, high = (
            load_vector(lows, (node, column, 0), NARROW),
            load_vector(highs, (node, column, 0), NARROW),
        )
        scale = parameter[column] if kind == SCALED_SQUARES else 1.0
        nearest = maximum(minimum(high, query[column]), low)
        total = _add_term(kind, total, nearest, query[column], scale)
    return total


@for_each_kind
def descend(kind: int) -> Any:
    def run(samples: Any, search: Any, scratch: np.ndarray, tree: Any) -> None:
        """Visit the boxes that may hold a neighbour, the nearest first."""
        code, (panels, _, parameter) = np.int64(kind), samples
        queries, limits, first_children = search[0], search[4], tree[2]
        bounds, nodes = np.empty(_STACK_SIZE), np.empty(_STACK_SIZE, np.int64)
        for query in range(len(queries)):
            bounds[0], nodes[0], height = 0.0, 0, 1
            while height:
                height -= 1
                if bounds[height] >= limits[query]:
                    continue
                node = nodes[height]
                if node >= len(first_children):
                    start = (node - len(first_children)) * LEAF_PANELS
                    for panel in range(start, min(start + LEAF_PANELS, len(panels))):
                        offer(code, samples, panel, ALL_LANES, search, query, scratch)
                    continue
                keys = _box_keys(code, tree, node, queries[query], parameter)
                store_vector(scratch, (0,), keys)
                lanes, floor = lanes_less(keys, limits[query]), height
                while lanes:
                    lane, top = lowest_bit(lanes), height
                    lanes &= lanes - 1
                    while top > floor and bounds[top - 1] < scratch[lane]:
                        bounds[top], nodes[top] = bounds[top - 1], nodes[top - 1]
                        top -= 1
                    bounds[top], nodes[top] = scratch[lane], first_children[node] + lane
                    height += 1

    return run
