"""ECOC of SVMs with 26 classes, beside the SVC of scikit-learn and scikit-learn-intelex."""

from functools import partial

import numpy as np
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time

PEERS = {"scikit-learn": SVC, "scikit-learn-intelex": IntelSVC}
CLASSES, COLUMNS, SCALE, FOLDS = 26, 16, 4, 5


def beside(workload, ours, peers):
    times = {name: best_time(peer, 0.2, warm=False) for name, peer in peers.items()}
    fastest = min(times, key=times.get)
    return Row(workload, best_time(ours, 0.5), fastest, times[fastest])


def workloads(count, kernel, with_folds):
    source = np.random.default_rng(count)
    y = source.permutation(count) % CLASSES
    X = 0.8 * source.normal(size=(CLASSES, COLUMNS))[y] + source.normal(size=(count, COLUMNS))
    template = ml.templateSVM(KernelFunction=kernel, KernelScale=SCALE if kernel == "rbf" else 1)
    fit = partial(ml.fitcecoc, X, y, Learners=template)
    peers = {name: kind(kernel=kernel, gamma=SCALE**-2) for name, kind in PEERS.items()}
    size = f"{CLASSES} classes, {count}×{COLUMNS}, {kernel}"
    yield beside(f"`fitcecoc`, {size}", fit, {k: partial(peers[k].fit, X, y) for k in peers})
    predictions = {name: partial(peer.predict, X) for name, peer in peers.items()}
    yield beside(f"ECOC `predict`, {size}", partial(fit().predict, X), predictions)
    if with_folds:
        folds = {k: partial(cross_val_predict, peers[k], X, y, cv=FOLDS) for k in peers}
        title = f"`fitcecoc`, {FOLDS} folds, {size}"
        yield beside(title, lambda: fit(KFold=FOLDS).kfoldLoss(), folds)


def rows():
    for kernel in ("linear", "rbf"):
        yield from workloads(2600, kernel, True)
        yield from workloads(10400, kernel, False)
