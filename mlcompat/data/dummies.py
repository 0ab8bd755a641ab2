"""Dummy columns: a 0/1 column per level, or one -1/+1 column fewer for an ordinal predictor."""

import numpy as np

from mlcompat.core.memory import require_memory
from mlcompat.data.encoding import Encoding
from mlcompat.data.labels import level_names


def dummy_widths(encoding: Encoding) -> np.ndarray:
    """Count the columns that each predictor expands to."""
    widths = np.ones(len(encoding.names), int)
    for column, levels, is_ordinal in encoding.categories:
        widths[column] = max(len(levels) - is_ordinal, 0)
    return widths


def is_dummy(encoding: Encoding) -> np.ndarray:
    """Mark the expanded columns that stand for levels."""
    is_categorical = np.zeros(len(encoding.names), bool)
    is_categorical[encoding.categorical] = True
    return np.repeat(is_categorical, dummy_widths(encoding))


def expanded_names(encoding: Encoding) -> list[str]:
    names = [[name] for name in encoding.names]
    for column, levels, is_ordinal in encoding.categories:
        relation, shown = (">", levels[:-1]) if is_ordinal else ("==", levels)
        names[column] = [f"{encoding.names[column]} {relation} {x}" for x in level_names(shown)]
    return [name for each in names for name in each]


def expand(matrix: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Replace level codes by dummy columns, which are NaN for a missing or unseen level."""
    if not encoding.categories:
        return matrix
    widths = dummy_widths(encoding)
    require_memory(16 * len(matrix) * widths.sum(), f"X with its {widths.sum()} dummy columns")
    expanded, ends = np.repeat(matrix, widths, axis=1), np.cumsum(widths)
    for column, _, is_ordinal in encoding.categories:
        codes, steps = matrix[:, [column]], np.arange(widths[column])
        dummies = expanded[:, ends[column] - widths[column] : ends[column]]
        dummies[:] = np.where(codes > steps, 1, -1) if is_ordinal else codes == steps
        dummies[~(codes[:, 0] >= 0)] = np.nan
    return expanded
