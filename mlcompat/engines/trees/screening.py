"""A quick pass that finds the few cuts whose gain may be the largest.

A cut's score is its gain per unit of the node's weight, halved for two classes. With l and r the
weights of the sides, it is s²(l + r)/(lr), where s is the left sum of weighted deviations from
the mean. Gini's gain adds this up over the indicators of the classes. Most cuts are dismissed
without a division, and those within the node's slack of the best score stay in contention.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel_input
from mlcompat.compiled.simd import NARROW, absolute, load_vector, splat, store_vector, total
from mlcompat.engines.trees.gains import class_risk, gain_of, weight_of
from mlcompat.engines.trees.lists import differ
from mlcompat.engines.trees.state import GINI, TWOING, Sample, Scratch

# These bound the rounding in a score, relative to the mean of y². Many classes lose more to
# cancellation.
SLACK = 1e-9
MANY_CLASS_SLACK = 1e-6
# Smaller shares of a node's weight are lost in the rounding of a difference.
_LEAST_PRESENT = 1e-4
_LEAST_SIDE = 1e-18
_HALF_BIT = 0.5 / math.log(2)
_BLOCK = 16
_LANES = kernel_input(np.eye(NARROW))


class Contention(NamedTuple):
    """The best score so far, and one predictor's range of cuts near it; 0 to 0 for none."""

    score: float
    first: int
    last: int


@inlined
def _entered(found: Contention, score: float, cut: int, slack: float) -> Contention:
    if score < found.score - slack:
        return found
    alone = found.first == 0 or score > found.score + slack
    return Contention(max(score, found.score), cut if alone else found.first, cut)


@inlined
def screens_means(sample: Sample) -> bool:
    return sample.classes <= 2 and sample.criterion <= GINI


@inlined
def allow_cuts(sample: Sample, present: np.ndarray, candidate: np.void) -> bool:
    """Give a candidate the range of cuts that leave enough rows on each side, if there are any."""
    first = rows = 0
    while rows < sample.min_leaf and first < len(present):
        rows += sample.repeats[present[first]]
        first += 1
    last, rows = len(present), 0
    while rows < sample.min_leaf and last > 0:
        last -= 1
        rows += sample.repeats[present[last]]
    candidate["first"], candidate["last"] = first, last
    return 0 < first <= last and differ(
        sample, candidate["predictor"], present[first - 1], present[last]
    )


@inlined
def screen_means(
    sample: Sample,
    terms: np.ndarray,
    items: np.ndarray,
    present: int,
    node: np.void,
    candidate: np.void,
    best: float,
) -> Contention:
    """Screen for regression or two classes. An item's terms are its weight and w(y - mean)."""
    weight, mean, offset, slack = 1.0, 0.0, 0.0, node["slack"]
    if present < len(items):
        for item in items[present:]:
            weight -= terms[item, 0]
            mean -= terms[item, 1]
            offset += terms[item, 1] ** 2 / terms[item, 0] if terms[item, 0] > 0 else 0.0
        if weight < _LEAST_PRESENT:
            return _all_cuts(candidate)
        mean /= weight
        impurity = node["risk"] / node["weight"] / max(sample.classes, 1)
        offset += weight * mean * mean - (1 - weight) * impurity
    found = Contention(best, 0, 0)
    bar = max(best - slack - offset, 0.0) / weight
    left = running = 0.0
    for start in range(0, candidate["last"], _BLOCK):
        if start + _BLOCK <= candidate["last"]:
            added, change, travel = _block_sums(terms, items[start:])
            before, after = running - left * mean, running + change - (left + added) * mean
            reach = (abs(before) + abs(after) + travel + added * abs(mean)) / 2
            both = min(left * (weight - left), (left + added) * (weight - left - added))
            if reach * reach < bar * both or _is_flat(sample, items, candidate, start):
                left, running = left + added, running + change
                continue
        for at in range(start, min(start + _BLOCK, candidate["last"])):
            item = items[np.uint64(at)]
            left += terms[item, 0]
            running += terms[item, 1]
            deviation, both = running - left * mean, left * (weight - left)
            if deviation * deviation >= bar * both and _is_cut(sample, items, candidate, at + 1):
                score = deviation * deviation * weight / both if both > _LEAST_SIDE else 0.0
                found = _entered(found, offset + score, at + 1, slack)
                bar = max(found.score - slack - offset, 0.0) / weight
    return found


@inlined
def _block_sums(terms: np.ndarray, items: np.ndarray) -> tuple[float, float, float]:
    """Sum a block's weights, deviations and absolute deviations, which bound all of its scores."""
    sums = sizes = splat(0.0, 2)
    for at in range(0, _BLOCK, 2):
        one, other = (
            load_vector(terms, (items[at], 0), 2),
            load_vector(terms, (items[at + 1], 0), 2),
        )
        sums, sizes = sums + (one + other), sizes + (absolute(one) + absolute(other))
    first, second = load_vector(_LANES, (0, 0), 2), load_vector(_LANES, (1, 0), 2)
    return total(sums * first), total(sums * second), total(sizes * second)


