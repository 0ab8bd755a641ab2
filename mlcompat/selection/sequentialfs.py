"""``sequentialfs``: add or remove one feature at a time, by any criterion."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.options import Option, matlab_call, search_outputs
from mlcompat.core.progress import progress
from mlcompat.core.rules import COUNT, FLAG, FUNCTION, choice, integer
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import COLUMNS, chosen_columns, numbered_names
from mlcompat.data.arrays import Data, is_table
from mlcompat.data.tables import column_names
from mlcompat.partitions.callbacks import on_fold, one_number
from mlcompat.partitions.crossval import read_variables
from mlcompat.partitions.cvpartition import FOLD_COUNT, cvpartition
from mlcompat.partitions.splits import PARTITION, Split, repeated_splits
from mlcompat.partitions.statset import STATSET, statset
from mlcompat.plots.curves import plot_criterion_by_step
from mlcompat.selection.mask import MaskResult
from mlcompat.tasks.runner import run_tasks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CV = choice("resubstitution", "none") | FOLD_COUNT | PARTITION


class SequentialOptions(TypedDict, total=False):
    CV: Annotated[
        int | str | cvpartition,
        Option(10, _CV, "Use these folds. With 'none', fun(X, y) itself is the criterion."),
    ]
    MCReps: Annotated[int, Option(1, COUNT, "Repeat on this many random partitions.")]
    Direction: Annotated[
        str, Option("forward", choice("forward", "backward"), "Add features, or remove them.")
    ]
    KeepIn: Annotated[ArrayLike | None, Option(None, COLUMNS, "Always include these features.")]
    KeepOut: Annotated[ArrayLike | None, Option(None, COLUMNS, "Never include these features.")]
    NFeatures: Annotated[
        int | None, Option(None, COUNT, "Stop at this many features, whatever the criterion does.")
    ]
    NullModel: Annotated[bool | str, Option(False, FLAG, "Also try no features at all.")]
    Options: Annotated[
        Mapping[str, Any] | None,
        Option(
            None,
            STATSET,
            "Take Display, TolFun, TolTypeFun and UseParallel from this statset struct.",
        ),
    ]


class SequentialSelection(MaskResult):
    """The result of `sequentialfs`; it unpacks into ``tf, history``, and otherwise acts as ``tf``.

    A subscript or a loop could mean either, so these are refused: write ``result.tf[0]``.

    Attributes
    ----------
    tf, mask : ndarray of bool
        The selected features.
    history : Struct
        ``In`` has a row of the same kind for each step, and ``Crit`` its criterion.
    names : list of str
        The selected features' names.
    """

    _outputs = ("tf", "history")
    history: Struct
    PredictorNames: list[str]
    steps: list[str]

    @property
    def mask(self) -> np.ndarray:
        return self.tf

    @property
    def names(self) -> list[str]:
        return [self.PredictorNames[index] for index in np.flatnonzero(self.tf)]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the criterion by step.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> ml.sequentialfs(lambda X: X.sum(), ml.randn(5, 3), CV="none").plot().get_ylabel()
        'Criterion'
        """
        return plot_criterion_by_step(self.history.Crit, self.steps, ax)

    def _displayed(self) -> dict[str, Any]:
        return self._properties("tf", "names", "history")


@matlab_call()
def sequentialfs(
    fun: Callable[..., Any],
    X: Data,
    *data: Any,
    nargout: int | None = None,
    **options: Unpack[SequentialOptions],
) -> Any:
    """Select features one at a time; ties go to the lowest column.

    Parameters
    ----------
    fun : callable
        ``fun(Xtrain, ytrain, Xtest, ytest)`` gives the *summed* loss on the test rows.
    X : matrix or DataFrame
    *data : array_like
        The response, and any other variables with a row per observation.
    nargout : 1 or 2, optional
        Return plain outputs in place of the result.

    Returns
    -------
    SequentialSelection

    Examples
    --------
    >>> def squared_error(Xtrain, ytrain, Xtest, ytest):
    ...     return ((Xtest.sum(axis=1) - ytest) ** 2).sum()
    >>> X = ml.randn(40, 3)
    >>> tf, history = ml.sequentialfs(squared_error, X, X[:, 0] + X[:, 2], "cv", 5)
    >>> tf
    array([ True, False,  True])
    """
    variables = read_variables([X, *data])
    if variables[0].ndim == 1:
        variables[0] = np.asarray(variables[0])[:, None]
    if variables[0].ndim != 2 or 0 in variables[0].shape:
        raise DataError(f"X must be a matrix with data; got shape {variables[0].shape}.")
    names = column_names(X) if is_table(X) else numbered_names(variables[0].shape[1])
    search = _GreedySearch(FUNCTION.check("fun", fun), variables, names, options)
    with progress("sequentialfs", shown=search.settings.Display != "iter") as advance:
        while search.step():
            advance()
    return search_outputs(nargout, search.result())


