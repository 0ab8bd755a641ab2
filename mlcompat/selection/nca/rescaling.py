"""The repair of fits to data in tiny units.

The default Lambda, tolerances and trial rates suit losses and distances of about 1. On much
smaller ones the penalty drives all weights to 0, or the solver stops before it has moved. The
remedy for both is to fit the same problem in natural units, and to convert the result back.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlcompat.core.notices import held_warnings
from mlcompat.core.repairs import report_repair
from mlcompat.core.structs import Struct
from mlcompat.selection.nca.diagnosis import has_collapsed, has_signal, loss_scale, spaced_rows
from mlcompat.selection.nca.problem import Parameters, Problem
from mlcompat.selection.nca.solving import Fit, is_stochastic, is_tuned

_SMALL = 0.5  # Above this product of the two units, other units would change little.
_TINY_LOSS = 1e-3  # A thousand times the default GradientTolerance.
_SMALLEST_LOSS = 1e-290  # Its reciprocal is still finite.
_CLEAR_GAIN = 0.05
_STOPPING_OPTIONS = {
    "lbfgs": {"GradientTolerance"},
    "sgd": {"StepTolerance", "NumTuningIterations"},
    "minibatch-lbfgs": {"GradientTolerance", "StepTolerance", "NumTuningIterations"},
}

Trainer = Callable[[Problem, Parameters], list[Fit]]


class Trained(NamedTuple):
    """A fit for each partition, and the parameters whose objective they minimize."""

    fits: list[Fit]
    parameters: Parameters

    @property
    def weights(self) -> np.ndarray:
        return np.mean([fit.weights for fit in self.fits], axis=0)


class Units(NamedTuple):
    """The sizes of a typical loss and a typical distance, by which a problem is divided."""

    loss: float
    distance: float = 1.0

    def divide(self, problem: Problem) -> Problem:
        points, weights = problem.points / self.distance, problem.weights / self.loss
        return problem._replace(points=points, weights=weights)

    def restore(self, fits: list[Fit], parameters: Parameters) -> Trained:
        """Express fits to a divided problem in the data's own units."""
        penalty = parameters["Lambda"] * self.loss * self.distance
        return Trained([self._restore(fit) for fit in fits], {**parameters, "Lambda": penalty})

    def _restore(self, fit: Fit) -> Fit:
        root = math.sqrt(self.distance)
        info = Struct(
            Iteration=fit.info.Iteration,
            Objective=fit.info.Objective * self.loss,
            UnregularizedObjective=fit.info.UnregularizedObjective * self.loss,
            Gradient=fit.info.Gradient * self.loss * root,
        )
        return Fit(fit.weights / root, info, fit.rate and fit.rate / self.loss / self.distance)


def in_natural_units(
    problem: Problem, first: Trained, given: frozenset[str], train_again: Trainer
) -> Trained | None:
    """Repair a fit that tiny units made useless; give None for any other.

    The options whose names are ``given`` are the user's choice, which no repair overrides.
    """
    parameters = first.parameters
    if parameters["FitMethod"] == "none" or is_stochastic(parameters) != is_tuned(parameters):
        return None
    if "Lambda" not in given and _has_collapsed(problem, first):
        return _after_collapse(problem, parameters, given, train_again)
    first_loss = abs(first.fits[0].info.UnregularizedObjective[0])
    if first_loss < _TINY_LOSS and not given & _STOPPING_OPTIONS[parameters["Solver"]]:
        return _after_early_stop(problem, first, train_again)
    return None


def _has_collapsed(problem: Problem, trained: Trained) -> bool:
    return has_collapsed(problem.points, trained.weights, trained.parameters["LengthScale"])


def _after_collapse(
    problem: Problem, parameters: Parameters, given: frozenset[str], train: Trainer
) -> Trained | None:
    loss = 1.0 if problem.is_classification else min(loss_scale(problem, parameters), 1.0)
    fixes_distance = {"LengthScale", "InitialFeatureWeights"} & given
    distance = 1.0 if fixes_distance else min(float(problem.points.std(axis=0).max()), 1.0)
    if not _SMALLEST_LOSS < loss * distance < _SMALL:
        return None
    second = _retrained(problem, parameters, Units(loss, distance), train)
    if second is None or _has_collapsed(problem, second):
        return None
    report_repair(
        f"The default Lambda, {parameters['Lambda']:.3g}, is too large for data in such small "
        "units and drove all weights to 0",
        f"the fit was done again with Lambda={second.parameters['Lambda']:.3g}",
    )
    return second


def _after_early_stop(problem: Problem, first: Trained, train: Trainer) -> Trained | None:
    parameters = first.parameters
    loss = loss_scale(problem, parameters)
    if not _SMALLEST_LOSS < loss < _TINY_LOSS or _has_collapsed(problem, first):
        return None
    scaled = {**parameters, "Lambda": parameters["Lambda"] / loss}
    second = _retrained(problem, scaled, Units(loss), train)
    if second is None:
        return None
    objective, rows = problem.objective(parameters), spaced_rows(len(problem.points))
    before, after = (objective(each.weights, None, rows) for each in (first, second))
    if after >= before - _CLEAR_GAIN * abs(before):
        return None
    report_repair(
        f"The loss is so small (about {loss:.0e}) that the solver stopped far from the minimum",
        "the fit was done again on a rescaled loss",
    )
    return second._replace(parameters=parameters)


def _retrained(
    problem: Problem, parameters: Parameters, units: Units, train: Trainer
) -> Trained | None:
    """Train in other units, unless the response is noise."""
    divided = units.divide(problem)
    if not has_signal(divided, parameters):
        return None
    with held_warnings():
        return units.restore(train(divided, {**parameters, "Verbose": 0}), parameters)
