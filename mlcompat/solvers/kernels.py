"""The line search and the quasi-Newton iteration, as a machine that its caller feeds.

The caller evaluates the objective at ``vectors[TRIAL]``, leaves the gradient in
``vectors[TRIAL_GRADIENT]`` and calls `advance`. So one solver serves both an objective that Python
spreads over threads and one that is compiled into the same loop.

The line search brackets and bisects (Lewis and Overton, 2013). L-BFGS is that of Nocedal (1980),
and BFGS follows Nocedal and Wright (2006).
"""

import math

import numpy as np

from mlcompat.compiled.jit import kernel, subroutine
from mlcompat.compiled.simd import NARROW, fma, load_vector, splat, store_vector, total

POINT, GRADIENT, DIRECTION, TRIAL, TRIAL_GRADIENT, STEP, CHANGE, SPARE = range(8)
RUNNING, SMALL_GRADIENT, SMALL_STEP, SMALL_LOSS, LIMIT, NO_STEP, NOT_FINITE = range(7)
LINE_SEARCHES = ("weakwolfe", "strongwolfe", "backtracking")
_STRONG_WOLFE, _BACKTRACKING = 1, 2
# What the gradient tolerance is relative to, where that exceeds 1: nothing, the first gradient,
# or the smaller of the first gradient and the current objective.
GRADIENT_SCALES = ("none", "start", "objective")
_UNSCALED, _OBJECTIVE = 0, 2
_DECREASE = 1e-4
_CURVATURE = 0.9

_REAL_FIELDS = (
    "gradient_tolerance", "step_tolerance", "relative_step_tolerance", "loss_tolerance",
    "initial_step", "value", "gradient_norm", "gradient_scale", "step_norm", "gamma",
    "first_gradient_norm", "alpha", "length", "low", "high", "slope",
)  # fmt: skip
_INTEGER_FIELDS = (
    "iteration_limit", "trial_limit", "line_search", "relative_to",
    "status", "iteration", "trials", "updates", "curvature_ok",
)  # fmt: skip
STATE = np.dtype(
    [(name, np.float64) for name in _REAL_FIELDS] + [(name, np.int64) for name in _INTEGER_FIELDS]
)


@subroutine
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    sums = splat(0.0, NARROW)
    for k in range(0, a.shape[1], NARROW):
        sums = fma(load_vector(a, (i, k), NARROW), load_vector(b, (j, k), NARROW), sums)
    return total(sums)


@subroutine
def _combine(out: np.ndarray, i: int, own: float, factor: float, other: np.ndarray, j: int) -> None:
    """Set ``out[i] = own * out[i] + factor * other[j]``."""
    for k in range(0, out.shape[1], NARROW):
        scaled = own * load_vector(out, (i, k), NARROW)
        store_vector(out, (i, k), fma(factor, load_vector(other, (j, k), NARROW), scaled))


@subroutine
def _turn(
    vectors: np.ndarray, factor: float, pairs: np.ndarray, added: int, scale: float, following: int
) -> float:
    """Add a multiple of one row to the direction, scale it, and give its product with another.

    The recursion is limited by memory traffic, so this does all three in one pass.
    """
    sums = splat(0.0, NARROW)
    for k in range(0, vectors.shape[1], NARROW):
        direction = load_vector(vectors, (DIRECTION, k), NARROW)
        direction = scale * fma(factor, load_vector(pairs, (added, k), NARROW), direction)
        store_vector(vectors, (DIRECTION, k), direction)
        sums = fma(load_vector(pairs, (following, k), NARROW), direction, sums)
    return total(sums)


@subroutine
def _remember_pair(vectors: np.ndarray, pairs: np.ndarray, row: int) -> float:
    """Copy the step and the change of gradient to ``row`` and the next; give their product."""
    sums = splat(0.0, NARROW)
    for k in range(0, vectors.shape[1], NARROW):
        step, change = (
            load_vector(vectors, (STEP, k), NARROW),
            load_vector(vectors, (CHANGE, k), NARROW),
        )
        store_vector(pairs, (row, k), step)
        store_vector(pairs, (row + 1, k), change)
        sums = fma(step, change, sums)
    return total(sums)


@subroutine
def _search_accepts(state: np.record, value: float, slope: float) -> bool:
    """Judge a trial step; on rejection, bisect the bracket or double while it is open."""
    enough = state.value + _DECREASE * state.length * state.slope
    if not (value <= enough and math.isfinite(slope)):
        state.high = state.length
    elif state.line_search == _BACKTRACKING:
        return True
    elif slope < _CURVATURE * state.slope:
        state.low = state.length
    elif state.line_search == _STRONG_WOLFE and slope > -_CURVATURE * state.slope:
        state.high = state.length
    else:
        return True
    state.length = 2 * state.low if math.isinf(state.high) else (state.low + state.high) / 2
    return False


@subroutine
def _limited_memory_direction(
    state: np.record, vectors: np.ndarray, pairs: np.ndarray, products: np.ndarray
) -> None:
    """Run the two-loop recursion.

    Pair k is in rows 2k and 2k + 1 of a ring, and ``products[k]`` holds its rho and alpha.
    """
    capacity = len(products)
    if state.curvature_ok:
        slot = (state.updates - 1) % capacity
        products[slot, 0] = 1 / _remember_pair(vectors, pairs, 2 * slot)
    direction, gradient = np.int64(DIRECTION), np.int64(GRADIENT)
    oldest, newest = max(state.updates - capacity, 0), state.updates - 1
    if state.updates == 0:
        _combine(vectors, direction, 0.0, -state.gamma, vectors, gradient)
        return
    _combine(vectors, direction, 0.0, -1.0, vectors, gradient)
    product = _dot(pairs, 2 * (newest % capacity), vectors, direction)
    for update in range(newest, oldest - 1, -1):
        slot = update % capacity
        products[slot, 1] = products[slot, 0] * product
        if update > oldest:
            scale, following = 1.0, 2 * ((update - 1) % capacity)
        else:
            scale, following = state.gamma, 2 * slot + 1
        product = _turn(vectors, -products[slot, 1], pairs, 2 * slot + 1, scale, following)
    for update in range(oldest, newest + 1):
        slot = update % capacity
        factor = products[slot, 1] - products[slot, 0] * product
        if update < newest:
            product = _turn(
                vectors, factor, pairs, 2 * slot, 1.0, 2 * ((update + 1) % capacity) + 1
            )
        else:
            _combine(vectors, direction, 1.0, factor, pairs, 2 * slot)


