"""Which training rows each node holds, and what follows from sharing a node with them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.compiled.simd import lowest_bit
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.trees.routing import SKIPPED, Router


class Members(NamedTuple):
    """Node i holds ``rows[firsts[i]:ends[i]]``. Those before ``own_ends[i]`` stop there."""

    rows: np.ndarray
    firsts: np.ndarray
    own_ends: np.ndarray
    ends: np.ndarray


class Shares(NamedTuple):
    """Query i gives ``weights[starts[i]:starts[i + 1]]`` to as many ``rows``, which ascend."""

    starts: np.ndarray
    rows: np.ndarray
    weights: np.ndarray


def members_of(
    router: Router, matrix: np.ndarray, counts: Iterable[np.ndarray], total: int
) -> Members:
    """List each row as often as each tree's ``counts`` say, which is ``total`` times in all."""
    starts, children = router.trees.node_starts, kernel_input(router.trees.children, np.int32)
    members = Members(np.empty(total, np.int32), *np.zeros((3, starts[-1]), np.int64))
    filled = 0
    for tree, (stops, own) in enumerate(zip(router.each_stops(matrix), counts, strict=True)):
        copies = kernel_input(own, np.int64)
        filled = _lay_out(children, starts[tree], starts[tree + 1], stops, copies, filled, members)
    return members


@kernel
def _lay_out(
    children: np.ndarray,
    root: int,
    end: int,
    stops: np.ndarray,
    counts: np.ndarray,
    filled: int,
    members: Members,
) -> int:
    """Lay out one tree's rows after ``filled``: a node's own, its left child's, its right's."""
    rows, firsts, own_ends, ends = members
    sizes = np.zeros(end - root, np.int64)
    for row in range(len(stops)):
        sizes[stops[row] - root] += counts[row]
    for node in range(end - root - 1, -1, -1):
        if children[root + node, 0]:
            sizes[node] += sizes[children[root + node, 0]] + sizes[children[root + node, 1]]
    firsts[root] = filled
    for node in range(root, end):
        own_ends[node], ends[node] = firsts[node], firsts[node] + sizes[node - root]
        left, right = children[node, 0], children[node, 1]
        if left:
            firsts[root + right] = ends[node] - sizes[right]
            firsts[root + left] = firsts[root + right] - sizes[left]
    for row in range(len(stops)):
        for _ in range(counts[row]):
            rows[own_ends[stops[row]]] = row
            own_ends[stops[row]] += 1
    return ends[root]


def shares_of(members: Members, stops: np.ndarray, weights: np.ndarray, rows: int) -> Shares:
    """Spread each tree's weight evenly over the rows in each query's node (Meinshausen, 2006)."""
    sizes = np.where(stops == SKIPPED, 0, members.ends[stops] - members.firsts[stops])
    most = np.minimum(sizes.sum(axis=0), rows).sum()
    shares = Shares(np.zeros(stops.shape[1] + 1, np.int64), np.empty(most, int), np.empty(most))
    _spread(members, stops, kernel_input(weights), rows, shares)
    count = shares.starts[-1]
    return Shares(shares.starts, shares.rows[:count], shares.weights[:count])


@kernel
def _spread(
    members: Members, stops: np.ndarray, weights: np.ndarray, rows: int, shares: Shares
) -> None:
    # A bit per row marks those that got weight, which puts them in order without a sort.
    sums, marks, count = np.zeros(rows), np.zeros((rows >> 6) + 1, np.int64), 0
    for query in range(stops.shape[1]):
        total = 0.0
        for tree in range(len(stops)):
            node = stops[tree, query]
            if node == SKIPPED or weights[tree] == 0 or members.ends[node] == members.firsts[node]:
                continue
            total += weights[tree]
            share = weights[tree] / (members.ends[node] - members.firsts[node])
            for at in range(members.firsts[node], members.ends[node]):
                row = members.rows[at]
                sums[row] += share
                marks[row >> 6] |= np.int64(1) << (row & 63)
        for word in range(len(marks)):
            while marks[word]:
                row = 64 * word + lowest_bit(marks[word])
                shares.rows[count], shares.weights[count] = row, sums[row] / total
                sums[row], count = 0, count + 1
                marks[word] &= marks[word] - 1
        shares.starts[query + 1] = count


@kernel
def quantiles_of(shares: Shares, y: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Interpolate the ascending ``y`` between the middles of their weights; NaN for no weights."""
    starts, rows, weights = shares
    quantiles = np.full((len(starts) - 1, len(levels)), np.nan)
    for query in range(len(quantiles)):
        first, last = starts[query], starts[query + 1] - 1
        for column in range(len(levels) if first <= last else 0):
            at, place, level = first, weights[first] / 2, levels[column]
            while at < last and place + (weights[at] + weights[at + 1]) / 2 <= level:
                place += (weights[at] + weights[at + 1]) / 2
                at += 1
            value = y[rows[at]]
            if at < last and level > place:
                step = (weights[at] + weights[at + 1]) / 2
                value += (level - place) / step * (y[rows[at + 1]] - value)
            quantiles[query, column] = value
    return quantiles


def proximities(router: Router, matrix: np.ndarray) -> np.ndarray:
    """Give the share of the trees in which each two rows stop in the same node."""
    rows, trees = len(matrix), router.trees.tree_count
    members = members_of(router, matrix, [np.ones(rows, int)] * trees, rows * trees)
    shared = np.zeros((rows, rows))

    def fill(span: slice) -> None:
        _count_companions(members, router.stops(matrix[span]), shared[span])
        shared[span] /= trees

    run_blocks(fill, split_into_blocks(rows, 4 * rows * trees))
    return shared


@kernel
def _count_companions(members: Members, stops: np.ndarray, shared: np.ndarray) -> None:
    for row in range(len(shared)):
        for tree in range(len(stops)):
            node = stops[tree, row]
            for at in range(members.firsts[node], members.own_ends[node]):
                shared[row, members.rows[at]] += 1
