"""The solver's Verbose output, in MATLAB's layout, and the History that goes with it."""

from typing import NamedTuple

import numpy as np

from mlcompat.core.structs import Struct, read_only
from mlcompat.engines.svm.solver import Reason, Report
from mlcompat.solvers import logs

REASONS = {
    Reason.DELTA_GRADIENT: "DeltaGradient",
    Reason.GAP: "FeasibilityGap",
    Reason.KKT: "KKTViolation",
    Reason.LIMIT: "NoConvergence",
    None: "NoConvergence",
}
_ROWS_PER_HEADER = 20
_HEADER = logs.header(
    "|   Iteration  | Set  |   Set Size   |  Feasibility  |     Delta     |      KKT      "
    "|  Number of   |   Objective   |   Constraint  |",
    "|              |      |              |      Gap      |    Gradient   |   Violation   "
    "|  Supp. Vec.  |               |   Violation   |",
)


class HistoryRow(NamedTuple):
    NumIterations: int
    Gap: float
    DeltaGradient: float
    LargestKKTViolation: float
    NumSupportVectors: int
    Objective: float


_NO_HISTORY: Struct = read_only(dict.fromkeys(HistoryRow._fields, np.empty(0)))


class Log:
    """Prints a row for each report that it is shown, and keeps those rows."""

    def __init__(self) -> None:
        self.rows: list[HistoryRow] = []

    def show(self, report: Report, coefficients: np.ndarray) -> None:
        if len(self.rows) % _ROWS_PER_HEADER == 0:
            print(_HEADER)
        count = report.state.iterations
        measures = report.gap, report.delta_gradient, report.kkt_violation
        row = HistoryRow(count, *measures, int(np.count_nonzero(coefficients)), report.objective)
        self.rows.append(row)
        imbalance = abs(coefficients.sum())
        print(
            f"|{count:13d} |active|{len(coefficients):13d} |{row.Gap:14.6e} "
            f"|{row.DeltaGradient:14.6e} |{row.LargestKKTViolation:14.6e} "
            f"|{row.NumSupportVectors:13d} |{row.Objective:14.6e} |{imbalance:14.6e} |"
        )

    def close(self, report: Report) -> None:
        if report.reason is Reason.LIMIT:
            print("\n SVM optimization did not converge to the required tolerance.")
        else:
            print(f"\n Exiting Active Set upon convergence due to {REASONS[report.reason]}.")

    def history(self) -> Struct:
        if not self.rows:
            return _NO_HISTORY
        return Struct(zip(HistoryRow._fields, np.transpose(self.rows), strict=True))
