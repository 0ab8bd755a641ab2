"""A cvpartition that MATLAB saved, with MATLAB's own folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlcompat.data.labels import MISSING, group
from mlcompat.partitions.assignment import LEFT_OUT
from mlcompat.partitions.cvpartition import cvpartition

_HOLDOUT_TEST_MARK = 2


def from_saved_partition(properties: Mapping[str, Any]) -> cvpartition:
    """Rebuild a partition from ``indices``, and check it against the saved test set sizes."""
    indices, sizes, labels, share, rows = (
        np.ravel(properties.get(name, [])).astype(float)
        for name in ("indices", "TestSize", "Group", "holdoutT", "N")
    )
    kind = "".join(np.ravel(properties.get("Type", "holdout" if len(sizes) == 1 else "kfold")))
    kind = kind.lower()
    if kind == "resubstitution" or (kind == "leaveout" and not len(indices)):
        count = len(indices) or rows.sum()
        if len(sizes) and sizes.sum() != count:
            raise ValueError("the saved cvpartition's row count contradicts its TestSize")
        return cvpartition(count, kind)
    if kind not in ("kfold", "holdout", "leaveout") or not len(indices):
        raise ValueError("the saved cvpartition has an unknown type, or no fold numbers")
    used = ~np.isnan(indices)
    marks = indices[used]
    if kind == "holdout":
        marks = marks == (_HOLDOUT_TEST_MARK if marks.min() > 0 else 1)
    partition = cvpartition(CustomPartition=marks)
    if len(sizes) and not np.array_equal(sizes, np.ravel(partition.TestSize)):
        raise ValueError("the saved cvpartition's fold numbers contradict its TestSize")
    folds = np.full(len(indices), LEFT_OUT)
    folds[used] = partition.folds
    partition = partition._replace(folds=folds, Type=kind)
    if _says(properties, "custom") or _says(properties, "grouping", "grouped"):
        return partition  # Nothing that we can read says how to draw it again.
    if kind == "holdout":
        partition = partition._replace(amount=share.item() if len(share) else partition.TestSize)
    return partition._replace(
        IsCustom=False,
        IsStratified=bool(len(labels)) and kind != "leaveout",
        groups=_classes(labels, used),
    )


def _says(properties: Mapping[str, Any], *words: str) -> bool:
    """Tell whether a property with one of the words in its name is set."""
    named = (name for name in properties if any(word in name.lower() for word in words))
    return any(np.any(properties[name]) for name in named)


def _classes(labels: np.ndarray, used: np.ndarray) -> np.ndarray | None:
    """Number the classes from 0, and keep out the rows that are in no set."""
    if used.all() and not len(labels):
        return None
    codes = np.full(len(used), MISSING)
    labels = labels[used] if len(labels) == len(used) else labels
    codes[used] = group(labels).codes if len(labels) else 0
    return codes
