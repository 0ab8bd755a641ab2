"""Finding the best cut of each node in a layer."""

import numpy as np

from mlcompat.compiled.jit import subroutine
from mlcompat.engines.trees.gains import best_cut, cut_between
from mlcompat.engines.trees.lists import copy, count_present, divide, list_by, sort_items
from mlcompat.engines.trees.screening import (
    Contention,
    allow_cuts,
    screen_classes,
    screen_means,
    screens_means,
)
from mlcompat.engines.trees.state import LEFT, RIGHT, STAYS, Growth, Sample, Scratch


@subroutine
def list_root(
    sample: Sample, growth: Growth, order: np.ndarray, start: int, stop: int, scratch: Scratch
) -> None:
    """Sort the items by some predictors. An `order` of the rows serves if items are rows."""
    for predictor in range(start, stop):
        items = growth.lists[predictor]
        if not len(order):
            sort_items(growth.members, sample.ranks[predictor], sample.rows, scratch)
            copy(scratch.items[: len(growth.members)], items)
        elif len(growth.members) == order.shape[1]:
            copy(order[predictor], items)
        else:
            count = np.uint64(0)
            for row in order[predictor]:
                items[count] = row
                count += np.uint64(sample.repeats[row] > 0)


@subroutine
def screen_layer(
    sample: Sample, growth: Growth, categorical: np.ndarray, start: int, stop: int, scratch: Scratch
) -> None:
    """Bring some predictors' lists down to the layer, and narrow their candidates' ranges."""
    nodes, layer, terms = growth.nodes, growth.layer[0], growth.terms
    for number in range(layer["begin"], layer["end"]):
        node, sums = nodes[number], growth.sums[number]
        is_left = number % 2 == 1
        if growth.presorted and is_left and max(node["place"], nodes[number + 1]["place"]) >= 0:
            parent = nodes[node["parent"]]
            for predictor in range(start, stop):
                items = growth.lists[predictor][parent["begin"] : parent["end"]]
                divide(items, growth.sides, scratch.items)
        if node["place"] < 0:
            continue
        best = -np.inf
        for candidate in growth.candidates[node["place"]]:
            predictor = candidate["predictor"]
            if not start <= predictor < stop or categorical[predictor]:
                continue
            if growth.presorted:
                items = growth.lists[predictor][node["begin"] : node["end"]]
                present = count_present(sample, items, predictor)
            else:
                items = scratch.items[: node["end"] - node["begin"]]
                present = list_by(sample, growth, node, predictor, scratch)
            if not allow_cuts(sample, items[:present], candidate):
                found = Contention(-np.inf, 0, 0)
            elif screens_means(sample):
                found = screen_means(sample, terms, items, present, node, candidate, best)
            else:
                found = screen_classes(
                    sample, terms, items, present, node, candidate, best, sums, scratch
                )
            candidate["score"], candidate["first"], candidate["last"] = found
            if found.score > best:
                best = found.score


@subroutine
def choose_cuts(sample: Sample, growth: Growth, matrix: np.ndarray, scratch: Scratch) -> None:
    """Give each node the first cut of largest gain among those in contention."""
    layer = growth.layer[0]
    for number in range(layer["begin"], layer["end"]):
        node, sums = growth.nodes[number], growth.sums[number]
        if node["place"] < 0:
            continue
        candidates = growth.candidates[node["place"]]
        members = growth.members[node["begin"] : node["end"]]
        bar, left, placed = -np.inf, 0, 0
        for candidate in candidates:
            if candidate["first"] and candidate["score"] - node["slack"] > bar:
                bar = candidate["score"] - node["slack"]
        for slot in range(len(candidates)):
            candidate = candidates[slot]
            if not candidate["first"] or candidate["score"] < bar:
                continue
            present = list_by(sample, growth, node, candidate["predictor"], scratch)
            items = scratch.items[: len(members)]
            gain, cut = best_cut(sample, items[:present], node, sums, candidate, scratch)
            if gain > node["gain"]:
                node["gain"], node["slot"], node["predictor"] = gain, slot, candidate["predictor"]
                left, placed = cut, present
                copy(items, members)
        if left:
            low = matrix[sample.rows[members[left - 1]], node["predictor"]]
            node["cut"] = cut_between(low, matrix[sample.rows[members[left]], node["predictor"]])
            node["rounded"] = node["cut"] == low
            for at in range(len(members)):
                growth.sides[members[at]] = LEFT if at < left else RIGHT if at < placed else STAYS
