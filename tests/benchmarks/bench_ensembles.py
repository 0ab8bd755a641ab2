"""Boosting beside XGBoost's exact method, with trees of about as many layers."""

from functools import partial

from xgboost import XGBClassifier, XGBRegressor

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data, regression_data

PEER, ROUNDS = "XGBoost, exact", 60
# Four layers hold the ten splits of a default tree.
OPTIONS = {"n_estimators": ROUNDS, "tree_method": "exact", "max_depth": 4}


def beside(title, fit, peer, X, y, target=1):
    ours = best_time(partial(fit, X, y, NumLearningCycles=ROUNDS))
    workload = f"{title}, {ROUNDS} rounds, {len(X)}×{X.shape[1]}"
    return Row(workload, ours, PEER, best_time(partial(peer(**OPTIONS).fit, X, y)), target)


def rows():
    lsboost = partial(beside, fit=ml.fitrensemble, peer=XGBRegressor)
    X, y = regression_data(9000, 22)
    yield lsboost("LSBoost", X=X, y=y, target=3)
    yield lsboost("LSBoost, repeated values", X=(2 * X).round(), y=y)
    for shape in (350, 34), (200, 2000):
        X, y = regression_data(*shape)
        yield lsboost("LSBoost", X=X, y=y)
    X, y = class_data(9000, 22)
    yield beside("LogitBoost", ml.fitcensemble, XGBClassifier, X, y == 1)
    yield beside("AdaBoostM2, 3 classes", ml.fitcensemble, XGBClassifier, X, y - 1)
