"""The forward and backward pass of a dense network. A linear model is one without hidden layers.

Rows are taken in blocks that stay in cache. A block is held as ``units[unit, row]``, so that
vectors run over rows however few units there are. The parameters are one vector: layer by layer,
the outputs-by-inputs weights in column-major order, then the biases.
"""

from typing import Any

import numpy as np

from mlcompat.compiled.jit import allocating, inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    absolute,
    aligned_rows,
    exp,
    expm1,
    fma,
    load,
    splat,
    store,
    total,
    where_less,
)
from mlcompat.engines.network.products import add_weight_gradient, multiply
from mlcompat.solvers.kernels import RUNNING, TRIAL, TRIAL_GRADIENT, advance

ACTIVATIONS = ("none", "relu", "tanh", "sigmoid")
_RELU, _TANH, _SIGMOID = 1, 2, 3
# The columns of the table of layers. The last three are offsets: of the layer's weights in the
# parameters, and of its inputs and outputs in ``units``.
INPUTS, OUTPUTS, ACTIVATION, HAS_BIAS, WEIGHTS, SOURCE, TARGET = range(7)
BLOCK = 256


@inlined
def _activated(kind: int, sums: Any) -> Any:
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
def _through_activation(kind: int, activated: Any, slopes: Any) -> Any:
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
    units = aligned_rows(2 * count, BLOCK + NARROW)  # The margin staggers rows in the cache.
    for layer in range(len(layers)):
        bias_unit = splat(layers[layer, HAS_BIAS], WIDE)
        for column in range(0, BLOCK, WIDE):
            store(units, (layers[layer, TARGET] - 1, column), bias_unit)
    return units


@subroutine
def _load_block(block: np.ndarray, units: np.ndarray) -> int:
    """Make a block of rows the inputs; give its width, padded to whole vectors."""
    width = -(-len(block) // WIDE) * WIDE
    for feature in range(np.uint64(block.shape[1])):
        store(units, (feature, width - WIDE), splat(0.0, WIDE))
        for row in range(np.uint64(len(block))):
            units[feature, row] = block[row, feature]
    return width


@subroutine
def _forward(
    layers: np.ndarray, parameters: np.ndarray, units: np.ndarray, width: int, is_begun: bool
) -> None:
    """Fill in the units. If ``is_begun``, the first layer's slopes hold sums to start from."""
    for layer in range(len(layers)):
        outputs, target = layers[layer, OUTPUTS], layers[layer, TARGET]
        source = layers[layer, SOURCE], layers[layer, INPUTS] + 1
        place = layers[layer, WEIGHTS], np.int64(1), outputs
        multiply(parameters, place, units, source, (target, outputs), width)
        for unit in range(target, target + outputs if is_begun and layer == 0 else 0):
            for column in range(0, width, WIDE):
                begun = load(units, (len(units) // 2 + unit, column), WIDE)
                store(units, (unit, column), load(units, (unit, column), WIDE) + begun)
        kind = layers[layer, ACTIVATION]
        for unit in range(target, target + outputs if kind else 0):
            for column in range(0, width, WIDE):
                store(units, (unit, column), _activated(kind, load(units, (unit, column), WIDE)))


@subroutine
def _backward(
    layers: np.ndarray, parameters: np.ndarray, units: np.ndarray, width: int, gradient: np.ndarray
) -> None:
    half = len(units) // 2
    for layer in range(len(layers) - 1, -1, -1):
        inputs, source = layers[layer, INPUTS], layers[layer, SOURCE]
        offset = layers[layer, WEIGHTS]
        slopes = half + layers[layer, TARGET], layers[layer, OUTPUTS]
        add_weight_gradient(units, (source, inputs + 1), slopes, width, gradient, offset)
        if layer == 0:
            break
        place = offset, slopes[1], np.int64(1)
        multiply(parameters, place, units, slopes, (half + source, inputs), width)
        kind = layers[layer - 1, ACTIVATION]
        for unit in range(source, source + inputs):
            for column in range(0, width, WIDE):
                activated = load(units, (unit, column), WIDE)
                slope = load(units, (half + unit, column), WIDE)
                store(units, (half + unit, column), _through_activation(kind, activated, slope))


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
        for column in range(0, width, WIDE):
            squares = splat(0.0, WIDE)
            for feature in range(X.shape[1]):
                x = load(units, (feature, column), WIDE)
                squares = fma(x, x, squares)
            for unit in range(target, target + out.shape[1]):
                store(units, (unit, column), fma(0.0, squares, load(units, (unit, column), WIDE)))
        for output in range(np.uint64(out.shape[1])):
            for row in range(np.uint64(count)):
                out[np.uint64(start) + row, output] = units[np.uint64(target) + output, row]


@kernel
def loss_and_gradient(
    layers: np.ndarray,
    quantiles: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    carried: np.ndarray,
    parameters: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Give the weighted pinball loss, summed over ``quantiles``; without any, the squared loss.

    ``y`` and ``weights`` are padded with zeros to whole vectors. ``penalties`` holds each
    parameter's ridge factor, or nothing. ``carried`` has no columns, or brings each row's sums in
    the first layer from further inputs, and takes back their slopes.
    """
    units, value = _scratch(layers), 0.0
    for k in range(len(gradient)):
        gradient[k] = 0
    for k in range(len(penalties)):
        gradient[k] = penalties[k] * parameters[k]
        value += 0.5 * gradient[k] * parameters[k]
    outputs, target = layers[-1, OUTPUTS], layers[-1, TARGET]
    losses, first_slopes = splat(0.0, WIDE), len(units) // 2 + layers[0, TARGET]
    for start in range(0, len(X), BLOCK):
        width = _load_block(X[start : start + BLOCK], units)
        for unit in range(carried.shape[1]):
            for row in range(width):
                is_padding = start + row >= len(X)
                units[first_slopes + unit, row] = 0 if is_padding else carried[start + row, unit]
        _forward(layers, parameters, units, width, carried.shape[1] > 0)
        for output in range(outputs):
            for column in range(0, width, WIDE):
                fitted = load(units, (target + output, column), WIDE)
                errors = load(y, (start + column,), WIDE) - fitted
                shares = load(weights, (start + column,), WIDE)
                if len(quantiles):
                    level = quantiles[output]
                    pulls = shares * where_less(errors, 0.0, level - 1, level)
                    slopes = -1.0 * pulls
                else:
                    pulls = shares * errors
                    slopes = -2.0 * pulls
                losses = fma(pulls, errors, losses)
                store(units, (len(units) // 2 + target + output, column), slopes)
        _backward(layers, parameters, units, width, gradient)
        for unit in range(carried.shape[1]):
            for row in range(start, min(start + BLOCK, len(X))):
                carried[row, unit] = units[first_slopes + unit, row - start]
    return value + total(losses)


@kernel
def train(problem: tuple[Any, ...], workspace: tuple[Any, ...], iterations: int) -> None:
    """Run the solver for some iterations without returning to Python."""
    layers, quantiles, X, y, weights, penalties, carried = problem
    states, vectors, memory, products = workspace
    trial, gradient = vectors[TRIAL], vectors[TRIAL_GRADIENT]
    while iterations and states[0].status == RUNNING:
        value = loss_and_gradient(
            layers, quantiles, X, y, weights, penalties, carried, trial, gradient
        )
        iterations -= advance(states, vectors, memory, products, value)
