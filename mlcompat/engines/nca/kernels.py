"""NCA's loops over pairs of rows.

The training rows are stored as panels: ``panels[k, r, lane]`` is feature r of row
``k * WIDE + lane``. A tile of five query rows by one panel stays in registers while the loop runs
over the features.

The objective has three stages: `distances`, `_losses_and_factors`, `add_gradient`. They run on one
group of query rows after another, so no n-by-n array exists.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import allocating, inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    absolute,
    aligned_rows,
    exp,
    fma,
    load_vector,
    maximum,
    minimum,
    narrowed,
    smallest,
    splat,
    store_vector,
    total,
    where_less,
)
from mlcompat.compiled.sizes import round_up

# The loss of a pair: the gap between its targets beyond epsilon, the gap's square, -1 for the same
# class and otherwise 0, or an entry of a table.
ABSOLUTE, SQUARED, AGREEMENT, TABLE = range(4)
TILE = 5  # Query rows whose sums stay in registers.
GROUP = 20  # Query rows whose distances are in memory at once.
_EVERY_COLUMN = -GROUP  # A diagonal so far left that each row of a group meets all columns.
_CHUNK = 64  # Features at a time: so much of a panel stays in the fastest cache.


class PanelledRows(NamedTuple):
    """The training rows, both as panels and as a plain matrix, with a weight for each."""

    panels: np.ndarray
    points: np.ndarray
    weights: np.ndarray


class PairLosses(NamedTuple):
    """``targets`` is one padded row of responses or, for a `TABLE`, a row of losses per query."""

    kind: int
    epsilon: float
    targets: np.ndarray


class Votes(NamedTuple):
    """Training rows in the order of their outputs: output k has ``bounds[k]:bounds[k + 1]``."""

    panels: np.ndarray
    values: np.ndarray
    bounds: np.ndarray


@inlined
def _tile_rows(rows: np.ndarray, first: int) -> tuple[int, ...]:
    """Give five query rows, repeating the last one where they run out."""
    last = len(rows) - 1
    return (
        rows[first],
        rows[min(first + 1, last)],
        rows[min(first + 2, last)],
        rows[min(first + 3, last)],
        rows[min(first + 4, last)],
    )


@inlined
def _rows_needed(rows: np.ndarray, panel: int, diagonal: int) -> int:
    """Count the rows of a group that meet a panel, if row i starts after column diagonal + i."""
    return min(len(rows), (panel + 1) * WIDE - 1 - diagonal)


@inlined
def _load_tile(pairs: np.ndarray, first: int, column: int) -> tuple[Vector, ...]:
    return (
        load_vector(pairs, (first, column), WIDE),
        load_vector(pairs, (first + 1, column), WIDE),
        load_vector(pairs, (first + 2, column), WIDE),
        load_vector(pairs, (first + 3, column), WIDE),
        load_vector(pairs, (first + 4, column), WIDE),
    )


@subroutine
def distances(
    panels: np.ndarray,
    scales: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    diagonal: int,
) -> None:
    """Fill ``pairs`` with the scaled city-block distances from ``queries[rows]``."""
    for chunk in range(0, len(scales), _CHUNK):
        for panel in range(len(panels)):
            column = panel * WIDE
            for first in range(0, _rows_needed(rows, panel, diagonal), TILE):
                a, b, c, d, e = _tile_rows(rows, first)
                to_a = to_b = to_c = to_d = to_e = splat(0.0, WIDE)
                if chunk:
                    to_a, to_b, to_c, to_d, to_e = _load_tile(pairs, first, column)
                for r in range(np.uint64(chunk), np.uint64(min(chunk + _CHUNK, len(scales)))):
                    scale = scales[r]
                    if scale == 0:
                        continue
                    x = load_vector(panels, (panel, r, 0), WIDE)
                    to_a = fma(scale, absolute(x - queries[a, r]), to_a)
                    to_b = fma(scale, absolute(x - queries[b, r]), to_b)
                    to_c = fma(scale, absolute(x - queries[c, r]), to_c)
                    to_d = fma(scale, absolute(x - queries[d, r]), to_d)
                    to_e = fma(scale, absolute(x - queries[e, r]), to_e)
                store_vector(pairs, (first, column), to_a)
                store_vector(pairs, (first + 1, column), to_b)
                store_vector(pairs, (first + 2, column), to_c)
                store_vector(pairs, (first + 3, column), to_d)
                store_vector(pairs, (first + 4, column), to_e)


@allocating
def add_gradient(
    panels: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    diagonal: int,
    result: np.ndarray,
) -> None:
    """Add to ``result[r]`` each pair's factor times the pair's difference in feature r."""
    for unused in range(len(rows), round_up(len(rows), TILE)):
        for column in range(0, pairs.shape[1], WIDE):
            store_vector(pairs, (unused, column), splat(0.0, WIDE))
    sums = aligned_rows(queries.shape[1], NARROW)
    for feature in range(len(sums)):
        store_vector(sums, (feature, 0), splat(0.0, NARROW))
    for chunk in range(0, len(sums), _CHUNK):
        for panel in range(len(panels)):
            for first in range(0, _rows_needed(rows, panel, diagonal), TILE):
                a, b, c, d, e = _tile_rows(rows, first)
                of_a, of_b, of_c, of_d, of_e = _load_tile(pairs, first, panel * WIDE)
                for r in range(np.uint64(chunk), np.uint64(min(chunk + _CHUNK, len(sums)))):
                    x = load_vector(panels, (panel, r, 0), WIDE)
                    terms = of_a * absolute(x - queries[a, r])
                    terms = fma(of_b, absolute(x - queries[b, r]), terms)
                    terms = fma(of_c, absolute(x - queries[c, r]), terms)
                    terms = fma(of_d, absolute(x - queries[d, r]), terms)
                    terms = fma(of_e, absolute(x - queries[e, r]), terms)
                    store_vector(sums, (r, 0), load_vector(sums, (r, 0), NARROW) + narrowed(terms))
    for feature in range(len(sums)):
        result[feature] += total(load_vector(sums, (feature, 0), NARROW))


@subroutine
def _affinities(pairs: np.ndarray, row: int, count: int) -> float:
    """Turn a row of distances into exp(nearest - distance), which cannot all underflow."""
    width = pairs.shape[1]
    for column in range(count, width):
        pairs[row, column] = math.inf
    lows, sums = splat(math.inf, WIDE), splat(0.0, WIDE)
    for column in range(0, width, WIDE):
        lows = minimum(load_vector(pairs, (row, column), WIDE), lows)
    nearest = smallest(lows)
    for column in range(0, width, WIDE):
        affinities = exp(nearest - load_vector(pairs, (row, column), WIDE))
        store_vector(pairs, (row, column), affinities)
        sums = sums + affinities
    return total(sums)


@inlined
def pair_losses(kind: int, epsilon: float, own: float, others: Vector) -> Vector:
    if kind == TABLE:
        return others
    gaps = absolute(others - own)
    if kind == SQUARED:
        return gaps * gaps
    if kind == AGREEMENT:
        return where_less(gaps, 0.5, -1.0, 0.0)
    return maximum(gaps - epsilon, 0.0)


@subroutine
def _losses_and_factors(
    weights: np.ndarray,
    kind: int,
    epsilon: float,
    targets: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    with_factors: bool,
) -> float:
    """Sum the leave-one-out losses of ``rows``, and turn their distances into gradient factors."""
    summed = 0.0
    for i, row in enumerate(rows):
        pairs[i, row] = math.inf
        share = 1 / _affinities(pairs, i, len(weights))
        source = i if kind == TABLE else 0
        own, expected = targets[source, row], splat(0.0, WIDE)
        for column in range(0, pairs.shape[1], WIDE):
            losses = pair_losses(kind, epsilon, own, load_vector(targets, (source, column), WIDE))
            expected = fma(load_vector(pairs, (i, column), WIDE), losses, expected)
        loss, scale = share * total(expected), share * weights[row]
        summed += weights[row] * loss
        if not with_factors:
            continue
        for column in range(0, pairs.shape[1], WIDE):
            losses = pair_losses(kind, epsilon, own, load_vector(targets, (source, column), WIDE))
            store_vector(
                pairs, (i, column), load_vector(pairs, (i, column), WIDE) * scale * (loss - losses)
            )
    return summed


@kernel
def loss_and_gradient(
    training: PanelledRows,
    loss: PairLosses,
    rows: np.ndarray,
    scales: np.ndarray,
    with_gradient: bool,
) -> np.ndarray:
    """Run the three stages group by group: give the gradient in ``scales``, then the loss."""
    panels, points, weights = training
    kind, epsilon, targets = loss
    pairs = aligned_rows(min(len(rows) + TILE, GROUP), len(panels) * WIDE)
    result = np.zeros(len(scales) + 1)
    for start in range(0, len(rows), GROUP):
        group, own = rows[start : start + GROUP], targets[start if kind == TABLE else 0 :]
        distances(panels, scales, points, group, pairs, np.int64(_EVERY_COLUMN))
        result[-1] += _losses_and_factors(weights, kind, epsilon, own, group, pairs, with_gradient)
        if with_gradient:
            add_gradient(panels, points, group, pairs, np.int64(_EVERY_COLUMN), result)
    return result


@kernel
def neighbour_averages(
    votes: Votes,
    scales: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    leave_out: bool,
    out: np.ndarray,
) -> None:
    """Sum, for each output, its rows' values times their chances of being picked."""
    panels, values, bounds = votes
    pairs = aligned_rows(min(len(rows) + TILE, GROUP), len(panels) * WIDE)
    for start in range(0, len(rows), GROUP):
        group = rows[start : start + GROUP]
        distances(panels, scales, queries, group, pairs, np.int64(_EVERY_COLUMN))
        for i, row in enumerate(group):
            if leave_out:
                pairs[i, row] = math.inf
            affinity = _affinities(pairs, i, len(values))
            for output in range(len(bounds) - 1):
                column, sums = bounds[output], splat(0.0, WIDE)
                while column + WIDE <= bounds[output + 1]:
                    sums = fma(
                        load_vector(pairs, (i, column), WIDE),
                        load_vector(values, (column,), WIDE),
                        sums,
                    )
                    column += WIDE
                weighted = total(sums)
                for rest in range(column, bounds[output + 1]):
                    weighted += pairs[i, rest] * values[rest]
                out[row, output] = weighted / affinity


@kernel
def distance_scales(point: np.ndarray, length_scale: float, floors: np.ndarray) -> np.ndarray:
    """Give each feature's factor in the distance; 0 where it is below the feature's floor."""
    scales = np.empty(len(point))
    for r in range(len(point)):
        scale = point[r] * point[r] / length_scale
        scales[r] = 0 if scale < floors[r] else scale
    return scales


@kernel
def penalize(
    point: np.ndarray,
    sums: np.ndarray,
    divisor: int,
    length_scale: float,
    penalty: float,
    gradient: np.ndarray,
) -> float:
    """Turn the sums of `loss_and_gradient` into the objective and its gradient in the weights."""
    squares = 0.0
    for r in range(len(point)):
        squares += point[r] * point[r]
        gradient[r] = 2 * point[r] * (penalty + sums[r] / (divisor * length_scale))
    return sums[-1] / divisor + penalty * squares
