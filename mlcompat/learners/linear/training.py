"""Linear quantile regression on plain arrays: MATLAB's path, and its repair."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mlcompat.core.progress import progress
from mlcompat.engines.network import rescaling
from mlcompat.engines.network.losses import Loss, WeightedRows
from mlcompat.engines.network.network import Layer, Network
from mlcompat.engines.network.objective import NetworkObjective
from mlcompat.engines.network.rescaling import Rescaling
from mlcompat.solvers import kernels, logs
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings
from mlcompat.stats.quantiles import weighted_quantiles

_STOP_OPTIONS = {
    kernels.SMALL_GRADIENT: "GradientTolerance",
    kernels.SMALL_STEP: "BetaTolerance",
    kernels.LIMIT: "IterationLimit",
}
_REPAIR_TOLERANCE = 1e-7  # The default can stall where predictors are nearly collinear.
_FEWEST_ITERATIONS = 8  # A fit that stops sooner may be stuck on a kink, whatever the scale.
_FLATTEST = 0.1  # The ratio of the smallest singular value to the largest.
_ROWS_PER_COLUMN, _MOST_COLUMNS_CHECKED = 4, 100
_MARGIN = 0.04  # How far above the minimum a sound fit may end.
_NEGLIGIBLE = 0.001  # Of a constant's loss.
_HEAVIEST_PENALTY = 10  # The response's range over a predictor's squared range.
_CLEAR_GAIN = math.log(4)  # Counts as signal even where predictors are as many as rows.

Penalty = float | np.ndarray  # One for all predictors, or one each.


class LinearFit(NamedTuple):
    coefficients: np.ndarray  # A column per quantile: Beta, then the bias.
    penalty: Penalty
    states: np.ndarray  # The solver's last, per quantile.


class LinearProblem(NamedTuple):
    rows: WeightedRows
    quantiles: np.ndarray
    has_bias: bool
    settings: Settings

    def constants(self) -> np.ndarray:
        """Give the coefficients of the best models that ignore the predictors."""
        X, y, weights = self.rows
        coefficients = np.zeros((X.shape[1] + 1, len(self.quantiles)))
        if self.has_bias:
            coefficients[-1] = weighted_quantiles(y, weights, self.quantiles)
        return coefficients

    def solve(self, starts: np.ndarray, penalty: Penalty, verbose: bool = False) -> LinearFit:
        """Fit each quantile on its own."""
        solvers = [QuasiNewton(start, self.settings) for start in starts.T]
        for level, solver in zip(self.quantiles, solvers, strict=True):
            if verbose:
                print(f"\nQuantile {level:g}")
            with progress(f"Quantile {level:g}", shown=not verbose) as advance:
                for state in self._objective(level, penalty).minimize(solver, verbose):
                    advance()
                    if verbose:
                        logs.print_lbfgs_iteration(state, self.settings)
            if verbose:
                logs.print_lbfgs_exit(solver.state)
        points = np.column_stack([solver.point for solver in solvers])
        return LinearFit(points, penalty, np.array([solver.state for solver in solvers]))

    def values(self, coefficients: np.ndarray, penalty: Penalty) -> np.ndarray:
        return np.array(
            [
                self._objective(level, penalty)(point.copy(), np.empty(len(point)))
                for level, point in zip(self.quantiles, coefficients.T, strict=True)
            ]
        )

    def _objective(self, level: float, penalty: Penalty) -> NetworkObjective:
        width = self.rows.X.shape[1]
        network = Network([width, 1], [], bias=self.has_bias)
        return NetworkObjective(
            network, Loss.pinball([level]), self.rows, np.append(np.full(width, penalty), 0)
        )


def repaired(problem: LinearProblem, fit: LinearFit, given: Collection[str]) -> LinearFit:
    """Give a better fit, with a warning, if default options left this one far from the minimum."""
    if any(_STOP_OPTIONS.get(status) in given for status in fit.states["status"]):
        return fit
    X, y, _ = problem.rows
    is_overpenalized = "Lambda" not in given and _is_penalty_heavy(X, y)
    if not (is_overpenalized or _may_have_stalled(problem, fit)):
        return fit
    scaling, penalty = Rescaling.of(problem.rows, centred=problem.has_bias), float(fit.penalty)
    if is_overpenalized:  # No coefficient is to be held back more than on standardized data.
        penalty *= min(scaling.units.min() ** 2 / scaling.y_unit, 1)
    if "BetaTolerance" not in given:
        settings = problem.settings._replace(relative_step_tolerance=_REPAIR_TOLERANCE)
        problem = problem._replace(settings=settings)
    better = _solve_scaled(problem, scaling, float(penalty))
    if not _is_worth_replacing(problem, fit, better):
        return fit
    rescaling.report_rescaling()
    return better


def _may_have_stalled(problem: LinearProblem, fit: LinearFit) -> bool:
    """Spare the usual fit a second one, which alone can tell how far the minimum is."""
    X, y, _ = problem.rows
    return (
        fit.states["iteration"].min() < _FEWEST_ITERATIONS
        or not (rescaling.is_well_scaled(X) and rescaling.is_well_scaled(y))
        or _is_collinear(X)
    )


def _is_collinear(X: np.ndarray) -> bool:
    """Look for a nearly flat direction, in a sample of the rows of a tall matrix."""
    rows = _ROWS_PER_COLUMN * X.shape[1]
    if X.shape[1] < 2 or len(X) < rows or X.shape[1] > _MOST_COLUMNS_CHECKED:
        return False
    sample = X[:: len(X) // rows]
    sizes = np.linalg.svd(sample - sample.mean(axis=0), compute_uv=False)
    return bool(sizes[-1] < _FLATTEST * sizes[0])


def _is_penalty_heavy(X: np.ndarray, y: np.ndarray) -> bool:
    """Tell if coefficients may have to be so large that the default Lambda would crush them."""
    ranges = np.ptp(X, axis=0)
    return bool(np.any(np.ptp(y) > _HEAVIEST_PENALTY * ranges[ranges > 0] ** 2))


def _solve_scaled(problem: LinearProblem, scaling: Rescaling, penalty: float) -> LinearFit:
    """Minimize the usual objective in better coordinates; the penalty counts in their units."""
    root_penalty = math.sqrt(penalty * scaling.y_unit)
    scaling = scaling._replace(units=np.hypot(scaling.units, root_penalty))
    scaled = problem._replace(rows=scaling.scaled(problem.rows))
    # A start at the mean, unlike one at a quantile, is not on a kink where many responses tie.
    fit = scaled.solve(
        np.zeros((len(scaling.units) + 1, len(problem.quantiles))),
        (root_penalty / scaling.units) ** 2,
    )
    scaling.unscale([Layer(fit.coefficients[:-1].T, fit.coefficients[-1])])
    fit.states["value"] *= scaling.y_unit
    return fit._replace(penalty=penalty)


def _is_worth_replacing(problem: LinearProblem, fit: LinearFit, better: LinearFit) -> bool:
    """Tell if some quantile gains clearly, and not merely by fitting noise."""
    X, _, weights = problem.rows
    width = X.shape[1]
    candidates = fit.coefficients, better.coefficients, problem.constants()
    losses, least, constant = (problem.values(each, better.penalty) for each in candidates)
    chance = np.array([rescaling.chance_gain(weights, level) for level in problem.quantiles])
    # With nearly as many predictors as rows, the least loss is near 0 whatever the data.
    crowding = min(width * rescaling.chance_gain(weights), 1)
    negligible = constant * max(_NEGLIGIBLE, crowding**2 / 4)
    # The gain on noise is chi-squared, so this bound is five deviations above its mean.
    luck = np.minimum(chance * (width + 5 * math.sqrt(2 * width)), _CLEAR_GAIN)
    has_signal = rescaling.falls_short(constant, least, luck, negligible)
    margin = np.full(len(chance), _MARGIN)
    if better.penalty < fit.penalty:  # A lighter penalty always fits some more noise.
        margin = np.clip(2 * chance * width, _MARGIN, _CLEAR_GAIN)
    reachable = least if has_signal else constant
    return rescaling.falls_short(losses, reachable, margin, negligible)
