"""The exact search for nearest rows: `Searcher` and `pairwise` are the engine's interface.

Rows are ordered by distance, and exact ties go to the lower row. That holds for every way of
searching, so the choice among them is only one of speed.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import NARROW
from mlcompat.core.objects import remembered
from mlcompat.core.pool import checkpoint, run_blocks, split_into_blocks
from mlcompat.core.progress import progress
from mlcompat.engines.neighbours import kernels, layout, screening
from mlcompat.engines.neighbours.kernels import GROUP, NONE, ROW
from mlcompat.engines.neighbours.metrics import EUCLIDEAN, Metric

_BATCH_VALUES = 2**18  # So many distances are held at a time, besides those asked for.
_FEWEST_TREE_QUERIES = 64
_FEWEST_SCREENED_QUERIES = 16
_FEWEST_SCREENED_COLUMNS = 6
_QUERIES_PER_BLOCK = 12  # It is a whole number of tiles for each kernel.
_WORK_PER_TERM = {kernels.POWERS: 400, kernels.SCALED_SQUARES: 8}
_WORK_PER_MOVE = 40
_FEW_BLOCKS = 32  # So few end too soon for a progress bar.


class Neighbours(NamedTuple):
    """A row per query, nearest first. Where neighbours run out it is filled with NONE and NaN."""

    rows: np.ndarray
    distances: np.ndarray

    @classmethod
    def empty(cls, count: int, k: int) -> "Neighbours":
        return cls(np.full((count, k), NONE), np.full((count, k), np.nan))


class _Plan(NamedTuple):
    """A kernel and its data. Numba takes plain tuples much faster than named ones."""

    run: Callable[..., None]
    samples: tuple[np.ndarray, ...]  # They are the panels, their tags and the metric's parameter.
    aids: tuple[tuple[object, ...], ...]  # The tree or the screen, if the kernel has one.


def pairwise(queries: np.ndarray, samples: np.ndarray, metric: Metric = EUCLIDEAN) -> np.ndarray:
    """Give the distance from each query to each sample; NaN where either holds NaN."""
    return Searcher(samples, metric).distances(queries)


class Searcher:
    """Samples to search among. One that holds NaN is never a neighbour, and such a query has none.

    Samples and queries may have groups, numbered from 0; a query then skips its own group. That
    serves all folds of a cross-validation in one search.
    """

    def __init__(
        self, samples: np.ndarray, metric: Metric = EUCLIDEAN, groups: np.ndarray | None = None
    ) -> None:
        self._metric, self._matrix = metric, kernel_input(metric.prepare(samples))
        self._groups = np.zeros(len(samples), np.int64) if groups is None else groups
        self._is_incomplete = _has_nan(self._matrix)
        self._usable = (~self._is_incomplete).nonzero()[0]
        self._plans: dict[str, _Plan] = {}
        self._work_per_query = _WORK_PER_TERM.get(metric.kind, 2) * self._matrix.size

    def distances(self, queries: np.ndarray) -> np.ndarray:
        """Give a row per query and a column per sample."""
        return self._measured(self._prepared(queries))

    def nearest(self, queries: np.ndarray, k: int, groups: np.ndarray | None = None) -> Neighbours:
        """Find each query's k nearest samples."""
        found, queries = Neighbours.empty(len(queries), k), self._prepared(queries)
        groups = kernel_input(np.full(len(queries), NONE) if groups is None else groups, np.int64)
        if not found.rows.size or not len(self._usable):
            return found
        # Keeping a long list in order costs more than sorting all distances.
        if self._metric.function or k * k > 64 * len(self._matrix):
            self._sort(queries, groups, found)
        else:
            self._search(queries, groups, found)
        return found

    def farthest(self, queries: np.ndarray, k: int) -> Neighbours:
        """Find each query's k farthest samples, the farthest first."""
        found = Neighbours.empty(len(queries), k)
        if found.rows.size:
            self._sort(self._prepared(queries), np.full(len(queries), NONE), found, sign=-1)
        return found

    def batches(
        self, queries: np.ndarray, k: int, ties: bool = False, groups: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, Neighbours]]:
        """Yield some queries' numbers with their neighbours, in bounded memory.

        With ``ties``, all samples that are as near as the k-th are neighbours too.
        """
        count = len(self._matrix)
        k, pending = min(k, count), np.arange(len(queries))
        if not ties or k == count:
            yield from self._in_batches(queries, pending, k, groups)
            return
        width = k + 1
        while len(pending):
            unfinished = []
            for part, found in self._in_batches(queries, pending, width, groups):
                is_beyond = found.distances > found.distances[:, k - 1 : k]
                found.rows[is_beyond], found.distances[is_beyond] = NONE, np.nan
                is_done = (found.rows[:, -1] == NONE) | (width == count)
                unfinished.append(part[~is_done])
                yield part[is_done], Neighbours(*(each[is_done] for each in found))
            pending, width = np.concatenate(unfinished), min(4 * width, count)

    def _in_batches(
        self, queries: np.ndarray, chosen: np.ndarray, k: int, groups: np.ndarray | None
    ) -> Iterator[tuple[np.ndarray, Neighbours]]:
        size = max(_BATCH_VALUES // max(k, 1), 1)
        for start in range(0, len(chosen), size):
            part = chosen[start : start + size]
            own = None if groups is None else groups[part]
            yield part, self.nearest(queries.take(part, axis=0), k, own)

    def _prepared(self, queries: np.ndarray) -> np.ndarray:
        return kernel_input(self._metric.prepare(queries))

    def _measured(self, queries: np.ndarray) -> np.ndarray:
        metric, out = self._metric, np.empty((len(queries), len(self._matrix)))
        if not out.size:
            return out
        if metric.function:
            for row, query in enumerate(queries):
                checkpoint()
                out[row] = metric.function(query, self._matrix)
            return out
        run = functools.partial(kernels.measure_all(metric.kind), self._panels, metric.parameter)
        blocks = split_into_blocks(
            len(queries), self._work_per_query + _WORK_PER_MOVE * out.shape[1], 4
        )
        run_blocks(lambda block: run(queries[block], out[block]), blocks)
        out[_has_nan(queries)] = out[:, self._is_incomplete] = np.nan
        return out

    def _sort(
        self, queries: np.ndarray, groups: np.ndarray, found: Neighbours, sign: int = 1
    ) -> None:
        width = min(found.rows.shape[1], len(self._matrix))

        def sort(block: slice) -> None:
            distances = self._measured(queries[block])
            is_barred = (groups[block, None] == self._groups) | self._is_incomplete
            distances[is_barred | _has_nan(queries[block])[:, None]] = np.nan
            rows = np.argsort(sign * distances, axis=1, kind="stable")[:, :width]
            found.distances[block, :width] = nearest = np.take_along_axis(distances, rows, axis=1)
            found.rows[block, :width] = np.where(np.isnan(nearest), NONE, rows)

        size = max(_BATCH_VALUES // 4 // len(self._matrix), 1)
        blocks = [slice(start, start + size) for start in range(0, len(queries), size)]
        if self._metric.function:  # A user's function need not be safe on threads.
            for block in blocks:
                sort(block)
        else:
            run_blocks(sort, blocks)

    def _search(self, queries: np.ndarray, groups: np.ndarray, found: Neighbours) -> None:
        (run, samples, aids), k = self._plan(len(queries)), found.rows.shape[1]
        limits = np.where(_has_nan(queries), -np.inf, np.inf)

        def search(at: slice) -> None:
            parts = queries[at], groups[at], found.rows[at], found.distances[at], limits[at]
            run(samples, parts, np.empty(NARROW), *aids)
            advance()

        work = self._work_per_query + _WORK_PER_MOVE * k * (k + 50)
        blocks = split_into_blocks(len(queries), work, _QUERIES_PER_BLOCK)
        with progress("Neighbours", len(blocks), shown=len(blocks) > _FEW_BLOCKS) as advance:
            run_blocks(search, blocks)

    def _plan(self, query_count: int) -> _Plan:
        """Choose the fastest way to search, and lay the samples out for it once."""
        (count, columns), kind = self._matrix.shape, self._metric.kind
        # A tree prunes only where the samples far outnumber the corners of a box.
        suits_tree = kind <= kernels.LARGEST_GAP and count >> columns >= 32
        suits_screen = kind in screening.KINDS and columns >= _FEWEST_SCREENED_COLUMNS
        way = self._plain_plan
        if suits_tree and query_count >= _FEWEST_TREE_QUERIES:
            way = self._tree_plan
        elif suits_screen and query_count >= _FEWEST_SCREENED_QUERIES:
            way = self._screened_plan
        if way.__name__ not in self._plans:
            self._plans[way.__name__] = way()
        return self._plans[way.__name__]

    def _plain_plan(self) -> _Plan:
        return _Plan(kernels.scan(self._metric.kind), self._laid_out(self._usable), ())

    def _screened_plan(self) -> _Plan:
        kind, samples = self._metric.kind, self._laid_out(self._usable)
        screen = screening.screen_of(kind, samples[0], self._metric.parameter)
        return _Plan(screening.scan(kind), samples, (tuple(screen),))

    def _tree_plan(self) -> _Plan:
        samples = self._laid_out(layout.in_tree_order(self._matrix, self._usable))
        tree = layout.tree_over(samples[0])
        return _Plan(kernels.descend(self._metric.kind), samples, (tuple(tree),))

    def _laid_out(self, order: np.ndarray) -> tuple[np.ndarray, ...]:
        panels = layout.in_panels(self._matrix, order)
        tags = np.full((2, len(panels) * NARROW), NONE)
        tags[ROW, : len(order)], tags[GROUP, : len(order)] = order, self._groups[order]
        return panels, tags, self._metric.parameter

    @remembered
    def _panels(self) -> np.ndarray:
        return layout.in_panels(self._matrix, np.arange(len(self._matrix)))


def _has_nan(matrix: np.ndarray) -> np.ndarray:
    is_nan = np.isnan(matrix)
    return np.asarray(is_nan.any(axis=1)) if is_nan.any() else np.zeros(len(matrix), bool)
