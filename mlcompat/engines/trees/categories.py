"""Splits on categorical predictors."""

import numpy as np

from mlcompat.compiled.jit import allocating, inlined, kernel
from mlcompat.core.errors import SizeError
from mlcompat.engines.trees.columns import Columns
from mlcompat.engines.trees.gains import accumulate, parent_risk
from mlcompat.engines.trees.lists import clear, copy, list_by, run_end
from mlcompat.engines.trees.records import LEVEL
from mlcompat.engines.trees.settings import Settings
from mlcompat.engines.trees.state import LEFT, RIGHT, STAYS, Growth, Sample, Scratch, new_scratch
from mlcompat.engines.trees.subsets import (
    EXACT,
    ONE_VERSUS_ALL,
    PCA,
    PULL_LEFT,
    Levels,
    part_levels,
)

MOST_EXACT_LEVELS = 26
_SEARCHES = {
    "auto": PCA | ONE_VERSUS_ALL | PULL_LEFT,
    "exact": EXACT,
    "pca": PCA,
    "ovabyclass": ONE_VERSUS_ALL,
    "pullleft": PULL_LEFT,
}


def searches_for(columns: Columns, rows: np.ndarray, settings: Settings) -> tuple[int, int]:
    """Give the most levels for which every subset is tried, and the searches for more levels."""
    name = settings.category_search
    exact = {"auto": settings.max_categories, "exact": len(rows)}.get(name, 0)
    if settings.classes > 2 and exact > MOST_EXACT_LEVELS:
        for predictor in np.flatnonzero(columns.categorical):
            count = np.count_nonzero(np.unique(columns.matrix[rows, predictor]) >= 0)
            if count > MOST_EXACT_LEVELS:
                raise SizeError(
                    f"Predictor {predictor + 1} has {count} categories, and every split can be "
                    f"tried for at most {MOST_EXACT_LEVELS}. Leave AlgorithmForCategorical and "
                    "MaxNumCategories at their defaults."
                )
    return int(min(exact, MOST_EXACT_LEVELS)), _SEARCHES[name]


@kernel
def choose_subsets(
    sample: Sample,
    growth: Growth,
    matrix: np.ndarray,
    categorical: np.ndarray,
    searches: tuple[int, int],
    start: int,
    stop: int,
) -> np.ndarray:
    """Let categorical candidates challenge some nodes' cuts, and list the winners' levels."""
    room = growth.nodes[stop - 1]["end"] - growth.nodes[start]["begin"]
    scratch = new_scratch(room, growth.sums.shape[1])
    records, count = np.empty(room, LEVEL), 0
    for number in range(start, stop):
        node, listed = growth.nodes[number], 0
        for slot in range(growth.candidates.shape[1] if node["place"] >= 0 else 0):
            predictor = growth.candidates[node["place"], slot]["predictor"]
            if not categorical[predictor]:
                continue
            items = scratch.items[: node["end"] - node["begin"]]
            present = items[: list_by(sample, growth, node, predictor, scratch)]
            levels, ends = _levels(sample, present, predictor, node, growth.sums[number], scratch)
            if len(ends) > 1:
                part_levels(levels, EXACT if len(ends) <= searches[0] else searches[1])
            gain = levels.gain[0]
            if gain > node["gain"] or (gain == node["gain"] and slot < node["slot"]):
                node["gain"], node["cut"], node["rounded"] = gain, np.nan, False
                node["slot"], node["predictor"] = slot, predictor
                copy(items, growth.members[node["begin"] : node["end"]])
                _mark_sides(items, ends, levels.goes_left, growth.sides)
                listed = len(ends)
                for level in range(listed):
                    item, record = items[ends[level] - 1], records[count + level]
                    record["node"], record["turn"], record["side"] = number, 0, growth.sides[item]
                    record["level"] = matrix[sample.rows[item], predictor]
        count += listed
    return records[:count]


@allocating
def _levels(
    sample: Sample,
    present: np.ndarray,
    predictor: int,
    node: np.void,
    node_sums: np.ndarray,
    scratch: Scratch,
) -> tuple[Levels, np.ndarray]:
    """Sum each level's items, and say where each level ends among them."""
    count = end = 0
    while end < len(present):
        scratch.keys[count] = end = run_end(sample, present, predictor, end)
        count += 1
    sums, ends = np.empty((count, len(node_sums)), np.float64), scratch.keys[:count]
    for level in range(count):
        clear(sums[level])
        accumulate(sample, present[ends[level - 1] if level else 0 : ends[level]], sums[level])
    risk = parent_risk(sample, present, node, node_sums, scratch.total)
    gain = np.empty(1, np.float64)
    gain[0] = -np.inf
    goes_left = np.empty(count, np.int64)
    clear(goes_left)
    rules = sample.classes, sample.criterion, sample.min_leaf
    return Levels(sums, scratch.total, risk, *rules, gain, goes_left), ends


@inlined
def _mark_sides(
    items: np.ndarray, ends: np.ndarray, goes_left: np.ndarray, sides: np.ndarray
) -> None:
    level = 0
    for at in range(len(items)):
        level += level < len(ends) and at == ends[level]
        sides[items[at]] = STAYS if level == len(ends) else LEFT if goes_left[level] else RIGHT
