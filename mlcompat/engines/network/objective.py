"""What the solver minimizes: a network's loss on some rows, plus a ridge penalty."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import WIDE
from mlcompat.core.pool import split_into_blocks, sum_blocks
from mlcompat.engines.network import kernels
from mlcompat.engines.network.losses import Loss, WeightedRows
from mlcompat.engines.network.network import Network
from mlcompat.engines.network.wide import WideInputs
from mlcompat.solvers.quasi_newton import QuasiNewton

_PASSES = 3  # One forward, and one each for the slopes of the units and of the weights.
_WORK_PER_CALL = 2e8  # Python gets control back this often, so that Ctrl-C is answered.
# With so many inputs a block of rows outgrows the cache, so vectors run over inputs instead.
_FEWEST_WIDE_INPUTS = 1024


class NetworkObjective:
    """A network's loss, plus half of ``penalties`` times its squared parameters.

    ``penalties`` has a factor for each parameter, or is empty.
    """

    def __init__(
        self, network: Network, loss: Loss, rows: WeightedRows, penalties: ArrayLike
    ) -> None:
        X, padding = rows.X, np.zeros(WIDE)
        y = np.append(rows.y, padding)
        shares = np.append(rows.weights / (rows.weights.sum() * loss.outputs), padding)
        penalties, self._wide = kernel_input(penalties), None
        units = network.sizes[1] if X.shape[1] >= _FEWEST_WIDE_INPUTS else 0
        self._wide_sums = np.empty((len(X), units))
        if units:
            count = X.shape[1] // WIDE * WIDE
            self._wide = WideInputs(X, count, units, penalties)
            network, X = network.without_inputs(count), X[:, count:]
            penalties = penalties[self._wide.size :]
        self._work = _PASSES * network.work_per_row * len(X)
        self._parts = [
            kernels.Part(
                network.layers,
                loss,
                WeightedRows(*map(kernel_input, (X[span], y[span.start :], shares[span.start :]))),
                kernel_input(penalties if span.start == 0 else []),
                self._wide_sums[span],
            )
            for span in split_into_blocks(len(X), _PASSES * network.work_per_row, kernels.BLOCK)
        ]

    def __call__(self, parameters: np.ndarray, gradient: np.ndarray) -> float:
        if self._wide is None:
            return self._sum_parts(parameters, gradient)
        self._wide.fill_sums(parameters, self._wide_sums)
        value = self._sum_parts(parameters[self._wide.size :], gradient[self._wide.size :])
        return value + self._wide.fill_gradient(parameters, self._wide_sums, gradient)

    def _sum_parts(self, parameters: np.ndarray, gradient: np.ndarray) -> float:
        def gradient_and_value(part: kernels.Part) -> np.ndarray:
            sums = np.empty(len(parameters) + 1)
            sums[-1] = kernels.loss_and_gradient(part, parameters, sums[:-1])
            return sums

        sums = sum_blocks(gradient_and_value, self._parts)
        gradient[:] = sums[:-1]
        return float(sums[-1])

    def minimize(self, solver: QuasiNewton, every_iteration: bool) -> Iterator[np.void]:
        """Yield the solver's state now and then. A small problem stays in compiled code."""
        if self._wide or len(self._parts) > 1:
            return solver.minimize(self)
        work = self._work + sum(array.size for array in solver.workspace)
        iterations = 1 if every_iteration else max(int(_WORK_PER_CALL / work), 1)
        return solver.iterate(lambda: kernels.train(self._parts[0], solver.workspace, iterations))
