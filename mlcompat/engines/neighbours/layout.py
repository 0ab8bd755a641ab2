"""Samples in panels, and a kd-tree over them (Friedman, Bentley and Finkel, 1977).

The tree is implicit in the samples' order: each aligned run of a power of two is a cell. A node
holds the bounding boxes of eight cells, one in each lane.
"""

import functools
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input
from mlcompat.compiled.simd import NARROW, aligned_rows
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.neighbours.kernels import LEAF_PANELS

_LEAF = LEAF_PANELS * NARROW
_PROBES = 16  # So many of a cell's samples choose the column on which it is split.
_WORK_PER_SPLIT_SAMPLE = 100


class Tree(NamedTuple):
    """The root comes first. Leaves are numbered on from the last node."""

    lows: np.ndarray
    highs: np.ndarray
    first_children: np.ndarray


@kernel
def _panels(matrix: np.ndarray, order: np.ndarray) -> np.ndarray:
    count, columns = -(-len(order) // NARROW), matrix.shape[1]
    panels = aligned_rows(count, columns * NARROW).reshape(count, columns, NARROW)
    for place in range(count * NARROW):
        row, panel = matrix[order[min(place, len(order) - 1)]], panels[place // NARROW]
        for column in range(columns):
            panel[column, np.uint64(place % NARROW)] = row[column]
    return panels


def in_panels(matrix: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Lay out the rows in ``order``. Spare lanes repeat the last one."""
    return kernel_input(_panels(kernel_input(matrix), kernel_input(order, np.int64)))


@inlined
def _widest_column(matrix: np.ndarray, cell: np.ndarray) -> int:
    widest, largest = 0, 0.0
    for column in range(matrix.shape[1]):
        low, high = np.inf, -np.inf
        for probe in range(_PROBES):
            value = matrix[cell[probe * len(cell) // _PROBES], column]
            low, high = min(low, value), max(high, value)
        if high - low > largest:
            widest, largest = column, high - low
    return widest


@inlined
def _move_forward(keys: np.ndarray, cell: np.ndarray, start: int, stop: int, pivot: float) -> int:
    """Put the keys below the pivot first, without a branch, and give the place after them."""
    edge = np.uint64(start)
    for place in range(np.uint64(start), np.uint64(stop)):
        key, row = keys[place], cell[place]
        keys[place], cell[place] = keys[edge], cell[edge]
        keys[edge], cell[edge] = key, row
        edge += np.uint64(key < pivot)
    return int(np.int64(edge))


@kernel
def _split_cells(matrix: np.ndarray, order: np.ndarray, size: int) -> None:
    """Split each cell of ``size`` samples into a lower and an upper half (Hoare, 1961)."""
    keys, half, seed = np.empty(size), size // 2, 1
    for first in range(0, len(order) - half, size):
        cell = order[first : first + size]
        column = _widest_column(matrix, cell)
        for place in range(len(cell)):
            keys[place] = matrix[np.uint64(cell[place]), np.uint64(column)]
        start, stop = np.int64(0), len(cell)
        while start < half < stop:
            seed = seed * 48271 % 2147483647  # Scattered pivots suit sorted data too.
            pivot = keys[start + seed % (stop - start)]
            edge = _move_forward(keys, cell, start, stop, pivot)
            if edge == start:  # The pivot is the smallest key, so its copies go first.
                edge = _move_forward(keys, cell, start, stop, np.nextafter(pivot, np.inf))
                start = edge
            elif edge <= half:
                start = edge
            else:
                stop = edge


def in_tree_order(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    order, size = rows.astype(np.int64), 1 << (len(rows) - 1).bit_length()
    while size > _LEAF:
        parts = [
            order[block] for block in split_into_blocks(len(order), _WORK_PER_SPLIT_SAMPLE, size)
        ]
        run_blocks(functools.partial(_split_cells, kernel_input(matrix), size=size), parts)
        size //= 2
    return order


@kernel
def _boxes(lows: np.ndarray, highs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Bound each run of ``count`` panels in one lane. A spare lane's box is empty."""
    shape = -(-len(lows) // (count * NARROW)), lows.shape[1], NARROW
    outer_lows, outer_highs = np.full(shape, np.inf), np.full(shape, -np.inf)
    for panel in range(len(lows)):
        node, box = divmod(panel // count, NARROW)
        for column in range(lows.shape[1]):
            low, high = outer_lows[node, column, box], outer_highs[node, column, box]
            for lane in range(NARROW):
                low = min(low, lows[panel, column, lane])
                high = max(high, highs[panel, column, lane])
            outer_lows[node, column, box], outer_highs[node, column, box] = low, high
    return outer_lows, outer_highs


def tree_over(panels: np.ndarray) -> Tree:
    """Bound panels that are `in_tree_order`."""
    levels = [_boxes(panels, panels, LEAF_PANELS)]
    while len(levels[0][0]) > 1:
        levels.insert(0, _boxes(*map(kernel_input, levels[0]), 1))
    lows, highs = zip(*levels, strict=True)
    ends = np.cumsum([len(level) for level in lows])
    children = [end + NARROW * np.arange(len(level)) for end, level in zip(ends, lows, strict=True)]
    return Tree(np.concatenate(lows), np.concatenate(highs), np.concatenate(children))
