"""The loops that send rows down trees, and add up the values where they stop."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine

SKIPPED = -1
# A row goes right if its value is above `cut`, which is therefore the number just below the
# split's. No value is above the cut of a leaf or of another kind of split, each its own `left`.
PACKED_NODE = np.dtype(
    [("cut", np.float64), ("predictor", np.uint32), ("left", np.uint32)], align=True
)
_LEAF, _OTHER_SPLIT = np.nan, np.inf
_STEPS_PER_ROUND = 5


class Splits(NamedTuple):
    """The parts of `Trees` that place a row with a missing value or a category."""

    children: np.ndarray
    starts: np.ndarray
    predictor: np.ndarray
    cut: np.ndarray
    flip: np.ndarray
    level_starts: np.ndarray
    levels: np.ndarray
    goes_left: np.ndarray


@kernel
def pack(node_starts: np.ndarray, splits: Splits, nodes: np.ndarray, steps: np.ndarray) -> None:
    """Fill in the packed nodes, and the number of comparisons in a round of each tree."""
    for tree in range(len(steps)):
        comparisons = 0
        for index in range(node_starts[tree], node_starts[tree + 1]):
            node, split, left = nodes[index], splits.starts[index], splits.children[index, 0]
            node.cut, node.predictor, node.left = _LEAF, 0, index
            if left and splits.flip[split] == 1 and np.isfinite(splits.cut[split]):
                node.cut = np.nextafter(splits.cut[split], -np.inf)
                node.predictor = splits.predictor[split]
                node.left = node_starts[tree] + left
                comparisons += 1
            elif left:
                node.cut = _OTHER_SPLIT
        steps[tree] = min(comparisons, _STEPS_PER_ROUND)


@inlined
def _side(splits: Splits, node: int, x: np.ndarray, offset: int) -> np.int64:
    """Give 0 for left or 1 for right by the first split that can tell, or else -1."""
    for split in range(splits.starts[node], splits.starts[node + 1]):
        value, cut = x[offset + splits.predictor[split]], splits.cut[split]
        if np.isnan(value):
            continue
        if not np.isnan(cut):
            return np.int64((value < cut) != (splits.flip[split] == 1))
        at, count = splits.level_starts[split], splits.level_starts[split + 1]
        count -= at
        while count > 1:
            half = count >> 1
            at += half * (splits.levels[at + half] <= value)
            count -= half
        if count and splits.levels[at] == value:
            return np.int64(not splits.goes_left[at])
    return np.int64(-1)


@subroutine
def _descend(
    nodes: np.ndarray,
    splits: Splits,
    root: int,
    steps: int,
    x: np.ndarray,
    width: int,
    stops: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Send a block of rows, laid end to end in ``x``, down one tree.

    All rows that are still on their way take a step in turn, without a branch, so that the
    processor overlaps their loads. After a few such steps those that have stopped are dropped.
    """
    rows, offsets, places = scratch[0], scratch[1], scratch[2]
    count = np.uint64(0)
    for row in range(len(stops)):
        rows[count], offsets[count], places[count] = row, row * width, root
        count += np.uint64(stops[row] != SKIPPED)
    while count:
        for _ in range(steps):
            for slot in range(count):
                node = nodes[places[slot]]
                value = x[offsets[slot] + node.predictor]
                if not np.isnan(value):
                    places[slot] = node.left + np.uint64(value > node.cut)
        moving = np.uint64(0)
        for slot in range(count):
            row, offset, place = rows[slot], offsets[slot], places[slot]
            node = nodes[place]
            moves = node.left != place
            if node.cut == _OTHER_SPLIT or np.isnan(x[offset + node.predictor]):
                side = _side(splits, np.int64(place), x, np.int64(offset))
                moves = side >= 0
                place = np.uint64(root + splits.children[place, 0] + side) if moves else place
            stops[row] = place
            rows[moving], offsets[moving], places[moving] = row, offset, place
            moving += np.uint64(moves)
        count = moving


@kernel
def route(
    nodes: np.ndarray,
    splits: Splits,
    roots: np.ndarray,
    steps: np.ndarray,
    x: np.ndarray,
    width: int,
    stops: np.ndarray,
) -> None:
    """Fill in a row of ``stops`` per root, but for the entries that are `SKIPPED`."""
    scratch = np.empty((3, stops.shape[1]), np.uint64)
    for tree in range(len(roots)):
        _descend(nodes, splits, roots[tree], steps[tree], x, width, stops[tree], scratch)


@kernel
def route_swapped(
    nodes: np.ndarray,
    splits: Splits,
    steps: int,
    rows: np.ndarray,
    predictors: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """Give the first tree's stops with each predictor swapped for its row of ``columns``."""
    stops, scratch = np.zeros(columns.shape, np.int32), np.empty((3, len(rows)), np.uint64)
    x, width = rows.reshape(rows.size), rows.shape[1]
    for turn, predictor in enumerate(predictors):
        for row in range(len(rows)):
            rows[row, predictor], columns[turn, row] = columns[turn, row], rows[row, predictor]
        _descend(nodes, splits, np.int64(0), steps, x, width, stops[turn], scratch)
        for row in range(len(rows)):
            rows[row, predictor] = columns[turn, row]
    return stops


@kernel
def add_values(
    stops: np.ndarray, weights: np.ndarray, values: np.ndarray, sums: np.ndarray, totals: np.ndarray
) -> None:
    """Add each tree's weighted values to ``sums``, and its weight to ``totals``."""
    for tree in range(len(stops)):
        weight = weights[tree]
        for row in range(stops.shape[1]):
            stop = stops[tree, row]
            if stop != SKIPPED:
                totals[row] += weight
                for column in range(values.shape[1]):
                    sums[row, column] += weight * values[np.uint64(stop), column]
