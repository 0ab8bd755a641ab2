"""The nearest-neighbour search for feature selection.

A distance is the sum of squared differences, added in the order of the features and without fused
operations, since ties decide results. All candidates of a selection step share the sum over the
kept features. That sum is a lower bound, so it rules most samples out unseen.

The samples are sorted by one kept feature, the key. A tile of queries works outward from its own
place, and stops on each side where the gap in the key alone exceeds its neighbours' distances
(Friedman, Baskett and Shustek, 1975).
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    Vector,
    aligned_rows,
    lanes_less,
    largest,
    load_vector,
    lowest_bit,
    maximum,
    minimum,
    splat,
    store_vector,
    where_less,
)
from mlcompat.compiled.sizes import ceil_div, round_up

# The rows of a set's tags. START is the first place among the samples with as large a key.
KEY, INDEX, GROUP, START = range(4)
TILE = 16
_LONGEST_RUN = 512
_RANK_WIDTH = 2 * NARROW
_ALL_LANES = 2**NARROW - 1

# An entry holds a distance and a sample's index in each lane.
Entry = tuple[Vector, Vector]


class SortedSet(NamedTuple):
    """Samples in the order of their keys. Kept features and tags are padded with Inf."""

    kept: np.ndarray  # Kept features by members.
    candidates: np.ndarray  # Members by chunks by lanes, with a candidate feature in each lane.
    tags: np.ndarray


class _Scratch(NamedTuple):
    """The working memory of one tile of queries."""

    shared: np.ndarray
    shortlist: np.ndarray
    limits: np.ndarray
    rankings: np.ndarray


@kernel
def lay_out(
    X: np.ndarray, kept: int, order: np.ndarray, groups: np.ndarray, key: int, keys: np.ndarray
) -> SortedSet:
    """Arrange samples in the order of feature ``key``; ``keys`` are those of the searched set.

    Spare lanes repeat a candidate, or they would need neighbours of their own.
    """
    count, chunks = len(order), max(ceil_div(len(X) - kept, NARROW), 1)
    rows = aligned_rows(kept + 4, round_up(count, WIDE))
    lanes, tags, start = aligned_rows(count, chunks * NARROW), rows[kept:], 0
    for row in range(len(rows)):
        store_vector(rows, (row, rows.shape[1] - WIDE), splat(math.inf, WIDE))
    for row in range(kept):
        for place in range(count):
            rows[row, place] = X[row, order[place]]
    for place, member in enumerate(order):
        for lane in range(lanes.shape[1]):
            lanes[place, lane] = X[min(kept + lane, len(X) - 1), member] if kept < len(X) else 0
        tags[KEY, place] = X[key, member] if kept else 0
        while start < len(keys) - 1 and keys[start] < tags[KEY, place]:
            start += 1
        tags[INDEX, place], tags[GROUP, place], tags[START, place] = member, groups[member], start
    return SortedSet(rows[:kept], lanes.reshape(count, chunks, NARROW), tags)


@subroutine
def _shared_distances(
    kept: np.ndarray, queries: np.ndarray, run: tuple[int, int], sums: np.ndarray
) -> None:
    last = queries.shape[1] - 1
    for column in range(0, run[1] - run[0], WIDE):
        for a in range(0, last + 1, 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            to_a = to_b = to_c = to_d = splat(0.0, WIDE)
            for feature in range(np.uint64(len(kept))):
                x = load_vector(kept, (feature, run[0] + column), WIDE)
                from_a, from_b = x - queries[feature, a], x - queries[feature, b]
                from_c, from_d = x - queries[feature, c], x - queries[feature, d]
                to_a, to_b = to_a + from_a * from_a, to_b + from_b * from_b
                to_c, to_d = to_c + from_c * from_c, to_d + from_d * from_d
            store_vector(sums, (a, column), to_a)
            store_vector(sums, (a + 1, column), to_b)
            store_vector(sums, (a + 2, column), to_c)
            store_vector(sums, (a + 3, column), to_d)


@inlined
def _in_order(one: Entry, other: Entry) -> tuple[Entry, Entry]:
    """Sort two (distance, index) pairs in each lane: the nearer first, or else the earlier."""
    (a, i), (b, j) = one, other
    first = where_less(a, b, i, where_less(b, a, j, minimum(i, j)))
    second = where_less(a, b, j, where_less(b, a, i, maximum(i, j)))
    return (minimum(a, b), first), (maximum(a, b), second)


@inlined
def _load_rank(ranking: np.ndarray, rank: int) -> Entry:
    return load_vector(ranking, (rank, 0), NARROW), load_vector(ranking, (rank, NARROW), NARROW)


@inlined
def _store_rank(ranking: np.ndarray, rank: int, entry: Entry) -> None:
    store_vector(ranking, (rank, 0), entry[0])
    store_vector(ranking, (rank, NARROW), entry[1])


@inlined
def _fill_shortlist(
    shared: np.ndarray,
    tags: np.ndarray,
    run: tuple[int, int],
    limit: np.ndarray,
    group: float,
    shortlist: np.ndarray,
) -> int:
    """List the places in a run that are outside the group and may beat (distance, index)."""
    count, farthest, latest = 0, limit[0], limit[1]
    beyond = farthest * (1 + 2.0**-51) + 5e-324  # This is just above it, to let ties in.
    for column in range(0, run[1] - run[0], WIDE):
        known, indices = (
            load_vector(shared, (column,), WIDE),
            load_vector(tags, (INDEX, run[0] + column), WIDE),
        )
        bits = lanes_less(known, farthest) | lanes_less(known, beyond) & lanes_less(indices, latest)
        while bits:
            place = shortlist[np.uint64(count)] = column + lowest_bit(bits)
            theirs = tags[GROUP, np.uint64(run[0] + place)]
            count += 1 if (theirs != group) & (theirs < math.inf) else 0
            bits &= bits - 1
    return count


@inlined
def _rank(
    samples: SortedSet,
    own: np.ndarray,
    shared: np.ndarray,
    first: int,
    shortlist: np.ndarray,
    ranking: np.ndarray,
    limit: np.ndarray,
) -> None:
    """Enter the shortlist in one query's rankings, and set its limit to their worst entries.

    Each chunk of candidates has k ranks, and each rank a distance and an index per lane.
    """
    candidates, tags = samples.candidates, samples.tags
    k, farthest, latest = len(ranking) // len(own), splat(0.0, NARROW), splat(0.0, NARROW)
    for chunk in range(len(own)):
        query, end = load_vector(own, (chunk, 0), NARROW), (chunk + 1) * k - 1
        last = _load_rank(ranking, end)
        for place in shortlist:
            gap = load_vector(candidates, (first + place, chunk, 0), NARROW) - query
            index = splat(tags[INDEX, np.uint64(first + place)], NARROW)
            entry = shared[np.uint64(place)] + gap * gap, index
            if k > 1:
                if lanes_less(last[0], entry[0]) == _ALL_LANES:
                    continue
                for rank in range(chunk * k, end):
                    stays, entry = _in_order(_load_rank(ranking, rank), entry)
                    _store_rank(ranking, rank, stays)
            last = _in_order(last, entry)[0]
        _store_rank(ranking, end, last)
        farthest, latest = maximum(farthest, last[0]), maximum(latest, last[1])
    limit[0], limit[1] = largest(farthest), largest(latest)


@inlined
def _next_run(
    tags: np.ndarray, keys: np.ndarray, limits: np.ndarray, low: int, high: int, is_upward: bool
) -> tuple[int, int]:
    """Give the next places to search, on a side where a query may find more; else none."""
    above = below = False
    for member in range(len(keys)):
        if high < tags.shape[1]:
            above |= max(tags[KEY, high] - keys[member], 0.0) ** 2 <= limits[member, 0]
        if low:
            below |= max(keys[member] - tags[KEY, low - 1], 0.0) ** 2 <= limits[member, 0]
    length = min((high - low) // (2 * WIDE) * WIDE + WIDE, _LONGEST_RUN)
    if above and (is_upward or not below):
        return high, min(high + length, tags.shape[1])
    return max(low - length, 0) if below else low, low


@subroutine
def _search_tile(
    samples: SortedSet,
    queries: SortedSet,
    first: int,
    members: int,
    scratch: _Scratch,
) -> None:
    (kept, _, tags), (query_kept, query_candidates, query_tags) = samples, queries
    shared, shortlist, limits, rankings = scratch
    for member in range(members):
        limits[member, 0] = limits[member, 1] = math.inf
        for rank in range(rankings.shape[1]):
            store_vector(rankings, (member, rank, 0), splat(math.inf, _RANK_WIDTH))
    keys = query_tags[KEY, first : first + members]
    low = high = np.int64(query_tags[START, first]) // WIDE * WIDE
    for turn in range(tags.shape[1]):
        run = _next_run(tags, keys, limits, low, high, turn % 2 == 0)
        if run[0] == run[1]:
            return
        low, high = min(low, run[0]), max(high, run[1])
        _shared_distances(kept, query_kept[:, first : first + members], run, shared)
        for member in range(members):
            row, group = shared[member], query_tags[GROUP, first + member]
            count = _fill_shortlist(row, tags, run, limits[member], group, shortlist)
            if count:
                own, ranking = query_candidates[first + member], rankings[member]
                _rank(samples, own, row, run[0], shortlist[:count], ranking, limits[member])


@kernel
def nearest(
    samples: SortedSet,
    queries: SortedSet,
    start: int,
    found: np.ndarray,
    nearest_distances: np.ndarray,
) -> None:
    """Fill ``found[candidate, query - start]`` with the nearest samples outside its group."""
    width, asked, k = found.shape
    lists = samples.candidates.shape[1] * k
    rankings = aligned_rows(TILE * lists, np.int64(_RANK_WIDTH)).reshape(TILE, lists, _RANK_WIDTH)
    shared = aligned_rows(np.int64(TILE), np.int64(_LONGEST_RUN))
    scratch = _Scratch(shared, np.empty(_LONGEST_RUN, np.int64), np.empty((TILE, 2)), rankings)
    for first in range(0, asked, TILE):
        members = min(TILE, asked - first)
        _search_tile(samples, queries, start + first, members, scratch)
        for member in range(members):
            for candidate in range(width):
                top, lane = candidate // NARROW * k, candidate % NARROW
                nearest_distances[candidate, first + member] = rankings[member, top, lane]
                for rank in range(k):
                    index = rankings[member, top + rank, NARROW + lane]
                    found[candidate, first + member, rank] = np.int64(index)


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
