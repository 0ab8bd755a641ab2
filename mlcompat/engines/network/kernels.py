"""The forward and backward pass of a dense network. A linear model is one without hidden layers.

Rows are taken in blocks that stay in cache. A block is held as ``units[unit, row]``, so that
vectors run over rows however few units there are. The parameters are one vector: layer by layer,
the outputs-by-inputs weights in column-major order, then the biases.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import allocating, inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    absolute,
    aligned_rows,
    exp,
    expm1,
    fma,
    load_vector,
    splat,
    store_vector,
    total,
    where_less,
)
from mlcompat.compiled.sizes import round_up
from mlcompat.engines.network.losses import (
    CROSS_ENTROPY,
    Loss,
    WeightedRows,
    add_errors,
    cross_entropy,
)
from mlcompat.engines.network.products import Layout, Span, add_weight_gradient, multiply
from mlcompat.solvers.kernels import RUNNING, TRIAL, TRIAL_GRADIENT, advance

ACTIVATIONS = ("none", "relu", "tanh", "sigmoid")
_NONE, _RELU, _TANH, _SIGMOID = range(4)
# The columns of the table of layers. The last three are offsets: of the layer's weights in the
# parameters, and of its inputs and outputs in ``units``.
INPUTS, OUTPUTS, ACTIVATION, HAS_BIAS, WEIGHTS, SOURCE, TARGET = range(7)
BLOCK = 256


class Part(NamedTuple):
    """The share of an objective that one thread computes."""

    layers: np.ndarray
    loss: Loss
    rows: WeightedRows  # The responses and weights are padded with zeros to whole vectors.
    penalties: np.ndarray  # The ridge factor of each parameter; it may be empty.
    # Rows by units: the first layer's sums over the inputs that `WideInputs` handles. The kernel
    # replaces them by their slopes. There are no columns if all inputs are in ``rows``.
    wide_sums: np.ndarray


@inlined
def _activated(kind: int, sums: Vector) -> Vector:
    if kind == _RELU:
        return where_less(sums, 0.0, 0.0, sums)
    if kind == _TANH:
        shrunk = expm1(-2.0 * absolute(sums))
        size = shrunk / (-2.0 - shrunk)
        return where_less(sums, 0.0, 0.0 - size, size)
    if kind == _SIGMOID:
        shrunk = exp(-1.0 * absolute(sums))
        return where_less(sums, 0.0, shrunk, 1.0) / (1.0 + shrunk)
    return sums


@inlined
def _through_activation(kind: int, activated: Vector, slopes: Vector) -> Vector:
    if kind == _RELU:
        return where_less(0.0, activated, slopes, 0.0)
    if kind == _TANH:
        return slopes * (1.0 - activated * activated)
    if kind == _SIGMOID:
        return slopes * activated * (1.0 - activated)
    return slopes


@allocating
def _scratch(layers: np.ndarray) -> np.ndarray:
    """Make room for a block: all units, then their slopes. A unit fixed at 1 carries each bias."""
    count = layers[-1, TARGET] + layers[-1, OUTPUTS]
    units = aligned_rows(2 * count, BLOCK + NARROW)  # The margin avoids cache conflicts.
    for layer in range(len(layers)):
        bias_unit = splat(layers[layer, HAS_BIAS], WIDE)
        for column in range(0, BLOCK, WIDE):
            store_vector(units, (layers[layer, TARGET] - 1, column), bias_unit)
    return units


@subroutine
def _load_block(block: np.ndarray, units: np.ndarray) -> int:
    """Make a block of rows the inputs; give its width, padded to whole vectors."""
    width = round_up(len(block), WIDE)
    for feature in range(np.uint64(block.shape[1])):
        store_vector(units, (feature, width - WIDE), splat(0.0, WIDE))
        for row in range(np.uint64(len(block))):
            units[feature, row] = block[row, feature]
    return width


@subroutine
def _forward(
    layers: np.ndarray, parameters: np.ndarray, units: np.ndarray, width: int, has_wide_sums: bool
) -> None:
    """Fill in the units. Any wide sums wait where the first layer's slopes will be."""
    for layer in range(len(layers)):
        outputs, target = layers[layer, OUTPUTS], layers[layer, TARGET]
        source = Span(layers[layer, SOURCE], layers[layer, INPUTS] + 1)
        weights = Layout(layers[layer, WEIGHTS], np.int64(1), outputs)
        multiply(parameters, weights, units, source, Span(target, outputs), width)
        if has_wide_sums and layer == 0:
            for unit in range(target, target + outputs):
                for column in range(0, width, WIDE):
                    wide_sum = load_vector(units, (len(units) // 2 + unit, column), WIDE)
                    store_vector(
                        units, (unit, column), load_vector(units, (unit, column), WIDE) + wide_sum
                    )
        kind = layers[layer, ACTIVATION]
        if kind == _NONE:
            continue
        for unit in range(target, target + outputs):
            for column in range(0, width, WIDE):
                store_vector(
                    units,
                    (unit, column),
                    _activated(kind, load_vector(units, (unit, column), WIDE)),
                )


@subroutine
def _backward(
    layers: np.ndarray, parameters: np.ndarray, units: np.ndarray, width: int, gradient: np.ndarray
) -> None:
    """Add to the gradient by back-propagation (Rumelhart, Hinton and Williams, 1986)."""
    half = len(units) // 2
    for layer in range(len(layers) - 1, -1, -1):
        inputs, source = layers[layer, INPUTS], layers[layer, SOURCE]
        offset = layers[layer, WEIGHTS]
        slopes = Span(half + layers[layer, TARGET], layers[layer, OUTPUTS])
        add_weight_gradient(units, Span(source, inputs + 1), slopes, width, gradient, offset)
        if layer == 0:
            break
        transposed = Layout(offset, slopes.length, np.int64(1))
        multiply(parameters, transposed, units, slopes, Span(half + source, inputs), width)
        kind = layers[layer - 1, ACTIVATION]
        for unit in range(source, source + inputs):
            for column in range(0, width, WIDE):
                activated = load_vector(units, (unit, column), WIDE)
                slope = load_vector(units, (half + unit, column), WIDE)
                store_vector(
                    units, (half + unit, column), _through_activation(kind, activated, slope)
                )


@kernel
def forward(
    layers: np.ndarray,
    parameters: np.ndarray,
    stored: np.ndarray,
    is_transposed: bool,
    first: int,
    out: np.ndarray,
) -> None:
    """Predict rows from ``first`` on; NaN for one with NaN, Inf or a square that overflows.

    Tables are stored by column, and ``is_transposed`` spares them a copy.
    """
    X = stored.T if is_transposed else stored
    units, target = _scratch(layers), layers[-1, TARGET]
    for start in range(0, len(out), BLOCK):
        count = min(BLOCK, len(out) - start)
        width = _load_block(X[first + start : first + start + count, :], units)
        _forward(layers, parameters, units, width, np.bool_(False))
        # Zero times the squares is NaN just where a row cannot be predicted.
        for column in range(0, width, WIDE):
            squares = splat(0.0, WIDE)
            for feature in range(X.shape[1]):
                x = load_vector(units, (feature, column), WIDE)
                squares = fma(x, x, squares)
            for unit in range(target, target + out.shape[1]):
                store_vector(
                    units,
                    (unit, column),
                    fma(0.0, squares, load_vector(units, (unit, column), WIDE)),
                )
        for output in range(np.uint64(out.shape[1])):
            for row in range(np.uint64(count)):
                out[np.uint64(start) + row, output] = units[np.uint64(target) + output, row]


@kernel
def loss_and_gradient(part: Part, parameters: np.ndarray, gradient: np.ndarray) -> float:
    """Give a part's share of the objective, and fill in its gradient."""
    layers, loss, rows, penalties, wide_sums = part
    units, value = _scratch(layers), 0.0
    for k in range(len(gradient)):
        gradient[k] = 0
    for k in range(len(penalties)):
        gradient[k] = penalties[k] * parameters[k]
        value += 0.5 * gradient[k] * parameters[k]
    errors, first_slopes = splat(0.0, WIDE), len(units) // 2 + layers[0, TARGET]
    for start in range(0, len(rows.X), BLOCK):
        count = min(BLOCK, len(rows.X) - start)
        width = _load_block(rows.X[start : start + BLOCK], units)
        for unit in range(wide_sums.shape[1]):
            for row in range(width):
                units[first_slopes + unit, row] = wide_sums[start + row, unit] if row < count else 0
        _forward(layers, parameters, units, width, wide_sums.shape[1] > 0)
        if loss.kind == CROSS_ENTROPY:
            value += cross_entropy(loss.outputs, rows, start, width, units)
        else:
            errors = add_errors(loss, rows, start, width, units, errors)
        _backward(layers, parameters, units, width, gradient)
        for unit in range(wide_sums.shape[1]):
            for row in range(count):
                wide_sums[start + row, unit] = units[first_slopes + unit, row]
    return value + total(errors)


@kernel
def train(whole: Part, workspace: tuple[np.ndarray, ...], iterations: int) -> None:
    """Run the solver for some iterations without returning to Python."""
    states, vectors, memory, products = workspace
    trial, gradient = vectors[TRIAL], vectors[TRIAL_GRADIENT]
    while iterations and states[0].status == RUNNING:
        value = loss_and_gradient(whole, trial, gradient)
        iterations -= advance(states, vectors, memory, products, value)
