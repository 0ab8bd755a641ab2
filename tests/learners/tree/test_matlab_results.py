"""MATLAB's figures: from the tests of Octave's statistics package, or recalled from its manual."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml


def assert_digits(values, expected, digits=4):
    assert_allclose(values, expected, rtol=0, atol=0.5001 * 10.0**-digits)


def test_the_default_tree_of_iris(iris):
    tree = ml.fitctree(*iris)
    assert tree.NodeSize.tolist() == [150, 50, 100, 54, 46, 48, 6, 47, 1]
    assert tree.Parent.tolist() == [0, 1, 1, 3, 3, 4, 4, 6, 6]
    assert tree.CutPredictorIndex.tolist() == [3, 0, 4, 3, 0, 4, 0, 0, 0]
    assert_allclose(tree.CutPoint[tree.IsBranchNode], [2.45, 1.75, 4.95, 1.65])
    assert tree.PruneList.tolist() == [4, 0, 3, 2, 0, 1, 0, 0, 0]
    assert_allclose(150 * tree.PruneAlpha, [0, 1, 2, 44, 50])
    assert_allclose(tree.resubLoss(), 0.02)
    assert_digits(tree.predictorImportance(), [0, 0, 0.0907, 0.0682])


def test_iris_without_merging(iris):
    tree = ml.fitctree(*iris, MergeLeaves="off")
    assert tree.PruneList.tolist() == [4, 0, 3, 2, 0, 1, 0, 0, 0, 0, 0]
    assert_allclose(150 * tree.PruneAlpha, [0, 1, 2, 44, 50])


def test_iris_with_small_nodes(iris):
    tree = ml.fitctree(*iris, MinParentSize=2)
    assert tree.PruneList.tolist() == [5, 0, 4, 3, 1, 2, 2, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0]
    assert_allclose(150 * tree.PruneAlpha, [0, 0.5, 1, 2, 44, 50])
    assert_digits(tree.predictorImportance(), [0.002222, 0, 0.045894, 0.035218], 6)
    tree = ml.fitctree(*iris, MinParentSize=3, MinLeafSize=2)
    assert tree.NodeSize.tolist() == [150, 50, 100, 54, 46, 48, 6, 3, 3]


def test_iris_by_deviance(iris):
    tree = ml.fitctree(*iris, SplitCriterion="deviance")
    assert_array_equal(tree.NodeSize, ml.fitctree(*iris).NodeSize)
    assert_digits(tree.NodeRisk[0], 0.792481250360578, 13)


def test_iris_with_weights(iris):
    tree = ml.fitctree(*iris, Weights=np.arange(1, 151))
    assert tree.NodeSize.tolist() == [150, 95, 55, 50, 45, 44, 1]
    assert_digits(tree.NodeRisk[0], 0.569205054359214, 13)
    assert_digits(tree.PruneAlpha, [0, 0.00944812, 0.11258278, 0.28538631], 8)


def test_iris_with_a_cost(iris):
    tree = ml.fitctree(*iris, Cost=[[0, 1, 10], [1, 0, 1], [10, 1, 0]])
    assert tree.NodeSize.tolist() == [150, 50, 100, 45, 55, 44, 1, 9, 46]
    assert_digits(tree.NodeRisk[0], 0.572916666666667, 13)
    assert_allclose(150 * tree.PruneAlpha, [0, 1, 43, 50])
    assert_digits(tree.resubEdge(), 0.914653784219002, 13)


def test_recalled_regression_trees(cars):
    tree = ml.fitrtree(*cars("HW"), MinParentSize=30)
    assert tree.CutPredictor[:4].tolist() == ["x2", "x1", "x1", "x2"]
    assert tree.CutPoint[:4].tolist() == [3085.5, 89, 115, 2162]
    means = [23.7181, 28.7931, 15.5417, 30.9375, 24.0882, 19.625, 14.375, 33.3056, 29]
    assert_digits(tree.NodeMean, means)
    tree = ml.fitrtree(*cars("WC"), CategoricalPredictors=2, MinParentSize=20)
    assert_digits(tree.predict([[4000, 4], [4000, 6], [4000, 8]]), [19.2778, 19.2778, 14.3889])
    tree = ml.fitrtree(*cars("DHW"))
    assert_digits([tree.resubLoss(), *tree.predict([200, 150, 3000])], [4.8952, 21.9375])
    assert tree.PruneList.max() == 16
    assert_digits(ml.fitrtree(*cars("ADHW")).resubLoss(), 4.7188)


def test_a_row_that_stays_in_a_branch(cars):
    X, y = cars("WCH")
    tree = ml.fitrtree(X, y)
    assert (tree.NumNodes, len(tree.PruneAlpha)) == (37, 18)
    assert tree.NodeSize[:9].tolist() == [94, 58, 36, 40, 17, 8, 28, 18, 22]
    assert tree.PruneList[:5].tolist() == [17, 16, 14, 15, 13]
    assert_digits(tree.PruneAlpha[-2:], [5.993254, 41.495474], 6)
    assert_digits(tree.resubLoss(), 5.5828069902791, 11)
    assert_digits(tree.predictorImportance(), [2.5904, 0.1006, 0.5499])
    assert tree.predict(X[[0, 19, 59]], nargout=2)[1].tolist() == [20, 13, 36]


@pytest.mark.parametrize(
    ("option", "value", "count"),
    [
        ("MinParentSize", 20, 15),
        ("MinLeafSize", 15, 9),
        ("MaxNumSplits", 3, 7),
        ("QuadraticErrorTolerance", 0.01, 27),
    ],
)
def test_limits_on_growth(cars, option, value, count):
    assert ml.fitrtree(*cars("WCH"), option, value).NumNodes == count


def test_recalled_importance_and_association(cars, iris):
    importance = ml.predictorImportance(ml.fitrtree(*cars("ACDHYW")))
    assert_digits(importance, [0.0647, 0.1068, 0.1155, 0.1411, 0.3348, 2.6565])
    tree = ml.fitctree(*iris, Surrogate="on")
    assert_digits(tree.predictorImportance(), [0.0791, 0.0374, 0.1530, 0.1529])
    everywhere, at_odd = tree.surrogateAssociation(), tree.surrogateAssociation([1, 3, 5, 7, 9])
    assert_digits(everywhere[2:], [[0.4633, 0.25, 1, 0.5], [0.2065, 0.1413, 0.4022, 1]])
    assert_digits(at_odd[2:], [[0.76, 0.5, 1, 1], [0.4130, 0.2826, 0.8043, 1]])


def test_recalled_losses_that_depend_on_the_last_bit_of_the_weights(ionosphere, cars):
    for fit, data, expected in [
        (ml.fitctree, ionosphere, [0.1168, 0.1311]),
        (ml.fitrtree, cars("DHW"), [25.7383, 26.5748]),
    ]:
        ml.rng(1)
        losses = [fit(*data, CrossVal="on", MaxNumSplits=limit).kfoldLoss() for limit in ([], 7)]
        assert_digits(losses, expected)


def test_recalled_best_levels(ionosphere, cars):
    tree = ml.fitctree(*ionosphere)
    assert_digits(tree.resubLoss(), 0.0114)
    assert_digits(ml.fitctree(*ionosphere, MinLeafSize=40).resubLoss(), 0.0883)
    ml.rng(1)
    E, _, _, best = ml.cvloss(tree, Subtrees=range(8), KFold=5, nargout=4)
    assert best == 6
    assert_digits(E[-2:], [0.0997, 0.1738])
    ml.rng(1)
    assert ml.fitrtree(*cars("DHW")).cvloss(Subtrees=range(2, 16), KFold=5, nargout=4)[3] == 14


def test_the_recalled_classification_example(iris):
    X, y = iris
    tree = ml.fitctree(X[:, :2], y)
    assert_digits([tree.resubLoss(), tree.resubEdge()], [0.1333, 0.6299])
    assert_digits(tree.crossval(CVPartition=ml.cvpartition(y, KFold=10)).kfoldLoss(), 0.3)
    E, _, _, best = tree.cvloss(Subtrees="all", nargout=4)
    assert_digits(E[best], 0.2467)


def test_recalled_losses_of_subtrees(iris):
    X, y = iris
    ml.rng(1)
    train = np.isin(np.arange(1, 151), ml.randsample(150, 75))
    tree = ml.fitctree(X[train], y[train])
    assert_digits(tree.resubLoss(Subtrees=[0, 1, 2]), [0.0267, 0.0533, 0.3067])
    assert_digits(tree.loss(X[~train], y[~train], Subtrees=[0, 1, 2]), [0.0369, 0.0237, 0.3067])
