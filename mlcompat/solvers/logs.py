"""The solvers' Verbose output, in MATLAB's layout."""

from collections.abc import Sequence
from typing import Any

from mlcompat.solvers import kernels
from mlcompat.solvers.quasi_newton import Settings

_ROWS_PER_HEADER = 20
_EXITS = {
    kernels.SMALL_GRADIENT: "Local minimum found.",
    kernels.SMALL_STEP: "Step size tolerance reached.",
    kernels.SMALL_LOSS: "Loss tolerance reached.",
    kernels.LIMIT: "Iteration limit reached.",
    kernels.NO_STEP: "Line search could not find a better point.",
}


def rule(line: str) -> str:
    return "|" + "=" * (len(line) - 2) + "|"


def header(*lines: str) -> str:
    return "\n".join([rule(lines[0]), *lines, rule(lines[0])])


_LBFGS_HEADER = header(
    "|   ITER   |   FUN VALUE   |  NORM GRAD  |  NORM STEP  |  CURV  |    GAMMA    "
    "|    ALPHA    | ACCEPT |"
)
_TUNING_HEADER = header(
    "|    TUNING    | TUNING SUBSET |    LEARNING    |",
    "|     ITER     |   FUN VALUE   |      RATE      |",
)
_SGD_HEADER = header(
    "|   PASS   |     ITER     | AVG MINIBATCH | AVG MINIBATCH |   NORM STEP   |    LEARNING    |",
    "|          |              |   FUN VALUE   |   NORM GRAD   |               |      RATE      |",
)


def print_lbfgs_iteration(state: Any, settings: Settings) -> None:
    iteration = state["iteration"]
    if iteration == 0:
        name = f"LBFGS, HessianHistorySize = {settings.history}" if settings.history else "BFGS"
        print(f"\n o Solver = {name}, LineSearchMethod = {settings.line_search}")
    if iteration % _ROWS_PER_HEADER == 0:
        print(f"\n{_LBFGS_HEADER}")
    curvature = "" if iteration == 0 else "OK" if state["curvature_ok"] else "NO"
    print(
        f"|{iteration:9d} |{state['value']:14.6e} |{state['gradient_norm']:12.3e} "
        f"|{state['step_norm']:12.3e} |{curvature:>6}  |{state['gamma']:12.3e} "
        f"|{state['alpha']:12.3e} |   YES  |"
    )


def print_lbfgs_exit(state: Any) -> None:
    step_tolerance = state["step_tolerance"] or state["relative_step_tolerance"]
    relative = state["gradient_norm"] / state["gradient_scale"]
    print(
        f"\n         Infinity norm of the final gradient = {state['gradient_norm']:.3e}\n"
        f"              Two norm of the final step     = {state['step_norm']:.3e}, "
        f"TolX   = {step_tolerance:.3e}\n"
        f"Relative infinity norm of the final gradient = {relative:.3e}, "
        f"TolFun = {state['gradient_tolerance']:.3e}\n"
        f"EXIT: {exit_reason(state)}"
    )


def exit_reason(state: Any) -> str:
    return _EXITS[state["status"]]


class StochasticLog:
    """A row for every ``batches_per_row`` mini-batches, with their averages."""

    def __init__(self, verbose: bool = False, batches_per_row: int = 1) -> None:
        self.verbose, self.batches_per_row = verbose, batches_per_row
        self.values = self.gradient_norms = 0.0

    def _say(self, text: str) -> None:
        if self.verbose:
            print(text)

    def tuning(self, bests: Sequence[tuple[float, float]], rows: int) -> None:
        self._say(
            f"\n o Tuning initial learning rate: NumTuningIterations = {len(bests)}, "
            f"TuningSubsetSize = {rows}\n\n{_TUNING_HEADER}"
        )
        for trial, (score, rate) in enumerate(bests, 1):
            self._say(f"|{trial:13d} |{score:14.6e} |{rate:15.6e} |")

    def begin(self, is_lbfgs: bool, batch_size: int, pass_limit: int) -> None:
        name = "MiniBatchLBFGS" if is_lbfgs else "SGD"
        self._say(f"\n o Solver = {name}, MiniBatchSize = {batch_size}, PassLimit = {pass_limit}")

    def batch(
        self,
        epoch: int,
        iteration: int,
        value: float,
        gradient_norm: float,
        step: float,
        rate: float,
    ) -> None:
        if not self.verbose:
            return
        self.values += value / self.batches_per_row
        self.gradient_norms += gradient_norm / self.batches_per_row
        if iteration % (_ROWS_PER_HEADER * self.batches_per_row) == 0:
            print(f"\n{_SGD_HEADER}")
        if (iteration + 1) % self.batches_per_row == 0:
            print(
                f"|{epoch:9d} |{iteration:13d} |{self.values:14.6e} |{self.gradient_norms:14.6e} "
                f"|{step:14.6e} |{rate:15.6e} |"
            )
            self.values = self.gradient_norms = 0.0

    def end(self, step: float, relative_step: float, tolerance: float) -> None:
        at_limit = "Iteration or pass limit reached."
        self._say(
            f"\n         Two norm of the final step = {step:.3e}\n"
            f"Relative two norm of the final step = {relative_step:.3e}, TolX = {tolerance:.3e}\n"
            f"EXIT: {_EXITS[kernels.SMALL_STEP] if relative_step <= tolerance else at_limit}"
        )
