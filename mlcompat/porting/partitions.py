"""A cvpartition that MATLAB saved, with MATLAB's own folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlcompat.validation.folds import LEFT_OUT
from mlcompat.validation.partition import cvpartition

_HOLDOUT_TEST_MARK = 2


def from_saved_partition(properties: Mapping[str, Any]) -> cvpartition:
    """Rebuild a partition from ``indices``, and check it against the saved test set sizes."""
    indices = np.ravel(properties.get("indices", [])).astype(float)
    sizes = np.ravel(properties.get("TestSize", []))
    kind = str(properties.get("Type", "holdout" if len(sizes) == 1 else "kfold")).lower()
    if kind == "resubstitution" or (kind == "leaveout" and not len(indices)):
        return cvpartition(len(indices) or properties.get("N", 0), kind)
    if not len(indices):
        raise ValueError("the saved cvpartition holds no fold numbers")
    used = ~np.isnan(indices)
    marks = indices[used]
    if kind == "holdout":
        marks = marks == (_HOLDOUT_TEST_MARK if marks.min() > 0 else 1)
    partition = cvpartition(CustomPartition=marks)
    if len(sizes) and not np.array_equal(sizes, np.ravel(partition.TestSize)):
        raise ValueError("the saved cvpartition's fold numbers contradict its TestSize")
    folds = np.full(len(indices), LEFT_OUT)
    folds[used] = partition.folds
    return partition._replace(
        folds=folds, Type="leaveout" if kind == "leaveout" else partition.Type
    )
