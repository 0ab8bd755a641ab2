"""The objective over all rows, visiting each pair only once.

Under one ``shift`` for all rows, the affinity exp(shift - distance) is symmetric, and so is each
built-in loss. A first pass adds every pair to the sums of both its rows; a second turns it into
one gradient factor. A row whose affinities leave the safe range under that shift is left out
here, for `kernels.loss_and_gradient`, which shifts each row by its own nearest distance.

The unit of work is a strip: a group of rows by as many later rows as stay in the CPU's cache.
"""

import math

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    WIDE,
    Vector,
    aligned_rows,
    exp,
    fma,
    load_vector,
    minimum,
    splat,
    store_vector,
    total,
)
from mlcompat.compiled.sizes import ceil_div
from mlcompat.engines.nca.kernels import (
    GROUP,
    PairLosses,
    PanelledRows,
    add_gradient,
    distances,
    pair_losses,
)

_SAFE = 1e130  # The largest sum of affinities, and the reciprocal of the smallest.
_STRIP_WIDTH = 1024
# A strip's start among the rows, its first column, its width, and its place in a cache.
_START, _LEFT, WIDTH, _PLACE = range(4)


@kernel
def strips_of(rows: np.ndarray, width: int) -> np.ndarray:
    """List the strips that pair ``rows`` with all later ones, of ``width`` columns in all."""
    strips = np.empty((ceil_div(len(rows), GROUP) * (width // _STRIP_WIDTH + 1), 4), np.int64)
    count = used = 0
    for edge in range(rows[0] // WIDE * WIDE, width, _STRIP_WIDTH):
        for start in range(0, len(rows), GROUP):
            left = max(edge, rows[start] // WIDE * WIDE)
            columns = min(edge + _STRIP_WIDTH, width) - left
            if columns > 0:
                strip = strips[count]
                strip[_START], strip[_LEFT] = start, left
                strip[WIDTH], strip[_PLACE] = columns, used
                count, used = count + 1, used + GROUP * columns
    return strips[:count]


@inlined
def _view(memory: np.ndarray, place: int, columns: int) -> np.ndarray:
    return memory[place : place + GROUP * columns].reshape(GROUP, columns)


@inlined
def _affinities(shift: float, gaps: Vector) -> Vector:
    return exp(minimum(shift - gaps, 700.0))


@subroutine
def _distances_to_later_rows(
    training: PanelledRows, scales: np.ndarray, group: np.ndarray, left: int, strip: np.ndarray
) -> None:
    """Fill a strip; all other rows, and the padding, lie infinitely far away."""
    points, columns = training.points, strip.shape[1]
    met = training.panels[left // WIDE : (left + columns) // WIDE]
    distances(met, scales, points, group, strip, group[0] - left)
    for i, row in enumerate(group):
        for column in range(min(row - left + 1, columns)):
            strip[i, column] = math.inf
        for column in range(len(points) - left, columns):
            strip[i, column] = math.inf


@kernel
def row_sums(
    training: PanelledRows,
    loss: PairLosses,
    scales: np.ndarray,
    shift: float,
    rows: np.ndarray,
    cache: np.ndarray,
) -> np.ndarray:
    """Sum, for every row, its affinities and its affinities times losses in the strips of ``rows``.

    The strips stay in ``cache``, unless it is empty.
    """
    kind, epsilon, targets = loss
    sums = np.zeros(2 * targets.size).reshape(2, targets.size)
    memory = aligned_rows(np.int64(1), np.int64(GROUP * _STRIP_WIDTH))[0]
    strips = strips_of(rows, targets.size)
    for strip in range(len(strips)):
        group, left = rows[strips[strip, _START] :][:GROUP], strips[strip, _LEFT]
        scratch = _view(memory, 0, strips[strip, WIDTH])
        pairs = _view(cache, strips[strip, _PLACE], strips[strip, WIDTH]) if len(cache) else scratch
        _distances_to_later_rows(training, scales, group, left, scratch)
        for i, row in enumerate(group):
            own, affinity, expected = targets[0, row], splat(0.0, WIDE), splat(0.0, WIDE)
            for at in range(left, left + pairs.shape[1], WIDE):
                near = _affinities(shift, load_vector(scratch, (i, at - left), WIDE))
                store_vector(pairs, (i, at - left), near)
                losses = pair_losses(kind, epsilon, own, load_vector(targets, (0, at), WIDE))
                affinity, expected = affinity + near, fma(near, losses, expected)
                store_vector(sums, (0, at), load_vector(sums, (0, at), WIDE) + near)
                store_vector(sums, (1, at), fma(near, losses, load_vector(sums, (1, at), WIDE)))
            sums[0, row] += total(affinity)
            sums[1, row] += total(expected)
    return sums


@kernel
def normalize(sums: np.ndarray, weights: np.ndarray, unsafe: np.ndarray) -> tuple[float, int]:
    """Turn `row_sums` into each row's weight per affinity, and its loss; zeros if it is unsafe.

    Give the weighted sum of the losses, and how many rows are now listed in ``unsafe``.
    """
    summed, count = 0.0, 0
    for row in range(len(weights)):
        affinity, loss = sums[0, row], sums[1, row] / sums[0, row]
        if 1 / _SAFE < affinity < _SAFE and math.isfinite(loss):
            sums[0, row], sums[1, row] = weights[row] / affinity, loss
            summed += weights[row] * loss
        else:
            sums[0, row] = sums[1, row] = 0
            unsafe[count] = row
            count += 1
    return summed, count


@kernel
def gradient_sums(
    training: PanelledRows,
    loss: PairLosses,
    scales: np.ndarray,
    shift: float,
    rows: np.ndarray,
    cache: np.ndarray,
    normalized: np.ndarray,
) -> np.ndarray:
    """Give the gradient in ``scales`` from the strips of ``rows``, then a 0 for the loss."""
    kind, epsilon, targets = loss
    result = np.zeros(len(scales) + 1)
    memory = aligned_rows(np.int64(1), np.int64(GROUP * _STRIP_WIDTH))[0]
    strips = strips_of(rows, targets.size)
    for strip in range(len(strips)):
        group, left = rows[strips[strip, _START] :][:GROUP], strips[strip, _LEFT]
        pairs = factors = _view(memory, 0, strips[strip, WIDTH])
        if len(cache):
            pairs = _view(cache, strips[strip, _PLACE], strips[strip, WIDTH])
        else:
            _distances_to_later_rows(training, scales, group, left, pairs)
        for i, row in enumerate(group):
            own, share, mean = targets[0, row], normalized[0, row], normalized[1, row]
            for at in range(left, left + pairs.shape[1], WIDE):
                near = load_vector(pairs, (i, at - left), WIDE)
                if not len(cache):
                    near = _affinities(shift, near)
                losses = pair_losses(kind, epsilon, own, load_vector(targets, (0, at), WIDE))
                theirs = near * load_vector(normalized, (0, at), WIDE)
                theirs = theirs * (load_vector(normalized, (1, at), WIDE) - losses)
                store_vector(factors, (i, at - left), fma(near * share, mean - losses, theirs))
        met = training.panels[left // WIDE : (left + pairs.shape[1]) // WIDE]
        add_gradient(met, training.points, group, factors, group[0] - left, result)
    return result
