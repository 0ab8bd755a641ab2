"""The steps that add a layer to a tree, and the one kernel that runs them."""

import numpy as np

from mlcompat.compiled.jit import allocating, inlined, kernel, subroutine
from mlcompat.engines.trees.gains import accumulate, class_risk, weight_of
from mlcompat.engines.trees.lists import clear, copy, divide, order_by
from mlcompat.engines.trees.screening import MANY_CLASS_SLACK, SLACK, screens_means
from mlcompat.engines.trees.search import choose_cuts, list_root, screen_layer
from mlcompat.engines.trees.state import Growth, Limits, Sample, Scratch, new_scratch
from mlcompat.stats.kernels import ordered_sample

DRAW, SCREEN, CHOOSE, SPLIT = 1, 2, 4, 8
WHOLE_LAYERS = DRAW | SCREEN | CHOOSE | SPLIT
_VISITS_PER_CALL = 10**7


@kernel
def advance(
    sample: Sample,
    growth: Growth,
    limits: Limits,
    matrix: np.ndarray,
    categorical: np.ndarray,
    order: np.ndarray,
    plain_weights: np.ndarray,
    uniforms: np.ndarray,
    steps: int,
    start: int,
    stop: int,
) -> None:
    """Run some steps on the newest layer, screening the predictors from `start` to `stop`.

    Whole layers go on until the uniforms run out or Ctrl-C is due an answer. The steps share a
    kernel because each further one would compile their common subroutines again.
    """
    scratch = new_scratch(len(growth.members), growth.sums.shape[1])
    layer, visits = growth.layer[0], 0
    if layer["end"] == 0:
        _add_node(
            sample, growth, limits, plain_weights, np.int64(0), np.int64(0), len(growth.members)
        )
    while layer["begin"] < layer["end"] and visits < _VISITS_PER_CALL:
        visits += layer["items"] * len(categorical)
        if steps & DRAW and not _draw(growth, limits, len(categorical), uniforms):
            return
        if steps & SCREEN:
            if layer["begin"] == 0 and growth.presorted:
                list_root(sample, growth, order, start, stop, scratch)
            screen_layer(sample, growth, categorical, start, stop, scratch)
        if steps & CHOOSE:
            choose_cuts(sample, growth, matrix, scratch)
        if steps & SPLIT:
            _keep_within(
                growth.nodes[layer["begin"] : layer["end"]], limits.max_splits - layer["end"] // 2
            )
            _split(sample, growth, limits, plain_weights, scratch)
        if steps != WHOLE_LAYERS:
            return


@allocating
def _draw(growth: Growth, limits: Limits, width: int, uniforms: np.ndarray) -> bool:
    """Give each node its candidates, as ``randperm`` would, unless there are too few uniforms."""
    layer, slots = growth.layer[0], growth.candidates.shape[1]
    if layer["drawn"] + limits.draws * (layer["end"] - layer["begin"]) > len(uniforms):
        return False
    pool, picks = np.empty(width, np.int64), np.empty(slots, np.int64)
    for predictor in range(width):
        pool[predictor] = predictor
    for number in range(layer["begin"], layer["end"]):
        own = uniforms[layer["drawn"] : layer["drawn"] + limits.draws]
        layer["drawn"] += limits.draws
        place = growth.nodes[number]["place"]
        if place < 0:
            continue
        if limits.draws == slots:
            _shuffle(pool, own, picks)
        else:
            copy(ordered_sample(width, own) if limits.draws else pool, picks)
        for slot in range(slots):
            candidate = growth.candidates[place, slot]
            candidate["predictor"], candidate["first"] = picks[slot], 0
    return True


@inlined
def _shuffle(pool: np.ndarray, uniforms: np.ndarray, picks: np.ndarray) -> None:
    """Pick as `shuffled_sample` does, but from a pool that is then put back in order."""
    for step in range(len(picks)):
        place = int(uniforms[step] * (len(pool) - step))
        picks[step], pool[place] = pool[place], pool[len(pool) - step - 1]
    for step in range(len(picks)):
        place = int(uniforms[step] * (len(pool) - step))
        pool[place] = place


@allocating
def _keep_within(nodes: np.ndarray, allowed: int) -> None:
    """Give up all but the allowed number of splits, keeping those of largest gain."""
    if len(nodes) > allowed:
        losses, order = np.empty(len(nodes), np.float64), np.empty(len(nodes), np.int64)
        for at in range(len(nodes)):
            losses[at] = -nodes[at]["gain"]
        order_by(losses, order)
        for at in range(allowed, len(nodes)):
            nodes[order[at]]["slot"] = -1


