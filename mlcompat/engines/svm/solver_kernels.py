"""The iterations of `solver`.

SMO (Platt, 1998) moves two unknowns at a time, and chooses the second by its second-order gain
(Fan, Chen and Lin, 2005). ISDA (Kecman, Huang and Vogt, 2005) moves one. Ties go to the first
unknown, and the updates use no fused multiply-add, since MATLAB's path depends on both.
"""

import math

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    WIDE,
    Vector,
    fma,
    lanes_less,
    largest,
    load_vector,
    lowest_bit,
    maximum,
    store_vector,
)
from mlcompat.engines.svm.cache import MISSING, RowCache, cached_row, release_row
from mlcompat.engines.svm.solver_table import (
    COEFFICIENT,
    DIAGONAL,
    FALL,
    FALL_DIAGONAL,
    HIGH,
    LOW,
    RESIDUAL,
    RISE,
    Settings,
    extremes,
    falling_residuals,
    measure,
    rising_residuals,
    sample_of,
)

# Why a run of iterations ends. A number from 0 up is instead a sample whose row Python must fill.
PAUSED, MET_DELTA_GRADIENT, MET_GAP, MET_KKT = range(-4, 0)
_LEAST_CURVATURE = 1e-12
_LEAST_GAIN = 1e-290
_JUST_UNDER = 1 - 1e-15
_STEP_ROUNDING = 1e-9


@inlined
def _first_lane(values: Vector) -> int:
    """Give the first lane that holds the largest value."""
    return lowest_bit(~lanes_less(values, largest(values)))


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
    table[FALL_DIAGONAL, unknown] = table[FALL, unknown] + table[DIAGONAL, unknown]
    return new - old


@subroutine
def _release_if_full(cache: RowCache, table: np.ndarray, unknown: int) -> None:
    """A coefficient that has filled its box seldom moves again."""
    if abs(table[COEFFICIENT, unknown]) == table[HIGH, unknown] - table[LOW, unknown]:
        release_row(cache, sample_of(unknown, cache.rows.shape[1]))


@inlined
def _gain_terms(
    table: np.ndarray, at: int, row: np.ndarray, top: float, diagonal: float
) -> tuple[Vector, Vector]:
    """Give the squared gaps, and the curvatures that divide them."""
    gaps = maximum(top - load_vector(table, (RESIDUAL, at), WIDE), 0.0)
    diagonals = load_vector(table, (FALL_DIAGONAL, at), WIDE) + diagonal
    return gaps * gaps, fma(-2.0, load_vector(row, (sample_of(at, len(row)),), WIDE), diagonals)


@subroutine
def _best_in_block(
    table: np.ndarray, at: int, row: np.ndarray, top: float, diagonal: float
) -> tuple[float, int]:
    squares, curvatures = _gain_terms(table, at, row, top, diagonal)
    gains = squares / maximum(curvatures, _LEAST_CURVATURE)
    return largest(gains), at + _first_lane(gains)


@subroutine
def _best_partner(table: np.ndarray, rising: int, row: np.ndarray) -> int:
    """Choose the falling unknown that promises the largest gain, or MISSING if none gains."""
    top, diagonal = table[RESIDUAL, rising] + table[RISE, rising], table[DIAGONAL, rising]
    best, partner = _LEAST_GAIN, MISSING
    for at in range(0, table.shape[1], WIDE):
        squares, curvatures = _gain_terms(table, at, row, top, diagonal)
        # Division is slow, so a product first rules out most blocks.
        if largest(fma(-best * _JUST_UNDER, curvatures, squares)) > 0:
            gain, unknown = _best_in_block(table, at, row, top, diagonal)
            if gain > best:
                best, partner = gain, unknown
    return partner


@subroutine
def _update_pair(
    table: np.ndarray, up: np.ndarray, rise: float, down: np.ndarray, fall: float
) -> int:
    """Take two kernel rows' changes from the residuals, and find the largest that can rise."""
    best, block = -math.inf, 0
    for at in range(0, table.shape[1], WIDE):
        column = (sample_of(at, len(up)),)
        change = load_vector(up, column, WIDE) * rise + load_vector(down, column, WIDE) * fall
        residuals = load_vector(table, (RESIDUAL, at), WIDE) - change
        top = largest(residuals + load_vector(table, (RISE, at), WIDE))
        store_vector(table, (RESIDUAL, at), residuals)
        if top > best:
            best, block = top, at
    return block + _first_lane(rising_residuals(table, block))


@kernel
def smo(
    cache: RowCache, table: np.ndarray, settings: Settings, iterations: int, stop: int
) -> tuple[int, int]:
    """Iterate up to the count ``stop``. Give the count reached, and why the run ended."""
    rows, width = cache.rows, cache.rows.shape[1]
    rising = _update_pair(table, table[DIAGONAL], 0.0, table[DIAGONAL], 0.0)
    while True:
        up = cached_row(cache, sample_of(rising, width), np.int64(MISSING))
        if up == MISSING:
            return iterations, sample_of(rising, width)
        falling = _best_partner(table, rising, rows[up])
        if falling == MISSING:
            return iterations, MET_DELTA_GRADIENT
        gap = table[RESIDUAL, rising] - table[RESIDUAL, falling]
        if gap < settings.delta_gradient:  # Only then can the widest gap be that small.
            top, bottom = extremes(table)
            if top - bottom < settings.delta_gradient:
                return iterations, MET_DELTA_GRADIENT
        outcome = _periodic_test(table, settings, iterations)
        if outcome != PAUSED or iterations >= stop:
            return iterations, outcome
        sample = sample_of(falling, width)
        down = cached_row(cache, sample, up)
        if down == MISSING:
            return iterations, sample
        curvature = table[DIAGONAL, rising] + table[DIAGONAL, falling] - 2 * rows[up, sample]
        room = min(_room(table, rising, 1.0), _room(table, falling, -1.0))
        step = min(gap / max(curvature, _LEAST_CURVATURE), room)
        rise = _move(table, rising, step, settings.margin)
        fall = _move(table, falling, -step, settings.margin)
        following = _update_pair(table, rows[up], rise, rows[down], fall)
        for each in (rising, falling):
            _release_if_full(cache, table, each)
        rising = following
        iterations += 1


@inlined
def _violations(table: np.ndarray, at: int) -> Vector:
    return maximum(rising_residuals(table, at), 0.0 - falling_residuals(table, at))


@subroutine
def _update_single(
    table: np.ndarray, row: np.ndarray, offset: float, change: float
) -> tuple[int, float]:
    """Take a kernel row's change from the residuals, and find the largest violation."""
    best, block = -math.inf, 0
    for at in range(0, table.shape[1], WIDE):
        changes = (load_vector(row, (sample_of(at, len(row)),), WIDE) + offset) * change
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
        sample = sample_of(worst, cache.rows.shape[1])
        slot = cached_row(cache, sample, np.int64(MISSING))
        if slot == MISSING:
            return iterations, sample
        curvature = max(table[DIAGONAL, worst] + settings.offset, _LEAST_CURVATURE)
        change = _move(table, worst, table[RESIDUAL, worst] / curvature, settings.margin)
        following, violation = _update_single(table, cache.rows[slot], settings.offset, change)
        _release_if_full(cache, table, worst)
        worst = following
        iterations += 1
    return iterations, MET_KKT
