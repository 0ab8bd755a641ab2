"""Running the solver under MATLAB's options, with its log and its treatment of outliers."""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.core.progress import progress
from mlcompat.core.structs import Struct
from mlcompat.engines.svm.decisions import weighted_sum
from mlcompat.engines.svm.solver import Method, Reason, Report, State, Tolerances, solve
from mlcompat.learners.svm.dual import Dual
from mlcompat.learners.svm.log import REASONS, Log
from mlcompat.stats.quantiles import quantile

_MEGABYTE = 1e6


class Solution(NamedTuple):
    dual: Dual
    report: Report
    history: Struct

    @property
    def has_converged(self) -> bool:
        return self.report.reason is not Reason.LIMIT

    @property
    def coefficients(self) -> np.ndarray:
        return self.dual.coefficients(self.report.state.alpha)

    def beta(self) -> np.ndarray:
        """Give the slopes of a linear model, and nothing for another kernel."""
        if self.dual.kernel["Function"] != "linear":
            return np.empty(0)
        return weighted_sum(self.dual.problem.X, self.coefficients)

    def convergence(self) -> Struct:
        report, settings = self.report, self.dual.settings
        return Struct(
            Converged=self.has_converged,
            ReasonForConvergence=REASONS[report.reason],
            Gap=report.gap,
            GapTolerance=settings["GapTolerance"],
            DeltaGradient=report.delta_gradient,
            DeltaGradientTolerance=settings["DeltaGradientTolerance"],
            LargestKKTViolation=report.kkt_violation,
            KKTTolerance=settings["KKTTolerance"],
            History=self.history,
            Objective=report.objective,
        )


def solution_of(dual: Dual, start: State | None = None) -> Solution:
    """Solve from the beginning, or from where an earlier run stopped."""
    log, fraction = Log(), dual.settings["OutlierFraction"]
    report = _run(dual, start or State(dual.start()), log)
    if fraction and dual.rows.task == "one class":
        report = report._replace(bias=-float(quantile(np.asarray(report.state.gradient), fraction)))
    # A closed box shows that an earlier run has dropped the outliers already.
    elif fraction and report.reason is not Reason.LIMIT and dual.problem.boxes.all():
        dual = dual.without(_outliers(dual, report, fraction))
        alpha = dual.balanced(np.minimum(report.state.alpha, dual.problem.boxes))
        report = _run(dual, State(alpha, None, report.state.iterations), log)
    if dual.settings["Verbose"]:
        log.close(report)
    return Solution(dual, report, log.history())


def _run(dual: Dual, start: State, log: Log) -> Report:
    problem, settings = dual.problem, dual.settings
    if sign := dual.only_sign():
        state = State(np.zeros(len(problem.signs)), problem.linear, start.iterations)
        return Report(state, sign, 0.0, 0.0, 0.0, 0.0, Reason.DELTA_GRADIENT)
    names = "DeltaGradientTolerance", "GapTolerance", "KKTTolerance", "IterationLimit"
    verbose, cache = settings["Verbose"], settings["CacheSize"]
    with progress("SVM iterations", shown=not verbose) as advance:
        for report in solve(
            problem,
            Tolerances(*(settings[name] for name in names)),
            start,
            method=Method.ISDA if settings["Solver"] == "ISDA" else Method.SMO,
            every=settings["NumPrint"] if verbose else 0,
            cache_bytes=math.inf if cache == "maximal" else cache * _MEGABYTE,
            clips=settings["ClipAlphas"],
            advance=advance,
        ):
            if verbose and report.reason is not Reason.LIMIT:
                log.show(report, dual.coefficients(report.state.alpha))
    return report


def _outliers(dual: Dual, report: Report, fraction: float) -> np.ndarray:
    """Find the rows with the largest gradients. Only ISDA's gradients include the bias."""
    bias, count = 0 if dual.settings["Solver"] == "ISDA" else report.bias, len(dual.points)
    gradient = report.state.gradient + bias * dual.problem.signs
    sizes = np.abs(gradient).reshape(-1, count).max(axis=0)
    return np.argsort(-sizes, kind="stable")[: math.floor(fraction * count)]
