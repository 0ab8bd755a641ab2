"""Flat trees as a model's field, which may have come from a damaged file."""

import numpy as np

from mlcompat.core.structs import Struct
from mlcompat.data.encoding import Encoding
from mlcompat.engines.trees.nodes import Trees
from mlcompat.engines.trees.routing_checks import require_sound


def stored(trees: Trees) -> Struct:
    return Struct(trees._asdict())


def checked(fields: Struct, encoding: Encoding, class_count: int) -> Trees:
    """Give one tree or many, in which no index leads astray. Regression has 0 classes."""
    if not isinstance(fields, dict) or set(fields) != set(Trees._fields):
        raise ValueError("the trees' arrays are missing or unknown")
    trees = Trees(**fields)
    require_sound(trees, len(encoding.names), class_count)
    level_counts = np.zeros(len(encoding.names), int)
    level_counts[encoding.categorical] = [len(each.levels) for each in encoding.categories]
    limits, listed = level_counts[trees.predictor], np.diff(trees.level_starts)
    if ((limits > 0) != (listed > 0)).any() or (trees.levels >= np.repeat(limits, listed)).any():
        raise ValueError("the trees' levels do not fit their predictors")
    return trees
