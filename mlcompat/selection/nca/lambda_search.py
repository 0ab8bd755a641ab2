"""``ncaLambdaSearch``: the usual double loop over Lambda and folds, in one call."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.notices import warn, warnings_once
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import Option, at_most_one, matlab_call
from mlcompat.core.rules import FUNCTION, NONNEGATIVE, choice, list_of
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import DataOptions, Dataset, read_dataset
from mlcompat.data.labels import group, read_labels
from mlcompat.engines.nca.objective import Problem
from mlcompat.partitions.cvpartition import FOLD_COUNT, cvpartition
from mlcompat.partitions.splits import PARTITION, splits
from mlcompat.plots.curves import plot_loss_by_lambda
from mlcompat.selection.nca import training
from mlcompat.selection.nca.classification import FeatureSelectionNCAClassification
from mlcompat.selection.nca.diagnosis import loss_scale
from mlcompat.selection.nca.model import NcaModel
from mlcompat.selection.nca.options import (
    REGRESSION_LOSSES,
    EpsilonOption,
    PairLoss,
    PriorOption,
    SolverOptions,
)
from mlcompat.selection.nca.regression import FeatureSelectionNCARegression
from mlcompat.tasks.runner import run_tasks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_MOST_GUESSED_CLASSES = 20
_TYPE = choice("regression", "classification")
_LOSS = choice(*REGRESSION_LOSSES, "classiferror") | FUNCTION


class SearchOptions(SolverOptions, EpsilonOption, PriorOption, DataOptions, total=False):
    Lambda: Annotated[
        ArrayLike | None,
        Option(
            None,
            list_of(NONNEGATIVE),
            "The grid; 20 values in even ratios from 0.1/n to 50/n, times the scale of the loss.",
        ),
    ]
    KFold: Annotated[
        int | None, Option(None, FOLD_COUNT, "5 by default; stratified for classification.")
    ]
    CVPartition: Annotated[cvpartition | None, Option(None, PARTITION, "Folds of your own.")]
    Type: Annotated[
        str | None,
        Option(None, _TYPE, "By default text, logicals and a few whole numbers are classes."),
    ]
    LossFunction: Annotated[PairLoss | None, Option(None, _LOSS, "As for fsrnca or fscnca.")]


class NCALambdaSearch(MatlabObject):
    """The result of `ncaLambdaSearch`.

    Attributes
    ----------
    Lambda : ndarray
    Loss : ndarray
        The test loss ("mse" or "classiferror"), with a row per Lambda and a column per fold.
    MeanLoss : ndarray
    BestLambda : float
        The first with the lowest mean loss.
    Model : model
        Fitted on all rows at BestLambda.
    Partition : cvpartition
    """

    Lambda: np.ndarray
    Loss: np.ndarray
    MeanLoss: np.ndarray
    BestLambda: float
    Model: FeatureSelectionNCARegression | FeatureSelectionNCAClassification
    Partition: cvpartition

    @property
    def Table(self) -> "pd.DataFrame":
        """The losses as a DataFrame, with a row per Lambda."""
        import pandas as pd

        folds = {f"Fold{fold}": losses for fold, losses in enumerate(self.Loss.T, 1)}
        return pd.DataFrame({"Lambda": self.Lambda, "MeanLoss": self.MeanLoss} | folds)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the cross-validated loss against Lambda.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> X = ml.rand(30, 2)
        >>> ml.ncaLambdaSearch(X, X[:, 0], Lambda=[0.01, 0.1]).plot().get_xlabel()
        'Lambda'
        """
        is_regression = isinstance(self.Model, FeatureSelectionNCARegression)
        label = "Mean squared error" if is_regression else "Classification error"
        return plot_loss_by_lambda(self.Lambda, self.Loss, label, ax)


class _Fold(NamedTuple):
    unfitted: NcaModel
    problem: Problem
    parameters: dict[str, Any]
    test: Dataset

    @classmethod
    def of(cls, unfitted: NcaModel, test: Dataset) -> "_Fold":
        problem = unfitted._problem()
        return cls(unfitted, problem, training.resolve(unfitted.ModelParameters, problem), test)

    def loss(self, penalty: float) -> float:
        model: Any = self.unfitted._fitted(self.problem, self.parameters | {"Lambda": penalty})
        return float(model.loss(self.test.X, self.test.y))

    def skip(self) -> None:
        training.skip_training(self.problem, self.parameters)


