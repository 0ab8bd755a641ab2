"""Each method against its loop, written out with single trees."""

import numpy as np
import pytest

import mlcompat as ml
from tests.learners.ensemble.cases import COUNT, assert_close, data, outputs

RATE = 0.6
PLAIN = {"MergeLeaves": "off", "Prune": "off"}
# Large leaves keep two predictors from making the same split, which rounding would settle.
TREES = {"MaxNumSplits": 3, "MinLeafSize": 12}


def boosted(method, X, y, **options):
    fit = ml.fitrensemble if method == "LSBoost" else ml.fitcensemble
    options |= {"NumLearningCycles": COUNT, "LearnRate": RATE, "Learners": ml.templateTree(**TREES)}
    return fit(X, y, Method=method, **options)


def responses(X, y, weights):
    return ml.fitrtree(X, y, Weights=weights, **TREES, **PLAIN).resubPredict()


def probabilities(X, y, weights):
    return outputs(ml.fitctree(X, y, Weights=weights, **TREES, **PLAIN), X)


def adaboost_m1(X, y, d):
    for _ in range(COUNT):
        h = np.where(probabilities(X, y, d).argmax(axis=1) == 0, 1, -1)
        error = d[h != 1 - 2 * y].sum() / d.sum()
        alpha = RATE / 2 * np.log(1 / error - 1)
        d = d * np.exp(-alpha * (1 - 2 * y) * h)
        yield alpha * np.c_[h, -h]


def adaboost_m2(X, y, d):
    pairs = d[:, None] * (y[:, None] != np.arange(3))
    for _ in range(COUNT):
        h = probabilities(X, y, pairs.sum(axis=1))
        margins = h[np.arange(len(y)), y][:, None] - h
        alpha = RATE / 2 * np.log(2 / np.average(1 - margins, weights=pairs) - 1)
        pairs = pairs * np.exp(-alpha * (1 + margins))
        yield alpha * h


def gentleboost(X, y, d):
    for _ in range(COUNT):
        h = responses(X, 1 - 2 * y, d)
        d = d * np.exp(-(1 - 2 * y) * h)
        yield RATE * np.c_[h, -h]


def logitboost(X, y, d):
    f = np.zeros(len(y))
    for _ in range(COUNT):
        q = 1 / (1 + np.exp(-f))
        h = RATE / 2 * responses(X, ((y == 0) - q) / (q * (1 - q)), d * q * (1 - q))
        f += h
        yield np.c_[h, -h]


@pytest.mark.parametrize(
    ("method", "loop", "classes"),
    [
        ("AdaBoostM1", adaboost_m1, 2),
        ("AdaBoostM2", adaboost_m2, 3),
        ("GentleBoost", gentleboost, 2),
        ("LogitBoost", logitboost, 2),
    ],
)
def test_boosted_classes_with_weights_prior_and_cost(method, loop, classes):
    X, y = data(classes, 200)
    cost = (1 - np.eye(classes)) * np.arange(1, classes + 1)[:, None]
    weights = np.random.default_rng(1).uniform(1, 2, len(y))
    model = boosted(method, X, y, Weights=weights, Prior="uniform", Cost=cost)
    assert_close(outputs(model, X), sum(loop(X, y, model.W * cost.sum(axis=1)[y])))


def test_lsboost_with_weights_and_missing_values():
    X, y = data(0, 200)
    X[::7, 0], weights, total = np.nan, 1 + np.arange(len(y)) % 3, 0 * y
    for _ in range(COUNT):
        total += RATE * responses(X, y - total, weights)
    assert_close(boosted("LSBoost", X, y, Weights=weights).resubPredict(), total)


@pytest.mark.parametrize("classes", [0, 3])
def test_bagging_draws_a_sample_and_then_the_trees_predictors(classes):
    X, y = data(classes)
    fit, single = (ml.fitcensemble, ml.fitctree) if classes else (ml.fitrensemble, ml.fitrtree)
    sizes = {"MinLeafSize": 1 if classes else 5, "MinParentSize": 2, "NumVariablesToSample": 2}
    model, after = fit(X, y, Method="Bag", NumLearningCycles=COUNT), ml.rand()
    ml.rng(0)
    parts = []
    for is_in_bag in model.UseObsForLearner.T:
        rows = ml.randi(len(y), len(y), 1).ravel() - 1
        assert set(rows) == set(np.flatnonzero(is_in_bag))
        parts.append(outputs(single(X[rows], y[rows], **sizes, **PLAIN), X))
    assert_close(outputs(model, X), np.mean(parts, axis=0))
    assert ml.rand() == after


def test_subspace_averages_learners_of_drawn_predictors():
    X, y = data(3)
    learners = ml.templateKNN(NumNeighbors=5)
    model = ml.fitcensemble(X, y, Learners=learners, NPredToSample=2, NumLearningCycles=COUNT)
    ml.rng(0)
    subsets = [np.sort(ml.randperm(4, 2)) - 1 for _ in range(COUNT)]
    assert np.array_equal(subsets, [np.flatnonzero(each) for each in model.UsePredForLearner.T])
    parts = [outputs(ml.fitcknn(X[:, own], y, NumNeighbors=5), X[:, own]) for own in subsets]
    assert_close(outputs(model, X), np.mean(parts, axis=0))


def test_permuted_importance_shuffles_each_trees_unseen_rows():
    X, y = data(0)
    model = ml.fitrensemble(X, y, Method="Bag", NumLearningCycles=COUNT)
    ml.rng(1)
    importance, rises = ml.oobPermutedPredictorImportance(model), np.zeros((COUNT, 4))
    ml.rng(1)
    for index, column in np.ndindex(rises.shape):
        tree, is_out = model.Trained[index], ~model.UseObsForLearner[:, index]
        shuffled = X[is_out]
        shuffled[:, column] = shuffled[ml.randperm(len(shuffled)) - 1, column]
        rises[index, column] = tree.loss(shuffled, y[is_out]) - tree.loss(X[is_out], y[is_out])
    assert_close(importance, rises.mean(axis=0) / rises.std(axis=0, ddof=1))
