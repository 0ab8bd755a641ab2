"""Fitting a network again where the scale of its data left MATLAB's fit useless."""

import math

import numpy as np

from mlcompat.engines.network import rescaling
from mlcompat.engines.network.rescaling import Rescaling
from mlcompat.learners.network.training import NetworkFit, NetworkProblem

_SMALLEST_MARGIN = 0.02  # In the logarithm of a loss.
_STRETCH = 0.5  # Of a row's distance from the centre.
_LUCK = 8  # A held-out loss seldom gains more by chance than this many parameters would.


def repaired(problem: NetworkProblem, fit: NetworkFit) -> NetworkFit:
    """Give a better fit, with a warning, if the scale of the data left this one useless."""
    stopped_early = fit.stopped_by == "ValidationPatience"
    if fit.stopped_by in problem.given or not problem.goal.doubts(problem.rows, stopped_early):
        return fit
    scaling = problem.goal.rescaling(problem.rows)
    is_erratic = _is_erratic(problem, fit, scaling)
    if not (is_erratic or _is_useless(problem, fit, scaling)):
        return fit
    better = problem.solve(scaling)
    before, after = problem.criterion(fit.point), problem.criterion(better.point)
    is_cured = is_erratic and not _is_erratic(problem, better, scaling)
    if not (is_cured or rescaling.falls_short(before, after, _SMALLEST_MARGIN, negligible=0)):
        return fit
    rescaling.report_rescaling()
    return better


def _is_erratic(problem: NetworkProblem, fit: NetworkFit, scaling: Rescaling) -> bool:
    """Tell if predictions leap just outside the training rows, where new rows will fall.

    A network that built a large offset from its hidden units does so, whatever its training loss.
    """
    X, largest_leap = problem.rows.X, problem.goal.largest_leap(problem.rows)
    # With a penalty, the user has chosen the size of the weights.
    if problem.options["Lambda"] or largest_leap is None:
        return False
    outside = problem.network.outputs(fit.point, X + _STRETCH * (X - scaling.centres))
    leap = np.abs(outside - problem.network.outputs(fit.point, X)).max()
    return bool(leap > largest_leap)


def _is_useless(problem: NetworkProblem, fit: NetworkFit, scaling: Rescaling) -> bool:
    """Tell if a fit does clearly worse on its own rows than is possible on rows never seen."""
    loss, constant = problem.loss(fit.point, problem.rows), problem.constant_loss()
    negligible = problem.goal.negligible * (constant or 1)
    if loss <= negligible:
        return False
    if rescaling.falls_short(loss, constant, _SMALLEST_MARGIN, negligible):
        return True
    reachable = min(problem.reachable_loss(scaling), constant)
    # Where there is little to explain, a fit is useless that misses half of it.
    half = math.log(constant / reachable) / 2 if reachable else math.inf
    margin = min(problem.goal.margin, max(half, _SMALLEST_MARGIN))
    luck = _LUCK * rescaling.chance_gain(problem.rows.weights)
    return rescaling.falls_short(loss, reachable, margin + luck, negligible)
