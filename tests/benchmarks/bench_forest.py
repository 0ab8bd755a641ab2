"""TreeBagger beside the forests of scikit-learn-intelex, on all cores."""

import numpy as np
from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data, regression_data


def beside(workload, ours, peer, target=None):
    return Row(workload, best_time(ours, 0.5), "scikit-learn-intelex", best_time(peer, 0.5), target)


def peer_of(B, **options):
    """Make the peer's forest with the same trees, leaves and predictors per node."""
    kind = RandomForestRegressor if B.Method == "regression" else RandomForestClassifier
    sizes = {"min_samples_leaf": B.MinLeafSize, "max_features": B.NumPredictorsToSample}
    return kind(B.NumTrees, random_state=0, n_jobs=-1, **sizes, **options)


def forest(trees, X, y, note="", method="classification", targets=(None, None, None)):
    def grow():
        ml.rng(0)
        return ml.TreeBagger(trees, X, y, Method=method)

    B, size = grow(), f"{trees} {method} trees, {len(X)} x {X.shape[1]}{note}"
    exact, binned = peer_of(B, max_bins=len(X), min_bin_size=1), peer_of(B)
    yield beside(f"{size}; a bin per row", grow, lambda: exact.fit(X, y), targets[0])
    yield beside(f"{size}; 256 bins", grow, lambda: binned.fit(X, y), targets[1])
    yield beside(f"predict, {size}", lambda: B.predict(X), lambda: exact.predict(X), targets[2])


def rows():
    X, y = class_data(6000, 22)
    yield from forest(50, X, y, targets=(2, 1, 1.5))
    yield from forest(50, np.round(X), y, ", repeated values")
    yield from forest(50, *regression_data(6000, 22), method="regression", targets=(2, None, 1.5))
    yield from forest(100, *class_data(350, 34))
    yield from forest(50, *class_data(200, 5000))
    yield from forest(8, *class_data(50000, 30))
    yield from forest(20, X, np.arange(6000) % 9 * 3 + y, ", 27 classes")
