"""Training a network on plain arrays, as MATLAB does or on rescaled data."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mlcompat.core.progress import progress
from mlcompat.core.structs import Struct
from mlcompat.engines.network import rescaling
from mlcompat.engines.network.losses import WeightedRows
from mlcompat.engines.network.network import Network
from mlcompat.engines.network.objective import NetworkObjective
from mlcompat.engines.network.rescaling import Rescaling
from mlcompat.learners.network.goals import Goal
from mlcompat.learners.network.history import Monitor
from mlcompat.solvers import kernels
from mlcompat.solvers.quasi_newton import Objective, QuasiNewton, Settings

_LBFGS_PAIRS = 10
_STOP_OPTIONS = {
    kernels.SMALL_GRADIENT: "GradientTolerance",
    kernels.SMALL_STEP: "StepTolerance",
    kernels.SMALL_LOSS: "LossTolerance",
    kernels.LIMIT: "IterationLimit",
}
_TRIAL_STAGES = (4, 8, 16, 32, 64, 128)  # Iterations.


class NetworkFit(NamedTuple):
    point: np.ndarray
    report: Struct
    stopped_by: str | None  # The name of the option, if one did.
    never_moved: bool


class NetworkProblem(NamedTuple):
    network: Network
    goal: Goal
    start: np.ndarray
    rows: WeightedRows
    validation: WeightedRows | None
    options: Struct
    given: Collection[str]  # The names of the options that the user chose.

    def solve(self, scaling: Rescaling | None = None) -> NetworkFit:
        """Train from the start. With a scaling, the solver alone sees standardized data."""
        options, unit = self.options, self._loss_unit(scaling)
        settings = self._settings()._replace(loss_tolerance=self._loss_tolerance(scaling))
        solver = QuasiNewton(self.start, settings)

        def validate(point: np.ndarray) -> float:
            assert self.validation is not None
            return self.loss(self._unscaled(point, scaling), self.validation)

        monitor = Monitor(options, validate if self.validation else None, unit)
        if scaling and options["Lambda"]:
            states = solver.minimize(self._penalized_in_users_units(scaling))
        else:
            rows = scaling.scaled(self.rows) if scaling else self.rows
            objective = self._objective(rows, options["Lambda"])
            states = objective.minimize(solver, monitor.needs_every_iteration)
        with progress("Iterations", settings.iteration_limit, not options["Verbose"]) as advance:
            done = 0
            for state in states:
                advance(state["iteration"] - done)
                done = state["iteration"]
                monitor.observe(state, solver.point)
                if monitor.is_out_of_patience:
                    break
        point, stop = solver.point, _STOP_OPTIONS.get(solver.state["status"])
        if monitor.is_out_of_patience and monitor.best_point is not None:
            point, stop = monitor.best_point, "ValidationPatience"
        report = monitor.report(solver.state)
        return NetworkFit(self._unscaled(point, scaling), report, stop, solver.never_moved)

    def loss(self, point: np.ndarray, rows: WeightedRows) -> float:
        return self.goal.mean_loss(self.network.outputs(point, rows.X), rows)

    def constant_loss(self) -> float:
        """Give the loss of the best model that ignores the predictors."""
        outputs = np.tile(self.goal.best_constant(self.rows), (len(self.rows.y), 1))
        return self.goal.mean_loss(outputs, self.rows)

    def reachable_loss(self, scaling: Rescaling) -> float:
        """Estimate, at a fraction of a fit's cost, the loss that standardized data allows."""
        loss = rescaling.held_out_loss(scaling.scaled(self.rows), self._learning_curve)
        return loss * self._loss_unit(scaling)

    def criterion(self, point: np.ndarray) -> float:
        """Give what the user asked to have small: the validation loss, or else the objective."""
        if self.validation:
            return self.loss(point, self.validation)
        return self.loss(point, self.rows) + self.options["Lambda"] / 2 * np.square(point).sum()

    def _loss_unit(self, scaling: Rescaling | None) -> float:
        return scaling.y_unit**self.goal.power if scaling else 1.0

    def _loss_tolerance(self, scaling: Rescaling | None) -> float:
        """Give LossTolerance as the solver sees it: the user's own is in the user's units."""
        is_users = "LossTolerance" in self.given
        return self.options["LossTolerance"] / (self._loss_unit(scaling) if is_users else 1)

    def _settings(self) -> Settings:
        return Settings(
            iteration_limit=self.options["IterationLimit"],
            history=_LBFGS_PAIRS,
            gradient_tolerance=self.options["GradientTolerance"],
            relative_to="objective",
            step_tolerance=self.options["StepTolerance"],
            initial_step=self.options["InitialStepSize"],
        )

    def _objective(self, rows: WeightedRows, penalty: float = 0) -> NetworkObjective:
        penalties = np.full(self.network.size if penalty else 0, penalty)
        return NetworkObjective(self.network, self.goal.loss, rows, penalties)

    def _penalized_in_users_units(self, scaling: Rescaling) -> Objective:
        """Give the scaled loss plus Lambda's penalty on the weights that the model will hold."""
        loss = self._objective(scaling.scaled(self.rows))
        penalty = self.options["Lambda"] / self._loss_unit(scaling)

        def objective(point: np.ndarray, gradient: np.ndarray) -> float:
            with np.errstate(over="ignore", invalid="ignore"):  # The line search backs off.
                unscaled = self._unscaled(point, scaling)
                value = loss(point, gradient) + penalty / 2 * np.square(unscaled).sum()
                scaling.scale_gradient(self.network.split(unscaled))
                gradient += penalty * unscaled
            return value

        return objective

    def _unscaled(self, point: np.ndarray, scaling: Rescaling | None) -> np.ndarray:
        point = np.array(point)
        if scaling:
            scaling.unscale(self.network.split(point))
        return point

    def _learning_curve(self, train: WeightedRows, test: WeightedRows) -> list[float]:
        solver = QuasiNewton(self.start, self._settings())
        objective, losses = self._objective(train), []
        for stage in _TRIAL_STAGES:
            solver.allow(stage)
            for _ in objective.minimize(solver, every_iteration=False):
                pass
            losses.append(self.loss(solver.point, test))
        return losses
