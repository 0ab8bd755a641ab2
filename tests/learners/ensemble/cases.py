"""Small ensembles of every kind."""

import functools

import numpy as np
import pytest

import mlcompat as ml

COUNT = 6
SHALLOW = ml.templateTree(MaxNumSplits=3)
# The number of classes, or 0 for regression, and the options.
KINDS = {
    "AdaBoostM1": (2, {"Method": "AdaBoostM1", "Learners": SHALLOW, "LearnRate": 0.7}),
    "AdaBoostM2": (3, {"Learners": SHALLOW}),
    "RUSBoost": (3, {"Method": "RUSBoost", "Learners": SHALLOW}),
    "GentleBoost": (2, {"Method": "GentleBoost", "LearnRate": 0.5}),
    "LogitBoost": (2, {}),
    "resampled": (2, {"FResample": 0.7, "Replace": "off"}),
    "merged": (3, {"Learners": ml.templateTree(MaxNumSplits=5, MergeLeaves="on")}),
    "Bag": (3, {"Method": "Bag"}),
    "bagged discriminants": (3, {"Method": "Bag", "Learners": "discriminant"}),
    "boosted discriminants": (3, {"Method": "AdaBoostM2", "Learners": "discriminant"}),
    "Subspace": (3, {"Method": "Subspace", "NPredToSample": 2}),
    "LSBoost": (0, {"LearnRate": 0.3}),
    "regression Bag": (0, {"Method": "Bag"}),
}

every_kind = pytest.mark.parametrize("kind", KINDS)
assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-10, atol=1e-12)


def data(classes, rows=90, seed=0):
    source = np.random.default_rng(seed)
    X = source.normal(size=(rows, 4))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.7 * source.normal(size=rows)
    return X, np.digitize(y, [-0.3, 0.6][: classes - 1]) if classes else y


def fitted(kind, count=COUNT, **more):
    classes, options = KINDS[kind]
    ml.rng(3)
    fit = ml.fitcensemble if classes else ml.fitrensemble
    return fit(*data(classes), NumLearningCycles=count, **options | more)


def unseen(kind):
    return data(KINDS[kind][0], 40, seed=1)


def outputs(model, X, **options):
    if hasattr(model, "ClassNames"):
        return model.predict(X, nargout=2, **options)[1]
    return model.predict(X, **options)
