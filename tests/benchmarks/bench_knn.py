"""Nearest neighbours beside scikit-learn, scikit-learn-intelex, pykdtree and SciPy."""

from functools import partial

from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearnex.neighbors import KNeighborsClassifier as IntelClassifier

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data

K = 10
CLASSIFIERS = {"scikit-learn": KNeighborsClassifier, "scikit-learn-intelex": IntelClassifier}


def beside(workload, ours, peers, target):
    times = {name: best_time(peer, 0.3) for name, peer in peers.items()}
    fastest = min(times, key=times.get)
    return Row(workload, best_time(ours, 0.5), fastest, times[fastest], target)


def folds(count, columns, standardize, target):
    X, y = class_data(count, columns)

    def peer(kind):
        model = make_pipeline(StandardScaler(), kind(K)) if standardize else kind(K)
        return cross_val_predict(model, X, y, cv=10)

    return beside(
        f"`fitcknn`, 10 folds, {count}×{columns}" + ", standardized" * standardize,
        lambda: ml.fitcknn(X, y, NumNeighbors=K, Standardize=standardize, KFold=10).kfoldLoss(),
        {name: partial(peer, kind) for name, kind in CLASSIFIERS.items()},
        target,
    )


def predictions(count, columns, queries, distance, target):
    X, y = class_data(count + queries, columns)
    X, y, Y = X[:count], y[:count], X[count:]

    def peer(kind):
        return kind(K, p=1 if distance == "cityblock" else 2).fit(X, y).predict(Y)

    return beside(
        f"`fitcknn` and `predict`, {count}×{columns}, {queries} queries, {distance}",
        lambda: ml.fitcknn(X, y, NumNeighbors=K, Distance=distance).predict(Y),
        {name: partial(peer, kind) for name, kind in CLASSIFIERS.items()},
        target,
    )


def low_dimensions(count, columns, queries):
    X = class_data(count + queries, columns)[0]
    X, Y = X[:count], X[count:]
    peers = {
        "pykdtree": lambda: KDTree(X).query(Y, K),
        "SciPy": lambda: cKDTree(X).query(Y, K, workers=-1),
    }
    title = f"`knnsearch`, {count}×{columns}, {queries} queries"
    return beside(title, lambda: ml.knnsearch(X, Y, K=K), peers, 1)


def rows():
    for standardize in (False, True):
        yield folds(400, 27, standardize, 10)
        yield folds(9000, 24, standardize, 2)
    yield folds(5000, 200, False, 3)
    yield low_dimensions(20000, 4, 5000)
    yield low_dimensions(200000, 2, 20000)
    yield low_dimensions(20000, 8, 5000)
    yield predictions(352, 34, 352, "euclidean", 2)
    yield predictions(10000, 30, 2000, "euclidean", 1.3)
    yield predictions(10000, 30, 2000, "cityblock", 2)
    yield predictions(5000, 200, 1000, "euclidean", 2)
    yield predictions(5000, 200, 1000, "cityblock", 2.5)
    X = class_data(2000, 30)[0]
    yield beside("`pdist2`, 2000×30", lambda: ml.pdist2(X, X), {"SciPy": lambda: cdist(X, X)}, 1)
