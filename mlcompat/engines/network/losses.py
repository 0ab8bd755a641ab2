"""The losses that a network can be trained on, and their slopes on a block of ``units``."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.compiled.jit import inlined, kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    exp,
    fma,
    load_vector,
    maximum,
    splat,
    store_vector,
    total,
    where_less,
)

SQUARED, PINBALL, CROSS_ENTROPY = range(3)
_NO_QUANTILES = kernel_input([])
_SERIES_TERMS = 11  # The next would be below 1e-18.


class WeightedRows(NamedTuple):
    X: np.ndarray
    y: np.ndarray  # Responses, or the codes of classes.
    weights: np.ndarray


class Loss(NamedTuple):
    """A loss is averaged over the weighted rows, and divided by the number of outputs."""

    kind: int
    outputs: int
    quantiles: np.ndarray = _NO_QUANTILES

    @classmethod
    def squared(cls) -> Self:
        return cls(SQUARED, 1)

    @classmethod
    def pinball(cls, quantiles: ArrayLike) -> Self:
        """The loss of Koenker and Bassett (1978), with an output for each quantile."""
        levels = kernel_input(quantiles)
        return cls(PINBALL, len(levels), levels)

    @classmethod
    def cross_entropy(cls, classes: int) -> Self:
        """Minus the logarithm of the true class's softmax score, with an output for each class."""
        return cls(CROSS_ENTROPY, classes)


@inlined
def add_errors(
    loss: Loss, rows: WeightedRows, start: int, width: int, units: np.ndarray, sums: Vector
) -> Vector:
    """Add a block's squared or pinball losses to ``sums``, and store the outputs' slopes."""
    outputs_at, slopes_at = len(units) // 2 - loss.outputs, len(units) - loss.outputs
    for output in range(loss.outputs):
        for column in range(0, width, WIDE):
            fitted = load_vector(units, (outputs_at + output, column), WIDE)
            errors = load_vector(rows.y, (start + column,), WIDE) - fitted
            shares = load_vector(rows.weights, (start + column,), WIDE)
            if loss.kind == PINBALL:
                level = loss.quantiles[output]
                factors = shares * where_less(errors, 0.0, level - 1, level)
                slopes = -1.0 * factors
            else:
                factors = shares * errors
                slopes = -2.0 * factors
            sums = fma(factors, errors, sums)
            store_vector(units, (slopes_at + output, column), slopes)
    return sums


@inlined
def _log(x: Vector) -> Vector:
    """Take the logarithm of 1 <= x < 2**31 in plain arithmetic, which all platforms round alike."""
    exponent = splat(0.0, NARROW)
    for bits in (16, 8, 4, 2, 1):
        power = float(1 << bits)
        bound = power * math.sqrt(0.5)
        exponent = where_less(x, bound, exponent, exponent + float(bits))
        x = where_less(x, bound, x, x * (1 / power))
    # Now x is within a factor sqrt(2) of 1, where the series of 2 atanh(ratio) converges fast.
    ratio, series = (x - 1.0) / (x + 1.0), splat(0.0, NARROW)
    for term in range(_SERIES_TERMS - 1, -1, -1):
        series = fma(series, ratio * ratio, 2 / (2 * term + 1))
    return fma(exponent, math.log(2), ratio * series)


@subroutine
def cross_entropy(
    classes: int, rows: WeightedRows, start: int, width: int, units: np.ndarray
) -> float:
    """Give a block's cross-entropy, and store the outputs' slopes."""
    outputs_at, slopes_at = len(units) // 2 - classes, len(units) - classes
    sums = splat(0.0, NARROW)
    for column in range(0, width, NARROW):
        codes = load_vector(rows.y, (start + column,), NARROW)
        shares = load_vector(rows.weights, (start + column,), NARROW)
        # Less the largest output, no exponential can overflow.
        largest = of_true_class = load_vector(units, (outputs_at, column), NARROW)
        for code in range(1, classes):
            output = load_vector(units, (outputs_at + code, column), NARROW)
            largest = maximum(largest, output)
            of_true_class = where_less(codes, float(code), of_true_class, output)
        normalizer = splat(0.0, NARROW)
        for code in range(classes):
            score = exp(load_vector(units, (outputs_at + code, column), NARROW) - largest)
            store_vector(units, (slopes_at + code, column), score)
            normalizer = normalizer + score
        factors = shares / normalizer
        for code in range(classes):
            wanted = where_less(
                codes, float(code), 0.0, where_less(float(code), codes, 0.0, shares)
            )
            score = load_vector(units, (slopes_at + code, column), NARROW)
            store_vector(units, (slopes_at + code, column), factors * score - wanted)
        sums = fma(shares, _log(normalizer) + (largest - of_true_class), sums)
    return total(sums)
