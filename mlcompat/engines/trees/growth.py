"""Growing one tree, a layer at a time."""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.pool import checkpoint, run_blocks, split_into_blocks
from mlcompat.engines.trees.categories import choose_subsets, searches_for
from mlcompat.engines.trees.columns import Columns
from mlcompat.engines.trees.layers import CHOOSE, DRAW, SCREEN, SPLIT, WHOLE_LAYERS, advance
from mlcompat.engines.trees.nodes import Trees
from mlcompat.engines.trees.records import Notes, finished_tree
from mlcompat.engines.trees.routing import Router
from mlcompat.engines.trees.settings import Settings
from mlcompat.engines.trees.state import merged, new_growth, new_limits, new_sample
from mlcompat.engines.trees.surrogates import find_surrogates
from mlcompat.stats.stream import current_stream

_NOTHING = kernel_input(np.empty(0))
_NO_ORDER = kernel_input(np.empty((0, 0)), np.uint32)
# The work of one item and one predictor, in the pool's units.
_SCREENING_WORK = 40
_NODE_WORK = 200
_LEAST_SHARED = 150_000
# Beyond this ratio of mean to spread, uncentred sums of squares are mostly rounding.
_LARGEST_OFFSET = 1e6


class Grown(NamedTuple):
    """A tree, and the node at which each of its training rows stops in prediction.

    That is where the row stopped in training, unless a cut rounded down to its value.
    """

    tree: Trees
    stops: np.ndarray


def grow(
    columns: Columns,
    rows: np.ndarray | None,
    y: np.ndarray,
    weights: np.ndarray,
    settings: Settings,
    split_weights: np.ndarray | None = None,
) -> Grown:
    """Grow a tree on some rows, which may repeat, or on all of them.

    The responses or class codes, and the weights, have an entry for each of those rows. If a
    classifier has `split_weights`, they decide its risks and gains, and `weights` only its
    probabilities.
    """
    offset = 0.0 if settings.classes else _offset(y)
    grower = _Grower(columns, rows, y - offset if offset else y, weights, settings, split_weights)
    tree, stops = grower.run()
    if grower.growth.nodes["rounded"][: len(tree.size)][tree.is_branch].any():
        stops = Router(tree).stops(columns.matrix if rows is None else columns.matrix[rows])[0]
    return Grown(tree._replace(values=tree.values + offset) if offset else tree, stops)


def _offset(y: np.ndarray) -> float:
    """Give the amount to take off responses that vary too little for their size, or 0."""
    first, farthest = float(y[0]), math.sqrt(2 * len(y))  # In standard deviations.
    if abs(float(y[-1]) - first) * _LARGEST_OFFSET > abs(first) * farthest:
        return 0.0
    return first if np.std(y - first) * _LARGEST_OFFSET < abs(first) else 0.0


class _Grower:
    """Run the kernels, giving large layers to the pool and keeping the stream in step."""

    def __init__(
        self,
        columns: Columns,
        rows: np.ndarray | None,
        y: np.ndarray,
        weights: np.ndarray,
        settings: Settings,
        split_weights: np.ndarray | None,
    ) -> None:
        count, self.width = len(y), columns.shape[1]
        self.columns, self.settings = columns, settings
        self.order = columns.order if rows is None else _NO_ORDER
        self.plain_weights = _NOTHING if split_weights is None else kernel_input(weights)
        own_rows = np.arange(count, dtype=np.uint32) if rows is None else rows
        own_weights = weights if split_weights is None else split_weights
        self.sample = new_sample(columns, own_rows, y, own_weights, settings)
        self.items: np.ndarray | slice = slice(None)
        if rows is not None and split_weights is None and (fewer := merged(self.sample)):
            self.sample, self.order, self.items = fewer, columns.order, rows
        self.limits = new_limits(settings, count, self.width)
        self.growth = new_growth(self.sample, count, settings.sampled, self.limits)
        self.layer = self.growth.layer[0]
        self.slots = self.growth.candidates.shape[1]
        self.surrogates = int(min(settings.surrogates, self.slots - 1))
        has_levels = columns.categorical.any()
        self.searches = searches_for(columns, own_rows, settings) if has_levels else None
        self.notes = Notes([], [])
        self.uniforms, self.taken = _NOTHING, 0

    def run(self) -> Grown:
        layer = self.layer
        if not self.limits.max_splits:
            self._advance(0)
        while self.limits.max_splits and (layer["begin"] < layer["end"] or not layer["end"]):
            checkpoint()
            self._draw_ahead()
            self._add_layers()
        self._return_unused()
        tree = finished_tree(self.growth, self.settings.classes, self.notes)
        return Grown(tree, self.growth.stops[self.items])

    def _advance(self, steps: int, predictors: slice | None = None) -> None:
        start, stop = (predictors.start, predictors.stop) if predictors else (0, self.width)
        advance(
            self.sample,
            self.growth,
            self.limits,
            self.columns.matrix,
            self.columns.categorical,
            self.order,
            self.plain_weights,
            self.uniforms,
            steps,
            start,
            stop,
        )

    def _add_layers(self) -> None:
        items = int(self.layer["items"]) if self.layer["end"] else len(self.growth.members)
        lists = self.width if self.growth.presorted else 5 * self.slots
        visits = items * (self.slots + lists / 2) / 1.5
        blocks = [slice(0, self.width)]
        if visits > _LEAST_SHARED:
            blocks = split_into_blocks(self.width, _SCREENING_WORK * visits / self.width)
        if len(blocks) == 1 and not self.searches and not self.surrogates:
            self._advance(WHOLE_LAYERS)
            return
        self._advance(DRAW)
        run_blocks(lambda block: self._advance(SCREEN, block), blocks)
        if not self.searches and not self.surrogates:
            self._advance(CHOOSE | SPLIT)
            return
        self._advance(CHOOSE)
        count = int(self.layer["end"] - self.layer["begin"])
        batches = run_blocks(
            self._refine, split_into_blocks(count, _NODE_WORK * items * self.slots / count)
        )
        for notes in batches:
            self.notes.surrogates.extend(notes.surrogates)
            self.notes.levels.extend(notes.levels)
        self._advance(SPLIT)

    def _refine(self, block: slice) -> Notes:
        """Search the categorical predictors of some of the layer's nodes, and then surrogates."""
        known = self.sample, self.growth, self.columns.matrix, self.columns.categorical
        first = int(self.layer["begin"])
        nodes = first + block.start, first + block.stop
        notes = Notes([], [])
        if self.searches:
            notes.levels.append(choose_subsets(*known, self.searches, *nodes).copy())
        if self.surrogates:
            surrogates, levels = find_surrogates(*known, self.surrogates, *nodes)
            notes.surrogates.append(surrogates.copy())
            notes.levels.append(levels.copy())
        return notes

    def _draw_ahead(self) -> None:
        """Draw the layer's uniforms and more, since the number of nodes to come is unknown."""
        layer, draws = self.layer, self.limits.draws
        unused = self.uniforms[layer["drawn"] :]
        needed = draws * max(int(layer["end"] - layer["begin"]), 1)
        if needed > len(unused):
            stream = current_stream()
            if not self.taken:
                self.mark = stream.position
            fresh = needed + draws * min(len(self.growth.nodes) // 8 + 32, 1024)
            self.uniforms = kernel_input(np.concatenate((unused, stream.uniforms(fresh))))
            self.taken += fresh
            layer["drawn"] = 0

    def _return_unused(self) -> None:
        if len(self.uniforms):
            stream = current_stream()
            stream.position = self.mark
            stream.skip(self.taken - len(self.uniforms) + int(self.layer["drawn"]))
