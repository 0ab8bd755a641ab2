"""The nearest-neighbour search.

A distance is the sum of squared differences, added in the order of the features and without fused
operations, since ties decide results. All candidates of a selection step share the sum over the
kept features. That sum is a lower bound, so it also rules most samples out unseen.
"""

import math

import numpy as np

from mlcompat.core.jit import kernel, subroutine
from mlcompat.core.simd import (
    NARROW,
    WIDE,
    aligned_rows,
    lanes_less,
    largest,
    load,
    lowest_bit,
    splat,
    store,
    where_less,
)

TILE = 4


@subroutine
def _shared_distances(kept: np.ndarray, queries: np.ndarray, first: int, sums: np.ndarray) -> None:
    last = queries.shape[1] - 1
    a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    for column in range(0, sums.shape[1], WIDE):
        to_a = to_b = to_c = to_d = splat(0.0, WIDE)
        for feature in range(np.uint64(len(kept))):
            x = load(kept, (feature, column), WIDE)
            from_a, from_b = x - queries[feature, a], x - queries[feature, b]
            from_c, from_d = x - queries[feature, c], x - queries[feature, d]
            to_a, to_b = to_a + from_a * from_a, to_b + from_b * from_b
            to_c, to_d = to_c + from_c * from_c, to_d + from_d * from_d
        store(sums, (0, column), to_a)
        store(sums, (1, column), to_b)
        store(sums, (2, column), to_c)
        store(sums, (3, column), to_d)


@subroutine
def _rank_neighbours(
    shared: np.ndarray,
    candidates: np.ndarray,
    own: np.ndarray,
    distances: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Keep a sorted list of neighbours in each lane; a later sample must be strictly nearer."""
    for rank in range(len(distances)):
        store(distances, (rank, 0), splat(math.inf, NARROW))
    query, worst, bound = load(own, (0,), NARROW), splat(math.inf, NARROW), math.inf
    for column in range(0, len(shared), WIDE):
        hopeful = lanes_less(load(shared, (column,), WIDE), bound)
        has_changed = False
        while hopeful:
            sample = np.uint64(column + lowest_bit(hopeful))
            hopeful &= hopeful - 1
            gap = load(candidates, (sample, 0), NARROW) - query
            new = shared[sample] + gap * gap
            if not lanes_less(new, worst):
                continue
            index, has_changed = splat(sample, NARROW), True
            for rank in range(len(distances) - 1, -1, -1):
                here, whose = load(distances, (rank, 0), NARROW), load(indices, (rank, 0), NARROW)
                above = load(distances, (rank - 1, 0), NARROW) if rank else splat(-1.0, NARROW)
                theirs = load(indices, (max(rank - 1, 0), 0), NARROW)
                whose = where_less(new, above, theirs, where_less(new, here, index, whose))
                store(indices, (rank, 0), whose)
                store(
                    distances,
                    (rank, 0),
                    where_less(new, above, above, where_less(new, here, new, here)),
                )
                if not lanes_less(new, above):
                    break
            worst = load(distances, (len(distances) - 1, 0), NARROW)
        if has_changed:
            bound = largest(worst)


@kernel
def nearest(
    kept: np.ndarray,
    candidates: np.ndarray,
    query_kept: np.ndarray,
    query_candidates: np.ndarray,
    mates: np.ndarray,
    spans: np.ndarray,
    start: int,
    found: np.ndarray,
    nearest_distances: np.ndarray,
) -> None:
    """Fill ``found[candidate, query - start]`` with the nearest samples, in order.

    ``kept`` is features by padded samples, and ``candidates`` is chunks by samples by lanes.
    A query may not choose the samples in ``mates[spans[query, 0] : spans[query, 1]]``.
    """
    count, queries, k = found.shape
    shared = aligned_rows(np.int64(TILE), kept.shape[1])
    distances, indices = aligned_rows(k, np.int64(NARROW)), aligned_rows(k, np.int64(NARROW))
    for first in range(0, queries, TILE):
        _shared_distances(kept, query_kept, start + first, shared)
        for query in range(first, min(first + TILE, queries)):
            row = shared[query - first]
            for sample in range(candidates.shape[1], len(row)):
                row[sample] = math.inf
            for mate in range(spans[start + query, 0], spans[start + query, 1]):
                row[mates[mate]] = math.inf
            for chunk in range(len(candidates)):
                own = query_candidates[chunk, start + query]
                _rank_neighbours(row, candidates[chunk], own, distances, indices)
                for lane in range(min(NARROW, count - chunk * NARROW)):
                    nearest_distances[chunk * NARROW + lane, query] = distances[0, lane]
                    for rank in range(k):
                        found[chunk * NARROW + lane, query, rank] = np.int64(indices[rank, lane])


@kernel
def running_votes(codes: np.ndarray, tally: np.ndarray) -> None:
    """Replace each row's classes by the winner so far: the commonest, the lowest on a tie."""
    for row in range(len(codes)):
        for code in range(len(tally)):
            tally[code] = 0
        winner = codes[row, 0]
        for rank in range(codes.shape[1]):
            code = codes[row, rank]
            tally[code] += 1
            if tally[code] > tally[winner] or (tally[code] == tally[winner] and code < winner):
                winner = code
            codes[row, rank] = winner
