"""Fitting an SVM again where the scale of its data left MATLAB's fit useless.

MATLAB's default KernelScale and BoxConstraint suit data of about unit size. On other data a fit
may overflow, stall or predict little more than a constant. Such a fit is compared with one to
standardized data. If it has converged, the other is judged on held-out rows, so that fitting noise
is never taken for a gain.
"""

import math
from collections.abc import Mapping

import numpy as np

from mlcompat.core.errors import FitError
from mlcompat.core.repairs import repairs_are_on, report_repair
from mlcompat.core.structs import Struct
from mlcompat.engines.svm.decisions import Expansion
from mlcompat.engines.svm.solver import Reason
from mlcompat.learners.svm.dual import Dual
from mlcompat.learners.svm.rows import TrainingRows
from mlcompat.learners.svm.settings import interquartile_range
from mlcompat.learners.svm.solving import Solution, solution_of

_OBEYED = frozenset({"Standardize", "KernelScale", "BoxConstraint", "IterationLimit", "Alpha"})
_NARROWEST, _WIDEST = 0.5, 12  # The range of a column of about unit size.
_ISOLATION = 0.1  # What all other rows add to an isolated row's decision, relative to its own term.
_NEGLIGIBLE = 0.01  # As a share of the objective, or of a constant's loss.
_STANDARD_ERRORS = 2


def sound_solution(rows: TrainingRows, settings: Struct, given: Mapping[str, object]) -> Solution:
    """Follow MATLAB's path, and if that proves useless give a better solution with a warning."""
    dual = Dual.of(rows, settings)
    is_ours = _OBEYED.isdisjoint(given) and not callable(settings["KernelFunction"])
    if not (is_ours and repairs_are_on()):
        return solution_of(dual)
    try:
        solution = solution_of(dual)
    except FitError:
        fault = "The kernel overflowed"
    else:
        if not _is_useless(solution, given):
            return solution
        fault = "MATLAB's method ended in a poor fit"
    remedy = _remedy(dual, given)
    better = solution_of(Dual.of(rows, Struct(settings | remedy)))
    spelled = [f"{name}={value:.4g}" for name, value in remedy.items() if name != "Standardize"]
    report_repair(
        f"{fault}, as it can on data that is far from unit size",
        f"the SVM was fitted again with {', '.join(['Standardize=True', *spelled])}",
    )
    return better


def _is_unit_sized(rows: TrainingRows, settings: Struct) -> bool:
    """The default box of a Gaussian kernel grows with the response, which may then be large."""
    if rows.task == "regression":
        follows_y = settings["KernelFunction"] == "gaussian" and np.ptp(rows.y) >= _NARROWEST
        if not (follows_y or _has_unit_columns(rows.y)):
            return False
    return _has_unit_columns(rows.X)


def _has_unit_columns(values: np.ndarray) -> bool:
    low, high = values.min(axis=0), values.max(axis=0)
    ranges, sizes = high - low, np.maximum(high, -low)
    is_wide_enough = (ranges == 0) | (ranges >= _NARROWEST)
    return bool(np.all(is_wide_enough & (np.maximum(ranges, sizes) <= _WIDEST)))


def _remedy(dual: Dual, given: Mapping[str, object]) -> dict[str, float]:
    """Give the options that bring the kernel's arguments, and any response, to unit size."""
    rows, settings = dual.rows, dual.settings
    remedy: dict[str, float] = {"Standardize": True}
    if settings["KernelFunction"] != "linear":
        remedy["KernelScale"] = math.sqrt(rows.X.shape[1])
    if rows.task == "regression":
        unit = remedy["BoxConstraint"] = interquartile_range(rows.y) / 1.349 or rows.y.std() or 1.0
        # The gap is relative to the objective plus 1, so a tiny objective passes any usual test.
        if unit < 1 and "GapTolerance" not in given:
            remedy["GapTolerance"] = settings["GapTolerance"] * unit**2
    return remedy


def _is_useless(solution: Solution, given: Mapping[str, object]) -> bool:
    dual, rows = solution.dual, solution.dual.rows
    has_stalled = _has_stalled(solution)
    # Even on data of modest size, a polynomial kernel can keep the solver from converging.
    if (solution.has_converged or not has_stalled) and _is_unit_sized(rows, dual.settings):
        return False
    decisions, is_isolated = _decisions(solution)
    if rows.task == "one class":  # Then most new rows would be called outliers.
        return bool(rows.weights[is_isolated].sum() > 0.5)
    if not np.isfinite(losses := _losses(rows, decisions)).all():
        return True
    loss = _mean(rows, losses)
    constant = _mean(rows, _losses(rows, np.full(len(losses), _mean(rows, rows.y))))
    if loss <= constant * (_NEGLIGIBLE if has_stalled else 0.5) or not constant:
        return False
    changes = _remedy(dual, given) | {"Verbose": 0, "OutlierFraction": 0}
    trial = Dual.of(rows, Struct(dual.settings | changes))
    if has_stalled:
        reached = _losses(rows, _decisions(solution_of(trial))[0])
        return loss > _mean(rows, reached) + _NEGLIGIBLE * constant
    return _misses_half(rows, losses, _losses(rows, _held_out_decisions(trial)), constant)


def _has_stalled(solution: Solution) -> bool:
    """Tell if the solver stopped far from the optimum, at its limit or on a tiny objective."""
    report = solution.report
    if solution.has_converged:
        return report.reason is Reason.GAP and report.gap > _NEGLIGIBLE * abs(report.objective)
    return not abs(report.gap) <= _NEGLIGIBLE


def _misses_half(
    rows: TrainingRows, losses: np.ndarray, reachable: np.ndarray, constant: float
) -> bool:
    """Tell if a fit misses half of what can be gained over a constant, and not by chance."""
    excess = _mean(rows, losses - reachable)
    standard_error = math.hypot(*rows.weights * (losses - reachable - excess))
    return excess > max((constant - _mean(rows, reachable)) / 2, _STANDARD_ERRORS * standard_error)


def _decisions(solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """Decide the training rows, and mark those that a Gaussian kernel isolates from all others.

    Such a row is decided without its own term, which no new row would have.
    """
    problem, bias, own = solution.dual.problem, solution.report.bias, solution.coefficients
    if (beta := solution.beta()).size:
        expansion = Expansion.of(problem.kernel, beta[None], np.ones(1), bias)
    else:
        expansion = Expansion.of(problem.kernel, problem.X[own != 0], own[own != 0], bias)
    decisions, is_isolated = expansion.decisions(problem.X), np.zeros(len(own), bool)
    if solution.dual.kernel["Function"] == "gaussian":
        is_isolated = np.abs(decisions - bias - own) < _ISOLATION * np.abs(own)
    return decisions - is_isolated * own, is_isolated


def _held_out_decisions(dual: Dual) -> np.ndarray:
    """Decide each half of the rows by a fit to the other. The halves alternate in y's order."""
    order, decisions = np.argsort(dual.rows.y, kind="stable"), np.empty(len(dual.points))
    for half in order[::2], order[1::2]:
        decisions[half] = _decisions(solution_of(dual.without(half)))[0][half]
    return decisions


def _losses(rows: TrainingRows, decisions: np.ndarray) -> np.ndarray:
    if rows.task == "two classes":
        return np.where(np.isfinite(decisions), (decisions > 0) != (rows.y > 0), np.nan)
    with np.errstate(over="ignore"):
        return np.square(decisions - rows.y)


def _mean(rows: TrainingRows, values: np.ndarray) -> float:
    return float((rows.weights * values).sum())
