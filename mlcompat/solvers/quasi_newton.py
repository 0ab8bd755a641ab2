"""L-BFGS and BFGS on any objective."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mlcompat.compiled.simd import NARROW
from mlcompat.compiled.sizes import round_up
from mlcompat.core.errors import FitError
from mlcompat.core.memory import require_memory
from mlcompat.core.pool import checkpoint
from mlcompat.core.rules import POSITIVE, choice
from mlcompat.solvers import kernels

# An objective gives the value at its first argument, and writes the gradient into its second.
Objective = Callable[[np.ndarray, np.ndarray], float]

AUTO_OR_POSITIVE = choice("auto") | POSITIVE


class Settings(NamedTuple):
    iteration_limit: int
    history: int | None  # None asks for full BFGS.
    gradient_tolerance: float
    relative_to: str = "start"  # One of `kernels.GRADIENT_SCALES`.
    step_tolerance: float = 0
    relative_step_tolerance: float = 0
    loss_tolerance: float = -math.inf
    initial_step: float | str | None = None  # The first trial's max-norm; None for -gradient.
    line_search: str = "weakwolfe"
    trial_limit: int = 50


class Workspace(NamedTuple):
    """The arrays that `kernels.advance` takes."""

    states: np.ndarray
    vectors: np.ndarray
    memory: np.ndarray
    products: np.ndarray


class QuasiNewton:
    """One minimisation. ``state`` has the fields of `kernels.STATE`."""

    def __init__(self, start: np.ndarray, settings: Settings) -> None:
        size = len(start)
        width = round_up(size, NARROW)
        history = min(settings.history or 0, settings.iteration_limit)
        rows = 2 * history or size
        require_memory(8 * width * (rows + 8), f"The solver's memory for {size} parameters")
        states, vectors = np.zeros(1, kernels.STATE), np.zeros((8, width))
        self.workspace = Workspace(states, vectors, np.zeros((rows, width)), np.zeros((history, 2)))
        self.state: Any = states[0]
        self.point, self.gradient = vectors[kernels.POINT, :size], vectors[kernels.GRADIENT, :size]
        self._trial = vectors[kernels.TRIAL, :size], vectors[kernels.TRIAL_GRADIENT, :size]
        self.point[:] = self._trial[0][:] = start
        step = settings.initial_step or 0
        fields = settings._asdict() | {
            "initial_step": 0.5 * abs(start).max() + 0.1 if step == "auto" else step,
            "line_search": kernels.LINE_SEARCHES.index(settings.line_search),
            "relative_to": kernels.GRADIENT_SCALES.index(settings.relative_to),
            "iteration": -1,
        }
        for name in fields.keys() - {"history"}:
            self.state[name] = fields[name]

    def allow(self, iterations: int) -> None:
        """Set the iteration limit; a solver that had stopped at a lower one goes on."""
        self.state["iteration_limit"] = iterations
        if self.state["status"] == kernels.LIMIT:
            self.state["status"] = kernels.RUNNING

    def step(self, objective: Objective) -> None:
        """Make one iteration; the first call only evaluates the start."""
        while not kernels.advance(*self.workspace, objective(*self._trial)):
            checkpoint()

    def iterate(self, step: Callable[[], None]) -> Iterator[Any]:
        """Repeat ``step`` until the solver stops, yielding the state whenever it has moved."""
        state = self.state
        while state["status"] == kernels.RUNNING:
            checkpoint()
            before = state["iteration"]
            step()
            if state["status"] == kernels.NOT_FINITE:
                raise FitError(
                    "The objective or its gradient is not finite. Scale the data down "
                    "(Standardize=True scales the predictors), or start from smaller values."
                )
            if state["iteration"] > before:
                yield state

    def minimize(self, objective: Objective) -> Iterator[Any]:
        return self.iterate(lambda: self.step(objective))

    @property
    def never_moved(self) -> bool:
        return bool(self.state["status"] == kernels.NO_STEP and self.state["iteration"] == 0)
