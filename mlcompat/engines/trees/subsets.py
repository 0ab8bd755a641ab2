"""Ways to part a node's levels in two.

Ordering the levels is exact for regression and two classes (Breiman et al., 1984). The searches
for more classes are those of Coppersmith, Hong and Hosking (1999).
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import allocating, inlined, subroutine
from mlcompat.engines.trees.gains import gain_of, weight_of
from mlcompat.engines.trees.lists import clear, order_by

EXACT, PCA, ONE_VERSUS_ALL, PULL_LEFT = 1, 2, 4, 8
_POWER_STEPS = 1000
_SETTLED = 1e-12


class Levels(NamedTuple):
    """The sums of each level in a node, and the best way yet to part them."""

    sums: np.ndarray
    total: np.ndarray
    risk: float
    classes: int
    criterion: int
    min_leaf: int
    gain: np.ndarray  # One number.
    goes_left: np.ndarray


@allocating
def part_levels(levels: Levels, searches: int) -> None:
    """Run the searches that apply, each of which records any better subset that it finds."""
    count, classes = len(levels.sums), levels.classes
    keys, left = np.empty(count, np.float64), np.empty(len(levels.total), np.float64)
    order = np.empty(count, np.int64)
    if classes <= 2:
        _fill_shares(levels, np.int64(0 if classes else 1), keys)
        order_by(keys, order)
        _try_cuts(levels, order, left)
        _put_low_codes_left(levels.goes_left)
        return
    if searches & EXACT:
        _try_all(levels)
    if searches & PCA:
        _fill_principal_scores(levels, keys)
        order_by(keys, order)
        _try_cuts(levels, order, left)
    if searches & (ONE_VERSUS_ALL | PULL_LEFT):
        by_share = np.empty((classes, count), np.int64)
        for code in range(classes):
            _fill_shares(levels, code, keys)
            for level in range(count):
                keys[level] = -keys[level]
            order_by(keys, by_share[code])
            if searches & ONE_VERSUS_ALL and levels.total[code] > 0:
                _try_cuts(levels, by_share[code], left)
        if searches & PULL_LEFT:
            _pull_left(levels, by_share, order, left)
            _try_cuts(levels, order, left)


@inlined
def _share(levels: Levels, level: int, column: int) -> float:
    weight = weight_of(levels.sums[level], levels.classes)
    return levels.sums[level, column] / weight if weight > 0 else 0.0


@subroutine
def _fill_shares(levels: Levels, column: int, shares: np.ndarray) -> None:
    for level in range(len(shares)):
        shares[level] = _share(levels, level, column)


@inlined
def _add(first: np.ndarray, second: np.ndarray, result: np.ndarray) -> None:
    for at in range(len(result)):
        result[at] = first[at] + second[at]


@inlined
def _improves(levels: Levels, left: np.ndarray) -> bool:
    """Record the gain of these left sums, if it is allowed and the best so far."""
    if min(left[-1], levels.total[-1] - left[-1]) < levels.min_leaf:
        return False
    gain = gain_of(left, levels.total, levels.risk, levels.classes, levels.criterion)
    if not gain > levels.gain[0]:
        return False
    levels.gain[0] = gain
    return True


@subroutine
def _try_cuts(levels: Levels, order: np.ndarray, left: np.ndarray) -> None:
    clear(left)
    best = 0
    for at in range(len(order) - 1):
        _add(left, levels.sums[order[at]], left)
        if _improves(levels, left):
            best = at + 1
    if best:
        for at in range(len(order)):
            levels.goes_left[order[at]] = at < best


@inlined
def _put_low_codes_left(goes_left: np.ndarray) -> None:
    """Swap the sides if all the codes on the right are below all those on the left."""
    for level in range(1, len(goes_left)):
        if goes_left[level] < goes_left[level - 1]:
            return
    for level in range(len(goes_left)):
        goes_left[level] = not goes_left[level]


@allocating
def _try_all(levels: Levels) -> None:
    """Count in binary through the subsets that leave out the highest level."""
    count = len(levels.sums)
    partial = np.empty((count, len(levels.total)), np.float64)  # Of a subset's first few members.
    clear(partial[0])
    members = best = 0
    for subset in range(1, 1 << (count - 1)):
        level = 0
        while not subset >> level & 1:
            level += 1
        members += 1 - level
        _add(partial[members - 1], levels.sums[level], partial[members])
        if _improves(levels, partial[members]):
            best = subset
    for level in range(count):
        levels.goes_left[level] = best >> level & 1


@allocating
def _fill_principal_scores(levels: Levels, scores: np.ndarray) -> None:
    """Score the levels' class shares on their first component, found by power iteration."""
    count, classes = len(scores), levels.classes
    centred = np.empty((count, classes), np.float64)
    weights, axis = np.empty(count, np.float64), np.empty(classes, np.float64)
    whole = weight_of(levels.total, classes)
    for level in range(count):
        weights[level] = weight_of(levels.sums[level], classes) / whole
        scores[level] = 1 / (level + np.pi)  # No pattern of counts is orthogonal to this start.
        for code in range(classes):
            centred[level, code] = _share(levels, level, code) - levels.total[code] / whole
    variance = 0.0
    for _ in range(_POWER_STEPS):
        clear(axis)
        for level in range(count):
            for code in range(classes):
                axis[code] += weights[level] * scores[level] * centred[level, code]
        length = np.sqrt(_dot(axis, axis))
        for level in range(count):
            scores[level] = _dot(centred[level], axis) / length if length > 0 else 0.0
        if abs(length - variance) <= _SETTLED * length:
            return
        variance = length


@inlined
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


@allocating
def _pull_left(levels: Levels, by_share: np.ndarray, order: np.ndarray, left: np.ndarray) -> None:
    """Order the levels greedily, from those still on the right that are richest in some class."""
    heads, moved = np.empty(levels.classes, np.int64), np.empty(len(order), np.int64)
    trial = np.empty(len(left), np.float64)
    clear(heads)
    clear(moved)
    clear(left)
    for step in range(len(order)):
        best, pick = -np.inf, -1
        for code in range(levels.classes):
            while moved[by_share[code, heads[code]]]:
                heads[code] += 1
            level = by_share[code, heads[code]]
            _add(left, levels.sums[level], trial)
            gain = gain_of(trial, levels.total, levels.risk, levels.classes, levels.criterion)
            if pick < 0 or (gain > best and levels.total[code] > 0):
                best, pick = gain if levels.total[code] > 0 else -np.inf, level
        order[step], moved[pick] = pick, 1
        _add(left, levels.sums[pick], left)
