"""What becomes of a stochastic fit whose learning rate was too high."""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.core.errors import FitError
from mlcompat.core.notices import warn
from mlcompat.core.repairs import repairs_are_on, report_repair
from mlcompat.selection.nca.diagnosis import has_signal, prediction_error, spaced_rows
from mlcompat.selection.nca.problem import Parameters, Problem
from mlcompat.selection.nca.solving import (
    Fit,
    is_stochastic,
    is_tuned,
    solve,
    tuning_rows,
)
from mlcompat.stats.stream import Position, current_stream, stream_at

_SMALL_SAMPLE = 500
_CLEAR_GAIN = 0.1
_DIVERGED = 100  # The objective rose by this many times its first value.
_RATE_DIVISORS = (4, 16, 64, 1e3, 1e5, 1e8, 1e16, 1e32)


class Change(NamedTuple):
    """The objective at the start and at the end of a fit."""

    before: float
    after: float

    @property
    def has_diverged(self) -> bool:
        return not self.after <= self.before + _DIVERGED * max(abs(self.before), 1)


def solve_and_check(problem: Problem, parameters: Parameters) -> Fit:
    """Solve, and do a tuned fit again at a lower rate if it overshot."""
    if not is_stochastic(parameters):
        return solve(problem, parameters)
    origin = current_stream().position
    fit = solve(problem, parameters)
    if not is_tuned(parameters):
        _report_given_rate(fit, _change(problem, parameters, fit))
    elif repairs_are_on() and _needs_lower_rate(problem, parameters, fit):
        fit = _at_lower_rate(problem, parameters, fit, origin)
    if not np.isfinite(fit.weights).all():
        raise FitError(
            f"The fit diverged at the learning rate {fit.rate:g}; scale the data down, "
            "lower Lambda, or use Solver='lbfgs'."
        )
    return fit


def _change(problem: Problem, parameters: Parameters, fit: Fit) -> Change:
    """Measure the objective at both ends of a fit, on a sample of the rows.

    Unless a small sample shows a clear gain, it grows to half as many rows as the fit visited.
    """
    objective, rows = problem.objective(parameters), len(problem.points)
    ends = np.array(parameters["InitialFeatureWeights"]), fit.weights
    visited = len(fit.info.Iteration) * parameters["MiniBatchSize"]
    for count in (_SMALL_SAMPLE, max(visited // 2, _SMALL_SAMPLE)):
        before, after = (objective(end, None, spaced_rows(rows, count)) for end in ends)
        if count >= rows or after < before - _CLEAR_GAIN * abs(before):
            break
    return Change(before, after if math.isfinite(after) else math.inf)


def _predicts_worse(problem: Problem, parameters: Parameters, fit: Fit) -> bool:
    """Tell whether the weights grew, and predict worse than the initial ones.

    Huge weights leave each row one neighbour. That can lower the mean loss over pairs, while
    the error of the averaged prediction rises.
    """
    start, length_scale = parameters["InitialFeatureWeights"], parameters["LengthScale"]
    if problem.is_classification or np.square(fit.weights).sum() <= np.square(start).sum():
        return False
    before, after = (prediction_error(problem, end, length_scale) for end in (start, fit.weights))
    return after > before


def _needs_lower_rate(problem: Problem, parameters: Parameters, fit: Fit) -> bool:
    change = _change(problem, parameters, fit)
    if change.after > change.before + abs(change.before):
        return True
    # Short of doubling the objective, a fit to noise may end worse by mere chance.
    is_worse = change.after > change.before or _predicts_worse(problem, parameters, fit)
    return is_worse and has_signal(problem, parameters)


def _at_lower_rate(problem: Problem, parameters: Parameters, fit: Fit, origin: Position) -> Fit:
    """Go through the same mini-batches at ever lower rates; keep ``fit`` if none does better."""
    for rate in np.divide(fit.rate or 0, _RATE_DIVISORS).tolist():
        with stream_at(origin):
            tuning_rows(len(problem.points), parameters)
            retry = solve(problem, {**parameters, "InitialLearningRate": rate, "Verbose": 0})
        change = _change(problem, parameters, retry)
        if change.after <= change.before and not _predicts_worse(problem, parameters, retry):
            report_repair(
                f"At the tuned learning rate {fit.rate:g} the fit ended worse than it began",
                f"it was done again at the lower rate {rate:g}",
            )
            return retry
    return fit


def _report_given_rate(fit: Fit, change: Change) -> None:
    story = (
        f"With InitialLearningRate={fit.rate:g} the objective went from {change.before:.4g} to "
        f"{change.after:.4g}; use a lower rate, or 'auto'."
    )
    if change.has_diverged:
        raise FitError(f"The fit diverged. {story}")
    if change.after > change.before:
        warn(f"The fit ended worse than it began. {story}")
