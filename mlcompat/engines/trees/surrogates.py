"""Splits that mimic a node's main split, for rows that lack its predictor."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, subroutine
from mlcompat.engines.trees.gains import accumulate, cut_between, gain_of, parent_risk
from mlcompat.engines.trees.lists import clear, list_by, order_by, run_end
from mlcompat.engines.trees.records import LEVEL, SURROGATE
from mlcompat.engines.trees.state import LEFT, RIGHT, STAYS, Growth, Sample, new_scratch

_ROUNDING = 1e-12
_RESOLUTION = 2.0**-32


class Run(NamedTuple):
    """Some items that the main split places: the weight of each side, and the range of y."""

    left: float
    right: float
    lowest: float
    highest: float


class Mimic(NamedTuple):
    """A predictor's closest split. A cut lies between the items at `below` and `above`."""

    association: float
    flip: int
    below: int
    above: int


@kernel
def find_surrogates(
    sample: Sample,
    growth: Growth,
    matrix: np.ndarray,
    categorical: np.ndarray,
    most: int,
    start: int,
    stop: int,
) -> tuple[np.ndarray, np.ndarray]:
    """List some nodes' surrogates and their levels, and let them place the items left over."""
    room = growth.nodes[stop - 1]["end"] - growth.nodes[start]["begin"]
    slots, sides = growth.candidates.shape[1], growth.sides
    scratch = new_scratch(room, growth.sums.shape[1])
    found, keys = np.empty((slots, 4), np.float64), np.empty(slots, np.float64)
    order, placed = np.empty(slots, np.int64), np.empty(len(sides), np.int64)
    splits, split_count = np.empty((stop - start) * most, SURROGATE), 0
    levels, level_count = np.empty(room * min(most, _count(categorical)), LEVEL), 0
    for number in range(start, stop):
        node = growth.nodes[number]
        if node["slot"] < 0:
            continue
        candidates = growth.candidates[node["place"]]
        for slot in range(slots):
            predictor = candidates[slot]["predictor"]
            present = scratch.items[: list_by(sample, growth, node, predictor, scratch)]
            mimic = _closest(sample, present, predictor, categorical[predictor], sides)
            found[slot, 0], found[slot, 1], found[slot, 2], found[slot, 3] = mimic
            useful = mimic.association > -_ROUNDING and slot != node["slot"]
            # Associations that differ by rounding alone go in the order of their predictors.
            rank = predictor / len(categorical) - np.rint(mimic.association / _RESOLUTION)
            keys[slot] = rank if useful else np.inf
        order_by(keys, order)
        members = growth.members[node["begin"] : node["end"]]
        for item in members:
            placed[item] = sides[item]
        for turn in range(most):
            slot, split = order[turn], splits[split_count]
            if keys[slot] == np.inf:
                break
            split_count += 1
            predictor = candidates[slot]["predictor"]
            present = scratch.items[: list_by(sample, growth, node, predictor, scratch)]
            split["node"], split["turn"], split["predictor"] = number, turn + 1, predictor
            split["association"], split["flip"] = max(found[slot, 0], 0.0), found[slot, 1]
            clear(scratch.left)
            if categorical[predictor]:
                level_count += _follow_levels(
                    sample,
                    present,
                    matrix,
                    split,
                    sides,
                    placed,
                    scratch.left,
                    levels[level_count:],
                )
            else:
                below, above = int(found[slot, 2]), int(found[slot, 3])
                _follow_cut(sample, present, matrix, split, below, above, placed, scratch.left)
            risk = parent_risk(sample, present, node, growth.sums[number], scratch.total)
            split["gain"] = gain_of(
                scratch.left, scratch.total, risk, sample.classes, sample.criterion
            )
        for item in members:
            sides[item] = placed[item]
    return splits[:split_count], levels[:level_count]


@inlined
def _count(mask: np.ndarray) -> int:
    count = 0
    for flag in mask:
        count += flag
    return count


