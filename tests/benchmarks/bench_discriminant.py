"""Discriminants, beside the fastest solver of scikit-learn."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data

LINEAR = [LinearDiscriminantAnalysis(solver=solver) for solver in ("lsqr", "eigen")]
QUADRATIC = [QuadraticDiscriminantAnalysis(solver=solver) for solver in ("svd", "eigen")]


def row(workload, X, ours, peer_calls, target):
    peer = min(best_time(call, budget=0.3, warm=False) for call in peer_calls)
    return Row(
        f"{workload}, {X.shape[0]} x {X.shape[1]}",
        best_time(ours, 0.5),
        "scikit-learn",
        peer,
        target,
    )


def fit(X, y, kind, peers, target):
    calls = [lambda peer=peer: peer.fit(X, y) for peer in peers]
    return row(
        f"{kind} discriminant, fit", X, lambda: ml.fitcdiscr(X, y, DiscrimType=kind), calls, target
    )


def folds(X, y, kind, peers, target):
    def ours():
        return ml.fitcdiscr(X, y, DiscrimType=kind, KFold=10).kfoldLoss()

    calls = [lambda peer=peer: cross_val_score(peer, X, y, cv=10) for peer in peers]
    labels = ", text labels" if y.dtype.kind == "U" else ""
    return row(f"{kind} discriminant, 10 folds{labels}", X, ours, calls, target)


def rows():
    yield folds(*class_data(150, 4), "linear", LINEAR, 1)
    X, y = class_data(70000, 23)
    yield folds(X, y, "linear", LINEAR, 20)
    yield folds(X, np.array(["setosa", "versicolor", "virginica"])[y - 1], "linear", LINEAR, 20)
    X, y = class_data(10000, 200)
    yield fit(X, y, "linear", LINEAR, 5)
    yield folds(X, y, "linear", LINEAR, 50)
    yield fit(*class_data(216, 4000), "pseudoLinear", [LinearDiscriminantAnalysis()], 1)
    X, y = class_data(100000, 20)
    yield fit(X, y, "linear", LINEAR, 4)
    yield folds(X, y, "linear", LINEAR, 20)
    yield fit(X, y, "quadratic", QUADRATIC, 10)
    yield folds(X, y, "quadratic", QUADRATIC, 20)
    model, peer = ml.fitcdiscr(X, y, DiscrimType="quadratic"), QUADRATIC[0].fit(X, y)
    yield row(
        "quadratic discriminant, predict", X, lambda: model.predict(X), [lambda: peer.predict(X)], 2
    )
