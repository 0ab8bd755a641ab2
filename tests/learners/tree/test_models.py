"""The options, properties, text and figures of single trees."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml


@pytest.fixture
def fruit():
    kinds = ["fig", "kiwi", "lime"] * 8
    size = np.arange(24.0)
    return pd.DataFrame({"kind": kinds, "size": size}).assign(
        y=lambda T: 100.0 * (T.kind == "kiwi") + 10 * ((T.kind != "kiwi") & (size > 11))
    )


def test_older_names_mean_the_same(iris):
    tree = ml.fitctree(*iris, "minleaf", 8, "MinPar", 3, "MaxCat", 4, "NVarToSample", "all")
    parameters = tree.ModelParameters
    assert (parameters.MinLeaf, parameters.MinParent, parameters.MaxSplits) == (8, 16, 149)
    assert (parameters.MaxCat, parameters.Prune, parameters.Type) == (4, "on", "classification")
    with pytest.raises(ml.OptionError, match="MinLeafSize more than once"):
        ml.templateTree(MinLeaf=1, MinLeafSize=2)


@pytest.mark.parametrize(
    "option", [("PredictorSelection", "curvature"), ("NumBins", 50), ("Reproducible", True)]
)
def test_options_with_unknown_rules_are_refused(option):
    with pytest.raises(ml.NotSupportedError, match=option[0]):
        ml.templateTree(*option)


def test_options_must_suit_the_task_and_the_data():
    x = np.arange(120)
    with pytest.raises(ml.OptionError, match="In regression, SplitCriterion must be 'mse'"):
        ml.fitrtree(x, x, SplitCriterion="gdi")
    with pytest.raises(ml.SizeError, match="40 categories"):
        ml.fitctree(x % 40, x % 3, CategoricalPredictors=1, AlgorithmForCategorical="exact")
    with pytest.raises(ml.OptionError, match="Learners"):
        ml.fitcecoc(x, x % 3, Learners=ml.RegressionTree.template())


def test_only_rows_without_any_predictor_are_dropped():
    X = [[1, 1], [2, np.nan], [np.nan, np.nan], [4, 0], [5, 0]]
    tree = ml.fitctree(X, [0, 0, 0, 1, 1], MinParentSize=2)
    assert tree.RowsUsed.tolist() == [True, True, False, True, True]
    assert tree.Prior.tolist() == [0.5, 0.5]
    assert tree.predict(X, nargout=3)[2].tolist() == [2, 2, 1, 3, 3]
    with pytest.raises(ml.DataError, match="every row"):
        ml.fitrtree([np.nan, np.nan], [1, 2])


def test_one_class_gives_one_leaf():
    tree = ml.fitctree(np.arange(20), ["a"] * 20)
    label, score = tree.predict([3], nargout=2)
    assert (tree.NumNodes, label.tolist(), score.tolist()) == (1, ["a"], [[1]])
    assert tree.resubLoss() == tree.cvloss(Subtrees="all") == tree.crossval().kfoldLoss() == 0
    assert tree.predictorImportance().tolist() == tree.PruneAlpha.tolist() == [0]
    assert tree.resubEdge() == 1


def test_the_properties_of_categorical_cuts(fruit):
    tree = ml.fitrtree(fruit, "y")
    assert tree.CutType.tolist() == ["categorical", "continuous", "", "", ""]
    assert tree.CutVar.tolist() == ["kind", "size", "", "", ""]
    assert tree.Children.tolist() == [[2, 3], [4, 5], [0, 0], [0, 0], [0, 0]]
    assert [side.tolist() for side in tree.CategoricalSplit[0]] == [["fig", "lime"], ["kiwi"]]
    assert [side.size for side in tree.CutCategories[1]] == [0, 0]
    assert_allclose(tree.NodeError[:2], [fruit.y.var(ddof=0), 25])
    assert tree.SurrogateCutPoint == []
    ranges = ml.nodeVariableRange(tree, 5)
    assert (ranges.kind.tolist(), ranges.size.tolist()) == (["fig", "lime"], [11.5, np.inf])
    assert tree.nodeVariableRange(1) == {}
    assert len(tree.nodeVariableRange(1, OmitUnusedVariables=False).kind) == 3
    assert tree.predict(fruit.assign(kind="plum"), nargout=2)[1].tolist() == [1] * 24


def test_the_properties_of_classes_and_surrogates(iris):
    X, y = iris
    tree = ml.fitctree(X, np.unique(y, return_inverse=True)[1] + 1, Surrogate=2)
    assert tree.NodeClass[:5].tolist() == ["1", "1", "2", "2", "3"]
    assert tree.ClassCount[3].tolist() == [0, 49, 5]
    assert_allclose(tree.NodeError[3], 5 / 54)
    assert tree.SurrogateCutPredictor[:2] == [["x4", "x1"], []]
    assert tree.SurrogateCutType[0] == ["continuous"] * 2
    assert_allclose(tree.SurrogateCutPoint[0], [0.8, 5.45])
    assert_allclose(tree.SurrogatePredictorAssociation[0], [1, 0.76])
    assert tree.SurrogateCutFlip[0].tolist() == [1, 1]
    assert tree.predict([5, 3, np.nan, 0.2], nargout=3)[2] == 2
    twoing = ml.fitctree(X, y, SplitCriterion="twoing")
    assert_allclose(twoing.NodeRisk, twoing.NodeProbability * twoing.NodeError)


def test_the_rules_as_text(iris, fruit, capsys):
    ml.view(ml.fitctree(*iris, MergeLeaves="off"))
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == [
        "Decision tree for classification",
        " 1  if x3<2.45 then node 2 elseif x3>=2.45 then node 3 else setosa",
        " 2  class = setosa",
    ]
    ml.fitrtree(fruit, "y").compact().view()
    lines = capsys.readouterr().out.splitlines()
    assert (
        lines[1] == "1  if kind in {fig lime} then node 2 elseif kind=kiwi then node 3 else 36.6667"
    )
    assert lines[3] == "3  fit = 100"


@pytest.mark.parametrize(("splits", "is_own_figure"), [(0, 1), (4, 1), (300, 1), (300, 0)])
def test_no_text_in_the_figure_overlaps_or_is_cut_off(splits, is_own_figure):
    source = np.random.default_rng(0)
    T = pd.DataFrame(source.normal(size=(900, 2)), columns=["$a_$ " * 12, "b"])
    T["town"] = [f"a town with the number {k}" for k in source.integers(30, size=900)]
    tree = ml.fitrtree(T, source.normal(size=900), MaxNumSplits=splits)
    ax = tree.view(Mode="graph") if is_own_figure else tree.plot(ax=plt.subplots()[1])
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert (len(boxes) == 3 * splits + 1) == ("nodes" not in ax.get_title()) == (splits < 100)
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert ax.texts[0].get_size() >= 6


def test_the_importance_plot_shows_the_largest_first():
    X = np.random.default_rng(0).normal(size=(200, 50))
    tree = ml.fitrtree(X, 3 * X[:, 40] + X[:, 7])
    ax = tree.plot("importance")
    assert [label.get_text() for label in ax.get_yticklabels()[:2]] == ["x41", "x8"]
    assert ax.patches[0].get_width() == tree.predictorImportance().max()
    assert ax.get_title() == "The 30 most important of 50 predictors"


def test_trees_serve_as_the_learners_of_ecoc(iris):
    X, y = iris
    model = ml.fitcecoc(X, y, Learners="tree")
    assert_array_equal(model.BinaryLearners[2].NodeSize, ml.fitctree(X[50:], y[50:]).NodeSize)
    assert_allclose(model.predict(X, nargout=3)[0] != y, ml.fitctree(X, y).resubPredict() != y)
    stumps = ml.fitcecoc(X, y, Learners=ml.templateTree(MaxNumSplits=1))
    assert [each.NumNodes for each in stumps.BinaryLearners] == [3, 3, 3]


def test_a_binary_learner_that_lacks_a_level_routes_the_others_rightly():
    T = pd.DataFrame({"kind": list("abcd") * 15, "y": [1, 2, 3, 2] * 15})
    assert ml.fitcecoc(T, "y", Learners="tree", KFold=3).kfoldLoss() == 0


def test_a_template_of_either_task_saves(tmp_path):
    before = {"either": ml.templateTree(Surrogate="on"), "one": ml.templateTree(Type="regression")}
    ml.save(tmp_path / "templates.mat", before)
    after = ml.load(tmp_path / "templates.mat")
    for name, template in before.items():
        assert (type(after[name]), after[name].given) == (type(template), template.given)


@pytest.mark.parametrize(
    ("part", "value"), [("children", 0), ("children", 99), ("predictor", 2), ("levels", 7)]
)
def test_a_damaged_tree_does_not_load(fruit, tmp_path, part, value):
    tree = ml.fitrtree(fruit, "y").compact()
    damaged = tree._nodes[part].copy()
    damaged[-1 if part == "levels" else 1] = value
    ml.save(tmp_path / "tree.mat", tree=tree._replace(_nodes=dict(tree._nodes) | {part: damaged}))
    with pytest.warns(UserWarning):
        assert isinstance(ml.load(tmp_path / "tree.mat")["tree"], ml.Undecoded)


def test_a_class_for_each_of_very_many_rows_is_refused():
    labels = np.arange(1_000_000.0)
    with pytest.raises(ml.SizeError, match="1,000,000 classes"):
        ml.fitctree(labels, labels)
