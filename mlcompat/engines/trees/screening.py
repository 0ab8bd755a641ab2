"""A quick pass that finds the few cuts whose gain may be the largest.

A cut's score is its gain per unit of the node's weight, halved for two classes. With l and r the
weights of the sides, it is s²(l + r)/(lr), where s is the left sum of weighted deviations from
the mean. Gini's gain adds this up over the indicators of the classes. Most cuts are dismissed
without a division, and those within the node's slack of the best score stay in contention.
"""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined
from mlcompat.engines.trees.lists import clear, differ
from mlcompat.engines.trees.state import Sample, Scratch

# These bound the rounding in a score, relative to the mean of y². Many classes lose more to
# cancellation.
SLACK = 1e-9
MANY_CLASS_SLACK = 1e-6
# Smaller shares of a node's weight are lost in the rounding of a difference.
_LEAST_PRESENT = 1e-4
_LEAST_SIDE = 1e-18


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
    for at in range(candidate["last"]):
        item = items[at]
        left += terms[item, 0]
        running += terms[item, 1]
        deviation, both = running - left * mean, left * (weight - left)
        if deviation * deviation < bar * both or at + 1 < candidate["first"]:
            continue
        if differ(sample, candidate["predictor"], item, items[at + 1]):
            score = deviation * deviation * weight / both if both > _LEAST_SIDE else 0.0
            found = _entered(found, offset + score, at + 1, slack)
            bar = max(found.score - slack - offset, 0.0) / weight
    return found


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
    """Screen for three or more classes. An item's terms are its weight and its class."""
    weight, offset, slack = 1.0, 0.0, node["slack"]
    purity = 1 - node["risk"] / node["weight"]
    shares = scratch.total
    for code in range(sample.classes):
        shares[code] = sums[code] / node["weight"]
    if present < len(items):
        for item in items[present:]:
            weight -= terms[item, 0]
            shares[np.uint32(terms[item, 1])] -= terms[item, 0]
        if weight < _LEAST_PRESENT:
            return _all_cuts(candidate)
        whole, purity = purity, 0.0
        for code in range(sample.classes):
            shares[code] /= weight
            purity += shares[code] * shares[code]
        offset = weight * (purity - whole)
    found = Contention(best, 0, 0)
    bar = (best - slack - offset) / weight
    lefts = scratch.left[: sample.classes]
    clear(lefts)
    left = squares = overlap = 0.0
    for at in range(candidate["last"]):
        item = items[at]
        share, own = terms[item, 0], np.uint32(terms[item, 1])
        before = lefts[own]
        lefts[own] = after = before + share
        left += share
        squares += share * (before + after)
        overlap += share * shares[own]
        spread, both = squares + left * (left * purity - 2 * overlap), left * (weight - left)
        if (spread < bar * both and bar > 0) or at + 1 < candidate["first"]:
            continue
        if differ(sample, candidate["predictor"], item, items[at + 1]):
            score = min(spread * weight / both, 2 * (weight - left)) if both > _LEAST_SIDE else 0.0
            found = _entered(found, offset + max(score, 0.0), at + 1, slack)
            bar = (found.score - slack - offset) / weight
    return found


@inlined
def _all_cuts(candidate: np.void) -> Contention:
    """Keep every cut in contention, by a score that compares as lower than no other."""
    return Contention(np.nan, candidate["first"] + 0, candidate["last"] + 0)
