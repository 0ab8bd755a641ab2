"""A confusion chart's counts, read from labels or from a matrix, and their normalizations."""

from typing import NamedTuple

import numpy as np

from mlcompat.core.errors import DataError, SizeError
from mlcompat.core.wording import describe
from mlcompat.data.arrays import Data, as_array, real_array, require_length, require_moderate
from mlcompat.data.labels import Labels, group, is_categorical, read_labels
from mlcompat.data.tables import require_same_order
from mlcompat.stats.grouping import confusionmat

MOST_CLASSES = 2000
_SUMMED_AXES = {"row-normalized": 1, "column-normalized": 0, "total-normalized": None}


class Confusion(NamedTuple):
    """Rows are true classes. The classes are sorted, or in their categories' order."""

    counts: np.ndarray
    labels: Labels


def read_confusion(first: Data, second: "Data | None") -> Confusion:
    """Read ``(trueLabels, predictedLabels)``, ``(m)`` or ``(m, classLabels)``."""
    shape = getattr(first, "shape", None) or as_array(first, "trueLabels or m").shape
    if second is None or (len(shape) == 2 and min(shape) > 1):
        return _from_matrix(first, second)
    require_same_order(first, second, "predictedLabels")
    known, predicted = read_labels(first, "trueLabels"), read_labels(second, "predictedLabels")
    require_length(predicted, len(known), "predictedLabels", per="row of trueLabels")
    levels = group(known).levels, group(predicted).levels
    if not all(map(len, levels)):
        raise DataError(
            "trueLabels and predictedLabels must each hold labels that are not missing."
        )
    if (levels[0].dtype.kind == "U") != (levels[1].dtype.kind == "U"):
        raise DataError(
            "trueLabels and predictedLabels must both be text, or both be numbers; "
            f"got {describe(levels[0][:3])} and {describe(levels[1][:3])}."
        )
    for labels, found in zip((known, predicted), levels, strict=True):
        _require_drawable(len(labels.categories if is_categorical(labels) else found))
    counts, order = confusionmat(known if is_categorical(first) else first, predicted, nargout=2)
    _require_drawable(len(order))
    return Confusion(counts, order) if is_categorical(known) else _sorted(counts, order)


def _from_matrix(m: Data, class_labels: "Data | None") -> Confusion:
    counts = np.atleast_2d(real_array(m, "m, given without predictedLabels,"))
    if counts.shape != (len(counts), len(counts)):
        raise DataError(
            "confusionchart takes a square matrix m, or two vectors trueLabels and "
            f"predictedLabels; got shape {counts.shape}."
        )
    _require_drawable(len(counts))
    require_moderate(counts, "m, the counts of each class,")
    if not (counts.size and (counts >= 0).all()):
        raise DataError(
            f"m must hold each class's counts, >= 0 and not NaN; got {describe(counts)}."
        )
    if class_labels is None:
        return Confusion(counts.copy(), np.arange(1, len(counts) + 1))
    labels = read_labels(class_labels, "classLabels")
    require_length(labels, len(counts), "classLabels", per="row of m")
    if len(group(labels).levels) < len(labels):
        raise DataError(f"classLabels must be distinct and not missing; got {describe(labels)}.")
    return _sorted(counts, labels)


def _sorted(counts: np.ndarray, labels: Labels) -> Confusion:
    order = np.argsort(group(labels).codes)
    return Confusion(counts[np.ix_(order, order)], labels[order])


def _require_drawable(classes: int) -> None:
    if classes > MOST_CLASSES:
        raise SizeError(
            f"A confusion chart shows at most {MOST_CLASSES} classes; got {classes}. "
            "Check that the labels are not scores, or use confusionmat."
        )


def normalize(counts: np.ndarray, how: str) -> np.ndarray:
    """Divide by the sums of the rows, of the columns or of all; an empty one stays 0."""
    if how == "absolute":
        return counts.astype(float)
    totals = counts.sum(axis=_SUMMED_AXES[how], keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, 1))


def correct_and_wrong(counts: np.ndarray) -> np.ndarray:
    """Give two columns: each row's diagonal count, and the sum of its others."""
    is_diagonal = np.eye(len(counts), dtype=bool)
    return np.column_stack([counts.diagonal(), counts.sum(axis=1, where=~is_diagonal)])
