"""Naive Bayes beside scikit-learn, which has no kernel densities for it; SciPy stands in there."""

import numpy as np
from scipy.stats import gaussian_kde
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data


def beside(workload, ours, peer, target=None, peer_name="scikit-learn"):
    return Row(workload, best_time(ours, 0.3), peer_name, best_time(peer, 0.3), target)


def folds(X, y, name, peer, target=None):
    return beside(
        f"fitcnb {name}, 10 folds, {len(X)} x {X.shape[1]}",
        lambda: ml.fitcnb(X, y, DistributionNames=name, KFold=10).kfoldLoss(),
        lambda: cross_val_score(peer(), X, y, cv=10),
        target,
    )


def fit_and_predict(X, y, targets=(None, None)):
    size = f"{len(X)} x {X.shape[1]}, {len(set(y))} classes"
    Mdl, peer = ml.fitcnb(X, y), GaussianNB().fit(X, y)
    yield beside(f"fitcnb, {size}", lambda: ml.fitcnb(X, y), lambda: peer.fit(X, y), targets[0])
    yield beside(f"predict, {size}", lambda: Mdl.predict(X), lambda: peer.predict(X), targets[1])


def kernel_densities(X, y):
    return beside(
        f"fitcnb kernel and predict, {len(X)} x {X.shape[1]}",
        lambda: ml.fitcnb(X, y, DistributionNames="kernel").predict(X),
        lambda: [gaussian_kde(x[y == k])(x) for x in X.T for k in set(y)],
        peer_name="SciPy",
    )


def rows():
    yield folds(*class_data(70000, 23), "normal", GaussianNB, 10)
    X, y = class_data(100000, 20)
    yield folds(X, y, "normal", GaussianNB, 20)
    yield from fit_and_predict(X, y, (5, 3))
    yield from fit_and_predict(X[:20000], np.arange(20000) % 26)
    yield from fit_and_predict(*class_data(200, 20000))
    yield from fit_and_predict(*class_data(150, 4))
    yield folds(*class_data(150, 4), "normal", GaussianNB)
    counts = np.abs(X[:20000]).round().clip(0, 2)
    yield folds(counts, y[:20000], "mn", MultinomialNB)
    yield folds(counts, y[:20000], "mvmn", CategoricalNB)
    yield kernel_densities(*class_data(2000, 10))
