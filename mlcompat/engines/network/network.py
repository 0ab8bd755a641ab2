"""The one engine behind the three regression learners, on plain arrays."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import WIDE
from mlcompat.core.errors import DataError
from mlcompat.core.memory import require_memory
from mlcompat.core.pool import cut, run_blocks, sum_blocks
from mlcompat.engines.network import kernels
from mlcompat.engines.network.wide import WideInputs
from mlcompat.solvers.quasi_newton import QuasiNewton

_WORK_PER_UNIT = 8  # Beside one multiply-add per parameter and pass.
_WORK_PER_BURST = 2e8
# With so many inputs a block of rows outgrows the cache, so vectors run over inputs instead.
_FEWEST_WIDE_INPUTS = 1024


class Network:
    """The shape of a network: its layer sizes, from inputs to outputs, and hidden activations."""

    def __init__(self, sizes: Sequence[int], activations: Sequence[str], bias: bool = True) -> None:
        layers, self.size, source = [], 0, 0
        for inputs, outputs, name in zip(sizes, sizes[1:], [*activations, "none"], strict=False):
            kind = kernels.ACTIVATIONS.index(name)
            layers.append((inputs, outputs, kind, bias, self.size, source, source + inputs + 1))
            self.size += (inputs + 1) * outputs
            source += inputs + 1
        needed = 8 * (70 * self.size + 4 * kernels.BLOCK * sum(sizes))
        require_memory(needed, f"Training a network with {self.size} parameters")
        self.layers = kernel_input(layers, np.int64)
        self.work_per_row = self.size + _WORK_PER_UNIT * sum(sizes)
        self._design = sizes, activations, bias

    def without_inputs(self, count: int) -> "Network":
        """Drop the first inputs. What is left has the last of this network's parameters."""
        (inputs, *sizes), activations, bias = self._design
        return Network([inputs - count, *sizes], activations, bias)

    def split(self, parameters: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """View the parameters as each layer's outputs-by-inputs weights and its biases."""
        for inputs, outputs, *_, offset, _, _ in self.layers.tolist():
            both = parameters[offset : offset + (inputs + 1) * outputs].reshape(-1, outputs)
            yield both[:-1].T, both[-1]

    def outputs(self, parameters: np.ndarray, X: np.ndarray) -> np.ndarray:
        is_transposed, parameters = not X.flags.c_contiguous, np.array(parameters)
        inputs = parameters, kernel_input(X.T if is_transposed else X), is_transposed
        if parameters.shape != (self.size,) or X.shape[1] != self.layers[0, kernels.INPUTS]:
            raise DataError("The model is damaged: its parameters do not fit its layer sizes.")
        out = np.empty((len(X), self.layers[-1, kernels.OUTPUTS]))
        run_blocks(
            lambda span: kernels.forward(self.layers, *inputs, span.start, out[span]),
            cut(len(X), self.work_per_row, kernels.BLOCK),
        )
        return out


class NetworkObjective:
    """A network's loss on weighted rows, plus half of ``penalties`` times its squared parameters.

    With ``quantiles`` the loss is the mean of their pinball losses; with none, the squared error.
    """

    def __init__(
        self,
        network: Network,
        quantiles: Any,
        rows: tuple[np.ndarray, np.ndarray, np.ndarray],
        penalties: Any,
    ) -> None:
        X, y, weights = rows
        shares = weights / (weights.sum() * max(len(quantiles), 1))
        y, weights = np.append(y, np.zeros(WIDE)), np.append(shares, np.zeros(WIDE))
        penalties, self._wide = kernel_input(penalties), None
        units = int(network.layers[0, kernels.OUTPUTS]) if X.shape[1] >= _FEWEST_WIDE_INPUTS else 0
        self._carried = np.empty((len(X), units))
        if units:
            count = X.shape[1] // WIDE * WIDE
            self._wide = WideInputs(X, count, units, penalties)
            network, X = network.without_inputs(count), X[:, count:]
            penalties = penalties[self._wide.size :]
        self._shape = network.layers, kernel_input(quantiles)
        self._work = 3 * network.work_per_row * len(X)
        self._blocks = [
            (
                kernel_input(X[span]),
                kernel_input(y[span.start :]),
                kernel_input(weights[span.start :]),
                kernel_input(penalties if span.start == 0 else []),
                self._carried[span],
            )
            for span in cut(len(X), 3 * network.work_per_row, kernels.BLOCK)
        ]

    def __call__(self, parameters: np.ndarray, gradient: np.ndarray) -> float:
        if self._wide is None:
            return self._sum_blocks(parameters, gradient)
        self._wide.fill_sums(parameters, self._carried)
        value = self._sum_blocks(parameters[self._wide.size :], gradient[self._wide.size :])
        return value + self._wide.fill_gradient(parameters, self._carried, gradient)

    def _sum_blocks(self, parameters: np.ndarray, gradient: np.ndarray) -> float:
        def block(rows: tuple[np.ndarray, ...]) -> np.ndarray:
            sums = np.empty(len(parameters) + 1)
            sums[-1] = kernels.loss_and_gradient(*self._shape, *rows, parameters, sums[:-1])
            return sums

        sums = sum_blocks(block, self._blocks)
        gradient[:] = sums[:-1]
        return float(sums[-1])

    def minimize(self, solver: QuasiNewton, every_iteration: bool) -> Iterator[Any]:
        """Yield the solver's state now and then. A single block never leaves compiled code."""
        if self._wide or len(self._blocks) > 1:
            return solver.minimize(self)
        problem = (*self._shape, *self._blocks[0])
        work = self._work + solver.workspace[2].size
        burst = 1 if every_iteration else max(int(_WORK_PER_BURST / work), 1)
        return solver.iterate(lambda: kernels.train(problem, solver.workspace, burst))
