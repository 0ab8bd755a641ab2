"""From cross-validation options to the training and test rows of each fold."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypedDict

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.options import Option, at_most_one
from mlcompat.core.rules import FLAG, instance
from mlcompat.data.labels import Groups
from mlcompat.partitions.assignment import LEFT_OUT
from mlcompat.partitions.cvpartition import FOLD_COUNT, HOLDOUT, cvpartition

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


def partition_for(options: Mapping[str, Any], rows: int | Sequence[Any] | Groups) -> cvpartition:
    """Give the partition that the options name, or else draw 10 folds."""
    name = requested_split(options)
    if name is None:
        return cvpartition(rows)
    return options[name] if name.endswith("Partition") else cvpartition(rows, name, options[name])


class Split(NamedTuple):
    """One fold. Its masks are made on demand, as those of all folds may take n-by-n bytes."""

    partition: cvpartition
    fold: int
    kept: slice | np.ndarray  # Indexes the partition's rows that are in use.
    place: str

    @property
    def train(self) -> np.ndarray:
        folds = self.partition.folds[self.kept]
        is_other = self.partition.Type == "resubstitution" or folds != self.fold
        if not (mask := (folds != LEFT_OUT) & is_other).any():
            raise DataError(f"Fold {self.fold} has no usable training row.")
        return mask

    @property
    def test(self) -> np.ndarray:
        return np.equal(self.partition.folds[self.kept], self.fold)

    def parts(self, variables: Sequence[Any]) -> list[Any]:
        """Give the training part of each variable, then the test part of each."""
        return [variable[rows] for rows in (self.train, self.test) for variable in variables]


def splits(
    partition: cvpartition,
    rows: int,
    rows_used: np.ndarray | None = None,
    folds: Sequence[int] | None = None,
) -> list[Split]:
    """List the folds of a partition of the ``rows`` in use, or of all before some were dropped."""
    covered = len(partition.folds)
    if covered != rows and (rows_used is None or covered != len(rows_used)):
        raise DataError(f"The partition covers {covered} rows, but the data has {rows}.")
    kept = slice(None) if covered == rows or rows_used is None else rows_used
    chosen = folds or range(1, partition.NumTestSets + 1)
    return [Split(partition, fold, kept, f"fold {fold}") for fold in chosen]


def repeated_splits(partition: cvpartition, rows: int, repeats: int) -> list[Split]:
    if repeats > 1 and (partition.IsCustom or partition.Type not in ("kfold", "holdout")):
        raise OptionError("MCReps above 1 needs a random partition: KFold or Holdout.")
    return splits(partition, rows) + [
        split._replace(place=f"{split.place} of repeat {repeat}")
        for repeat in range(2, repeats + 1)
        for split in splits(partition.repartition(), rows)
    ]
