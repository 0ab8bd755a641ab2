"""The iterations of `solver`.

SMO (Platt, 1998) moves two unknowns at a time, and chooses the second by its second-order gain
(Fan, Chen and Lin, 2005). ISDA (Kecman, Huang and Vogt, 2005) moves one. Ties go to the first
unknown, and the updates use no fused multiply-add, since MATLAB's path depends on both.

The table has a column per unknown; with two unknowns to a sample, each half is padded like a
kernel row. COEFFICIENT is sign * alpha, between LOW and HIGH. RESIDUAL is -sign * gradient, and
TARGET is its value where all coefficients are 0. RISE and FALL are 0 where a coefficient can move
that way, and otherwise an infinity that hides the residual from a search.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    fma,
    lanes_less,
    largest,
    load_vector,
    lowest_bit,
    maximum,
    smallest,
    splat,
    store_vector,
    total,
    where_less,
)
from mlcompat.engines.svm.cache import MISSING, RowCache, cached_row

FIELDS = 8
RESIDUAL, RISE, FALL, DIAGONAL, COEFFICIENT, LOW, HIGH, TARGET = range(FIELDS)
# Why a run of iterations ends. A number from 0 up is instead a sample whose row Python must fill.
PAUSED, MET_DELTA_GRADIENT, MET_GAP, MET_KKT = range(-4, 0)
_LEAST_CURVATURE = 1e-12
_STEP_ROUNDING = 1e-9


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
def _rising(table: np.ndarray, at: int) -> Vector:
    return load_vector(table, (RESIDUAL, at), WIDE) + load_vector(table, (RISE, at), WIDE)


@inlined
def _falling(table: np.ndarray, at: int) -> Vector:
    return load_vector(table, (RESIDUAL, at), WIDE) + load_vector(table, (FALL, at), WIDE)


@inlined
def _first_lane(values: Vector) -> int:
    """Give the first lane that holds the largest value."""
    return lowest_bit(~lanes_less(values, largest(values)))


@inlined
def _sample(unknown: int, width: int) -> int:
    return unknown if unknown < width else unknown - width


@subroutine
def _extremes(table: np.ndarray) -> tuple[float, float]:
    """Give the largest residual that can rise, and the smallest that can fall."""
    top, bottom = -math.inf, math.inf
    for at in range(0, table.shape[1], WIDE):
        top, bottom = (
            max(top, largest(_rising(table, at))),
            min(bottom, smallest(_falling(table, at))),
        )
    if math.isinf(top) or math.isinf(bottom):  # No pair can move.
        top = bottom = top if math.isfinite(top) else bottom if math.isfinite(bottom) else 0.0
    return top, bottom


@subroutine
def _free_mean(table: np.ndarray, otherwise: float) -> float:
    """Give the mean residual of the coefficients that are strictly within their bounds."""
    sums = counts = splat(0.0, NARROW)
    for at in range(0, table.shape[1], NARROW):
        barred = load_vector(table, (FALL, at), NARROW) - load_vector(table, (RISE, at), NARROW)
        sums = sums + where_less(barred, 1.0, load_vector(table, (RESIDUAL, at), NARROW), 0.0)
        counts = counts + where_less(barred, 1.0, 1.0, 0.0)
    return total(sums) / total(counts) if total(counts) else otherwise


@kernel
def measure(table: np.ndarray, settings: Settings) -> Measures:
    top, bottom = _extremes(table)
    # ISDA's residuals already hold its bias, through the kernel's offset.
    level = 0.0 if settings.is_isda else _free_mean(table, (top + bottom) / 2)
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


@subroutine
def _periodic_test(table: np.ndarray, settings: Settings, iterations: int) -> int:
    _, _, _, delta_gradient, gap, kkt, period = settings
    if (iterations + 1) % period == 0 and (gap > 0 or kkt > 0 or settings.is_isda):
        now = measure(table, settings)
        if delta_gradient > 0 and now.delta_gradient < delta_gradient:
            return MET_DELTA_GRADIENT
        if gap > 0 and now.gap < gap:
            return MET_GAP
        if now.kkt_violation < kkt:
            return MET_KKT
    return PAUSED


@inlined
def _room(table: np.ndarray, unknown: int, direction: float) -> float:
    return abs(table[HIGH if direction > 0 else LOW, unknown] - table[COEFFICIENT, unknown])


@subroutine
def _move(table: np.ndarray, unknown: int, step: float, margin: float) -> float:
    """Move a coefficient, and give the change as it was rounded."""
    old, low, high = table[COEFFICIENT, unknown], table[LOW, unknown], table[HIGH, unknown]
    # Bounded by the step too, since in a huge box the margin would swallow whole coefficients.
    near = min(margin * (high - low), _STEP_ROUNDING * abs(step)) if margin else 0.0
    is_landing = _room(table, unknown, step) - abs(step) <= near
    new = (high if step > 0 else low) if is_landing else old + step
    table[COEFFICIENT, unknown] = new
    table[RISE, unknown] = 0.0 if new < high else -math.inf
    table[FALL, unknown] = 0.0 if new > low else math.inf
    return new - old


@inlined
def _gains(table: np.ndarray, at: int, row: np.ndarray, top: float, diagonal: float) -> Vector:
    gaps = maximum(top - _falling(table, at), 0.0)
    diagonals = load_vector(table, (DIAGONAL, at), WIDE) + diagonal
    curvatures = fma(-2.0, load_vector(row, (_sample(at, len(row)),), WIDE), diagonals)
    return gaps * gaps / maximum(curvatures, _LEAST_CURVATURE)


@subroutine
def _best_partner(table: np.ndarray, rising: int, row: np.ndarray) -> int:
    """Choose the falling unknown that promises the largest gain, or MISSING if none gains."""
    top, diagonal = table[RESIDUAL, rising] + table[RISE, rising], table[DIAGONAL, rising]
    best, block = 0.0, MISSING
    for at in range(0, table.shape[1], WIDE):
        gain = largest(_gains(table, at, row, top, diagonal))
        if gain > best:
            best, block = gain, at
    if block == MISSING:
        return MISSING
    return block + _first_lane(_gains(table, block, row, top, diagonal))


@subroutine
def _update_pair(
    table: np.ndarray, up: np.ndarray, rise: float, down: np.ndarray, fall: float
) -> int:
    """Take two kernel rows' changes from the residuals, and find the largest that can rise."""
    best, block = -math.inf, 0
    for at in range(0, table.shape[1], WIDE):
        column = (_sample(at, len(up)),)
        change = load_vector(up, column, WIDE) * rise + load_vector(down, column, WIDE) * fall
        residuals = load_vector(table, (RESIDUAL, at), WIDE) - change
        top = largest(residuals + load_vector(table, (RISE, at), WIDE))
        store_vector(table, (RESIDUAL, at), residuals)
        if top > best:
            best, block = top, at
    return block + _first_lane(_rising(table, block))