@matlab_call(lists_given=True)
def ncaLambdaSearch(
    X: Data, Y: Data, *pairs: Any, **options: Unpack[SearchOptions]
) -> NCALambdaSearch:
    """Choose Lambda for `fsrnca` or `fscnca` by cross-validation, on all cores.

    The losses are those of drawing a partition and then looping over Lambda, and within it over
    the folds. MATLAB has no such function.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        As for `fsrnca` and `fscnca`.

    Returns
    -------
    NCALambdaSearch

    Examples
    --------
    >>> X = ml.rand(60, 4)
    >>> search = ml.ncaLambdaSearch(X, 5 * X[:, 2], Lambda=[0.001, 10])
    >>> search.BestLambda, search.Loss.shape
    (0.001, (2, 5))
    """
    at_most_one(options, ("KFold", "CVPartition"))
    is_regression = _is_regression(X, Y, options)
    kind = FeatureSelectionNCARegression if is_regression else FeatureSelectionNCAClassification
    fit_options = _fit_options(options, is_regression)
    data = kind._usable_rows(X, Y, fit_options)
    whole = kind._unfitted(data, fit_options)
    grid = np.array(options["Lambda"] or _default_grid(whole))
    rows = len(data) if is_regression else data.y
    partition = options["CVPartition"] or cvpartition(rows, KFold=options["KFold"] or 5)

    folds = [
        _Fold.of(kind._unfitted(data.take(split.train), fit_options), data.take(split.test))
        for split in splits(partition, len(data), data.rows_used)
    ]
    tasks = [partial(fold.loss, penalty) for penalty in grid.tolist() for fold in folds]
    skips = [fold.skip for fold in folds] * len(grid)
    with warnings_once():
        losses = run_tasks("ncaLambdaSearch", tasks, skips, verbose=bool(options["Verbose"]))
        table = np.reshape(losses, (len(grid), len(folds)))
        best = float(grid[table.mean(axis=1).argmin()])
        model = whole.refit(Lambda=best)
    return NCALambdaSearch(
        Lambda=grid,
        Loss=table,
        MeanLoss=table.mean(axis=1),
        BestLambda=best,
        Model=model,
        Partition=partition,
    )


def _is_regression(X: Data, Y: Data, options: SearchOptions) -> bool:
    if options["Type"]:
        return options["Type"] == "regression"
    if isinstance(options["LossFunction"], str):
        return options["LossFunction"] in REGRESSION_LOSSES
    y = read_dataset(X, Y, options, read_labels).y
    if y.dtype.kind not in "iuf" or options["Prior"] != "empirical":
        return False
    levels = group(y).levels
    if len(levels) > min(_MOST_GUESSED_CLASSES, len(y) / 2) or (levels != levels.round()).any():
        return True
    if len(levels) > 2:
        warn(f"Y is taken as {len(levels)} classes; say Type='classification' or 'regression'.")
    return False


def _fit_options(options: SearchOptions, is_regression: bool) -> dict[str, Any]:
    """Turn the search's options into those of fsrnca or fscnca."""
    losses = REGRESSION_LOSSES if is_regression else ("classiferror",)
    loss = (choice(*losses) | FUNCTION).check("LossFunction", options["LossFunction"] or losses[0])
    foreign, unset = ("Prior", "empirical") if is_regression else ("Epsilon", None)
    if options.get(foreign) != unset:
        raise OptionError(f"{foreign} does not go with this Type of search.")
    dropped = (foreign, "KFold", "CVPartition", "Type")
    kept: dict[str, Any] = {name: value for name, value in options.items() if name not in dropped}
    given = [name for name in kept["GivenOptions"] if name in kept]
    return kept | {"Lambda": None, "LossFunction": loss, "GivenOptions": sorted({*given, "Lambda"})}


def _default_grid(unfitted: NcaModel) -> np.ndarray:
    problem, loss = unfitted._problem(), unfitted.ModelParameters.LossFunction
    if problem.is_classification:
        scale = 1.0
    elif callable(loss):
        scale = loss_scale(problem, training.resolve(unfitted.ModelParameters, problem))
    else:
        scale = float(np.std(problem.targets, ddof=1)) ** (2 if loss == "mse" else 1)
    return np.geomspace(0.1, 50, 20) * (scale or 1) / len(problem.points)
