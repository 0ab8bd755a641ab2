"""Where rows stop in trees, and weighted sums of the values there.

A row stops at a leaf, or at a branch none of whose splits can place it. In every method, ``chosen``
lists trees in the order in which they count, ``weights`` has an entry per chosen tree, and ``mask``
says which of all the trees (its columns) each row may use.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.trees import routing_kernels as kernels
from mlcompat.engines.trees.nodes import Trees
from mlcompat.engines.trees.routing_kernels import SKIPPED

_BLOCK_ROWS = 1000  # A block stays in the cache while it meets one tree after another.
_FEWEST_ROWS = 250  # Fewer would not repay the loading of a large tree.
_WORK_PER_DESCENT = 100
_MOST_STOPS_HELD = 2**22


class Sums(NamedTuple):
    values: np.ndarray  # A row per observation.
    weights: np.ndarray  # Of the trees that each observation used.


class Router:
    """Trees that are known to be sound, packed for prediction."""

    def __init__(self, trees: Trees) -> None:
        self.trees = trees
        parts = (
            *(trees.children, trees.split_starts, trees.predictor, trees.cut, trees.flip),
            *(trees.level_starts, trees.levels, trees.goes_left),
        )
        self._splits = kernels.Splits._make(kernel_input(part, part.dtype) for part in parts)
        self._nodes = np.empty(len(trees.children), kernels.PACKED_NODE)
        self._steps = np.empty(trees.tree_count, np.int64)
        starts = kernel_input(trees.node_starts, np.int64)
        kernels.pack(starts, self._splits, self._nodes, self._steps)

    def stops(
        self, matrix: np.ndarray, chosen: np.ndarray | None = None, mask: np.ndarray | None = None
    ) -> np.ndarray:
        """Give a row of stops per tree, counted among all nodes; `SKIPPED` where masked out."""
        chosen = self._numbers(chosen)
        stops = np.empty((len(chosen), len(matrix)), np.int32)

        def fill(span: slice) -> None:
            for block in _blocks(span):
                stops[:, block] = self._block_stops(matrix, block, chosen, mask)

        run_blocks(fill, _spans(len(matrix), len(chosen)))
        return stops

    def each_stops(
        self, matrix: np.ndarray, chosen: np.ndarray | None = None, mask: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Give the rows of `stops` in turn, without holding them all."""
        chosen, count = self._numbers(chosen), batch_size(len(matrix))
        for start in range(0, len(chosen), count):
            yield from self.stops(matrix, chosen[start : start + count], mask)

    def shuffled_stops(
        self, matrix: np.ndarray, predictors: np.ndarray, orders: np.ndarray
    ) -> np.ndarray:
        """Give the first tree's stops with each of these predictors in turn taken in its order."""
        columns = matrix[orders, predictors[:, None]]
        stops = np.empty(columns.shape, np.int32)
        tree = self._nodes, self._splits, self._steps[0]

        def fill(span: slice) -> None:
            for block in _blocks(span):
                rows, swapped = np.array(matrix[block], float, order="C"), columns[:, block].copy()
                stops[:, block] = kernels.route_swapped(*tree, rows, predictors, swapped)

        run_blocks(fill, _spans(len(matrix), len(predictors)))
        return stops

    def sums(
        self,
        matrix: np.ndarray,
        weights: np.ndarray | None = None,
        chosen: np.ndarray | None = None,
        mask: np.ndarray | None = None,
        values: np.ndarray | None = None,
    ) -> Sums:
        """Add up weighted ``values``, which have a row per node; by default the trees' own."""
        chosen = self._numbers(chosen)
        weights, values, sums = self._terms(len(matrix), len(chosen), weights, values)

        def fill(span: slice) -> None:
            for block in _blocks(span):
                stops = self._block_stops(matrix, block, chosen, mask)
                kernels.add_values(stops, weights, values, sums.values[block], sums.weights[block])

        run_blocks(fill, _spans(len(matrix), len(chosen)))
        return sums

    def running_sums(
        self,
        matrix: np.ndarray,
        weights: np.ndarray | None = None,
        chosen: np.ndarray | None = None,
        mask: np.ndarray | None = None,
        values: np.ndarray | None = None,
    ) -> Iterator[Sums]:
        """Give `sums` after each tree. The same arrays are updated in place."""
        chosen = self._numbers(chosen)
        weights, values, sums = self._terms(len(matrix), len(chosen), weights, values)
        for position, stops in enumerate(self.each_stops(matrix, chosen, mask)):
            kernels.add_values(stops[None], weights[position : position + 1], values, *sums)
            yield sums

    def _numbers(self, chosen: np.ndarray | None) -> np.ndarray:
        numbers = np.arange(self.trees.tree_count)
        return numbers if chosen is None else numbers[chosen]

    def _terms(
        self, rows: int, count: int, weights: np.ndarray | None, values: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, Sums]:
        weights = kernel_input(np.ones(count) if weights is None else weights)
        values = kernel_input(self.trees.values if values is None else values)
        if weights.shape != (count,) or len(values) != len(self._nodes):
            raise ValueError("The weights or the values do not fit the trees.")
        return weights, values, Sums(np.zeros((rows, values.shape[1])), np.zeros(rows))

    def _block_stops(
        self, matrix: np.ndarray, block: slice, chosen: np.ndarray, mask: np.ndarray | None
    ) -> np.ndarray:
        rows = kernel_input(matrix[block])
        stops = np.zeros((len(chosen), len(rows)), np.int32)
        if mask is not None:
            np.multiply(~mask[block].T[chosen], np.int32(SKIPPED), out=stops)
        roots, steps = self.trees.node_starts[chosen], self._steps[chosen]
        kernels.route(self._nodes, self._splits, roots, steps, rows.ravel(), rows.shape[1], stops)
        return stops


def batch_size(rows: int) -> int:
    """Tell for how many trees the stops of these rows may be held at once."""
    return max(_MOST_STOPS_HELD // max(rows, 1), 1)


def _spans(rows: int, trees: int) -> list[slice]:
    return split_into_blocks(rows, trees * _WORK_PER_DESCENT, _FEWEST_ROWS)


def _blocks(span: slice) -> Iterator[slice]:
    for start in range(span.start, span.stop, _BLOCK_ROWS):
        yield slice(start, min(start + _BLOCK_ROWS, span.stop))
