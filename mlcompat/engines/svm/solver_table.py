"""The table in which `solver` keeps its unknowns, and how far they are from the optimum.

The table has a column per unknown; with two unknowns to a sample, each half is padded like a
kernel row. COEFFICIENT is sign * alpha, between LOW and HIGH. RESIDUAL is -sign * gradient, and
TARGET is its value where all coefficients are 0. RISE and FALL are 0 where a coefficient can move
that way, and otherwise an infinity that hides the residual from a search. FALL_DIAGONAL is FALL
plus the diagonal of the kernel, which spares the busiest loop a read.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    largest,
    load_vector,
    maximum,
    smallest,
    splat,
    store_vector,
    total,
    where_less,
)
from mlcompat.engines.svm.cache import MISSING

FIELDS = 9
RESIDUAL, RISE, FALL, DIAGONAL, FALL_DIAGONAL, COEFFICIENT, LOW, HIGH, TARGET = range(FIELDS)


class Settings(NamedTuple):
    is_isda: bool
    offset: float
    margin: float  # A coefficient this near to a bound, as a share of its box, is put on it.
    delta_gradient: float
    gap: float
    kkt: float
    period: int  # The gap is tested once in this many iterations.


class Measures(NamedTuple):
    bias: float
    objective: float
    gap: float
    delta_gradient: float
    kkt_violation: float


@inlined
def rising_residuals(table: np.ndarray, at: int) -> Vector:
    return load_vector(table, (RESIDUAL, at), WIDE) + load_vector(table, (RISE, at), WIDE)


@inlined
def falling_residuals(table: np.ndarray, at: int) -> Vector:
    return load_vector(table, (RESIDUAL, at), WIDE) + load_vector(table, (FALL, at), WIDE)


@inlined
def sample_of(unknown: int, width: int) -> int:
    return unknown if unknown < width else unknown - width


@subroutine
def extremes(table: np.ndarray) -> tuple[float, float]:
    """Give the largest residual that can rise, and the smallest that can fall."""
    top, bottom = -math.inf, math.inf
    for at in range(0, table.shape[1], WIDE):
        top, bottom = (
            max(top, largest(rising_residuals(table, at))),
            min(bottom, smallest(falling_residuals(table, at))),
        )
    if math.isinf(top) or math.isinf(bottom):  # No pair can move.
        top = bottom = top if math.isfinite(top) else bottom if math.isfinite(bottom) else 0.0
    return top, bottom


@subroutine
def _level(table: np.ndarray, settings: Settings, top: float, bottom: float) -> float:
    """Estimate the residual that all coefficients within their bounds have at the optimum."""
    if settings.is_isda:  # Its residuals already hold the bias, through the kernel's offset.
        return 0.0
    sums = counts = splat(0.0, NARROW)
    for at in range(0, table.shape[1], NARROW):
        barred = load_vector(table, (FALL, at), NARROW) - load_vector(table, (RISE, at), NARROW)
        sums = sums + where_less(barred, 1.0, load_vector(table, (RESIDUAL, at), NARROW), 0.0)
        counts = counts + where_less(barred, 1.0, 1.0, 0.0)
    return total(sums) / total(counts) if total(counts) else (top + bottom) / 2


@kernel
def measure(table: np.ndarray, settings: Settings) -> Measures:
    top, bottom = extremes(table)
    level = _level(table, settings, top, bottom)
    quadratic = linear = slack = summed = splat(0.0, NARROW)
    for at in range(0, table.shape[1], NARROW):
        coefficients = load_vector(table, (COEFFICIENT, at), NARROW)
        residuals = load_vector(table, (RESIDUAL, at), NARROW)
        targets, excess = load_vector(table, (TARGET, at), NARROW), residuals - level
        quadratic = quadratic + coefficients * (targets - residuals)
        linear, summed = linear - coefficients * targets, summed + coefficients
        below = where_less(excess, 0.0, load_vector(table, (LOW, at), NARROW), 0.0)
        slack = slack + excess * where_less(
            0.0, excess, load_vector(table, (HIGH, at), NARROW), below
        )
    objective, primal = total(quadratic) / 2 + total(linear), total(quadratic) / 2 + total(slack)
    gap = 1.0 if math.isinf(primal) else (primal + objective) / (primal + 1)
    bias = settings.offset * total(summed) if settings.is_isda else level
    return Measures(bias, objective, gap, top - bottom, max(0.0, max(top - level, level - bottom)))


@kernel
def fill_violations(
    table: np.ndarray, settings: Settings, slots: np.ndarray, out: np.ndarray
) -> None:
    """Give each sample that has no slot its distance from the conditions of the optimum."""
    top, bottom = extremes(table)
    level = _level(table, settings, top, bottom)
    for at in range(0, table.shape[1], WIDE):
        column = (sample_of(at, len(out)),)
        others = load_vector(out, column, WIDE) if at >= len(out) else splat(0.0, WIDE)
        own = maximum(rising_residuals(table, at) - level, level - falling_residuals(table, at))
        store_vector(out, column, maximum(own, others))
    for sample in range(len(out)):
        out[sample] = out[sample] if slots[sample] == MISSING else 0.0
