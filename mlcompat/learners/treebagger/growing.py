"""Reading a ``TreeBagger``'s rows, and growing trees on samples of them."""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.core.memory import require_memory
from mlcompat.core.notices import warn
from mlcompat.core.progress import progress
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset
from mlcompat.data.labels import level_names
from mlcompat.engines.trees.growth import grow
from mlcompat.engines.trees.nodes import Trees, join
from mlcompat.engines.trees.permutation import Effects, permutation_effects
from mlcompat.engines.trees.sampling import draw_bag, sample_size
from mlcompat.engines.trees.settings import Settings
from mlcompat.learners.tree.rows import cost_weights, ranked
from mlcompat.learners.tree.template import TaskTemplate, TreeTemplate


class Bagging(NamedTuple):
    fraction: float
    replace: bool
    shuffles: bool  # Whether each tree's permutation importance is measured.


class Bag(NamedTuple):
    """Trees, with a row per tree in each array."""

    trees: Trees
    counts: np.ndarray  # How often each training row was in the tree's sample.
    effects: np.ndarray  # The three `Effects` of each predictor; none if they are not measured.


def joined(bags: list[Bag]) -> Bag:
    trees, counts, effects = zip(*bags, strict=True)
    return Bag(join(trees), np.concatenate(counts), np.concatenate(effects))


def training_set(X: Data, Y: Data, options: Struct) -> tuple[TaskTemplate, Dataset]:
    """Give the trees' template, and the weighted rows with their classes named by text."""
    is_regression = options.Method == "regression"
    given = TreeTemplate.of(options | {"NumVariablesToSample": options.NumPredictorsToSample})
    reader = given.for_task(options.Method)
    data = reader.weighted(reader.read(X, Y, options))
    if data.classes is not None:
        _warn_of_fractions(data.classes.levels)
        names = np.array(level_names(data.classes.levels))
        data = data._replace(classes=data.classes._replace(names=names))
    predictors = len(data.encoding.names)
    return given.for_task(
        options.Method,
        NumVariablesToSample=math.ceil(predictors / 3 if is_regression else predictors**0.5),
        MaxNumSplits=sample_size(len(data), options.InBagFraction) - 1,
        MinLeafSize=5 if is_regression else 1,
        MinParentSize=2,
        MergeLeaves=False,
        Prune=False,
    ), data


def _warn_of_fractions(levels: np.ndarray) -> None:
    if levels.dtype.kind == "f" and len(levels) > 10 and (levels % 1).any():
        warn(
            f"Each of the {len(levels)} distinct numbers in Y counts as a class. "
            "To predict numbers, pass Method='regression'."
        )


def grow_bag(
    template: TaskTemplate, data: Dataset, bagging: Bagging, count: int, print_every: int
) -> Bag:
    """Grow trees one after another, since each starts where the last one left the stream."""
    settings, columns, chances = template.settings(data), ranked(data), cost_weights(data)
    size = sample_size(len(data), bagging.fraction)
    _require_room_for_classes(settings, size, count)
    bags: list[Bag] = []
    with progress("Growing trees", count, shown=not print_every) as advance:
        for number in range(1, count + 1):
            rows = draw_bag(chances, size, bagging.replace)
            weights = np.full(len(rows), 1 / len(rows))
            tree = grow(columns, rows, data.y[rows], weights, settings).tree
            tree = template.finished(tree, data.classes)
            bags.append(_bag_of(tree, rows, data, bagging.shuffles))
            if number == 1:
                _require_room(bags[0], count)
            if print_every and number % print_every == 0:
                print(f"Tree {number} done.")
            advance()
    return joined(bags)


def _bag_of(tree: Trees, rows: np.ndarray, data: Dataset, shuffles: bool) -> Bag:
    counts = np.bincount(rows, minlength=len(data))
    effects = Effects(*np.empty((3, 0)))
    if shuffles:
        out = np.flatnonzero(counts == 0)
        effects = permutation_effects(tree, data.matrix[out], data.y[out], data.weights[out])
    return Bag(tree, counts.astype(np.min_scalar_type(counts.max()))[None], np.array([effects]))


def _require_room_for_classes(settings: Settings, size: int, count: int) -> None:
    """A tree grows about a node per class at the least, each with 12 bytes for every class."""
    nodes = min(settings.classes, size // settings.min_leaf, 2 * settings.max_splits + 1)
    purpose = f"A TreeBagger of {count:,} trees for the {settings.classes:,} classes in Y"
    require_memory(12 * settings.classes * nodes * count, purpose)


def _require_room(first: Bag, count: int) -> None:
    """Joining the trees holds them twice."""
    size = sum(part.nbytes for part in (*first.trees, first.counts, first.effects))
    nodes = len(first.trees.children)
    require_memory(2 * size * count, f"A TreeBagger of {count:,} trees of about {nodes:,} nodes")