@inlined
def screen_classes(
    sample: Sample,
    terms: np.ndarray,
    items: np.ndarray,
    present: int,
    node: np.void,
    candidate: np.void,
    best: float,
    sums: np.ndarray,
    scratch: Scratch,
) -> Contention:
    """Screen for any criterion of classes. An item's terms are its weight and its class.

    With each class scaled by its share, Gini's gain becomes Pearson's chi-square. That bounds the
    other two criteria, so they are worked out only where it is large.
    """
    classes, criterion, slack = sample.classes, sample.criterion, node["slack"]
    lefts, totals, scales = scratch.classes[0], scratch.classes[1], scratch.classes[2]
    for code in range(max(classes, NARROW)):
        lefts[code] = scales[code] = 0.0
        totals[code] = sums[code] / node["weight"] if code < classes else 0.0
    for item in items[present:]:
        totals[np.uint32(terms[item, 1])] -= terms[item, 0]
    weight, purity, offset = weight_of(totals, classes), 0.0, 0.0
    if weight < _LEAST_PRESENT:
        return _all_cuts(candidate)
    for code in range(classes):
        scales[code] = 1.0 if criterion == GINI else weight / max(totals[code], _LEAST_SIDE)
        purity += scales[code] * (totals[code] / weight) ** 2
    risk = weight * (node["risk"] / node["weight"])
    if present < len(items) and criterion != TWOING:
        offset = risk - class_risk(totals, weight, classes, criterion)
    unit = weight * (1.0 if criterion == GINI else weight / 4 if criterion == TWOING else _HALF_BIT)
    found = Contention(best, 0, 0)
    bar = (best - slack - offset) / unit
    left = squares = overlap = 0.0
    twice = 2 / weight
    for start in range(0, candidate["last"], _BLOCK):
        if classes <= NARROW and start + _BLOCK <= candidate["last"]:
            block = splat(0.0, NARROW)
            for at in range(_BLOCK):
                item = items[start + at]
                lane = load_vector(_LANES, (np.uint32(terms[item, 1]), 0), NARROW)
                block = block + lane * terms[item, 0]
            scale, whole = load_vector(scales, (0,), NARROW), load_vector(totals, (0,), NARROW)
            moved, added = load_vector(lefts, (0,), NARROW) + block, total(block)
            end, new_squares = left + added, total(scale * moved * moved)
            new_overlap = total(scale * moved * whole)
            # The spread is a squared length, and no path is longer than the sum of its steps.
            travel = added * (total(block * scale * (1.0 - twice * whole)) + added * purity)
            first = squares + left * (left * purity - twice * overlap)
            last = new_squares + end * (end * purity - twice * new_overlap)
            reach = (math.sqrt(abs(first)) + math.sqrt(abs(last)) + math.sqrt(abs(travel))) / 2
            both = min(left * (weight - left), end * (weight - end))
            if reach * reach < max(bar, 0.0) * both or _is_flat(sample, items, candidate, start):
                store_vector(lefts, (0,), moved)
                left, squares, overlap = end, new_squares, new_overlap
                continue
        for at in range(start, min(start + _BLOCK, candidate["last"])):
            item = items[np.uint64(at)]
            share, own = terms[item, 0], np.uint32(terms[item, 1])
            before, scaled = lefts[own], share * scales[own]
            lefts[own] = after = before + share
            left += share
            squares += scaled * (before + after)
            overlap += scaled * totals[own]
            spread, both = (
                squares + left * (left * purity - twice * overlap),
                left * (weight - left),
            )
            if (spread < bar * both and bar > 0) or not _is_cut(sample, items, candidate, at + 1):
                continue
            if both <= _LEAST_SIDE:
                score = offset
            elif criterion == GINI:
                score = offset + max(min(spread * weight / both, 2 * (weight - left)), 0.0)
            else:
                score = gain_of(lefts, totals, risk, classes, criterion)
            found = _entered(found, score, at + 1, slack)
            bar = (found.score - slack - offset) / unit
    return found


@inlined
def _is_cut(sample: Sample, items: np.ndarray, candidate: np.void, cut: int) -> bool:
    return cut >= candidate["first"] and differ(
        sample, candidate["predictor"], items[cut - 1], items[cut]
    )


@inlined
def _is_flat(sample: Sample, items: np.ndarray, candidate: np.void, start: int) -> bool:
    """Tell whether a block lies within a run of equal values, and so holds no cut."""
    return not differ(sample, candidate["predictor"], items[start], items[start + _BLOCK])


@inlined
def _all_cuts(candidate: np.void) -> Contention:
    """Keep every cut in contention, by a score that compares as lower than no other."""
    return Contention(np.nan, candidate["first"], candidate["last"])
