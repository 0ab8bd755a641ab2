"""The gain of a split, in MATLAB's order of operations.

Equal gains are common and rounding settles them, so no sum here may be rearranged.
"""

import math

import numpy as np

from mlcompat.compiled.jit import inlined, subroutine
from mlcompat.engines.trees.lists import clear, copy, differ
from mlcompat.engines.trees.state import DEVIANCE, TWOING, Sample, Scratch


@subroutine
def accumulate(sample: Sample, items: np.ndarray, sums: np.ndarray) -> None:
    """Add items to running sums, of which the last is the number of rows.

    Before it come each class's weight and then each class's rows, or the sums of w, wy and wy².
    """
    classes = sample.classes
    if not classes:
        weight, first, second = sums[0], sums[1], sums[2]
        for at in range(len(items)):
            w, y = sample.weights[items[at]], sample.y[items[at]]
            weight += w
            first += w * y
            second += w * y * y
        sums[0], sums[1], sums[2] = weight, first, second
        sums[3] += len(items)
        return
    rows, counts = 0, sums[classes:]
    for at in range(len(items)):
        item = items[at]
        own = np.uint32(sample.y[item])
        sums[own] += sample.weights[item]
        counts[own] += sample.repeats[item]
        rows += sample.repeats[item]
    counts[classes] += rows
    for code in range(len(sample.ladder)):
        sums[code] = sample.ladder[code, int(counts[code])]


@inlined
def weight_of(sums: np.ndarray, classes: int) -> float:
    weight = sums[0]
    for code in range(1, classes):
        weight += sums[code]
    return weight


@inlined
def _impurity_term(share: float, criterion: int) -> float:
    if criterion == DEVIANCE:
        return share * math.log2(share) if share > 0 else 0.0
    return share * share


@inlined
def _risk(weight: float, terms: float, criterion: int) -> float:
    if weight <= 0:
        return 0.0
    return weight * (-terms / 2 if criterion == DEVIANCE else 1 - terms)


@inlined
def class_risk(sums: np.ndarray, weight: float, classes: int, criterion: int) -> float:
    terms = 0.0
    for code in range(classes):
        terms += _impurity_term(sums[code] / weight, criterion)
    return _risk(weight, terms, criterion) + 0.0


@inlined
def _squared_error(weight: float, first: float, second: float) -> float:
    return second - first * (first / weight) if weight > 0 else second


@subroutine
def gain_of(
    left: np.ndarray, total: np.ndarray, risk: float, classes: int, criterion: int
) -> float:
    """Give the fall from the parent's `risk` when the sums `left` are split off `total`."""
    if not classes:
        right = _squared_error(total[0] - left[0], total[1] - left[1], total[2] - left[2])
        return risk - (_squared_error(left[0], left[1], left[2]) + right)
    left_weight = right_weight = left_terms = right_terms = distance = 0.0
    for code in range(classes):
        left_weight += left[code]
        right_weight += total[code] - left[code]
    for code in range(classes):
        if total[code] > 0:
            left_share = left[code] / left_weight
            right_share = (total[code] - left[code]) / right_weight
            left_terms += _impurity_term(left_share, criterion)
            right_terms += _impurity_term(right_share, criterion)
            distance += abs(left_share - right_share)
    if criterion == TWOING:
        both = left_weight * right_weight
        return both * (distance * distance) / 4 if both > 0 else 0.0
    left_risk = _risk(left_weight, left_terms, criterion)
    return risk - (left_risk + _risk(right_weight, right_terms, criterion))


@inlined
def parent_risk(
    sample: Sample, present: np.ndarray, node: np.void, sums: np.ndarray, total: np.ndarray
) -> float:
    """Put the sums of the items that have a predictor in `total`, and give their share of risk."""
    if len(present) == node["end"] - node["begin"]:
        copy(sums, total)
        return node["risk"]
    clear(total)
    accumulate(sample, present, total)
    return weight_of(total, sample.classes) * (node["risk"] / node["weight"])


@inlined
def best_cut(
    sample: Sample,
    present: np.ndarray,
    node: np.void,
    sums: np.ndarray,
    candidate: np.void,
    scratch: Scratch,
) -> tuple[float, int]:
    """Find the first largest gain in a candidate's range, and the items left of its cut."""
    left, total = scratch.left, scratch.total
    risk = parent_risk(sample, present, node, sums, total)
    clear(left)
    best, best_at, added = -np.inf, 0, 0
    for cut in range(candidate["first"], candidate["last"] + 1):
        if differ(sample, candidate["predictor"], present[cut - 1], present[cut]):
            accumulate(sample, present[added:cut], left)
            added = cut
            gain = gain_of(left, total, risk, sample.classes, sample.criterion)
            if gain > best:
                best, best_at = gain, cut
    return best, best_at


@inlined
def cut_between(low: float, high: float) -> float:
    """Give the midpoint, or the higher value where an infinite midpoint would not part them."""
    middle = (low + high) / 2
    return middle if math.isfinite(middle) else high
