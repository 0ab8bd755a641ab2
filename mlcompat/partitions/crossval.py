"""The function form of ``crossval``, for any Python callable."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, FoldError, OptionError
from mlcompat.core.options import Option, at_most_one, matlab_call
from mlcompat.core.rules import COUNT, FUNCTION, choice, instance
from mlcompat.data.arrays import as_array, is_series, is_table, real_vector, require_length
from mlcompat.data.labels import MISSING, codes_among, group, is_categorical, read_labels
from mlcompat.data.tables import require_same_order
from mlcompat.partitions.callbacks import on_fold, stack_rows
from mlcompat.partitions.cvpartition import cvpartition
from mlcompat.partitions.splits import (
    PARTITION,
    Split,
    SplitOptions,
    partition_for,
    repeated_splits,
)
from mlcompat.partitions.statset import STATSET, statset
from mlcompat.tasks.runner import run_tasks

_CRITERION = choice("mse", "mcr") | FUNCTION


class FunctionOptions(SplitOptions, total=False):
    Predfun: Annotated[
        Callable[..., Any] | None,
        Option(None, FUNCTION, "For 'mse' and 'mcr': f(Xtrain, ytrain, Xtest) gives predictions."),
    ]
    Partition: Annotated[cvpartition | None, Option(None, PARTITION, "Use these folds.")]
    Stratify: Annotated[
        ArrayLike | None,
        Option(
            None,
            instance(Collection, "a label per row"),
            "Share these classes evenly among the folds.",
        ),
    ]
    MCReps: Annotated[int, Option(1, COUNT, "Repeat on this many random partitions.")]
    Options: Annotated[
        Mapping[str, Any] | None,
        Option(None, STATSET, "Take UseParallel from this statset struct."),
    ]


def read_variables(variables: Sequence[Any]) -> list[Any]:
    """Make each variable indexable by a mask of rows, keeping its type for the user's function."""
    if not variables:
        raise OptionError("The data is missing: give at least one variable after the function.")
    read = []
    for position, variable in enumerate(variables, 1):
        name = f"Data argument {position}"
        require_same_order(variables[0], variable, name)
        if not (is_table(variable) or is_series(variable) or is_categorical(variable)):
            variable = np.atleast_1d(as_array(variable, name))
            variable = variable[0] if variable.shape == (1, variable.size) else variable
        read.append(variable)
        require_length(variable, len(read[0]), name, per="row of the first")
    return read


@matlab_call()
def crossval(fun: str | Callable[..., Any], *data: Any, **options: Unpack[FunctionOptions]) -> Any:
    """Cross-validate any Python callable, in 10 folds unless an option says otherwise.

    Given a model in place of ``fun``, ``crossval`` calls the model's own method.

    Parameters
    ----------
    fun : "mse", "mcr" or callable
        With a name, the last variable is the response and ``Predfun`` predicts it. A callable gets
        the training part of each variable, then the test part of each.
    *data : array_like or DataFrame
        Variables with one row per observation.

    Returns
    -------
    float or ndarray
        The error per test row, or the callable's results with a row per fold.

    Examples
    --------
    >>> x = np.arange(20.0)
    >>> ml.crossval("mse", x, 2 * x, Predfun=lambda Xtrain, ytrain, Xtest: 2 * Xtest + 3)
    9.0
    """
    fun, variables = _CRITERION.check("fun", fun), read_variables(data)
    predict, rows = options["Predfun"], len(variables[0])
    if callable(fun) == (predict is not None) or (predict and len(variables) < 2):
        raise OptionError(
            "'mse' and 'mcr' need Predfun, predictors and a response. "
            "A function in their place takes no Predfun."
        )
    at_most_one(options, ("Stratify", "Partition"))
    strata: Any = options["Stratify"]
    if strata is not None:
        require_length(read_labels(strata, "Stratify"), rows, "Stratify")
    partition = partition_for(options, rows if strata is None else strata)
    folds = repeated_splits(partition, rows, options["MCReps"])
    work = (
        functools.partial(_apply, fun)
        if predict is None
        else functools.partial(_error, fun, predict)
    )

    tasks = [functools.partial(on_fold, fold.place, work, fold, variables) for fold in folds]
    results = run_tasks("crossval", tasks, in_order=not statset(options["Options"]).UseParallel)
    if predict is None:
        return stack_rows(results, [fold.place for fold in folds])
    return float(sum(results) / sum(fold.test.sum() for fold in folds))


def _apply(function: Callable[..., Any], fold: Split, variables: list[Any]) -> Any:
    return function(*fold.parts(variables))


def _error(criterion: str, predict: Callable[..., Any], fold: Split, variables: list[Any]) -> float:
    """Sum the squared errors, or count the wrong labels, on one fold."""
    *inputs, truth = fold.parts(variables)
    read = real_vector if criterion == "mse" else read_labels
    truth, predictions = read(truth, "y"), read(predict(*inputs), "The result of Predfun")
    require_length(predictions, len(truth), "The result of Predfun", per="test row")
    if criterion == "mse":
        with np.errstate(all="ignore"):
            summed = float(np.square(truth - predictions).sum())
        if not np.isfinite(summed):
            raise FoldError(
                "y or the result of Predfun holds NaN, Inf or values too large to square."
            )
        return summed
    codes, classes = group(truth)
    if (codes == MISSING).any():
        raise DataError("y has missing labels.")
    return float((codes_among(classes, predictions, "The result of Predfun") != codes).sum())