class _GreedySearch:
    def __init__(
        self,
        fun: Callable[..., Any],
        variables: list[Any],
        names: list[str],
        options: Mapping[str, Any],
    ) -> None:
        self.names, self.settings = names, statset(options["Options"])
        self.is_forward = options["Direction"] == "forward"
        keep_in, keep_out = (
            np.isin(range(len(names)), chosen_columns(name, options[name], names))
            for name in ("KeepIn", "KeepOut")
        )
        if (keep_in & keep_out).any():
            raise OptionError(f"KeepIn and KeepOut both list column {_listed(keep_in & keep_out)}.")
        if keep_out.all():
            raise OptionError("KeepOut leaves no feature.")
        self.free = ~keep_in & ~keep_out
        self.mask = keep_in if self.is_forward else ~keep_out
        fewest, most = max(keep_in.sum(), 0 if options["NullModel"] else 1), (~keep_out).sum()
        self.is_count_fixed = options["NFeatures"] is not None
        self.last_count = most if self.is_forward else fewest
        if self.is_count_fixed:
            self.last_count = integer(fewest, most).check("NFeatures", options["NFeatures"])
        folds = _folds(options["CV"], len(variables[0]), options["MCReps"])
        self.criterion = functools.partial(_criterion, fun, variables, folds)
        self.masks: list[np.ndarray] = []
        self.values: list[float] = []
        self.steps: list[str] = []

        rule, fixed = ("can not be", keep_out) if self.is_forward else ("must be", keep_in)
        self._say(
            f"Start {options['Direction']} sequential feature selection:\n"
            f"Initial columns included:  {_listed(self.mask)}\n"
            f"Columns that {rule} included:  {_listed(fixed)}"
        )
        if self.mask.any() or options["NullModel"]:
            self._record(self.criterion(self.mask), "used initial columns", "start")

    def step(self) -> bool:
        """Make the best change, if one is left and worth making."""
        if self.mask.sum() == self.last_count:
            return False
        columns = np.flatnonzero(self.free & (self.mask != self.is_forward))
        trials = [self.mask ^ (np.arange(len(self.mask)) == column) for column in columns]
        tasks = [functools.partial(self.criterion, trial) for trial in trials]
        in_order = not self.settings.UseParallel
        values = run_tasks("Candidates", tasks, in_order=in_order)
        best = int(np.argmin(values))
        if self.values and not self.is_count_fixed and not self._is_worth(values[best]):
            return False
        self.mask, column = trials[best], columns[best]
        verb, sign = ("added", "+") if self.is_forward else ("removed", "-")
        self._record(values[best], f"{verb} column {column + 1}", f"{sign} {self.names[column]}")
        return True

    def result(self) -> SequentialSelection:
        if self.settings.Display in ("final", "iter"):
            print(f"Final columns included:  {_listed(self.mask)}")
        history = Struct(In=np.array(self.masks), Crit=np.array(self.values))
        return SequentialSelection(
            tf=self.mask, history=history, PredictorNames=self.names, steps=self.steps
        )

    def _is_worth(self, value: float) -> bool:
        previous, tolerance = self.values[-1], self.settings.TolFun
        if tolerance is None:
            tolerance = 1e-6 if self.is_forward else 0
        if self.settings.TolTypeFun != "abs" and math.isfinite(previous):
            tolerance *= abs(previous)
        return value < previous - tolerance if self.is_forward else value <= previous + tolerance

    def _record(self, value: float, action: str, label: str) -> None:
        self.masks.append(self.mask)
        self.values.append(value)
        self.steps.append(label)
        self._say(f"Step {len(self.values)}, {action}, criterion value {value:g}")

    def _say(self, text: str) -> None:
        if self.settings.Display == "iter":
            print(text)


def _listed(mask: np.ndarray) -> str:
    numbers = " ".join(str(index + 1) for index in np.flatnonzero(mask))
    return "all" if mask.all() else numbers or "none"


def _folds(cv: int | str | cvpartition, rows: int, repeats: int) -> list[Split]:
    if cv == "none":
        integer(1, 1).check("MCReps, where CV is 'none',", repeats)
        return []
    if not isinstance(cv, cvpartition):
        cv = cvpartition(rows, cv) if isinstance(cv, str) else cvpartition(rows, KFold=cv)
    return repeated_splits(cv, rows, repeats)


def _criterion(
    fun: Callable[..., Any], variables: list[Any], folds: list[Split], mask: np.ndarray
) -> float:
    X, *others = variables
    chosen = [X.iloc[:, mask] if is_table(X) else X[:, mask], *others]
    columns = f"columns {_listed(mask)}"

    def loss(*parts: Any) -> float:
        return one_number(fun(*parts), "Its result")

    if not folds:
        return float(on_fold(columns, loss, *(each.copy() for each in chosen)))
    summed = sum(on_fold(f"{fold.place}, {columns}", loss, *fold.parts(chosen)) for fold in folds)
    return float(summed / sum(np.count_nonzero(fold.test) for fold in folds))
