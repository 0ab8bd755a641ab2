"""Support vector machines beside the faster of scikit-learn and scikit-learn-intelex."""

from functools import partial

import numpy as np
import sklearn.svm
import sklearnex.svm
from sklearn.model_selection import cross_val_score

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data, regression_data

PEERS = {"scikit-learn": sklearn.svm, "scikit-learn-intelex": sklearnex.svm}
KERNELS = {"gaussian": "rbf", "linear": "linear", "polynomial": "poly"}


def beside(workload, ours, peer, target=None):
    times = {name: best_time(partial(peer, module), 0.3) for name, module in PEERS.items()}
    name = min(times, key=times.get)
    return Row(workload, best_time(ours, 0.5), name, times[name], target)


def settings(X, kernel):
    """Give our options and the peers' for the same problem."""
    ours = {"KernelFunction": kernel, "KernelScale": np.sqrt(X.shape[1]), "BoxConstraint": 1}
    return ours, {"kernel": KERNELS[kernel], "gamma": "auto", "coef0": 1, "cache_size": 1000}


def two_classes(rows, columns):
    X, y = class_data(rows, columns)
    return X, y == 1


def classifier(rows, columns, kernel, targets=(None, None)):
    X, y = two_classes(rows, columns)
    (ours, theirs), size = settings(X, kernel), f"{kernel}, {rows} x {columns}"
    Mdl = ml.fitcsvm(X, y, **ours)
    models = {module: module.SVC(**theirs) for module in PEERS.values()}
    yield beside(
        f"fitcsvm {size}",
        lambda: ml.fitcsvm(X, y, **ours),
        lambda module: models[module].fit(X, y),
        targets[0],
    )
    yield beside(
        f"predict {size}",
        lambda: Mdl.predict(X),
        lambda module: models[module].predict(X),
        targets[1],
    )


def folds(rows, columns, kernel, target=None):
    X, y = two_classes(rows, columns)
    ours, theirs = settings(X, kernel)
    return beside(
        f"fitcsvm {kernel}, 10 folds, {rows} x {columns}",
        lambda: ml.fitcsvm(X, y, KFold=10, **ours).kfoldLoss(),
        lambda module: cross_val_score(module.SVC(**theirs), X, y, cv=10, n_jobs=-1),
        target,
    )


def regression(rows, columns, kernel):
    X, y = regression_data(rows, columns)
    ours, theirs = settings(X, kernel)
    return beside(
        f"fitrsvm {kernel}, {rows} x {columns}",
        lambda: ml.fitrsvm(X, y, Epsilon=0.1, **ours),
        lambda module: module.SVR(epsilon=0.1, **theirs).fit(X, y),
    )


def rows():
    yield from classifier(6000, 17, "gaussian", (5, 3))
    yield folds(2200, 17, "gaussian", 6)
    yield from classifier(3000, 17, "linear")
    yield from classifier(3000, 17, "polynomial")
    yield from classifier(800, 1000, "gaussian")
    yield from classifier(150, 4, "gaussian")
    yield regression(4000, 10, "gaussian")
    yield regression(2000, 10, "linear")
