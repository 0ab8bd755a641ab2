"""Trees, forests and boosting beside peers that also try every cut."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor
from xgboost import XGBRegressor

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data, regression_data


def beside(name, X, ours, peer_name, peer, target):
    workload = f"{name}, {len(X)} x {X.shape[1]}"
    return Row(workload, best_time(ours, 0.5), peer_name, best_time(peer, 0.5), target)


def tree(name, X, y, target=1):
    has_classes = y.dtype.kind == "i"
    fit = ml.fitctree if has_classes else ml.fitrtree
    peer = (DecisionTreeClassifier if has_classes else DecisionTreeRegressor)(min_samples_split=10)
    return beside(name, X, lambda: fit(X, y), "scikit-learn", lambda: peer.fit(X, y), target)


def forest(name, X, y, target=1):
    options = {"max_bins": len(X), "min_bin_size": 1, "n_jobs": -1}
    if y.dtype.kind == "i":
        fit, sampled = ml.fitcensemble, int(np.ceil(np.sqrt(X.shape[1])))
        peer = RandomForestClassifier(50, max_features=sampled, **options)
    else:
        fit, sampled = ml.fitrensemble, -(-X.shape[1] // 3)
        peer = RandomForestRegressor(50, max_features=sampled, min_samples_leaf=5, **options)
    return beside(
        name,
        X,
        lambda: fit(X, y, Method="Bag", NumLearningCycles=50),
        "scikit-learn-intelex, a bin per row",
        lambda: peer.fit(X, y),
        target,
    )


def boosting(name, X, y, target=1):
    peer = XGBRegressor(n_estimators=60, tree_method="exact", max_depth=4, learning_rate=1)
    return beside(
        name,
        X,
        lambda: ml.fitrensemble(X, y, NumLearningCycles=60),
        "XGBoost, exact",
        lambda: peer.fit(X, y),
        target,
    )


def shapes(measure, name, data, size, target):
    """Time one size, the same with few distinct values, and then small and wide data."""
    X, y = data(*size)
    yield measure(name, X, y, target)
    yield measure(f"{name}, repeated values", X.round(), y)
    yield measure(name, *data(350, 34))
    yield measure(name, *data(200, 2000))


def rows():
    yield from shapes(tree, "fitctree", class_data, (20000, 25), 8)
    yield tree("fitrtree", *regression_data(20000, 25), 8)
    yield from shapes(forest, "50 bagged trees", class_data, (6000, 22), 2)
    yield forest("50 bagged regression trees", *regression_data(6000, 22), 2)
    yield from shapes(boosting, "LSBoost, 60 rounds", regression_data, (9000, 22), 3)
