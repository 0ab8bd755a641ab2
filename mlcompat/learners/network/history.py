"""Watching a network train: early stopping, the history and the Verbose log."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlcompat.core.structs import Struct
from mlcompat.solvers import kernels, logs

_TITLES = (
    "| Iteration  | Train Loss | Gradient   | Step       | Iteration  | Validation | Validation |",
    "|            |            |            |            | Time (sec) | Loss       | Checks     |",
)
_ROWS_PER_HEADER = 10


class HistoryRow(NamedTuple):
    Iteration: int
    TrainingLoss: float
    Gradient: float
    Step: float
    Time: float
    ValidationLoss: float
    ValidationChecks: float


COLUMNS = HistoryRow._fields


class Monitor:
    """Follows one run of the solver.

    ``validate`` gives the validation loss of some parameters, and ``loss_unit`` converts the
    solver's objective to the user's units.
    """

    def __init__(
        self,
        options: Struct,
        validate: Callable[[np.ndarray], float] | None,
        loss_unit: float,
    ) -> None:
        self.options, self.validate, self.loss_unit = options, validate, loss_unit
        self.keeps_history = bool(options["StoreHistory"] or options["Verbose"])
        self.rows: list[HistoryRow] = []
        self.validation_loss, self.best_loss, self.checks = math.nan, math.inf, 0
        self.best_point: np.ndarray | None = None
        self.began = self.clock = time.perf_counter()

    @property
    def needs_every_iteration(self) -> bool:
        return self.keeps_history or self.validate is not None

    @property
    def is_out_of_patience(self) -> bool:
        return self.checks > 0 and self.checks >= self.options["ValidationPatience"]

    def observe(self, state: np.void, point: np.ndarray) -> None:
        iteration = int(state["iteration"])
        if iteration == 0:
            return
        if self.validate and iteration % self.options["ValidationFrequency"] == 0:
            self.validation_loss = self.validate(point)
            self.checks += 1
            if self.validation_loss < self.best_loss:
                self.best_loss, self.best_point, self.checks = self.validation_loss, point.copy(), 0
        before, self.clock = self.clock, time.perf_counter()
        if self.keeps_history and iteration % self.options["VerboseFrequency"] == 0:
            self.rows.append(self._row(state, self.clock - before))
            if self.options["Verbose"]:
                self._print_last_row()

    def report(self, state: np.void) -> Struct:
        """Close the log, and give the fields of ConvergenceInfo."""
        if self.options["Verbose"] and self.rows:
            print(logs.rule(_TITLES[0]))
        last = self._row(state, time.perf_counter() - self.began)
        return Struct(
            zip(("Iterations", *COLUMNS[1:]), last, strict=True),
            ConvergenceCriterion=self._criterion(state),
            History=np.reshape(self.rows, (-1, len(COLUMNS))),
        )

    def _criterion(self, state: np.void) -> str:
        if self.is_out_of_patience:
            return "Validation patience reached."
        if state["status"] == kernels.SMALL_GRADIENT:
            return "Relative gradient tolerance reached."
        return logs.exit_reason(state)

    def _row(self, state: np.void, seconds: float) -> HistoryRow:
        return HistoryRow(
            Iteration=int(state["iteration"]),
            TrainingLoss=float(state["value"]) * self.loss_unit,
            Gradient=float(state["gradient_norm"]),
            Step=float(state["step_norm"]),
            Time=seconds,
            ValidationLoss=self.validation_loss,
            ValidationChecks=self.checks if self.validate else math.nan,
        )

    def _print_last_row(self) -> None:
        if (len(self.rows) - 1) % _ROWS_PER_HEADER == 0:
            print(logs.header(*_TITLES))
        iteration, *values, checks = self.rows[-1]
        cells = [f"{iteration:12d}", *(f"{value:12.6f}" for value in values), f"{checks:12.0f}"]
        print(f"|{'|'.join(cells)}|".replace("nan", "NaN"))
