"""Routing against a plain walk, and the check of damaged trees."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mlcompat.engines.trees import routing
from mlcompat.engines.trees.nodes import Split, Trees, no_trees, tree_of
from mlcompat.engines.trees.routing import SKIPPED, Router
from mlcompat.engines.trees.routing_checks import require_sound
from tests.engines.trees.random_trees import PREDICTORS, random_forest, random_rows, walk

FOREST, ROWS = random_forest(), random_rows(1100)
CHOSEN, WEIGHTS = np.array([5, 0, 2, 0]), np.array([0.3, 1.7, 0.1, 2])
MASK = np.random.default_rng(0).random((len(ROWS), FOREST.tree_count)) < 0.5


def test_rows_stop_where_a_plain_walk_does():
    walked = [walk(FOREST.tree(t), ROWS) + FOREST.node_starts[t] for t in range(6)]
    assert FOREST.is_branch[walked[5]].any()
    assert_array_equal(Router(FOREST).stops(ROWS), walked)
    masked = np.where(MASK.T, walked, SKIPPED)[CHOSEN]
    assert_array_equal(Router(FOREST).stops(np.asfortranarray(ROWS), CHOSEN, MASK), masked)


@pytest.mark.parametrize("count", [1, 3])
def test_sums_are_added_in_the_order_of_the_trees(threads, monkeypatch, count):
    threads(count)
    monkeypatch.setattr(routing, "_WORK_PER_DESCENT", 10**5)
    monkeypatch.setattr(routing, "_MOST_STOPS_HELD", 3 * len(ROWS))
    router, used = Router(FOREST), MASK.T[CHOSEN] * WEIGHTS[:, None]
    expected = np.cumsum(used[..., None] * FOREST.values[router.stops(ROWS, CHOSEN)], axis=0)
    running = [each.values.copy() for each in router.running_sums(ROWS, WEIGHTS, CHOSEN, MASK)]
    assert_array_equal(running, expected)
    sums = router.sums(ROWS, WEIGHTS, CHOSEN, MASK)
    assert_array_equal(sums.values, expected[-1])
    assert_array_equal(sums.weights, np.cumsum(used, axis=0)[-1])


def test_no_rows_and_no_trees():
    assert Router(FOREST).sums(ROWS[:0]).values.shape == (0, 3)
    require_sound(no_trees(2), PREDICTORS, 2)
    assert_array_equal(Router(no_trees(2)).sums(ROWS).values, np.zeros((len(ROWS), 2)))


def test_a_tree_of_10000_levels():
    depth = 10000
    children, splits = np.zeros((2 * depth + 1, 2)), [[] for _ in range(2 * depth + 1)]
    for level in range(depth):
        children[2 * level], splits[2 * level] = (2 * level + 1, 2 * level + 2), [Split(0, level)]
    ones = np.ones(len(splits))
    tree = tree_of(children, ones, ones, ones, np.ones((len(ones), 0)), ones[:, None], splits)
    require_sound(tree, 1, 0)
    assert Router(tree).stops(np.array([[-1], [4.5], [1e9]])).tolist() == [[1, 11, 2 * depth]]


@pytest.mark.parametrize("name", Trees._fields)
def test_a_part_of_the_wrong_form_is_refused(name):
    require_sound(FOREST, PREDICTORS, 3)
    part = getattr(FOREST, name)
    for damaged in (part[:-1], part[None], part.astype(np.float32), None):
        with pytest.raises(ValueError, match="the trees'"):
            require_sound(FOREST._replace(**{name: damaged}), PREDICTORS, 3)


@pytest.mark.parametrize(
    "name", ["node_starts", "children", "split_starts", "predictor", "flip", "level_starts"]
)
@pytest.mark.parametrize("value", [-2, 2**31 - 1])
def test_an_index_out_of_range_is_refused(name, value):
    for position in (0, 3, -1):
        part = getattr(FOREST, name).copy()
        part[position] = min(value, np.iinfo(part.dtype).max)
        with pytest.raises(ValueError, match="the trees'"):
            require_sound(FOREST._replace(**{name: part}), PREDICTORS, 3)


def test_a_loop_is_refused():
    tree = FOREST.tree(0)
    children = tree.children.copy()
    children[np.flatnonzero(tree.is_branch)[-1]] = 1, 2
    with pytest.raises(ValueError, match="do not follow their parents"):
        require_sound(tree._replace(children=children), PREDICTORS, 3)
