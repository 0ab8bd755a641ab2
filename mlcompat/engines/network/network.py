"""The shape of a network, its parameters as one vector, and its outputs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import DataError
from mlcompat.core.memory import require_memory
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.network import kernels

_WORK_PER_UNIT = 8  # Beside one multiply-add per parameter and pass.
# Training holds the solver's vectors and the threads' gradients, and a block per thread.
_COPIES_OF_PARAMETERS, _COPIES_OF_BLOCK = 70, 4
_DAMAGED = "The model is damaged: its weights, biases and activations do not fit together."


class Layer(NamedTuple):
    weights: np.ndarray  # Outputs by inputs.
    biases: np.ndarray


class Network:
    """The shape of a network: its layer sizes, from inputs to outputs, and hidden activations."""

    def __init__(self, sizes: Sequence[int], activations: Sequence[str], bias: bool = True) -> None:
        layers, self.size, source = [], 0, 0
        for inputs, outputs, name in zip(sizes, sizes[1:], [*activations, "none"], strict=False):
            kind = kernels.ACTIVATIONS.index(name)
            layers.append((inputs, outputs, kind, bias, self.size, source, source + inputs + 1))
            self.size += (inputs + 1) * outputs
            source += inputs + 1
        numbers = _COPIES_OF_PARAMETERS * self.size + _COPIES_OF_BLOCK * kernels.BLOCK * sum(sizes)
        require_memory(8 * numbers, f"Training a network with {self.size} parameters")
        self.layers = kernel_input(layers, np.int64)
        self.work_per_row = self.size + _WORK_PER_UNIT * sum(sizes)
        self.sizes, self._activations, self._has_bias = sizes, activations, bias

    def without_inputs(self, count: int) -> "Network":
        """Drop the first inputs. What is left has the last of this network's parameters."""
        return Network([self.sizes[0] - count, *self.sizes[1:]], self._activations, self._has_bias)

    def split(self, parameters: np.ndarray) -> Iterator[Layer]:
        """View the parameters layer by layer."""
        offsets = self.layers[:, kernels.WEIGHTS].tolist()
        for inputs, outputs, offset in zip(self.sizes, self.sizes[1:], offsets, strict=False):
            both = parameters[offset : offset + (inputs + 1) * outputs].reshape(-1, outputs)
            yield Layer(both[:-1].T, both[-1])

    def outputs(self, parameters: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Give the last layer's sums; they are NaN for a row that has NaN."""
        if X.shape[1] != self.sizes[0]:
            raise DataError("The model is damaged: its weights do not fit its predictors.")
        is_transposed = not X.flags.c_contiguous
        stored = kernel_input(X.T if is_transposed else X)
        out = np.empty((len(X), self.sizes[-1]))
        run_blocks(
            lambda span: kernels.forward(
                self.layers, parameters, stored, is_transposed, span.start, out[span]
            ),
            split_into_blocks(len(X), self.work_per_row, kernels.BLOCK),
        )
        return out


class FittedNetwork(NamedTuple):
    """A network with its parameters, packed for the kernels."""

    network: Network
    parameters: np.ndarray

    @classmethod
    def of(cls, layers: Sequence[Layer], activations: Sequence[str], outputs: int) -> Self:
        """Check and pack layers, which may have come from a damaged file."""
        if len(layers) != len(activations) + 1 or not {*activations} <= {*kernels.ACTIVATIONS}:
            raise DataError(_DAMAGED)
        sizes = [*(np.atleast_2d(layer.weights).shape[1] for layer in layers), outputs]
        if not all(sizes[1:]):
            raise DataError(_DAMAGED)
        network = Network(sizes, activations)
        parameters = np.empty(network.size)
        for packed, layer in zip(network.split(parameters), layers, strict=True):
            for place, values in zip(packed, layer, strict=True):
                if np.shape(values) != place.shape:
                    raise DataError(_DAMAGED)
                place[:] = values
        return cls(network, parameters)

    def outputs(self, X: np.ndarray) -> np.ndarray:
        return self.network.outputs(self.parameters, X)