@kernel
def smo(
    cache: RowCache, table: np.ndarray, settings: Settings, iterations: int, stop: int
) -> tuple[int, int]:
    """Iterate up to the count ``stop``. Give the count reached, and why the run ended."""
    rows, width = cache.rows, cache.rows.shape[1]
    rising = _update_pair(table, table[DIAGONAL], 0.0, table[DIAGONAL], 0.0)
    while True:
        up = cached_row(cache, _sample(rising, width), np.int64(MISSING))
        if up == MISSING:
            return iterations, _sample(rising, width)
        falling = _best_partner(table, rising, rows[up])
        if falling == MISSING:
            return iterations, MET_DELTA_GRADIENT
        gap = table[RESIDUAL, rising] - table[RESIDUAL, falling]
        if gap < settings.delta_gradient:  # Only then can the widest gap be that small.
            top, bottom = _extremes(table)
            if top - bottom < settings.delta_gradient:
                return iterations, MET_DELTA_GRADIENT
        outcome = _periodic_test(table, settings, iterations)
        if outcome != PAUSED or iterations >= stop:
            return iterations, outcome
        sample = _sample(falling, width)
        down = cached_row(cache, sample, up)
        if down == MISSING:
            return iterations, sample
        curvature = table[DIAGONAL, rising] + table[DIAGONAL, falling] - 2 * rows[up, sample]
        room = min(_room(table, rising, 1.0), _room(table, falling, -1.0))
        step = min(gap / max(curvature, _LEAST_CURVATURE), room)
        rise = _move(table, rising, step, settings.margin)
        fall = _move(table, falling, -step, settings.margin)
        rising = _update_pair(table, rows[up], rise, rows[down], fall)
        iterations += 1


@inlined
def _violations(table: np.ndarray, at: int) -> Vector:
    return maximum(_rising(table, at), 0.0 - _falling(table, at))


@subroutine
def _update_single(
    table: np.ndarray, row: np.ndarray, offset: float, change: float
) -> tuple[int, float]:
    """Take a kernel row's change from the residuals, and find the largest violation."""
    best, block = -math.inf, 0
    for at in range(0, table.shape[1], WIDE):
        changes = (load_vector(row, (_sample(at, len(row)),), WIDE) + offset) * change
        store_vector(table, (RESIDUAL, at), load_vector(table, (RESIDUAL, at), WIDE) - changes)
        violation = largest(_violations(table, at))
        if violation > best:
            best, block = violation, at
    return block + _first_lane(_violations(table, block)), best


@kernel
def isda(
    cache: RowCache, table: np.ndarray, settings: Settings, iterations: int, stop: int
) -> tuple[int, int]:
    """Iterate up to the count ``stop``. Give the count reached, and why the run ended."""
    worst, violation = _update_single(table, table[DIAGONAL], 0.0, 0.0)
    while violation > 0 and violation >= settings.kkt:
        outcome = _periodic_test(table, settings, iterations)
        if outcome != PAUSED or iterations >= stop:
            return iterations, outcome
        sample = _sample(worst, cache.rows.shape[1])
        slot = cached_row(cache, sample, np.int64(MISSING))
        if slot == MISSING:
            return iterations, sample
        curvature = max(table[DIAGONAL, worst] + settings.offset, _LEAST_CURVATURE)
        change = _move(table, worst, table[RESIDUAL, worst] / curvature, settings.margin)
        worst, violation = _update_single(table, cache.rows[slot], settings.offset, change)
        iterations += 1
    return iterations, MET_KKT
