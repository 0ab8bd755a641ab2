"""Sequential minimal optimisation for the two-class SVM with a Gaussian kernel.

The unknowns are the signed coefficients, each between its LOW and HIGH bound; they sum to 0.
RESIDUAL is the sample's sign minus its kernel sum. A sample with both bounds 0 takes no part,
which serves for padding and for leaving one out. Ties and the single-precision kernel cache follow
LIBSVM, so that both take the same steps.
"""

import math
from typing import Any

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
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


@subroutine
def _fill_similarities(
    vectors: np.ndarray, queries: np.ndarray, query: int, row: np.ndarray
) -> None:
    for column in range(0, vectors.shape[1], WIDE):
        store(row, (column,), _similarities(vectors, column, queries, query))


@inlined
def _add_terms(
    summed: float, coefficients: np.ndarray, row: np.ndarray, start: int, stop: int
) -> float:
    for vector in range(np.uint64(start), np.uint64(stop)):
        summed += coefficients[vector] * row[vector]
    return summed


@kernel
def kernel_sums(X: np.ndarray, coefficients: np.ndarray, start: int, out: np.ndarray) -> None:
    """Fill in the kernel sums of a problem's own samples, from ``start`` on."""
    row = aligned_rows(np.int64(1), X.shape[1])[0]
    for sample in range(len(out)):
        _fill_similarities(X, X, start + sample, row)
        out[sample] = _add_terms(0.0, coefficients, row, np.int64(0), len(coefficients))


@subroutine
def _loser(model: tuple[Any, ...], row: np.ndarray, first: int, second: int) -> int:
    """Decide between an earlier and a later class. A positive value votes for the earlier."""
    _, coefficients, bounds, rho = model
    summed = _add_terms(0.0, coefficients[second - 1], row, bounds[first], bounds[first + 1])
    summed = _add_terms(summed, coefficients[first], row, bounds[second], bounds[second + 1])
    pair = first * (2 * len(coefficients) + 1 - first) // 2 + second - first - 1
    return second if summed - rho[pair] > 0 else first


@subroutine
def _champion(
    model: tuple[Any, ...],
    row: np.ndarray,
    order: np.ndarray,
    tally: np.ndarray,
    last_met: np.ndarray,
    query: int,
) -> int:
    """Find the first class in ``order`` with the fewest lost votes.

    A class meets further rivals only while it may still win, so most pairs are never decided
    (Beretta and others, 2019). ``last_met`` has the last query for which each pair was.
    """
    losses, rivals, count = tally[0], tally[1], len(order)
    for allowed in range(count):
        for own in order:
            while losses[own] <= allowed and rivals[own] < count - 1:
                rivals[own] += 1
                rival = (own + rivals[own]) % count
                first, second = min(own, rival), max(own, rival)
                if last_met[first, second] != query:
                    last_met[first, second] = query
                    losses[_loser(model, row, first, second)] += 1
            if losses[own] <= allowed:
                return own
    return -1


@kernel
def winners(
    model: tuple[Any, ...],
    queries: np.ndarray,
    order: np.ndarray,
    own_classes: np.ndarray,
    own_wins: np.ndarray,
    out: np.ndarray,
) -> None:
    """Give each query the class with the most votes, from a model in LIBSVM's layout.

    A tie goes to the first in ``order``. For leave-one-out, the votes between a query's own class
    and each other are given in ``own_wins[query]``; otherwise that array has no columns.
    """
    row, count = aligned_rows(np.int64(1), model[0].shape[1])[0], len(order)
    tally, last_met = np.empty((2, count), np.int64), np.empty((count, count), np.int64)
    last_met[:] = -1
    for query in range(len(out)):
        _fill_similarities(model[0], queries, query, row)
        tally[:] = 0
        own = own_classes[query]
        for rival in range(own_wins.shape[1]):
            if rival != own:
                last_met[min(own, rival), max(own, rival)] = query
                tally[0, rival if own_wins[query, rival] else own] += 1
        out[query] = _champion(model, row, order, tally, last_met, query)
