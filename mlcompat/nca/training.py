"""From options to fitted feature weights."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.errors import warn
from mlcompat.core.objects import Struct
from mlcompat.core.progress import progress
from mlcompat.core.rules import integer
from mlcompat.data.arrays import flatten, require_length
from mlcompat.nca.objective import NcaObjective, Problem
from mlcompat.solvers import logs, stochastic
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings
from mlcompat.stats.quantiles import quantile
from mlcompat.validation.partition import cvpartition

_MOST_ROWS_FOR_LBFGS = 1000


class Fit(NamedTuple):
    weights: np.ndarray
    info: Struct
    rate: float | None = None


def resolve(options: Mapping[str, Any], problem: Problem) -> dict[str, Any]:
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


def plan(problem: Problem, parameters: Mapping[str, Any]) -> Callable[[], list[Fit]]:
    """Draw a fit's random numbers now, and give the rest as a task: one `Fit` per partition."""
    parts = [problem]
    if parameters["FitMethod"] == "average":
        count = parameters["NumPartitions"]
        if 2 * count > len(problem.points):
            warn(f"With NumPartitions={count} some parts have one row, which teaches nothing.")
        partition = cvpartition(len(problem.points), KFold=count)
        parts = [problem.take(partition.test(fold + 1)) for fold in range(count)]
    tasks = [_plan_part(part, parameters) for part in parts]
    return functools.partial(_run_all, tasks)


def _run_all(tasks: list[Callable[[], Fit]]) -> list[Fit]:
    return [task() for task in tasks]


def _plan_part(problem: Problem, parameters: Mapping[str, Any]) -> Callable[[], Fit]:
    if parameters["FitMethod"] == "none":
        return functools.partial(_fit, parameters["InitialFeatureWeights"], [], [], [], 0)
    if parameters["Solver"] == "lbfgs":
        return functools.partial(_fit_by_lbfgs, problem, parameters)
    per_batch = _lbfgs_settings(parameters, parameters["MiniBatchLBFGSIterations"])
    schedule = stochastic.Schedule(
        rate=parameters["InitialLearningRate"],
        batch_size=min(parameters["MiniBatchSize"], len(problem.points)),
        pass_limit=parameters["PassLimit"],
        iteration_limit=parameters["IterationLimit"],
        step_tolerance=parameters["StepTolerance"],
        tuning_trials=parameters["NumTuningIterations"],
        tuning_rows=parameters["TuningSubsetSize"],
        per_batch=None if parameters["Solver"] == "sgd" else per_batch,
    )
    draws = stochastic.draw(schedule, len(problem.points))
    return functools.partial(_fit_by_batches, problem, parameters, schedule, draws)


def _lbfgs_settings(parameters: Mapping[str, Any], iteration_limit: int) -> Settings:
    return Settings(
        iteration_limit=iteration_limit,
        history=parameters["HessianHistorySize"],
        gradient_tolerance=parameters["GradientTolerance"],
        step_tolerance=parameters["StepTolerance"],
        initial_step=parameters["InitialStepSize"],
        line_search=parameters["LineSearchMethod"],
        trial_limit=parameters["MaxLineSearchIterations"],
    )


def _fit_by_lbfgs(problem: Problem, parameters: Mapping[str, Any]) -> Fit:
    settings = _lbfgs_settings(parameters, parameters["IterationLimit"])
    solver = QuasiNewton(parameters["InitialFeatureWeights"], settings)
    values, squared_norms = [], []
    with progress("L-BFGS iterations", shown=not parameters["Verbose"]) as advance:
        for state in solver.minimize(NcaObjective(problem, parameters)):
            values.append(state["value"])
            squared_norms.append(np.square(solver.point).sum())
            advance()
            if parameters["Verbose"]:
                logs.print_lbfgs_iteration(state, settings)
    if parameters["Verbose"]:
        logs.print_lbfgs_exit(solver.state)
    if solver.never_moved:
        warn(
            "The line search found no step, so the feature weights are still the initial ones. "
            "Try Standardize=True, or a larger MaxLineSearchIterations."
        )
    return _fit(solver.point, solver.gradient, values, squared_norms, parameters["Lambda"])


def _fit_by_batches(
    problem: Problem,
    parameters: Mapping[str, Any],
    schedule: stochastic.Schedule,
    draws: stochastic.Draws,
) -> Fit:
    objective, start = NcaObjective(problem, parameters), parameters["InitialFeatureWeights"]
    log = logs.StochasticLog(parameters["Verbose"], parameters["NumPrint"])
    solver = stochastic.StochasticSolver(
        objective, len(problem.points), start, schedule, draws, log
    )
    end = solver.minimize()
    fit = _fit(end.point, end.gradient, end.values, end.squared_norms, parameters["Lambda"])
    return fit._replace(rate=end.rate)


def _fit(point: Any, gradient: Any, values: Any, squared_norms: Any, penalty: float) -> Fit:
    info = Struct(
        Iteration=np.arange(len(values)),
        Objective=np.array(values),
        UnregularizedObjective=np.array(values) - penalty * np.array(squared_norms),
        Gradient=np.array(gradient),
    )
    return Fit(np.abs(point), info)
