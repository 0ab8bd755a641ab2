"""Sequential minimal optimisation for the two-class SVM with a Gaussian kernel.

The unknowns are the signed coefficients, each between its LOW and HIGH bound; they sum to 0.
RESIDUAL is the sample's sign minus its kernel sum. A sample with both bounds 0 takes no part,
which serves for padding and for leaving one out. Ties and the single-precision kernel cache follow
LIBSVM, so that both take the same steps.
"""

import math
from typing import Any

import numpy as np

from mlcompat.core.jit import inlined, kernel, subroutine
from mlcompat.core.simd import (
    NARROW,
    WIDE,
    aligned_rows,
    exp,
    fma,
    largest,
    load,
    maximum,
    minimum,
    rounded_to_single,
    smallest,
    splat,
    store,
    where_less,
)

COEFFICIENT, RESIDUAL, LOW, HIGH, SIGN, POSITION = range(6)
_TOLERANCE = 1e-3
_FLATTEST = 1e-12
# Two solutions within the tolerance may disagree on a decision value that is nearer to 0.
DOUBT = 0.03


@inlined
def _similarities(X: np.ndarray, column: int, queries: np.ndarray, query: int) -> Any:
    squares = splat(0.0, WIDE)
    for feature in range(np.uint64(len(X))):
        gap = load(X, (feature, column), WIDE) - queries[feature, query]
        squares = fma(gap, gap, squares)
    return exp(squares * (-1 / len(X)))


@subroutine
def _cached_row(problem: tuple[Any, ...], sample: int, spared: int) -> int:
    """Give the cache slot of a sample's kernel row, evicting the oldest but not ``spared``.

    ``slots`` maps samples to slots; ``owners`` maps back, and ends with the next slot to use.
    """
    X, rows, slots, owners = problem
    if slots[sample] < 0:
        slot = owners[-1] if owners[-1] != spared else (spared + 1) % len(rows)
        if owners[slot] >= 0:
            slots[owners[slot]] = -1
        slots[sample], owners[slot], owners[-1] = slot, sample, (slot + 1) % len(rows)
        for column in range(0, X.shape[1], WIDE):
            store(rows, (slot, column), rounded_to_single(_similarities(X, column, X, sample)))
    return slots[sample]


@inlined
def _last_largest(values: Any, positions: Any) -> tuple[float, int]:
    top = largest(values)
    return top, int(largest(where_less(values, top, -1.0, positions)))


@subroutine
def _extremes(state: np.ndarray) -> tuple[float, int, float]:
    """Find the largest residual that can rise, its sample, and the smallest that can fall."""
    tops, where, bottoms = splat(-math.inf, WIDE), splat(0.0, WIDE), splat(math.inf, WIDE)
    for at in range(0, state.shape[1], WIDE):
        now, residuals = load(state, (COEFFICIENT, at), WIDE), load(state, (RESIDUAL, at), WIDE)
        rising = where_less(now, load(state, (HIGH, at), WIDE), residuals, -math.inf)
        falling = where_less(load(state, (LOW, at), WIDE), now, residuals, math.inf)
        where = where_less(rising, tops, where, load(state, (POSITION, at), WIDE))
        tops, bottoms = maximum(rising, tops), minimum(falling, bottoms)
    top, sample = _last_largest(tops, where)
    return top, sample, smallest(bottoms)


@subroutine
def _best_partner(state: np.ndarray, rows: np.ndarray, slot: int, top: float) -> int:
    """Choose the falling sample that promises the largest second-order gain."""
    tops, where = splat(-1.0, WIDE), splat(0.0, WIDE)
    for at in range(0, state.shape[1], WIDE):
        gaps = top - load(state, (RESIDUAL, at), WIDE)
        curvatures = maximum(fma(-2.0, load(rows, (slot, at), WIDE), 2.0), _FLATTEST)
        gains = where_less(0.0, gaps, gaps * gaps / curvatures, -1.0)
        now = load(state, (COEFFICIENT, at), WIDE)
        gains = where_less(load(state, (LOW, at), WIDE), now, gains, -1.0)
        where = where_less(gains, tops, where, load(state, (POSITION, at), WIDE))
        tops = maximum(gains, tops)
    return _last_largest(tops, where)[1]


