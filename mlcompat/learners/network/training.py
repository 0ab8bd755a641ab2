"""Training a network on plain arrays: MATLAB's path, and its repair."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.progress import progress
from mlcompat.engines.network import rescaling
from mlcompat.engines.network.network import Network, NetworkObjective
from mlcompat.engines.network.rescaling import Rows, Scaling
from mlcompat.learners.network.history import Monitor
from mlcompat.models.regression.regressor import mean_losses
from mlcompat.solvers import kernels
from mlcompat.solvers.quasi_newton import Objective, QuasiNewton, Settings
from mlcompat.stats.quantiles import weighted_quantiles

_LBFGS_PAIRS = 10
_STOP_OPTIONS = {
    kernels.SMALL_GRADIENT: "GradientTolerance",
    kernels.SMALL_STEP: "StepTolerance",
    kernels.SMALL_LOSS: "LossTolerance",
    kernels.LIMIT: "IterationLimit",
}
_TRIAL_STAGES = (4, 8, 16, 32, 64, 128)  # Iterations.
_MARGIN = 0.1  # How much larger than need be the errors of a sound fit may be.
_SMALLEST_MARGIN = 0.02
_STRETCH = 0.5  # Of a row's distance from the centre.
_LARGEST_LEAP = 5  # In ranges of the response.
_LUCK = 8  # A held-out loss seldom gains more by chance than this many parameters would.
_NEGLIGIBLE = 0.005  # Of a constant's loss.


class NetworkFit(NamedTuple):
    point: np.ndarray
    report: dict[str, Any]
    stopped_by: str | None  # The name of the option, if one did.
    never_moved: bool


class NetworkProblem(NamedTuple):
    network: Network
    start: np.ndarray
    rows: Rows
    validation: Rows | None
    options: Mapping[str, Any]

    def solve(self, scaling: Scaling | None = None) -> NetworkFit:
        """Train from the start. With a scaling, the solver alone sees standardized data."""
        options, unit = self.options, self._loss_unit(scaling)
        settings = self._settings()
        solver = QuasiNewton(self.start, settings._replace(loss_tolerance=self._floor(scaling)))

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

    def loss(self, point: np.ndarray, rows: Rows) -> float:
        X, y, weights = rows
        predictions = self.network.outputs(point, X)
        return float(mean_losses(y, predictions, weights, self.options["Quantiles"]).mean())

    def constant_loss(self) -> float:
        (_, y, weights), quantiles = self.rows, self.options["Quantiles"]
        best = (
            weighted_quantiles(y, weights, quantiles)
            if len(quantiles)
            else [np.average(y, weights=weights)]
        )
        return float(mean_losses(y, np.tile(best, (len(y), 1)), weights, quantiles).mean())

    def reachable_loss(self, scaling: Scaling) -> float:
        """Estimate, at a fraction of a fit's cost, the loss that standardized data allows."""
        loss = rescaling.held_out_loss(scaling.scaled(self.rows), self._learning_curve)
        return loss * self._loss_unit(scaling)

    def merit(self, point: np.ndarray) -> float:
        """Give what the user asked to have small: the validation loss, or else the objective."""
        if self.validation:
            return self.loss(point, self.validation)
        return self.loss(point, self.rows) + self.options["Lambda"] / 2 * np.square(point).sum()

    @property
    def power(self) -> int:
        """The power of the response's unit in which the loss is measured."""
        return 1 if len(self.options["Quantiles"]) else 2

    def _loss_unit(self, scaling: Scaling | None) -> float:
        return scaling.y_unit**self.power if scaling else 1.0

    def _floor(self, scaling: Scaling | None) -> float:
        """Give LossTolerance as the solver sees it: the user's own is in the user's units."""
        is_users = "LossTolerance" in self.options["GivenOptions"]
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

    def _objective(self, rows: Rows, penalty: float = 0) -> NetworkObjective:
        penalties = np.full(self.network.size if penalty else 0, penalty)
        return NetworkObjective(self.network, self.options["Quantiles"], rows, penalties)

    def _penalized_in_users_units(self, scaling: Scaling) -> Objective:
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

    def _unscaled(self, point: np.ndarray, scaling: Scaling | None) -> np.ndarray:
        point = np.array(point)
        if scaling:
            scaling.unscale(self.network.split(point))
        return point

    def _learning_curve(self, train: Rows, test: Rows) -> list[float]:
        solver = QuasiNewton(self.start, self._settings())
        objective, losses = self._objective(train), []
        for stage in _TRIAL_STAGES:
            solver.allow(stage)
            for _ in objective.minimize(solver, every_iteration=False):
                pass
            losses.append(self.loss(solver.point, test))
        return losses


def repaired(problem: NetworkProblem, fit: NetworkFit) -> NetworkFit:
    """Give a better fit, with a warning, if the scale of the data left this one useless."""
    X, y, _ = problem.rows
    if fit.stopped_by in problem.options["GivenOptions"] or (
        rescaling.is_well_scaled(X) and rescaling.is_well_scaled(y)
    ):
        return fit
    scaling = Scaling.of(problem.rows)
    is_erratic = _is_erratic(problem, fit, scaling)
    if not (is_erratic or _is_useless(problem, fit, scaling)):
        return fit
    better = problem.solve(scaling)
    before, after = problem.merit(fit.point), problem.merit(better.point)
    is_cured = is_erratic and not _is_erratic(problem, better, scaling)
    if not (is_cured or rescaling.falls_short(before, after, _SMALLEST_MARGIN, negligible=0)):
        return fit
    rescaling.report_rescaling()
    return better


def _is_erratic(problem: NetworkProblem, fit: NetworkFit, scaling: Scaling) -> bool:
    """Tell if predictions leap just outside the training rows, where new rows will fall.

    A network that built a large offset from its hidden units does so, whatever its training loss.
    """
    X, y, _ = problem.rows
    if problem.options["Lambda"] or not np.ptp(y):  # The user's penalty decides the weights' size.
        return False
    outside = problem.network.outputs(fit.point, X + _STRETCH * (X - scaling.centres))
    leap = np.abs(outside - problem.network.outputs(fit.point, X)).max()
    return bool(leap > _LARGEST_LEAP * np.ptp(y))


def _is_useless(problem: NetworkProblem, fit: NetworkFit, scaling: Scaling) -> bool:
    """Tell if a fit does clearly worse on its own rows than is possible on rows never seen."""
    loss, constant = problem.loss(fit.point, problem.rows), problem.constant_loss()
    negligible = _NEGLIGIBLE * (constant or 1)
    if loss <= negligible:
        return False
    if rescaling.falls_short(loss, constant, _SMALLEST_MARGIN, negligible):
        return True
    reachable = min(problem.reachable_loss(scaling), constant)
    # Where there is little to explain, a fit is useless that misses half of it.
    half = math.log(constant / reachable) / 2 if reachable else math.inf
    margin = min(problem.power * _MARGIN, max(half, _SMALLEST_MARGIN))
    luck = _LUCK * rescaling.chance_gain(problem.rows[2])
    return rescaling.falls_short(loss, reachable, margin + luck, negligible)
