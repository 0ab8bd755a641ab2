"""The two-class SVM: its solution, and its leave-one-out decisions."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.simd import aligned_zeros
from mlcompat.core.errors import FitError
from mlcompat.core.pool import checkpoint, split_into_blocks
from mlcompat.engines.svm.cache import RowCache
from mlcompat.engines.svm.decisions import Expansion
from mlcompat.engines.svm.kernel import Kernel
from mlcompat.engines.svm.libsvm import kernels
from mlcompat.engines.svm.libsvm.kernels import (
    COEFFICIENT,
    HIGH,
    LOW,
    POSITION,
    RESIDUAL,
    SIGN,
    UNCERTAIN,
)

_CACHE_BYTES = 256e6
_WORK_PER_CALL = 2e7  # This counts samples times steps.
_MOST_STEPS = 10**7


class Solution(NamedTuple):
    state: np.ndarray
    bias: float
    is_stable: bool


class BinaryProblem:
    """The rows of X before ``split`` form the positive class, and the rest the negative."""

    def __init__(self, X: np.ndarray, split: int, cost: float, kernel: Kernel) -> None:
        self.kernel, self.cache = kernel, RowCache.of(X, kernel, _CACHE_BYTES, is_single=True)
        self.count = count = len(X)
        width = self.cache.rows.shape[1]
        self.steps = max(int(_WORK_PER_CALL / width), 1)
        self.start = start = np.zeros((6, width))
        start[SIGN, :split], start[SIGN, split:count] = 1, -1
        start[HIGH, :split], start[LOW, split:count] = cost, -cost
        start[RESIDUAL], start[POSITION] = start[SIGN], np.arange(width)

    def solve(self, without: int | None = None) -> Solution:
        state = aligned_zeros(*self.start.shape)
        state[:] = self.start
        if without is not None:
            state[LOW, without] = state[HIGH, without] = 0
        for _ in range(0, _MOST_STEPS, self.steps):
            checkpoint()
            is_done, bias, is_stable = kernels.optimize(self.cache, state, self.steps)
            if is_done:
                return Solution(state, bias, is_stable)
        raise FitError(f"The SVM did not converge in {_MOST_STEPS} steps; lower its cost.")

    def coefficients(self, solution: Solution) -> np.ndarray:
        return solution.state[COEFFICIENT, : self.count]

    def decisions(self, solution: Solution, samples: slice) -> np.ndarray:
        """Give the decision values of some of the problem's own samples."""
        X, coefficients = self.cache.X, self.coefficients(solution)
        used = np.flatnonzero(coefficients)
        expansion = Expansion.of(self.kernel, X[used], coefficients[used], solution.bias)
        return expansion.decisions(X[samples], is_exact=True)

    def retrained_decision(self, sample: int) -> float:
        return self.decisions(self.solve(without=sample), slice(sample, sample + 1))[0]

    def leave_one_out(self, solution: Solution) -> np.ndarray:
        """Give every sample a decision value with the sign that it has when left out."""
        (state, _, is_stable), count = solution, self.count
        decisions = self.decisions(solution, slice(count))
        margins, alphas = decisions * state[SIGN, :count], np.abs(self.coefficients(solution))
        # Leaving a sample out lowers its margin, by at most twice its alpha (Joachims, 2000).
        is_settled = is_stable & ((margins < -UNCERTAIN) | (margins - 2 * alphas > UNCERTAIN))
        unsettled = np.flatnonzero(~is_settled)
        for span in split_into_blocks(len(unsettled), 20 * count * count):
            checkpoint()
            kernels.held_out_decisions(self.cache, state, unsettled[span], self.steps, decisions)
        for sample in unsettled[np.abs(decisions[unsettled]) < UNCERTAIN]:
            decisions[sample] = self.retrained_decision(sample)
        return decisions
