"""``cvpartition``: which rows train and which test."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import Option, at_most_one, matlab_call
from mlcompat.core.rules import (
    COUNT,
    FLAG,
    FRACTION,
    INDEX,
    array,
    choice,
    instance,
    integer,
    list_of,
)
from mlcompat.core.wording import describe
from mlcompat.data.arrays import as_array, is_table, require_length
from mlcompat.data.labels import MISSING, Groups, group, level_names, read_labels
from mlcompat.partitions.assignment import LEFT_OUT, custom_folds, draw_folds
from mlcompat.partitions.summary import share_table

if TYPE_CHECKING:
    import pandas as pd

FOLD_COUNT = integer(2)
HOLDOUT = FRACTION | COUNT
FOLDS = choice("all") | list_of(INDEX)

_TITLES = {
    "kfold": "K-fold cross validation partition",
    "holdout": "Hold-out cross validation partition",
    "leaveout": "Leave-one-out cross validation partition",
    "resubstitution": "Resubstitution (no partition of data)",
}
_KINDS = ("KFold", "Holdout", "Leaveout", "Resubstitution", "CustomPartition")
_TEST_SETS = array("fold numbers from 1, or logical test sets", lambda x: x.ndim in (1, 2))
_LABELS = instance(Collection, "a vector of labels, or a list or table of such vectors")


class PartitionOptions(TypedDict, total=False):
    KFold: Annotated[int | None, Option(None, FOLD_COUNT, "The number of folds.", alone=10)]
    Holdout: Annotated[
        float | None, Option(None, HOLDOUT, "The fraction or number of test rows.", alone=0.1)
    ]
    Leaveout: Annotated[bool | str, Option(False, FLAG, "One fold per row.", alone=True)]
    Resubstitution: Annotated[
        bool | str, Option(False, FLAG, "All rows both train and test.", alone=True)
    ]
    CustomPartition: Annotated[
        ArrayLike | None,
        Option(None, _TEST_SETS, "Fold numbers, a holdout's mask, or a mask column per fold."),
    ]
    Stratify: Annotated[
        bool | None, Option(None, FLAG, "Keep the classes' shares; on when labels are given.")
    ]
    GroupingVariables: Annotated[
        Any, Option(None, _LABELS, "Rows that agree in these labels share a fold.")
    ]


class cvpartition(MatlabObject):
    """A division of rows into training and test sets, drawn as MATLAB draws it.

    Attributes
    ----------
    Type, NumObservations, NumTestSets, TrainSize, TestSize, IsCustom, IsGrouped, IsStratified
    """

    Type: str
    NumTestSets: int
    IsCustom: bool
    IsGrouped: bool
    IsStratified: bool
    folds: np.ndarray  # Each row's test set; 0 if it only trains, LEFT_OUT if it does neither.
    groups: np.ndarray | None  # The codes of the labels or grouping variables.
    labels: np.ndarray | None  # What each code stands for, if that is known.
    amount: float  # The value of KFold or Holdout.

    @matlab_call()
    def __init__(
        self, n: ArrayLike | None = None, *pairs: Any, **options: Unpack[PartitionOptions]
    ) -> None:
        """Partition rows for cross-validation; into 10 folds unless an option says otherwise.

        Parameters
        ----------
        n : int or vector
            The number of rows, or a class label for each. Rows without a label are left out.

        Examples
        --------
        >>> _ = ml.rng(0)
        >>> ml.cvpartition(10, "KFold", 3).TestSize
        array([3, 4, 3])
        """
        kind = at_most_one(options, _KINDS) or "KFold"
        if (kind == "CustomPartition") != (n is None):
            raise OptionError("cvpartition needs either n or CustomPartition, and not both.")
        if kind != "CustomPartition":
            self.__setstate__(_drawn(**_recipe(n, kind.lower(), options)))
            return
        at_most_one(options, ("CustomPartition", "Stratify", "GroupingVariables"))
        folds = custom_folds(np.asarray(options["CustomPartition"]))
        count = int(folds.max())
        kind = "holdout" if count == 1 else "leaveout" if count == len(folds) else "kfold"
        self.__setstate__(
            {"Type": kind, "NumTestSets": count, "amount": count}
            | {"IsCustom": True, "IsGrouped": False, "IsStratified": False}
            | {"folds": folds, "groups": None, "labels": None}
        )

    @property
    def NumObservations(self) -> int:
        return len(self.folds)

    @property
    def TestSize(self) -> Any:
        sizes = np.bincount(self.folds[self.folds > 0], minlength=self.NumTestSets + 1)[1:]
        return sizes if self.NumTestSets > 1 else int(sizes[0])

    @property
    def TrainSize(self) -> Any:
        used = int(np.count_nonzero(self.folds != LEFT_OUT))
        return used - (0 if self.Type == "resubstitution" else self.TestSize)

    def test(self, i: ArrayLike | None = None) -> np.ndarray:
        """Mark the test rows.

        Parameters
        ----------
        i : int, vector or "all", optional
            The fold, from 1. Needed unless there is only one.

        Returns
        -------
        ndarray of bool
            Flat for one fold; a column per fold for several.

        Examples
        --------
        >>> ml.cvpartition(3, "Leaveout").test(2)
        array([False,  True, False])
        """
        if i is None and self.NumTestSets > 1:
            raise OptionError(f"Name the fold i, from 1 to {self.NumTestSets}, or 'all'.")
        chosen = self._fold_numbers("i", FOLDS.check("i", 1 if i is None else i))
        require_memory(len(chosen) * len(self.folds), "A mask for each fold")
        return self.folds == chosen[0] if len(chosen) == 1 else self.folds[:, None] == chosen

    def training(self, i: ArrayLike | None = None) -> np.ndarray:
        """Mark the training rows.

        Parameters
        ----------
        i : int, vector or "all", optional
            As for `test`.

        Returns
        -------
        ndarray of bool

        Examples
        --------
        >>> ml.cvpartition(3, "Leaveout").training(2)
        array([ True, False,  True])
        """
        test = self.test(i)
        return test if self.Type == "resubstitution" else (~test.T & (self.folds != LEFT_OUT)).T

    def repartition(self) -> "cvpartition":
        """Draw a new partition of the same kind.

        Returns
        -------
        cvpartition

        Examples
        --------
        >>> ml.cvpartition(10, Holdout=0.3).repartition().TestSize
        3
        """
        if self.IsCustom:
            raise OptionError("A custom partition cannot be drawn again.")
        recipe = self._properties("Type", "amount", "groups", "labels", "IsGrouped", "IsStratified")
        return self._from_fields(_drawn(len(self.folds), **recipe))

    def summary(self) -> "pd.DataFrame":
        """Count each class or group in all rows, and in each training and test set.

        Returns
        -------
        DataFrame
            Set, SetSize, StratificationLabel, StratificationCount and PercentInSet; a grouped
            partition has GroupLabel and GroupCount instead.

        Examples
        --------
        >>> table = ml.cvpartition(list("aaaabb"), Holdout=0.5).summary()
        >>> table.StratificationCount[table.Set == "test"].tolist()
        [2, 1]
        """
        if self.groups is None or not (self.IsStratified or self.IsGrouped):
            raise OptionError("summary needs a cvpartition that is stratified or grouped.")
        labels = self.labels
        if labels is None:
            labels = np.array([f"#{code + 1}" for code in range(self.groups.max() + 1)])
        sets = ((name, self.groups[rows]) for name, rows in self._sets())
        return share_table(sets, labels, self.IsGrouped)

    def _sets(self) -> Iterator[tuple[str, np.ndarray]]:
        yield "all", self.folds != LEFT_OUT
        for fold in range(1, self.NumTestSets + 1):
            number = fold if self.NumTestSets > 1 else ""
            yield f"train{number}", self.training(fold)
            yield f"test{number}", self.test(fold)

    def _fold_numbers(self, name: str, chosen: list[int] | str) -> list[int]:
        if isinstance(chosen, str):
            return list(range(1, self.NumTestSets + 1))
        if max(chosen) > self.NumTestSets:
            raise OptionError(
                f"{name} must be from 1 to {self.NumTestSets}; got {describe(chosen)}."
            )
        return chosen

    def _title(self) -> str:
        return _TITLES[self.Type]

    def _displayed(self) -> dict[str, Any]:
        sizes = self._properties("NumObservations", "NumTestSets", "TrainSize", "TestSize")
        return sizes | self._properties("IsCustom", "IsGrouped", "IsStratified")


def _recipe(n: Any, kind: str, options: PartitionOptions) -> dict[str, Any]:
    """Check a request for a random partition, and give the arguments of `_drawn`."""
    groups = n if isinstance(n, Groups) else None
    if groups is None and as_array(n, "n").size != 1:
        groups = group(read_labels(n, "The labels n"), by_appearance=True)
    has_labels = groups is not None
    rows = COUNT.check("n", n) if groups is None else len(groups.codes)
    require_memory(32 * rows, f"A partition of {rows} rows")
    if options["Stratify"] and not has_labels:
        raise OptionError("Stratify needs class labels in place of the row count n.")
    is_grouped = options["GroupingVariables"] is not None
    if is_grouped:
        if has_labels or kind != "kfold":
            raise OptionError("GroupingVariables goes only with a row count n and KFold.")
        groups = _joint_groups(options["GroupingVariables"], rows)
    is_stratified = has_labels and options["Stratify"] is not False and kind in ("kfold", "holdout")
    return {
        "rows": rows,
        "Type": kind,
        "amount": options["Holdout"] or options["KFold"] or 10,
        "groups": None if groups is None else groups.codes,
        "labels": None if groups is None else groups.levels,
        "IsGrouped": is_grouped,
        "IsStratified": is_stratified,
    }


def _joint_groups(variables: Any, rows: int) -> Groups:
    """Number the combinations of one or several grouping variables."""
    if is_table(variables):
        variables = [values for _, values in variables.items()]
    elif isinstance(variables, np.ndarray) and variables.ndim == 2 and len(variables) == rows:
        variables = list(variables.T)
    elif not isinstance(variables, list | tuple) or np.ndim(variables[0]) == 0:
        variables = [variables]
    parts = [group(read_labels(each, "GroupingVariables")) for each in variables]
    codes = [part.codes for part in parts]
    for each in codes:
        require_length(each, rows, "GroupingVariables", per="row")
    if len(parts) == 1:
        return parts[0]
    combinations, joint = np.unique(codes, axis=1, return_inverse=True)
    numbers, used = group(np.where(np.min(codes, axis=0) == MISSING, np.nan, joint.ravel()))
    chosen = zip(parts, combinations[:, used.astype(int)], strict=True)
    names = zip(*(level_names(part.levels[each]) for part, each in chosen), strict=True)
    return Groups(numbers, np.array([", ".join(each) for each in names]))


def _drawn(rows: int, labels: np.ndarray | None, **recipe: Any) -> dict[str, Any]:
    folds = draw_folds(rows, **recipe)
    return recipe | {
        "labels": labels,
        "folds": folds,
        "NumTestSets": int(folds.max()),
        "IsCustom": False,
    }
