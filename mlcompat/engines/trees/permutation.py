"""How much a tree's predictions suffer when one predictor is shuffled (Breiman, 2001)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlcompat.engines.trees.nodes import Trees
from mlcompat.engines.trees.routing import Router, batch_size
from mlcompat.stats.stream import current_stream


class Effects(NamedTuple):
    """An entry per predictor. In regression the last two are 0."""

    error: np.ndarray  # The rise in the weighted error.
    margin: np.ndarray  # The fall in the weighted mean margin.
    lowered: np.ndarray  # The number of margins lowered, less the number raised.


def permutation_effects(
    tree: Trees, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> Effects:
    """Shuffle each predictor in turn, among rows that the tree was not grown on."""
    effects = Effects(*np.zeros((3, matrix.shape[1])))
    if not len(matrix):
        return effects
    router, shares = Router(tree), weights / weights.sum()
    before = _judged(tree, router.stops(matrix), y)
    for predictors, orders in _shuffles(np.unique(tree.predictor), *matrix.shape):
        after = _judged(tree, router.shuffled_stops(matrix, predictors, orders), y)
        effects.error[predictors] = ((after.errors - before.errors) * shares).sum(axis=1)
        falls = before.margins - after.margins
        effects.margin[predictors] = (falls * shares).sum(axis=1)
        effects.lowered[predictors] = np.sign(falls).sum(axis=1)
    return effects


def standardized(effects: np.ndarray) -> np.ndarray:
    """Divide the mean of a row per tree by its standard deviation; a mean of 0 gives 0."""
    mean = effects.mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(mean == 0, 0, mean / effects.std(axis=0, ddof=int(len(effects) > 1)))


class _Judgement(NamedTuple):
    errors: np.ndarray
    margins: np.ndarray


def _judged(tree: Trees, stops: np.ndarray, y: np.ndarray) -> _Judgement:
    if not tree.counts.shape[1]:
        return _Judgement(np.square(tree.values[:, 0][stops] - y), np.zeros((len(stops), 1)))
    nodes, best = np.arange(len(tree.values)), tree.values.argmax(axis=1)
    others = tree.values.copy()
    others[nodes, best] = 0
    is_wrong = best[stops] != y
    rivals = np.where(is_wrong, tree.values[nodes, best][stops], others.max(axis=1)[stops])
    return _Judgement(is_wrong.astype(float), tree.values[stops, y] - rivals)


def _shuffles(
    used: np.ndarray, rows: int, predictors: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Draw a permutation per predictor, and give those of the ``used`` ones in batches."""
    stream, drawn, count = current_stream(), 0, batch_size(8 * rows)
    for start in range(0, len(used), count):
        batch, orders = used[start : start + count], []
        for predictor in batch.tolist():
            stream.skip((predictor - drawn) * rows)
            orders.append(stream.permutation(rows))
            drawn = predictor + 1
        yield batch, np.array(orders)
    stream.skip((predictors - drawn) * rows)
