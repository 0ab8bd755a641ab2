"""One run of a solver on NCA's objective, along MATLAB's path."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import FitError
from mlcompat.core.notices import warn
from mlcompat.core.progress import progress
from mlcompat.core.structs import Struct
from mlcompat.selection.nca.problem import Parameters, Problem
from mlcompat.solvers import logs
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings
from mlcompat.solvers.stochastic import Schedule, StochasticSolver, skip_descent
from mlcompat.solvers.tuning import Tuning, TuningRows, draw_tuning_rows, tune_rate
from mlcompat.stats.stream import current_stream


class Fit(NamedTuple):
    """The feature weights, MATLAB's FitInfo, and a stochastic solver's first learning rate."""

    weights: np.ndarray
    info: Struct
    rate: float | None = None


def is_stochastic(parameters: Parameters) -> bool:
    return bool(parameters["FitMethod"] != "none" and parameters["Solver"] != "lbfgs")


def is_tuned(parameters: Parameters) -> bool:
    return is_stochastic(parameters) and parameters["InitialLearningRate"] == "auto"


def solve(problem: Problem, parameters: Parameters) -> Fit:
    """Fit all rows of a problem. The stochastic solvers draw from the stream as they go."""
    if parameters["FitMethod"] == "none":
        return _as_fit(parameters["InitialFeatureWeights"], [], [], [], 0)
    return (_by_batches if is_stochastic(parameters) else _by_lbfgs)(problem, parameters)


def skip_solve(rows: int, parameters: Parameters) -> None:
    """Advance the stream as `solve` does if it runs to its limit."""
    if is_tuned(parameters):
        tuning_rows(rows, parameters)
    if is_stochastic(parameters):
        skip_descent(_schedule(rows, parameters), current_stream())


def tuning_rows(rows: int, parameters: Parameters) -> TuningRows:
    """Make all the draws that come before a tuned fit's first epoch."""
    tuning = Tuning(parameters["NumTuningIterations"], parameters["TuningSubsetSize"])
    return draw_tuning_rows(tuning, rows, current_stream())


def _lbfgs_settings(parameters: Parameters, iteration_limit: int) -> Settings:
    return Settings(
        iteration_limit=iteration_limit,
        history=parameters["HessianHistorySize"],
        gradient_tolerance=parameters["GradientTolerance"],
        step_tolerance=parameters["StepTolerance"],
        initial_step=parameters["InitialStepSize"],
        line_search=parameters["LineSearchMethod"],
        trial_limit=parameters["MaxLineSearchIterations"],
    )


def _schedule(rows: int, parameters: Parameters) -> Schedule:
    proximal = None
    if parameters["Solver"] == "minibatch-lbfgs":
        settings = _lbfgs_settings(parameters, parameters["MiniBatchLBFGSIterations"])
        # MATLAB sizes every update's first step by the initial weights, not the current ones.
        solver = QuasiNewton(parameters["InitialFeatureWeights"], settings)
        proximal = settings._replace(initial_step=solver.state["initial_step"])
    return Schedule(
        rows=rows,
        batch_size=min(parameters["MiniBatchSize"], rows),
        epoch_limit=parameters["PassLimit"],
        iteration_limit=parameters["IterationLimit"],
        step_tolerance=parameters["StepTolerance"],
        proximal=proximal,
    )


def _by_lbfgs(problem: Problem, parameters: Parameters) -> Fit:
    settings = _lbfgs_settings(parameters, parameters["IterationLimit"])
    solver = QuasiNewton(parameters["InitialFeatureWeights"], settings)
    values, squared_norms = [], []
    with progress("L-BFGS iterations", shown=not parameters["Verbose"]) as advance:
        for state in solver.minimize(problem.objective(parameters)):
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
    return _as_fit(solver.point, solver.gradient, values, squared_norms, parameters["Lambda"])


@np.errstate(all="ignore")  # The caller judges a descent that overflowed.
def _by_batches(problem: Problem, parameters: Parameters) -> Fit:
    rows, start = len(problem.points), parameters["InitialFeatureWeights"]
    solver = StochasticSolver(problem.objective(parameters), start, _schedule(rows, parameters))
    log = logs.StochasticLog(parameters["Verbose"], parameters["NumPrint"])
    rate = parameters["InitialLearningRate"]
    if is_tuned(parameters):
        rate = tune_rate(solver, tuning_rows(rows, parameters), log)
    end = solver.minimize(rate, current_stream(), log)
    if not np.isfinite(end.values[0]):
        raise FitError("The objective is not finite at the start; scale the data down.")
    fit = _as_fit(end.point, end.gradient, end.values, end.squared_norms, parameters["Lambda"])
    return fit._replace(rate=rate)


def _as_fit(
    point: np.ndarray,
    gradient: ArrayLike,
    values: ArrayLike,
    squared_norms: ArrayLike,
    penalty: float,
) -> Fit:
    info = Struct(
        Iteration=np.arange(np.size(values)),
        Objective=np.array(values),
        UnregularizedObjective=np.array(values) - penalty * np.array(squared_norms),
        Gradient=np.array(gradient),
    )
    return Fit(np.abs(point), info)
