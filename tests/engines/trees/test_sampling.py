"""Samples of rows, and permutation importance, against loops written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml
from mlcompat.engines.trees.permutation import permutation_effects, standardized
from mlcompat.engines.trees.sampling import draw_rows
from tests.engines.trees.random_trees import PREDICTORS, random_forest, random_rows, walk


@pytest.mark.parametrize("replace", [True, False])
def test_unequal_weights_pick_the_interval_that_holds_each_draw(replace):
    weights = np.random.default_rng(0).random(37) * (np.arange(37) % 4 > 0)
    drawn, left = draw_rows(weights, 37, replace), weights.copy()
    assert len(drawn) == (37 if replace else 27)
    ml.rng(0)
    for row in drawn:
        assert row == (np.cumsum(left) > ml.rand() * left.sum()).argmax()
        left[row] *= replace


def test_equal_weights_draw_as_randi_and_randperm_do():
    drawn = [draw_rows(np.full(40, 0.025), 12, replace) + 1 for replace in (True, False)]
    ml.rng(0)
    assert_array_equal(drawn, [ml.randi(40, 1, 12).ravel(), ml.randperm(40, 12)])


def judged(tree, matrix, y, classes):
    scores, rows = tree.values[walk(tree, matrix)], np.arange(len(y))
    if not classes:
        return (scores[:, 0] - y) ** 2, np.zeros(len(y))
    others = np.where(y[:, None] == np.arange(classes), -1, scores)
    return 1.0 * (scores.argmax(axis=1) != y), scores[rows, y] - others.max(axis=1)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("number", [0, 1, 3])
def test_permutation_effects(classes, number):
    tree, matrix = random_forest(classes).tree(number), random_rows(600)
    y, weights = np.arange(600) % 3, np.linspace(1, 2, 600)
    effects, following = permutation_effects(tree, matrix, y, weights), ml.rand()
    ml.rng(0)
    errors, margins = judged(tree, matrix, y, classes)
    for column in range(PREDICTORS):
        shuffled = matrix.copy()
        shuffled[:, column] = matrix[ml.randperm(600) - 1, column]
        new_errors, new_margins = judged(tree, shuffled, y, classes)
        expected = [
            np.average(new_errors - errors, weights=weights),
            np.average(margins - new_margins, weights=weights),
            np.sum(new_margins < margins) - np.sum(new_margins > margins),
        ]
        assert_allclose([each[column] for each in effects], expected, atol=1e-14)
    assert ml.rand() == following


def test_standardized_effects():
    assert_allclose(standardized(np.array([[1.0, 0, -1], [3, 0, 1]])), [2**0.5, 0, 0])
