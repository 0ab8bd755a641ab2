"""From cross-validation options to the training and test rows of each fold."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, TypedDict

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.options import Option, at_most_one
from mlcompat.core.rules import FLAG, instance
from mlcompat.validation.partition import FOLD_COUNT, HOLDOUT, cvpartition

PARTITION = instance(cvpartition, "a cvpartition")


class SplitOptions(TypedDict, total=False):
    KFold: Annotated[int | None, Option(None, FOLD_COUNT, "Cross-validate in this many folds.")]
    Holdout: Annotated[
        float | None, Option(None, HOLDOUT, "Test on this fraction or number of rows.")
    ]
    Leaveout: Annotated[bool | str, Option(False, FLAG, "Leave out each row in turn.")]


class CrossvalOptions(SplitOptions, total=False):
    CVPartition: Annotated[cvpartition | None, Option(None, PARTITION, "Folds of your own.")]


def requested_split(options: Mapping[str, Any]) -> str | None:
    names = ("KFold", "Holdout", "Leaveout", "CVPartition", "Partition")
    return at_most_one(options, [name for name in names if name in options])


def partition_for(options: Mapping[str, Any], rows: int | Sequence[Any]) -> cvpartition:
    """Give the partition that the options name, or else draw 10 folds."""
    name = requested_split(options)
    if name is None:
        return cvpartition(rows)
    return options[name] if name.endswith("Partition") else cvpartition(rows, name, options[name])


def splits(
    partition: cvpartition,
    rows: int,
    rows_used: np.ndarray | None = None,
    folds: Sequence[int] | None = None,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each fold's training and test mask.

    The partition may cover the ``rows`` in use, or all that the user gave before some were dropped.
    """
    covered = len(partition.folds)
    if covered != rows and (rows_used is None or covered != len(rows_used)):
        raise DataError(f"The partition covers {covered} rows, but the data has {rows}.")
    kept = slice(None) if covered == rows else rows_used
    for fold in folds or range(1, partition.NumTestSets + 1):
        train, test = partition.training(fold)[kept], partition.test(fold)[kept]
        if not train.any():
            raise DataError(f"Fold {fold} has no usable training row.")
        yield train, test
