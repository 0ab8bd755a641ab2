"""The dual problem of each task, in the one form that the solver takes.

Two classes follow Cortes and Vapnik (1995), one class Schölkopf and others (2001), and regression
Vapnik (1995), with one unknown for each side of each row's tube.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import require_length
from mlcompat.engines.svm.kernel import Form, Kernel
from mlcompat.engines.svm.solver import Problem
from mlcompat.learners.svm.rows import TrainingRows
from mlcompat.learners.svm.scale import automatic_scale
from mlcompat.models.scaling import Scaling
from mlcompat.stats.moments import mean_and_deviation

_FORMS = {"linear": Form.LINEAR, "gaussian": Form.GAUSSIAN, "polynomial": Form.POLYNOMIAL}
_ROUNDING = 1e-9  # A box is a product of weights, so one that should be 1 may be just below.


class Dual(NamedTuple):
    rows: TrainingRows
    settings: Struct
    scaling: Scaling
    points: np.ndarray  # The rows after `scaling`, but not yet divided by the kernel's scale.
    kernel: Struct  # The model's KernelParameters.
    problem: Problem

    @classmethod
    def of(cls, rows: TrainingRows, settings: Struct) -> "Dual":
        """Pose the problem. A KernelScale of "auto" draws from the stream."""
        scaling = _standardizing(rows) if settings["Standardize"] else Scaling()
        points = scaling.apply(rows.X)
        if (scale := settings["KernelScale"]) == "auto":
            scale = automatic_scale(points, rows.y > 0 if rows.task == "two classes" else None)
        parameters = Struct(Function=settings["KernelFunction"], Scale=scale)
        if parameters["Function"] == "polynomial":
            parameters["Order"] = settings["PolynomialOrder"]
        kernel = kernel_of(parameters, settings["KernelOffset"])
        problem = Problem(divided(points, scale), kernel, *_unknowns(rows, settings))
        return cls(rows, settings, scaling, points, parameters, problem)

    def start(self) -> np.ndarray:
        """Give the first values of the unknowns."""
        if (given := self.settings["Alpha"]) is not None:
            return self._given_start(given.ravel())
        if self.rows.task == "one class":
            return self.settings["Nu"] * self.problem.boxes
        return np.zeros(len(self.problem.signs))

    def coefficients(self, alpha: np.ndarray) -> np.ndarray:
        """Give each row's signed share in the decision function."""
        signed, count = self.problem.signs * alpha, len(self.points)
        return signed if len(signed) == count else signed[:count] + signed[count:]

    def only_sign(self) -> float:
        """Give the sign of a class that has no rival, as may happen in a fold, and else 0."""
        if self.rows.task != "two classes":
            return 0.0
        signs = self.problem.signs[self.problem.boxes > 0]
        return float(signs[0]) if signs.min() == signs.max() else 0.0

    def without(self, dropped: np.ndarray) -> "Dual":
        """Close the boxes of some rows, which then have no say in the solution."""
        boxes = self.problem.boxes.reshape(-1, len(self.points)).copy()
        boxes[:, dropped] = 0
        return self._replace(problem=self.problem._replace(boxes=boxes.ravel()))

    def balanced(self, alpha: np.ndarray) -> np.ndarray:
        """Shrink the heavier side, since SMO keeps whatever difference it starts with."""
        if self.settings["Solver"] == "ISDA":
            return alpha
        sides = (self.problem.signs > 0).astype(int)
        totals = np.bincount(sides, alpha, 2)
        return alpha * (totals.min() / np.where(totals > 0, totals, 1))[sides]

    def _given_start(self, alpha: np.ndarray) -> np.ndarray:
        require_length(alpha, len(self.rows.mask), "Alpha")
        alpha, boxes, task = alpha[self.rows.mask], self.problem.boxes, self.rows.task
        if task == "regression":
            alpha = np.maximum(np.concatenate([alpha, -alpha]), 0)
        elif task == "one class":
            if not alpha.sum() > 0:
                raise OptionError("With one class, Alpha must have a sum above 0.")
            alpha = alpha * (self.settings["Nu"] * len(alpha) / alpha.sum())
        if (is_outside := (alpha < 0) | (alpha > boxes * (1 + _ROUNDING))).any():
            first = is_outside.argmax()
            raise OptionError(
                f"Alpha must lie within each row's box constraint; got {alpha[first]:g} where the "
                f"box is from 0 to {boxes[first]:g}."
            )
        alpha = np.minimum(alpha, boxes)
        return alpha if task == "one class" else self.balanced(alpha)


def kernel_of(parameters: Struct, offset: float = 0.0) -> Kernel:
    """Translate KernelParameters for the engine."""
    function = parameters["Function"]
    form = functools.partial(_users_kernel, function) if callable(function) else _FORMS[function]
    return Kernel(form, int(parameters.get("Order", 1)), offset)


def _users_kernel(function: Callable[..., np.ndarray], U: np.ndarray, V: np.ndarray) -> np.ndarray:
    try:
        return function(U, V)
    except TypeError as error:
        raise OptionError(f"KernelFunction is called as G(U, V); it failed: {error}") from error


def divided(points: np.ndarray, scale: float) -> np.ndarray:
    with np.errstate(over="ignore"):  # The solver and the predictions report it.
        return points if scale == 1 else points / scale


def _standardizing(rows: TrainingRows) -> Scaling:
    """Unlike other learners, an SVM reports a Sigma of 0 for a constant column."""
    mean, deviation = mean_and_deviation(rows.X, rows.weights)
    return Scaling(np.where(rows.is_dummy, 0, mean), np.where(rows.is_dummy, 1, deviation))


def _unknowns(rows: TrainingRows, settings: Struct) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each unknown's sign, linear term and box."""
    y, count = rows.y, len(rows.y)
    boxes = np.where(rows.weights > 0, count * settings["BoxConstraint"], 0) * rows.weights
    if rows.task == "regression":
        linear = settings["Epsilon"] + np.concatenate([-y, y])
        return np.repeat([1.0, -1.0], count), linear, np.tile(boxes, 2)
    return y, np.full(count, 0.0 if rows.task == "one class" else -1.0), boxes
