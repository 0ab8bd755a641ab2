"""The forward and backward pass of a dense network. A linear model is one without hidden layers.

Rows are taken in blocks that stay in cache. A block is held as ``units[unit, row]``, so that
vectors run over rows however few units there are. The parameters are one vector: layer by layer,
the outputs-by-inputs weights in column-major order, then the biases.
"""

from typing import Any

import numpy as np

from mlcompat.core.jit import allocating, inlined, kernel, subroutine
from mlcompat.core.simd import (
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
from mlcompat.solvers.kernels import RUNNING, TRIAL, TRIAL_GRADIENT, advance

ACTIVATIONS = ("none", "relu", "tanh", "sigmoid")
_RELU, _TANH, _SIGMOID = 1, 2, 3
# The columns of the table of layers. The last three are offsets: of the layer's weights in the
# parameters, and of its inputs and outputs in ``units``.
INPUTS, OUTPUTS, ACTIVATION, HAS_BIAS, WEIGHTS, SOURCE, TARGET = range(7)
BLOCK = 256
_TILE = 4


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


@inlined
def _tile(first: int, count: int) -> tuple[int, int, int, int]:
    """Give four indices, repeating the last one where they run out."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@subroutine
def _multiply(
    matrix: np.ndarray,
    place: tuple[int, int, int],
    units: np.ndarray,
    source: tuple[int, int],
    target: tuple[int, int],
    width: int,
) -> None:
    """Multiply the ``source`` rows of ``units`` by a matrix, into the ``target`` rows.

    ``place`` is the matrix's offset, row stride and column stride; the others are (first, count).
    """
    offset, down, across = place
    for column in range(0, width, WIDE):
        for first in range(0, target[1], _TILE):
            a, b, c, d = _tile(first, target[1])
            to_a = to_b = to_c = to_d = splat(0.0, WIDE)
            for k in range(source[1]):
                x, at = load(units, (source[0] + k, column), WIDE), offset + k * across
                to_a = fma(matrix[np.uint64(at + a * down)], x, to_a)
                to_b = fma(matrix[np.uint64(at + b * down)], x, to_b)
                to_c = fma(matrix[np.uint64(at + c * down)], x, to_c)
                to_d = fma(matrix[np.uint64(at + d * down)], x, to_d)
            store(units, (target[0] + a, column), to_a)
            store(units, (target[0] + b, column), to_b)
            store(units, (target[0] + c, column), to_c)
            store(units, (target[0] + d, column), to_d)


@inlined
def _add_products(sums: tuple[Any, ...], slopes: tuple[Any, ...], x: Any) -> tuple[Any, ...]:
    return (
        fma(slopes[0], x, sums[0]),
        fma(slopes[1], x, sums[1]),
        fma(slopes[2], x, sums[2]),
        fma(slopes[3], x, sums[3]),
    )


@inlined
def _add_totals(gradient: np.ndarray, at: int, count: int, sums: tuple[Any, ...]) -> None:
    gradient[np.uint64(at)] += total(sums[0])
    if count > 1:
        gradient[np.uint64(at + 1)] += total(sums[1])
    if count > 2:
        gradient[np.uint64(at + 2)] += total(sums[2])
    if count > 3:
        gradient[np.uint64(at + 3)] += total(sums[3])


@subroutine
def _add_weight_gradient(
    units: np.ndarray,
    source: tuple[int, int],
    slopes: tuple[int, int],
    width: int,
    gradient: np.ndarray,
    offset: int,
) -> None:
    """Add the products, over rows, of each input with each output's slope."""
    (inputs_at, inputs), (slopes_at, outputs) = source, slopes
    zero = splat(0.0, NARROW)
    for output in range(0, outputs, _TILE):
        a, b, c, d = _tile(output, outputs)
        for first in range(0, inputs, _TILE):
            i, j, k, m = _tile(first, inputs)
            of_i = of_j = of_k = of_m = (zero, zero, zero, zero)
            for column in range(0, width, NARROW):
                four = (
                    load(units, (slopes_at + a, column), NARROW),
                    load(units, (slopes_at + b, column), NARROW),
                    load(units, (slopes_at + c, column), NARROW),
                    load(units, (slopes_at + d, column), NARROW),
                )
                of_i = _add_products(of_i, four, load(units, (inputs_at + i, column), NARROW))
                of_j = _add_products(of_j, four, load(units, (inputs_at + j, column), NARROW))
                of_k = _add_products(of_k, four, load(units, (inputs_at + k, column), NARROW))
                of_m = _add_products(of_m, four, load(units, (inputs_at + m, column), NARROW))
            at, left = offset + first * outputs + output, outputs - output
            _add_totals(gradient, at, left, of_i)
            if j > i:
                _add_totals(gradient, at + outputs, left, of_j)
            if k > j:
                _add_totals(gradient, at + 2 * outputs, left, of_k)
            if m > k:
                _add_totals(gradient, at + 3 * outputs, left, of_m)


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
def _forward(layers: np.ndarray, parameters: np.ndarray, units: np.ndarray, width: int) -> None:
    for layer in range(len(layers)):
        outputs, target = layers[layer, OUTPUTS], layers[layer, TARGET]
        source = layers[layer, SOURCE], layers[layer, INPUTS] + 1
        place = layers[layer, WEIGHTS], np.int64(1), outputs
        _multiply(parameters, place, units, source, (target, outputs), width)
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
        _add_weight_gradient(units, (source, inputs + 1), slopes, width, gradient, offset)
        if layer == 0:
            break
        place = offset, slopes[1], np.int64(1)
        _multiply(parameters, place, units, slopes, (half + source, inputs), width)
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
        _forward(layers, parameters, units, width)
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
    parameters: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Give the weighted pinball loss, summed over ``quantiles``; without any, the squared loss.

    ``y`` and ``weights`` are padded with zeros to whole vectors. ``penalties`` holds each
    parameter's ridge factor, or nothing.
    """
    units, value = _scratch(layers), 0.0
    for k in range(len(gradient)):
        gradient[k] = 0
    for k in range(len(penalties)):
        gradient[k] = penalties[k] * parameters[k]
        value += 0.5 * gradient[k] * parameters[k]
    outputs, target = layers[-1, OUTPUTS], layers[-1, TARGET]
    losses = splat(0.0, WIDE)
    for start in range(0, len(X), BLOCK):
        width = _load_block(X[start : start + BLOCK], units)
        _forward(layers, parameters, units, width)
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
    return value + total(losses)


@kernel
def train(problem: tuple[Any, ...], workspace: tuple[Any, ...], iterations: int) -> None:
    """Run the solver for some iterations without returning to Python."""
    layers, quantiles, X, y, weights, penalties = problem
    states, vectors, memory, products = workspace
    trial, gradient = vectors[TRIAL], vectors[TRIAL_GRADIENT]
    while iterations and states[0].status == RUNNING:
        value = loss_and_gradient(layers, quantiles, X, y, weights, penalties, trial, gradient)
        iterations -= advance(states, vectors, memory, products, value)