@subroutine
def _full_direction(state: np.record, vectors: np.ndarray, inverse: np.ndarray) -> None:
    """Apply the BFGS update to the inverse Hessian, which is scaled once, before the first."""
    step, change, spare = np.int64(STEP), np.int64(CHANGE), np.int64(SPARE)
    size = len(inverse)
    earlier_updates = state.updates - 1 if state.curvature_ok else state.updates
    if earlier_updates == 0:
        for i in range(size):
            inverse[i, i] = state.gamma
    if state.curvature_ok:
        for i in range(size):
            vectors[SPARE, i] = _dot(inverse, i, vectors, change)
        rho = 1 / _dot(vectors, step, vectors, change)
        outer = rho * (1 + rho * _dot(vectors, change, vectors, spare))
        for i in range(size):
            along_step = outer * vectors[STEP, i] - rho * vectors[SPARE, i]
            _combine(inverse, i, 1.0, along_step, vectors, step)
            _combine(inverse, i, 1.0, -rho * vectors[STEP, i], vectors, spare)
    for i in range(size):
        vectors[DIRECTION, i] = -_dot(inverse, i, vectors, np.int64(GRADIENT))


@subroutine
def _accept(state: np.record, vectors: np.ndarray, value: float) -> None:
    """Move to the trial point, learn its curvature, and test for convergence."""
    largest = steps = changes = curvature = points = 0.0
    for k in range(vectors.shape[1]):
        step = vectors[STEP, k] = vectors[TRIAL, k] - vectors[POINT, k]
        change = vectors[CHANGE, k] = vectors[TRIAL_GRADIENT, k] - vectors[GRADIENT, k]
        point = vectors[POINT, k] = vectors[TRIAL, k]
        gradient = vectors[GRADIENT, k] = vectors[TRIAL_GRADIENT, k]
        largest = max(largest, abs(gradient))
        steps += step * step
        changes += change * change
        curvature += step * change
        points += point * point
    state.iteration += 1
    state.value, state.gradient_norm, state.step_norm = value, largest, math.sqrt(steps)
    state.alpha = state.length
    state.curvature_ok = curvature > 0 and changes > 0
    if state.curvature_ok:
        state.updates += 1
        state.gamma = curvature / changes
    if state.iteration == 0:
        state.first_gradient_norm = largest
        state.gamma = state.initial_step / largest if state.initial_step and largest else 1.0
    scale = 1.0 if state.relative_to == _UNSCALED else state.first_gradient_norm
    if state.relative_to == _OBJECTIVE:
        scale = min(scale, abs(value))
    state.gradient_scale = max(scale, 1.0)

    smallest_step = state.step_tolerance + state.relative_step_tolerance * math.sqrt(points)
    if not (math.isfinite(value) and math.isfinite(changes)):
        state.status = NOT_FINITE
    elif largest <= state.gradient_tolerance * state.gradient_scale:
        state.status = SMALL_GRADIENT
    elif state.iteration > 0 and state.step_norm <= smallest_step:
        state.status = SMALL_STEP
    elif value < state.loss_tolerance:
        state.status = SMALL_LOSS
    elif state.iteration >= state.iteration_limit:
        state.status = LIMIT


@kernel
def advance(
    states: np.ndarray, vectors: np.ndarray, memory: np.ndarray, products: np.ndarray, value: float
) -> bool:
    """Take the objective at the trial point and set the next trial; tell if an iteration ended.

    ``memory`` holds L-BFGS's pairs, or the inverse Hessian if there are no ``products``.
    """
    state = states[0]
    direction = np.int64(DIRECTION)
    slope = _dot(vectors, np.int64(TRIAL_GRADIENT), vectors, direction)
    accepted = state.iteration < 0 or _search_accepts(state, value, slope)
    state.trials += 1
    if accepted:
        _accept(state, vectors, value)
        if len(products):
            _limited_memory_direction(state, vectors, memory, products)
        else:
            _full_direction(state, vectors, memory)
        state.slope = _dot(vectors, np.int64(GRADIENT), vectors, direction)
        state.length, state.low, state.high, state.trials = 1.0, 0.0, math.inf, 0
    if state.status == RUNNING and (state.trials >= state.trial_limit or not state.slope < 0):
        state.status = NO_STEP
    for k in range(vectors.shape[1]):
        vectors[TRIAL, k] = vectors[POINT, k] + state.length * vectors[DIRECTION, k]
    return accepted or state.status != RUNNING


@kernel
def descend(point: np.ndarray, gradient: np.ndarray, rate: float) -> tuple[float, float]:
    """Take one gradient step in place; give the gradient's max-norm and the step's 2-norm."""
    largest = squares = 0.0
    for k in range(len(point)):
        step = rate * gradient[k]
        point[k] -= step
        largest = max(largest, abs(gradient[k]))
        squares += step * step
    return largest, math.sqrt(squares)
