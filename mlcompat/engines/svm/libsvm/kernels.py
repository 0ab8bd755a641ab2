"""Sequential minimal optimization (Platt, 1998) for the two-class SVM.

The working set is chosen by second-order gain (Fan, Chen and Lin, 2005). Ties follow LIBSVM, so
that both take the same steps.

A state has a column per sample. The unknowns are the signed coefficients, each between its LOW
and HIGH bound; they sum to 0. RESIDUAL, the dual's gradient, is the sample's sign minus its kernel
sum. A sample with both bounds 0 takes no part, which serves for padding and for leaving one out.
"""

import math

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    aligned_rows,
    fma,
    largest,
    load_vector,
    maximum,
    minimum,
    smallest,
    splat,
    store_vector,
    where_less,
)
from mlcompat.engines.svm.cache import RowCache, cached_row

COEFFICIENT, RESIDUAL, LOW, HIGH, SIGN, POSITION = range(6)
_TOLERANCE = 1e-3
_LEAST_CURVATURE = 1e-12
# Two solutions within the tolerance may disagree on a decision value that is nearer to 0.
UNCERTAIN = 0.03


@inlined
def _last_largest(values: Vector, positions: Vector) -> tuple[float, int]:
    top = largest(values)
    return top, int(largest(where_less(values, top, -1.0, positions)))


@subroutine
def _extremes(state: np.ndarray) -> tuple[float, int, float]:
    """Find the largest residual that can rise, its sample, and the smallest that can fall."""
    tops, where, bottoms = splat(-math.inf, WIDE), splat(0.0, WIDE), splat(math.inf, WIDE)
    for at in range(0, state.shape[1], WIDE):
        alpha, residuals = (
            load_vector(state, (COEFFICIENT, at), WIDE),
            load_vector(state, (RESIDUAL, at), WIDE),
        )
        rising = where_less(alpha, load_vector(state, (HIGH, at), WIDE), residuals, -math.inf)
        falling = where_less(load_vector(state, (LOW, at), WIDE), alpha, residuals, math.inf)
        where = where_less(rising, tops, where, load_vector(state, (POSITION, at), WIDE))
        tops, bottoms = maximum(rising, tops), minimum(falling, bottoms)
    top, sample = _last_largest(tops, where)
    return top, sample, smallest(bottoms)


@subroutine
def _best_partner(state: np.ndarray, rows: np.ndarray, slot: int, top: float) -> int:
    """Choose the falling sample that promises the largest second-order gain."""
    tops, where = splat(-1.0, WIDE), splat(0.0, WIDE)
    for at in range(0, state.shape[1], WIDE):
        gaps = top - load_vector(state, (RESIDUAL, at), WIDE)
        curvatures = maximum(fma(-2.0, load_vector(rows, (slot, at), WIDE), 2.0), _LEAST_CURVATURE)
        gains = where_less(0.0, gaps, gaps * gaps / curvatures, -1.0)
        alpha = load_vector(state, (COEFFICIENT, at), WIDE)
        gains = where_less(load_vector(state, (LOW, at), WIDE), alpha, gains, -1.0)
        where = where_less(gains, tops, where, load_vector(state, (POSITION, at), WIDE))
        tops = maximum(gains, tops)
    return _last_largest(tops, where)[1]


@subroutine
def _transfer(cache: RowCache, state: np.ndarray, rising: int, falling: int, amount: float) -> None:
    """Move up to ``amount`` from one coefficient to another, landing exactly on a bound."""
    rows, up = cache.rows, cached_row(cache, rising, np.int64(-1))
    down = cached_row(cache, falling, up)
    room_above = state[HIGH, rising] - state[COEFFICIENT, rising]
    room_below = state[COEFFICIENT, falling] - state[LOW, falling]
    amount = min(amount, min(room_above, room_below))
    state[COEFFICIENT, rising] += amount
    state[COEFFICIENT, falling] -= amount
    if amount == room_above:
        state[COEFFICIENT, rising] = state[HIGH, rising]
    if amount == room_below:
        state[COEFFICIENT, falling] = state[LOW, falling]
    for at in range(0, state.shape[1], WIDE):
        change = load_vector(rows, (down, at), WIDE) - load_vector(rows, (up, at), WIDE)
        store_vector(
            state, (RESIDUAL, at), fma(amount, change, load_vector(state, (RESIDUAL, at), WIDE))
        )


@kernel
def optimize(cache: RowCache, state: np.ndarray, steps: int) -> tuple[bool, float, bool]:
    """Take up to ``steps`` steps. Give whether they sufficed, the bias, and its stability.

    The bias is stable if some coefficient is well inside its bounds. Otherwise it may jump.
    """
    rows = cache.rows
    top, rising, bottom = _extremes(state)
    while steps > 0 and top - bottom >= _TOLERANCE:
        slot = cached_row(cache, rising, np.int64(-1))
        falling = _best_partner(state, rows, slot, top)
        curvature = max(2 - 2 * rows[slot, falling], _LEAST_CURVATURE)
        _transfer(cache, state, rising, falling, (top - state[RESIDUAL, falling]) / curvature)
        top, rising, bottom = _extremes(state)
        steps -= 1
    summed, free, deepest = 0.0, 0, 0.0
    for sample in range(np.uint64(state.shape[1])):
        alpha = state[COEFFICIENT, sample]
        depth = min(alpha - state[LOW, sample], state[HIGH, sample] - alpha)
        if depth > 0:
            summed, free, deepest = summed + state[RESIDUAL, sample], free + 1, max(deepest, depth)
    bias = summed / free if free else (top + bottom) / 2
    return top - bottom < _TOLERANCE, bias, deepest > UNCERTAIN


@subroutine
def _withdraw(cache: RowCache, state: np.ndarray, sample: int) -> None:
    """Hand a sample's coefficient to the most similar ones that have room, and shut it out."""
    rows, sign = cache.rows, state[SIGN, sample]
    while state[COEFFICIENT, sample] != 0:
        slot, recipient, similarity = cached_row(cache, sample, np.int64(-1)), -1, -1.0
        limits = state[HIGH if sign > 0 else LOW]
        for other in range(state.shape[1]):
            has_room = state[COEFFICIENT, other] != limits[other] and other != sample
            if has_room and rows[slot, other] > similarity:
                recipient, similarity = other, rows[slot, other]
        if recipient < 0:  # What is left of the coefficient is rounding error.
            break
        rising, falling = (recipient, sample) if sign > 0 else (sample, recipient)
        _transfer(cache, state, rising, falling, math.inf)
    state[COEFFICIENT, sample] = state[LOW, sample] = state[HIGH, sample] = 0


@kernel
def held_out_decisions(
    cache: RowCache, solved: np.ndarray, samples: np.ndarray, steps: int, out: np.ndarray
) -> None:
    """Resume from the full solution without each sample, and give its decision value.

    A value is 0, and so uncertain, unless the steps sufficed and the bias is stable.
    """
    state = aligned_rows(len(solved), solved.shape[1])
    for sample in samples:
        for row in range(len(state)):
            for at in range(0, state.shape[1], NARROW):
                store_vector(state, (row, at), load_vector(solved, (row, at), NARROW))
        _withdraw(cache, state, sample)
        is_done, bias, is_stable = optimize(cache, state, steps)
        decision = state[SIGN, sample] - state[RESIDUAL, sample] + bias
        out[sample] = decision if is_done and is_stable else 0
