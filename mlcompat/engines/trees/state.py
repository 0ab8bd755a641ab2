"""What the kernels know of a tree while it grows.

An item is a training row, or all the repeats of one. Each node owns a span of every list of
items, and a split divides the span between its children.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import allocating, kernel, kernel_input
from mlcompat.compiled.packing import PACK
from mlcompat.compiled.simd import NARROW
from mlcompat.core.memory import require_memory
from mlcompat.engines.trees.columns import Columns
from mlcompat.engines.trees.settings import Settings

SQUARED_ERROR, GINI, DEVIANCE, TWOING = range(4)
STAYS, LEFT, RIGHT = 0, 1, 1 << PACK  # A pack's sides add up to a mask for each child.
WIDEST_DIGIT = 16

_CRITERIA = {"gdi": GINI, "deviance": DEVIANCE, "twoing": TWOING}
# Sorting a node's items costs about as much as dividing this many sorted lists of them.
_LISTS_PER_SORT = 10
_MOST_MERGED_CLASSES = 32

NODE = np.dtype(
    [
        *[(name, np.float64) for name in ("weight", "probability", "risk", "slack", "gain", "cut")],
        *[(name, np.int64) for name in ("begin", "end", "size", "parent", "child", "predictor")],
        ("place", np.int64),  # Its number among the layer's nodes that may split, or -1.
        ("rounded", np.int64),  # Whether the cut rounded down to the value below it.
        ("slot", np.int64),  # Which of its candidates has the best split, or -1.
    ]
)
CANDIDATE = np.dtype(
    [("score", np.float64), *[(name, np.int64) for name in ("predictor", "first", "last")]]
)
LAYER = np.dtype([(name, np.int64) for name in ("begin", "end", "places", "items", "drawn")])


class Sample(NamedTuple):
    """The training items, and how a cut of them is judged.

    When repeats are merged, ``ladder[k, m]`` is the weight of m rows of class k, added one by one.
    """

    rows: np.ndarray
    repeats: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    ladder: np.ndarray
    ranks: np.ndarray
    classes: int
    criterion: int
    min_leaf: int


class Growth(NamedTuple):
    """The tree so far, and its newest layer."""

    layer: np.ndarray
    nodes: np.ndarray
    sums: np.ndarray  # Of each node, as `gains.accumulate` lays them out.
    values: np.ndarray
    candidates: np.ndarray  # A row for each place, with a slot for each predictor to try.
    lists: np.ndarray  # The items by each predictor, or just one list of them by number.
    members: np.ndarray  # The items by the predictor of their node's best split.
    sides: np.ndarray
    stops: np.ndarray
    terms: np.ndarray  # What the screening adds up for each item.
    presorted: bool


class Limits(NamedTuple):
    max_splits: int
    min_parent: int
    tolerance: float
    draws: int  # The uniforms that each node takes.


class Scratch(NamedTuple):
    """Room for one thread."""

    items: np.ndarray
    keys: np.ndarray
    bins: np.ndarray
    left: np.ndarray
    total: np.ndarray
    classes: np.ndarray  # Three rows for the screening, each at least a vector wide.


@allocating
def new_scratch(count: int, width: int) -> Scratch:
    return Scratch(
        np.empty(count + 1, np.uint32),
        np.empty(2 * count, np.int64),
        np.empty(min(8 * count, 1 << WIDEST_DIGIT), np.uint32),
        np.empty(width, np.float64),
        np.empty(width, np.float64),
        np.empty((3, width + NARROW), np.float64),
    )


def new_sample(
    columns: Columns, rows: np.ndarray, y: np.ndarray, weights: np.ndarray, settings: Settings
) -> Sample:
    """Make an item of each row."""
    return Sample(
        kernel_input(rows, np.uint32),
        kernel_input(np.ones(len(rows), np.int32), np.int32),
        kernel_input(y),
        kernel_input(weights),
        kernel_input(np.empty((0, 0))),
        columns.ranks,
        int(settings.classes),
        _CRITERIA[settings.criterion] if settings.classes else SQUARED_ERROR,
        int(min(settings.min_leaf, len(rows))),
    )


def merged(sample: Sample) -> Sample | None:
    """Make one item of each row of the matrix, if the order of the rows cannot change a sum."""
    if not 0 < sample.classes <= _MOST_MERGED_CLASSES:
        return None
    count = sample.ranks.shape[1]
    repeats, (y, weights) = np.zeros(count, np.int32), np.zeros((2, count))
    class_weights, sizes = np.zeros(sample.classes), np.zeros(sample.classes, np.int64)
    if not _merge(sample, repeats, y, weights, class_weights, sizes):
        return None
    steps = np.zeros((sample.classes, sizes.max() + 1))
    steps[:, 1:] = class_weights[:, None]
    return sample._replace(
        rows=kernel_input(np.arange(count, dtype=np.uint32), np.uint32),
        repeats=kernel_input(repeats, np.int32),
        y=kernel_input(y),
        weights=kernel_input(weights),
        ladder=kernel_input(steps.cumsum(axis=1)),
    )


@kernel
def _merge(
    sample: Sample,
    repeats: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    class_weights: np.ndarray,
    sizes: np.ndarray,
) -> bool:
    for item, row in enumerate(sample.rows):
        code, weight = int(sample.y[item]), sample.weights[item]
        if sizes[code] and class_weights[code] != weight:
            return False
        class_weights[code] = weight
        sizes[code] += 1
        repeats[row] += 1
        y[row] = code
        weights[row] += weight
    return True


def new_limits(settings: Settings, count: int, width: int) -> Limits:
    """Settle the limits for `count` rows of `width` predictors."""
    sampled = settings.sampled if settings.sampled < width else 0
    return Limits(
        int(min(settings.max_splits, count)),
        int(min(max(settings.min_parent, 2 * settings.min_leaf), count + 1)),
        float(settings.tolerance),
        int(2 * sampled if width <= 4 * sampled else sampled),
    )


def new_growth(sample: Sample, count: int, sampled: int, limits: Limits) -> Growth:
    """Make room for the largest tree that `count` rows can give, and list the root's items."""
    width, items = len(sample.ranks), len(sample.rows)
    members = sample.repeats.astype(bool).nonzero()[0].astype(np.uint32)
    leaves = min(limits.max_splits + 1, count // sample.min_leaf, len(members))
    slots = sampled if limits.draws else width
    purpose = f"A tree for {sample.classes:,} classes and {count:,} rows"
    require_memory(2 * leaves * 3 * 8 * sample.classes, purpose)
    presorted = bool(width <= _LISTS_PER_SORT * slots)
    return Growth(
        np.zeros(1, LAYER),
        np.empty(2 * leaves, NODE),
        np.empty((2 * leaves, 2 * sample.classes + 1 if sample.classes else 4)),
        np.empty((2 * leaves, max(sample.classes, 1))),
        np.empty((min(leaves, count // limits.min_parent), slots), CANDIDATE),
        np.empty((width, len(members) + 1), np.uint32) if presorted else members[None].copy(),
        members,
        np.empty(items, np.uint16),
        np.empty(items, np.int32),
        np.empty((items, 2)),
        presorted,
    )