@inlined
def _split(
    sample: Sample, growth: Growth, limits: Limits, plain_weights: np.ndarray, scratch: Scratch
) -> None:
    """Make the next layer from the children of this one. It is empty once no split is left."""
    layer = growth.layer[0]
    parents = range(layer["begin"], layer["end"])
    layer["begin"], layer["places"], layer["items"] = layer["end"], 0, 0
    for number in parents:
        node = growth.nodes[number]
        if node["slot"] < 0:
            continue
        begin, end = node["begin"], node["end"]
        left, right = divide(growth.members[begin:end], growth.sides, scratch.items)
        if not growth.presorted:
            divide(growth.lists[0][begin:end], growth.sides, scratch.items)
        node["child"] = layer["end"]
        _add_node(sample, growth, limits, plain_weights, number, begin, begin + left)
        _add_node(sample, growth, limits, plain_weights, number, begin + left, begin + left + right)
    if layer["end"] // 2 >= limits.max_splits:
        layer["begin"] = layer["end"]


@subroutine
def _add_node(
    sample: Sample,
    growth: Growth,
    limits: Limits,
    plain_weights: np.ndarray,
    parent: int,
    begin: int,
    end: int,
) -> None:
    """Describe the node of these members, and give it a place if it may split."""
    layer = growth.layer[0]
    number, items = layer["end"], growth.members[begin:end]
    node, sums, values = growth.nodes[number], growth.sums[number], growth.values[number]
    layer["end"] += 1
    clear(sums)
    accumulate(sample, items, sums)
    node["begin"], node["end"], node["parent"], node["size"] = begin, end, parent, sums[-1]
    node["child"], node["place"], node["slot"], node["gain"] = 0, -1, -1, -np.inf
    node["weight"] = node["probability"] = weight_of(sums, sample.classes)
    for at in range(len(items)):
        growth.stops[items[at]] = number
    if sample.classes:
        mixed = _describe_classes(sample, items, node, sums, values, plain_weights)
        mean = sums[1] / node["weight"]
    else:
        mean = values[0] = sums[1] / node["weight"]
        mixed = _describe_responses(sample, items, node, sums)
        mixed = mixed and node["risk"] > limits.tolerance * growth.nodes[0]["risk"]
    if not node["probability"] > 0:
        copy(growth.values[parent], values)
    if mixed and node["size"] >= limits.min_parent and limits.max_splits:
        node["place"] = layer["places"]
        layer["places"] += 1
        layer["items"] += len(items)
        for at in range(len(items)):
            item = items[at]
            share, y = sample.weights[item] / node["weight"], sample.y[item]
            growth.terms[item, 0] = share
            growth.terms[item, 1] = share * (y - mean) if screens_means(sample) else y


@inlined
def _describe_classes(
    sample: Sample,
    items: np.ndarray,
    node: np.void,
    sums: np.ndarray,
    values: np.ndarray,
    plain_weights: np.ndarray,
) -> bool:
    """Fill in the risk and the class probabilities, and say whether two classes have weight."""
    node["risk"] = class_risk(sums, node["weight"], sample.classes, sample.criterion)
    node["slack"] = SLACK if screens_means(sample) else MANY_CLASS_SLACK
    present = 0
    for code in range(sample.classes):
        present += sums[code] > 0
        values[code] = 0.0 if len(plain_weights) else sums[code]
    if len(plain_weights):
        for item in items:
            values[int(sample.y[item])] += plain_weights[item]
        node["probability"] = weight_of(values, sample.classes)
    for code in range(sample.classes):
        values[code] /= node["probability"]
    return present > 1


@inlined
def _describe_responses(sample: Sample, items: np.ndarray, node: np.void, sums: np.ndarray) -> bool:
    """Fill in the risk, and say whether the responses differ."""
    mean, risk, mixed = sums[1] / sums[0], 0.0, False
    for at in range(len(items)):
        y = sample.y[items[at]]
        risk += sample.weights[items[at]] * (y - mean) * (y - mean)
        mixed |= y != sample.y[items[0]]
    node["risk"] = risk if sums[0] > 0 else 0.0
    node["slack"] = SLACK * sums[2] / sums[0]
    return mixed
