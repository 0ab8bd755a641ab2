"""The defaults that depend on the task, on the response or on other options."""

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.structs import ReadOnlyStruct, Struct
from mlcompat.learners.svm.rows import Task, TrainingRows
from mlcompat.stats.quantiles import quantile

_TOLERANCE = 1e-3
_EXACT_TOLERANCE = 1e-9


def settings_for(options: Struct, rows: TrainingRows) -> Struct:
    """Give the options with every default filled in, but for a KernelScale of "auto"."""
    is_one_class = rows.task == "one class"
    kernel = options["KernelFunction"] or ("gaussian" if is_one_class else "linear")
    kernel = "gaussian" if kernel == "rbf" else kernel
    drops_outliers = options["OutlierFraction"] > 0 and not is_one_class
    solver = options["Solver"] or ("ISDA" if drops_outliers else "SMO")
    usual = {"BoxConstraint": 1.0, "KernelOffset": 0.1 if solver == "ISDA" else 0.0}
    usual |= _tolerances(rows.task, solver)
    if rows.task == "regression":
        iqr = interquartile_range(rows.y)
        usual["Epsilon"] = iqr / 13.49 or 0.1
        if kernel == "gaussian":
            usual["BoxConstraint"] = iqr / 1.349 or 1.0
    unset = {name: value for name, value in usual.items() if options[name] is None}
    settings = ReadOnlyStruct(options | unset, KernelFunction=kernel, Solver=solver)
    if is_one_class:
        _check_one_class(settings)
    return settings


def interquartile_range(values: np.ndarray) -> float:
    low, high = quantile(values, [0.25, 0.75])
    return float(high - low)


def _tolerances(task: Task, solver: str) -> dict[str, float]:
    tolerances = {"DeltaGradientTolerance": 0.0, "GapTolerance": 0.0, "KKTTolerance": 0.0}
    if solver == "L1QP":
        return tolerances | {"DeltaGradientTolerance": _EXACT_TOLERANCE}
    if task == "regression":
        return tolerances | {"GapTolerance": _TOLERANCE}
    name = "KKTTolerance" if solver == "ISDA" else "DeltaGradientTolerance"
    return tolerances | {name: _TOLERANCE}


def _check_one_class(settings: Struct) -> None:
    if settings.BoxConstraint != 1:
        raise OptionError(
            f"BoxConstraint must be 1 when Y has only one class; got {settings.BoxConstraint:g}. "
            "Use Nu or OutlierFraction instead."
        )
    if settings.Solver == "ISDA":
        raise OptionError("Solver must be 'SMO' or 'L1QP' when Y has only one class; got 'ISDA'.")
