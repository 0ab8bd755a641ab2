"""``ncaLambdaSearch``: the usual double loop over Lambda and folds, in one call."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.notices import warn, warnings_once
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import Option, at_most_one, defaults, matlab_call
from mlcompat.core.rules import FUNCTION, NONNEGATIVE, choice, list_of
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import DataOptions, read_arguments
from mlcompat.data.arrays import Data
from mlcompat.data.classes import PriorOption
from mlcompat.data.dataset import Dataset
from mlcompat.data.labels import group, read_labels
from mlcompat.models.fitting import Job, draw_partition, fit_many
from mlcompat.models.scaling import StandardizeOption
from mlcompat.partitions.cvpartition import FOLD_COUNT, cvpartition
from mlcompat.partitions.splits import PARTITION, Split, splits
from mlcompat.plots.curves import plot_loss_by_lambda
from mlcompat.selection.nca.classification import (
    FeatureSelectionNCAClassification,
    NcaClassificationTemplate,
    is_empirical,
)
from mlcompat.selection.nca.diagnosis import loss_scale
from mlcompat.selection.nca.options import REGRESSION_LOSSES, EpsilonOption, PairLoss, SolverOptions
from mlcompat.selection.nca.problem import Problem, given_responses
from mlcompat.selection.nca.regression import FeatureSelectionNCARegression, NcaRegressionTemplate
from mlcompat.selection.nca.template import NcaTemplate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_FOLDS = 5
_MOST_GUESSED_CLASSES = 20
_TYPE = choice("regression", "classification")
_LOSS = choice(*REGRESSION_LOSSES, "classiferror") | FUNCTION


class LambdaSearchOptions(
    SolverOptions, EpsilonOption, PriorOption, StandardizeOption, DataOptions, total=False
):
    Lambda: Annotated[
        ArrayLike | None,
        Option(
            None,
            list_of(NONNEGATIVE),
            "Try these; by default 20 in even ratios from 0.1/n to 50/n, times the loss's scale.",
        ),
    ]
    KFold: Annotated[
        int | None,
        Option(None, FOLD_COUNT, "Use this many folds, by default 5; classes are stratified."),
    ]
    CVPartition: Annotated[cvpartition | None, Option(None, PARTITION, "Use these folds.")]
    Type: Annotated[
        str | None,
        Option(None, _TYPE, "By default text, logicals and a few whole numbers are classes."),
    ]
    LossFunction: Annotated[
        PairLoss | None, Option(None, _LOSS, "This scores a pair of rows, as in fsrnca or fscnca.")
    ]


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


@matlab_call(fill_defaults=False)
def ncaLambdaSearch(
    X: Data, Y: Data, *pairs: object, **options: Unpack[LambdaSearchOptions]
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
    given = {name: value for name, value in options.items() if value is not None}
    call = Struct(defaults(LambdaSearchOptions) | given)
    at_most_one(call, ("KFold", "CVPartition"))
    template = _template(given, _is_regression(X, Y, call))
    with warnings_once():
        data = template.read(X, Y, call)
        whole = template.weighted(data)
        if template.parameters(whole)["Solver"] == "lbfgs":
            # The smaller folds would choose it too. Saying so spares them the planning of draws.
            template = template.replace(Solver="lbfgs")
        grid = np.array(call.Lambda or _default_grid(template, whole))
        partition = call.CVPartition or draw_partition(data, {"KFold": call.KFold or _FOLDS})
        folds = splits(partition, len(data), data.rows_used)
        candidates = [template.replace(Lambda=penalty) for penalty in grid.tolist()]
        jobs = [Job(candidate, data, fold) for candidate in candidates for fold in folds]
        table = np.reshape(fit_many("ncaLambdaSearch", jobs, _test_loss), (len(grid), len(folds)))
        best = table.mean(axis=1).argmin()
        model = Job(candidates[best], data).fit()
    return NCALambdaSearch(
        Lambda=grid,
        Loss=table,
        MeanLoss=table.mean(axis=1),
        BestLambda=float(grid[best]),
        Model=model,
        Partition=partition,
    )


def _test_loss(job: Job) -> float:
    test = cast(Split, job.split).test
    return float(job.fit().loss(job.data.X[test], given_responses(job.data)[test]))


def _is_regression(X: Data, Y: Data, options: Struct) -> bool:
    if options["Type"]:
        return bool(options["Type"] == "regression")
    if isinstance(options["LossFunction"], str):
        return options["LossFunction"] in REGRESSION_LOSSES
    y = read_arguments(X, Y, options, read_labels).y
    if y.dtype.kind not in "iuf" or not is_empirical(options["Prior"]):
        return False
    levels = group(y).levels
    if len(levels) > min(_MOST_GUESSED_CLASSES, len(y) / 2) or (levels != levels.round()).any():
        return True
    if len(levels) > 2:
        warn(f"Y is taken as {len(levels)} classes; say Type='classification' or 'regression'.")
    return False


def _template(given: Mapping[str, Any], is_regression: bool) -> NcaTemplate:
    """Turn the search's options into an unfitted fsrnca or fscnca, as yet without a Lambda."""
    if is_regression and not is_empirical(given.get("Prior", "empirical")):
        raise OptionError("Prior does not go with this Type of search.")
    if not is_regression and "Epsilon" in given:
        raise OptionError("Epsilon does not go with this Type of search.")
    kind = NcaRegressionTemplate if is_regression else NcaClassificationTemplate
    return kind.of(given).replace(Lambda=None, LossFunction=given.get("LossFunction"))


def _default_grid(template: NcaTemplate, data: Dataset) -> np.ndarray:
    loss = template.options["LossFunction"]
    if data.classes is not None:
        scale = 1.0
    elif callable(loss):
        scale = loss_scale(Problem.of(data.matrix, data), template.parameters(data))
    else:
        scale = float(np.std(data.y, ddof=1)) ** (2 if loss == "mse" else 1)
    return np.geomspace(0.1, 50, 20) * (scale or 1) / len(data)