@subroutine
def _transfer(
    problem: tuple[Any, ...], state: np.ndarray, rising: int, falling: int, amount: float
) -> None:
    """Move up to ``amount`` from one coefficient to another, landing exactly on a bound."""
    rows, up = problem[1], _cached_row(problem, rising, np.int64(-1))
    down = _cached_row(problem, falling, up)
    headroom = state[HIGH, rising] - state[COEFFICIENT, rising]
    legroom = state[COEFFICIENT, falling] - state[LOW, falling]
    amount = min(amount, min(headroom, legroom))
    state[COEFFICIENT, rising] += amount
    state[COEFFICIENT, falling] -= amount
    if amount == headroom:
        state[COEFFICIENT, rising] = state[HIGH, rising]
    if amount == legroom:
        state[COEFFICIENT, falling] = state[LOW, falling]
    for at in range(0, state.shape[1], WIDE):
        change = load(rows, (down, at), WIDE) - load(rows, (up, at), WIDE)
        store(state, (RESIDUAL, at), fma(amount, change, load(state, (RESIDUAL, at), WIDE)))


@kernel
def optimize(problem: tuple[Any, ...], state: np.ndarray, steps: int) -> tuple[bool, float, bool]:
    """Take up to ``steps`` steps. Tell whether they sufficed, the offset, and whether it is firm.

    The offset is firm if some coefficient is well inside its bounds; else it may jump.
    """
    rows = problem[1]
    top, rising, bottom = _extremes(state)
    while steps and top - bottom >= _TOLERANCE:
        slot = _cached_row(problem, rising, np.int64(-1))
        falling = _best_partner(state, rows, slot, top)
        curvature = max(2 - 2 * rows[slot, falling], _FLATTEST)
        _transfer(problem, state, rising, falling, (top - state[RESIDUAL, falling]) / curvature)
        top, rising, bottom = _extremes(state)
        steps -= 1
    summed, free, deepest = 0.0, 0, 0.0
    for sample in range(np.uint64(state.shape[1])):
        now = state[COEFFICIENT, sample]
        depth = min(now - state[LOW, sample], state[HIGH, sample] - now)
        if depth > 0:
            summed, free, deepest = summed + state[RESIDUAL, sample], free + 1, max(deepest, depth)
    offset = summed / free if free else (top + bottom) / 2
    return top - bottom < _TOLERANCE, offset, deepest > DOUBT


@subroutine
def _withdraw(problem: tuple[Any, ...], state: np.ndarray, sample: int) -> None:
    """Hand a sample's coefficient to the most similar ones that have room, and shut it out."""
    rows, sign = problem[1], state[SIGN, sample]
    while state[COEFFICIENT, sample]:
        slot, heir, likeness = _cached_row(problem, sample, np.int64(-1)), -1, -1.0
        limits = state[HIGH if sign > 0 else LOW]
        for other in range(state.shape[1]):
            has_room = state[COEFFICIENT, other] != limits[other] and other != sample
            if has_room and rows[slot, other] > likeness:
                heir, likeness = other, rows[slot, other]
        if heir < 0:  # Only rounding is left.
            break
        rising, falling = (heir, sample) if sign > 0 else (sample, heir)
        _transfer(problem, state, rising, falling, math.inf)
    state[COEFFICIENT, sample] = state[LOW, sample] = state[HIGH, sample] = 0


@kernel
def held_out_margins(
    problem: tuple[Any, ...], solved: np.ndarray, samples: np.ndarray, steps: int, out: np.ndarray
) -> None:
    """Resume from the full solution without each sample, and give its decision value.

    A value is 0, and so in doubt, unless the steps sufficed and the offset is firm.
    """
    state = aligned_rows(len(solved), solved.shape[1])
    for sample in samples:
        for row in range(len(state)):
            for at in range(0, state.shape[1], NARROW):
                store(state, (row, at), load(solved, (row, at), NARROW))
        _withdraw(problem, state, sample)
        is_done, offset, is_firm = optimize(problem, state, steps)
        decision = state[SIGN, sample] - state[RESIDUAL, sample] + offset
        out[sample] = decision if is_done and is_firm else 0


@kernel
def decision_values(
    vectors: np.ndarray,
    coefficients: np.ndarray,
    bounds: np.ndarray,
    queries: np.ndarray,
    start: int,
    out: np.ndarray,
) -> None:
    """Give ``out[query - start, pair]`` its kernel sum, from a model in LIBSVM's layout."""
    row = aligned_rows(np.int64(1), vectors.shape[1])
    for query in range(len(out)):
        for column in range(0, vectors.shape[1], WIDE):
            store(row, (0, column), _similarities(vectors, column, queries, start + query))
        pair = 0
        for first in range(len(bounds) - 1):
            for second in range(first + 1, len(bounds) - 1):
                summed = 0.0
                for vector in range(np.uint64(bounds[first]), np.uint64(bounds[first + 1])):
                    summed += coefficients[second - 1, vector] * row[0, vector]
                for vector in range(np.uint64(bounds[second]), np.uint64(bounds[second + 1])):
                    summed += coefficients[first, vector] * row[0, vector]
                out[query, pair] = summed
                pair += 1