@inlined
def _run(sample: Sample, items: np.ndarray, sides: np.ndarray) -> Run:
    left, right, lowest, highest = 0.0, 0.0, np.inf, -np.inf
    for item in items:
        if sides[item] != STAYS:
            left += sample.weights[item] * (sides[item] == LEFT)
            right += sample.weights[item] * (sides[item] == RIGHT)
            lowest, highest = min(lowest, sample.y[item]), max(highest, sample.y[item])
    return Run(left, right, lowest, highest)


@inlined
def _heavier_side(run: Run) -> int:
    return LEFT if run.left >= run.right * (1 - _ROUNDING) else RIGHT


@subroutine
def _closest(
    sample: Sample, present: np.ndarray, predictor: int, categorical: bool, sides: np.ndarray
) -> Mimic:
    """Find the first split that sends the least weight against the main split."""
    whole = _run(sample, present, sides)
    lighter = min(whole.left, whole.right)
    least, flip, below, above = np.inf, 1, 0, 0
    left = right = strays = 0.0
    previous, previous_end, end, sides_used = whole, 0, 0, 0
    while end < len(present):
        start, end = end, run_end(sample, present, predictor, end)
        run = _run(sample, present[start:end], sides)
        if run.lowest > run.highest:
            continue
        if categorical:
            strays += min(run.left, run.right)
            sides_used |= _heavier_side(run)
        elif previous_end and min(previous.lowest, run.lowest) < max(previous.highest, run.highest):
            straight, flipped = right + (whole.left - left), left + (whole.right - right)
            if min(straight, flipped) < least - _ROUNDING * lighter:
                least, flip = min(straight, flipped), 1 if straight <= flipped else -1
                below, above = previous_end - 1, start
        left, right = left + run.left, right + run.right
        previous, previous_end = run, end
    if sides_used == LEFT | RIGHT:
        least = strays
    return Mimic((lighter - least) / lighter if lighter > 0 else -np.inf, flip, below, above)


@inlined
def _place(items: np.ndarray, side: int, placed: np.ndarray) -> None:
    for item in items:
        if placed[item] == STAYS:
            placed[item] = side


@subroutine
def _follow_cut(
    sample: Sample,
    present: np.ndarray,
    matrix: np.ndarray,
    split: np.void,
    below: int,
    above: int,
    placed: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Set a surrogate's cut, sum the items below it, and place those that have no side yet."""
    values = matrix[:, split["predictor"]]
    low, high = values[sample.rows[present[below]]], values[sample.rows[present[above]]]
    split["cut"] = cut_between(low, high)
    count = below + 1
    while values[sample.rows[present[count]]] < split["cut"]:
        count += 1
    accumulate(sample, present[:count], sums)
    _place(present[:count], LEFT if split["flip"] == 1 else RIGHT, placed)
    _place(present[count:], RIGHT if split["flip"] == 1 else LEFT, placed)


@subroutine
def _follow_levels(
    sample: Sample,
    present: np.ndarray,
    matrix: np.ndarray,
    split: np.void,
    sides: np.ndarray,
    placed: np.ndarray,
    sums: np.ndarray,
    records: np.ndarray,
) -> int:
    """Do as `_follow_cut` for a categorical surrogate, and count the levels that it lists."""
    split["cut"] = np.nan
    count = end = 0
    while end < len(present):
        start, end = end, run_end(sample, present, split["predictor"], end)
        run = _run(sample, present[start:end], sides)
        if run.lowest > run.highest:
            continue
        side, record = _heavier_side(run), records[count]
        count += 1
        record["node"], record["turn"], record["side"] = split["node"], split["turn"], side
        record["level"] = matrix[sample.rows[present[start]], split["predictor"]]
        _place(present[start:end], side, placed)
        if side == LEFT:
            accumulate(sample, present[start:end], sums)
    return count
