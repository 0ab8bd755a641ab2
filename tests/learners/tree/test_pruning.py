"""Pruning, Subtrees and cvloss, against their definitions written out and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

import mlcompat as ml


def sample(is_classifier, seed=0, rows=160):
    source = np.random.default_rng(seed)
    X = source.normal(size=(rows, 3)).round(1)
    y = X[:, 0] + X[:, 1] ** 2 + source.normal(size=rows)
    X[source.random(rows) < 0.1, 0] = np.nan
    return X, np.digitize(y, [0, 1.5]) if is_classifier else y


@pytest.fixture(params=["classes", "costs", "responses"])
def fit(request):
    def fit(X=None, y=None, seed=0, **options):
        if X is None:
            X, y = sample(request.param != "responses", seed)
        if request.param == "costs":
            options["Cost"] = [[0, 1, 4], [2, 0, 1], [1, 3, 0]]
        return (ml.fitrtree if request.param == "responses" else ml.fitctree)(X, y, **options)

    return fit


def weakest_link_levels(tree):
    """Cut the weakest links round by round."""
    weight, error, children = tree.NodeProbability, tree.NodeError, tree.Children - 1
    is_branch, levels, alphas = tree.IsBranchNode.copy(), np.zeros(tree.NumNodes, int), [0]
    tie = 1e-12 * weight[0] * error[0]
    while is_branch[0]:
        risks, leaves = weight * error, np.ones(tree.NumNodes)
        for node in np.flatnonzero(is_branch)[::-1]:
            staying = weight[node] - weight[children[node]].sum()
            risks[node] = risks[children[node]].sum() + staying * error[node]
            leaves[node] = leaves[children[node]].sum()
        links = np.where(is_branch, (weight * error - risks) / np.maximum(leaves - 1, 1), np.inf)
        if links.min() > tie:
            alphas.append(links.min())
        for node in np.flatnonzero(is_branch):
            if links[node] <= links.min() + tie or (node and not is_branch[tree.Parent[node] - 1]):
                is_branch[node], levels[node] = False, len(alphas) - 1
    return levels, alphas


@pytest.mark.parametrize("seed", range(4))
def test_the_sequence_is_that_of_cutting_the_weakest_links(fit, seed):
    tree = fit(seed=seed, MinParentSize=2 + 3 * seed, MergeLeaves=seed % 2)
    levels, alphas = weakest_link_levels(tree)
    assert_array_equal(tree.PruneList, levels)
    assert_allclose(tree.PruneAlpha, alphas, rtol=1e-8)


def test_the_alphas_are_scikit_learns():
    source = np.random.default_rng(0)
    X, y = source.normal(size=(300, 2)).astype(np.float32), source.normal(size=300)
    path = DecisionTreeRegressor(min_samples_split=10).cost_complexity_pruning_path(X, y)
    assert_allclose(ml.fitrtree(X, y).PruneAlpha, path.ccp_alphas, rtol=1e-8)


def test_subtrees_are_the_pruned_trees(fit):
    tree = fit(MergeLeaves="off")
    X, y = sample(isinstance(tree, ml.ClassificationTree), seed=1)
    weights, levels = 1 + np.arange(len(y)) % 3, range(len(tree.PruneAlpha))
    pruned = [tree.prune(Level=level) for level in levels]
    L, SE, leaves, best = tree.loss(X, y, Weights=weights, Subtrees="all", nargout=4)
    assert_allclose(L, [each.loss(X, y, Weights=weights) for each in pruned])
    assert_allclose(SE, [each.loss(X, y, Weights=weights, nargout=2)[1] for each in pruned])
    assert leaves.tolist() == [(~each.IsBranchNode).sum() for each in pruned]
    assert best == max(level for level in levels if L[level] <= L.min() + SE[L.argmin()])
    assert_array_equal(tree.predict(X, Subtrees="all").T, [each.predict(X) for each in pruned])
    assert_array_equal(tree.resubPredict(Subtrees=2), pruned[2].resubPredict())
    assert_allclose(pruned[2].PruneAlpha[1:], tree.PruneAlpha[3:])
    assert (pruned[0].NumNodes, pruned[-1].NumNodes) == (tree.NumNodes, 1)


def test_subtrees_add_a_dimension_to_every_output():
    X, y = sample(True)
    tree = ml.fitctree(X, y + 10)
    label, score, node, cnum = tree.predict(X, Subtrees=[0, 1], nargout=4)
    assert score.shape == (len(y), 3, 2)
    assert_array_equal(score[:, :, 1], tree.ClassProbability[node[:, 1] - 1])
    assert_array_equal(label, tree.ClassNames[cnum - 1])


@pytest.mark.parametrize("function", ["hinge", "crossentropy", lambda C, S, W, cost: W @ S[C]])
def test_subtrees_take_any_loss(function):
    tree, new = ml.fitctree(*sample(True)), sample(True, seed=1)
    levels = range(len(tree.PruneAlpha))
    expected = [tree.prune(Level=level).loss(*new, LossFun=function) for level in levels]
    assert_allclose(tree.loss(*new, Subtrees=levels, LossFun=function), expected)


def test_cvloss_is_the_loop_written_out(fit):
    tree = fit()
    E, SE, _, best = tree.cvloss(Subtrees="all", KFold=4, TreeSize="min", nargout=4)
    ml.rng(0)
    is_classifier = isinstance(tree, ml.ClassificationTree)
    partition = ml.cvpartition(tree.Y if is_classifier else len(tree.Y), KFold=4)
    alphas = [*np.sqrt(tree.PruneAlpha[:-1] * tree.PruneAlpha[1:]), 1e300]
    losses, shared = np.zeros((len(alphas), len(tree.Y))), {"Prior": getattr(tree, "Prior", None)}
    for test in partition.test("all").T:
        fold = fit(
            tree.X[~test], tree.Y[~test], Weights=tree.W[~test], **shared if is_classifier else {}
        )
        for row, alpha in zip(losses, alphas, strict=True):
            y, fitted = tree.Y[test], fold.prune(Alpha=alpha).predict(tree.X[test])
            row[test] = tree.Cost[y, fitted] if is_classifier else (y - fitted) ** 2
    assert_allclose(E, losses.mean(axis=1))
    assert_allclose(SE, losses.std(axis=1) / np.sqrt(len(tree.Y)))
    assert best == np.flatnonzero(np.isclose(E, E.min()))[-1]


def test_pruning_at_nodes_and_without_a_sequence(iris):
    tree = ml.fitctree(*iris, Prune="off", MergeLeaves="off")
    assert tree.PruneList.size == tree.PruneAlpha.size == 0
    assert tree.prune().PruneList[:4].tolist() == [4, 0, 3, 2]
    assert tree.prune(Nodes=[2, 4]).NodeSize.tolist() == [150, 50, 100, 54, 46, 3, 43]
    by_impurity = tree.prune(Criterion="impurity")
    assert_allclose(by_impurity.PruneAlpha[-1], 1 / 3)
    assert_array_equal(
        by_impurity.PruneList, ml.fitctree(*iris, Merge="off", PruneCrit="impurity").PruneList
    )
    with pytest.warns(UserWarning, match="only the root"):
        assert tree.prune(Level=9).NumNodes == 1


def test_bad_levels_and_nodes_are_named(iris):
    tree = ml.fitctree(*iris)
    for cause, call in {
        "ascending levels from 0 to 4": lambda: tree.resubLoss(Subtrees=[2, 1]),
        "the largest in PruneList": lambda: tree.cvloss(Subtrees=5),
        "Level and Alpha exclude": lambda: tree.prune(Level=0, Alpha=0),
        "from 1 up to 9": lambda: tree.prune(Nodes=10),
        "Criterion must be": lambda: tree.prune(Criterion="mse"),
    }.items():
        with pytest.raises(ml.OptionError, match=cause):
            call()


def test_a_very_deep_tree_does_not_recurse(capsys):
    x = np.arange(1500)
    tree = ml.fitctree(x, x % 2, MinParentSize=2)
    assert tree.NumNodes == 2999
    assert tree.resubLoss(Subtrees="all")[[0, -1]].round(9).tolist() == [0, 0.5]
    assert tree.prune(Nodes=1).NumNodes == 1
    assert np.diff(tree.nodeVariableRange(2999).x1) >= 1
    tree.view()
    assert capsys.readouterr().out.count("\n") == 3000
    assert "of 2,999 nodes" in tree.plot().get_title()
