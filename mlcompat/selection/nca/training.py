"""From options to fitted feature weights."""

from contextlib import nullcontext
from typing import Any

import numpy as np

from mlcompat.core.notices import held_warnings, warn, warnings_once
from mlcompat.core.repairs import repairs_are_on
from mlcompat.core.rules import integer
from mlcompat.data.arrays import flatten, require_length
from mlcompat.engines.nca.objective import Problem
from mlcompat.partitions.cvpartition import cvpartition
from mlcompat.selection.nca.overshoot import solve_and_check
from mlcompat.selection.nca.rescaling import Trained, in_natural_units
from mlcompat.selection.nca.solving import Fit, Parameters, is_stochastic, skip_solve
from mlcompat.stats.quantiles import quantile
from mlcompat.stats.stream import current_stream, stream_at

_MOST_ROWS_FOR_LBFGS = 1000


def resolve(options: Parameters, problem: Problem) -> dict[str, Any]:
    """Fill in the defaults that depend on the data, and check the options against it."""
    rows, width = problem.points.shape
    solver = options["Solver"] or ("lbfgs" if rows <= _MOST_ROWS_FOR_LBFGS else "sgd")
    fallbacks = {
        "Lambda": 1 / rows,
        "Solver": solver,
        "IterationLimit": 10000 if solver == "sgd" else 1000,
        "MiniBatchSize": min(10, rows),
        "NumPartitions": min(10, rows),
        "InitialFeatureWeights": np.ones(width),
    }
    if options.get("Epsilon", 0) is None:
        fallbacks["Epsilon"] = float(np.ptp(quantile(problem.targets, [0.25, 0.75]))) / 13.49
    resolved = dict(options) | {
        name: fallbacks[name] for name in fallbacks if options[name] is None
    }
    integer(1, rows).check("MiniBatchSize", resolved["MiniBatchSize"])
    integer(2, rows).check("NumPartitions", resolved["NumPartitions"])
    start = flatten(resolved["InitialFeatureWeights"], "InitialFeatureWeights")
    require_length(start, width, "InitialFeatureWeights", per="expanded predictor")
    return resolved | {"InitialFeatureWeights": start}


def train(problem: Problem, parameters: Parameters) -> Trained:
    """Fit as MATLAB does, and repair the result if it is useless."""
    draws = is_stochastic(parameters) or parameters["FitMethod"] == "average"
    origin = current_stream().position if draws else None

    def train_again(problem: Problem, parameters: Parameters) -> list[Fit]:
        with stream_at(origin) if origin else nullcontext():
            return _fit_parts(problem, parameters)

    with held_warnings() as warnings:
        trained = Trained(_fit_parts(problem, parameters), parameters)
    if repairs_are_on() and (repaired := in_natural_units(problem, trained, train_again)):
        return repaired
    with warnings_once():
        for message in warnings:
            warn(message)
    return trained


def skip_training(problem: Problem, parameters: Parameters) -> None:
    """Advance the stream as `train` does if no solver stops early."""
    for part in _draw_parts(problem, parameters):
        skip_solve(len(part.points), parameters)


def _fit_parts(problem: Problem, parameters: Parameters) -> list[Fit]:
    return [solve_and_check(part, parameters) for part in _draw_parts(problem, parameters)]


def _draw_parts(problem: Problem, parameters: Parameters) -> list[Problem]:
    if parameters["FitMethod"] != "average":
        return [problem]
    count = parameters["NumPartitions"]
    if 2 * count > len(problem.points):
        warn(f"With NumPartitions={count} some parts have one row, which teaches nothing.")
    partition = cvpartition(len(problem.points), KFold=count)
    return [problem.take(partition.test(fold + 1)) for fold in range(count)]
