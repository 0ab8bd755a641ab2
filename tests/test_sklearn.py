"""The estimators behave as scikit-learn's own."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlcompat as ml
from mlcompat.sklearn import NCASelector, QuantileNetworkRegressor, SequentialSelector


@parametrize_with_checks([NCASelector(), SequentialSelector(), QuantileNetworkRegressor()])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Or scikit-learn skips one of its checks.
    check(estimator)


def test_a_pipeline_in_a_grid_search():
    X = ml.rand(120, 5)
    pipeline = make_pipeline(NCASelector(), QuantileNetworkRegressor(random_state=0))
    grid = {"ncaselector__n_features_to_select": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(X, 3 * X[:, 0] - 2 * X[:, 3])
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [0, 3]
    assert search.best_score_ > 0.99


def test_feature_names_pass_through():
    X, y = load_iris(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(SequentialSelector(max_features=2), KNeighborsClassifier()).fit(X, y)
    assert all(name.startswith("petal") for name in pipeline[0].get_feature_names_out())


@pytest.mark.parametrize("seed", [0, 7])
def test_random_state_is_matlabs_seed_and_leaves_the_stream_alone(seed):
    X = ml.rand(30, 2)
    state = ml.rng().State
    predictions = QuantileNetworkRegressor(random_state=seed).fit(X, X[:, 0]).predict(X)
    assert np.array_equal(ml.rng(seed).State, state)
    assert np.array_equal(predictions, ml.fitrqnet(X, X[:, 0], Standardize=True).predict(X))
