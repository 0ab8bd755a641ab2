"""TreeBagger's results against loops over its Trees."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml

SOURCE = np.random.default_rng(0)
X, W = SOURCE.normal(size=(70, 4)), SOURCE.uniform(1, 3, 70)
RESPONSE = X[:, 0] + X[:, 1] * X[:, 2] + SOURCE.normal(size=70) / 3
CODES = np.digitize(RESPONSE, [-0.6, 0.3])
ROWS, TREES = np.arange(70), 6
PICKED = {"Trees": [5, 1, 2], "TreeWeights": [1, 2.5, 0.5]}


def forest(is_regression, **options):
    y, method = (RESPONSE, "regression") if is_regression else (CODES, "classification")
    return ml.TreeBagger(TREES, X, y, Method=method, Weights=W, OOBPrediction="on", **options), y


def own_scores(tree, X):
    return (
        tree.predict(X, nargout=2)[1] if hasattr(tree, "ClassNames") else tree.predict(X)[:, None]
    )


def mean_scores(B, used):
    """``used`` weights each tree for each row."""
    each = np.array([own_scores(tree, X) for tree in B.Trees])
    totals = used.sum(axis=1, keepdims=True)
    default = B.Prior if B.Method == "classification" else np.average(RESPONSE, weights=W)
    sums = np.einsum("rt,trk->rk", used, each)
    return np.where(totals > 0, sums / np.maximum(totals, 1e-9), default)


def errors(scores, y):
    return scores.argmax(axis=1) != y if y is CODES else (scores[:, 0] - y) ** 2


def margins(scores):
    return scores[ROWS, CODES] - np.where(CODES[:, None] == [0, 1, 2], 0, scores).max(axis=1)


def stages(mode):
    weights = np.eye(TREES)[np.array(PICKED["Trees"]) - 1] * np.c_[PICKED["TreeWeights"]]
    running = weights.cumsum(axis=0)
    return {"individual": weights, "cumulative": running, "ensemble": running[-1:]}[mode]


@pytest.mark.parametrize("is_regression", [False, True])
def test_predictions_and_their_deviations(is_regression):
    B, _ = forest(is_regression)
    each = np.array([own_scores(tree, X) for tree in B.Trees])
    *_, scores, deviations = ml.predict(B, X, nargout=2 if is_regression else 3)
    assert_allclose(scores, each.mean(axis=0).squeeze())
    assert_allclose(deviations, each.std(axis=0).squeeze(), atol=1e-15)
    *_, scores, deviations = B.oobPredict(nargout=2 if is_regression else 3, **PICKED)
    used = B.OOBIndices * stages("ensemble")
    assert_allclose(scores, mean_scores(B, used).squeeze())
    assert_array_equal(np.isnan(deviations).reshape(70, -1)[:, 0], ~used.any(axis=1))


@pytest.mark.parametrize("mode", ["cumulative", "individual", "ensemble"])
@pytest.mark.parametrize("is_regression", [False, True])
def test_curves(is_regression, mode):
    B, y = forest(is_regression)
    scores = [mean_scores(B, B.OOBIndices * stage) for stage in stages(mode)]
    own = {"Mode": mode, **PICKED}
    given = {"UseInstanceForTree": B.OOBIndices, **own}
    expected = [np.average(errors(each, y), weights=W) for each in scores]
    assert_allclose(ml.oobError(B, **own), expected)
    assert_allclose(ml.error(B.compact(), X, y, Weights=W, **given), expected)
    if not is_regression:
        expected = np.array([margins(each) for each in scores])
        assert_allclose(B.oobMargin(**own), expected.T.squeeze(), atol=1e-15)
        assert_allclose(ml.margin(B, X, y, **given), expected.T.squeeze(), atol=1e-15)
        assert_allclose(ml.oobMeanMargin(B, **own), expected @ B.W)
        assert_allclose(ml.meanMargin(B, X, y, Weights=W, **given), expected @ B.W)


def test_the_trees_and_their_importance_are_those_of_the_loop_written_out():
    B = ml.TreeBagger(TREES, X, RESPONSE, Method="regression", OOBPredictorImportance="on")
    ml.rng(0)
    rises = np.zeros((TREES, 4))
    for number in range(TREES):
        rows = ml.randi(70, 70, 1).ravel() - 1
        options = {"MinLeafSize": 5, "NumVariablesToSample": 2, "MergeLeaves": "off"}
        tree, out = ml.fitrtree(X[rows], RESPONSE[rows], **options), np.setdiff1d(ROWS, rows)
        assert_array_equal(tree.CutPoint, B.Trees[number].CutPoint)
        assert_array_equal(np.flatnonzero(B.OOBIndices[:, number]), out)
        for column in range(4):
            shuffled = X[out]
            shuffled[:, column] = X[out[ml.randperm(len(out)) - 1], column]
            losses = [tree.loss(each, RESPONSE[out]) for each in (X[out], shuffled)]
            rises[number, column] = losses[1] - losses[0]
    expected = rises.mean(axis=0) / rises.std(axis=0, ddof=1)
    assert_allclose(B.OOBPermutedPredictorDeltaError, expected)
    assert B.OOBPermutedVarDeltaMeanMargin.size == 0


def test_summaries_of_the_splits():
    B, _ = forest(False, Surrogate="on")
    importances = [tree.predictorImportance() for tree in B.Trees]
    assert_allclose(B.DeltaCriterionDecisionSplit, np.mean(importances, axis=0))
    associations = [tree.surrogateAssociation() for tree in B.Trees]
    assert_allclose(B.SurrogateAssociation, np.mean(associations, axis=0))
    splits = np.array([np.bincount(tree.CutPredictorIndex, minlength=5)[1:] for tree in B.Trees])
    assert_allclose(B.NumPredictorSplit, (splits / splits.sum(axis=1, keepdims=True)).sum(axis=0))


def leaves(B, X):
    return np.array([tree.predict(X, nargout=2)[1] for tree in B.Trees])


def test_proximity():
    gappy = np.where(SOURCE.random(X.shape) < 0.1, np.nan, X)
    B = ml.TreeBagger(TREES, gappy, RESPONSE, Method="regression")
    shared = leaves(B, gappy)[:, :, None] == leaves(B, gappy)[:, None]
    assert_allclose(ml.fillprox(B).Proximity, shared.mean(axis=0))
    assert_allclose(B.fillprox(Trees=[2, 4]).Proximity, shared[[1, 3]].mean(axis=0))
    assert B.Proximity.size == 0 == B.fillprox().growTrees(1).Proximity.size


def quantiles(weights, levels):
    order = [row for row in np.argsort(RESPONSE) if weights[row]]
    shares = weights[order] / weights.sum()
    return np.interp(levels, shares.cumsum() - shares / 2, RESPONSE[order])


@pytest.mark.parametrize("mode", ["cumulative", "individual", "ensemble"])
def test_quantiles(mode):
    B, levels = forest(True)[0], np.array([0.9, 0, 0.25, 1])
    held = (leaves(B, X)[:, :, None] == leaves(B, X)[:, None]) * B._counts[:, None]
    shares, losses = held / held.sum(axis=2, keepdims=True), []
    for stage in stages(mode):
        weights = np.einsum("qt,tqr->qr", B.OOBIndices * stage, shares)
        expected = np.array([quantiles(each if each.any() else W, levels) for each in weights])
        gaps = RESPONSE[:, None] - expected
        losses.append(B.W @ np.maximum(levels * gaps, (levels - 1) * gaps))
    assert_allclose(
        ml.oobQuantileError(B, Quantile=levels, Mode=mode, **PICKED), np.squeeze(losses)
    )
    if mode == "ensemble":
        fitted, YW = ml.oobQuantilePredict(B, Quantile=levels, nargout=2, **PICKED)
        assert_allclose(fitted, expected)
        assert_allclose(YW.toarray(), weights.T / np.maximum(weights.sum(axis=1), 1e-9))


def test_a_row_that_stops_at_the_root_gets_the_quantiles_of_the_sample():
    B = ml.TreeBagger(2, X, RESPONSE, Method="regression", SampleWithReplacement="off")
    fitted = ml.quantilePredict(B, [np.nan] * 4, Quantile=[0.1, 0.5])
    assert_allclose(fitted[0], ml.quantile(RESPONSE, [0.1, 0.5]))
