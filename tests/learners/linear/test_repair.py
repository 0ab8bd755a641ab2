import numpy as np
import pytest
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss

import mlcompat as ml
from tests.learners.network.helpers import repaired

SOURCE = np.random.default_rng(10)
X, NOISE = SOURCE.normal(size=(600, 4)), SOURCE.normal(size=600)
y = X @ [3, 2, 1, 0] + NOISE
YEARS = np.c_[X, SOURCE.integers(1990, 2020, 600)]
SECONDS = np.c_[X, 1.7e9 + 3e7 * SOURCE.random(600)]


def least_loss(X, y, level, weights=None):
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    exact = QuantileRegressor(quantile=level, alpha=0).fit(X, y, weights)
    return mean_pinball_loss(y, exact.predict(X), alpha=level, sample_weight=weights)


@pytest.mark.parametrize(
    ("X", "y"), [(YEARS, y), (SECONDS, y), (X, 1e4 * y), (X, y + 1e5), (1e-4 * X, y), (X + 50, y)]
)
def test_a_linear_fit_ends_near_the_minimum_at_any_scale(X, y):
    X, y, weights, levels = X[:200], y[:200], np.linspace(1, 3, 200), [0.25, 0.5]
    model = repaired(ml.fitrqlinear, X, y, Quantiles=levels, Weights=weights)
    least = [least_loss(X, y, level, weights) for level in levels]
    assert model.resubLoss() == pytest.approx(least, rel=0.03)
    assert model.predict(X) == pytest.approx(X @ model.Beta + model.Bias)
    penalty = model.Lambda / 2 * np.square(model.Beta).sum(axis=0)
    assert model.FitInfo.Objective == pytest.approx(model.resubLoss() + penalty)


def test_a_linear_fit_on_raw_cars(table):
    cars = table("carbig")[["Displacement", "Horsepower", "Weight", "MPG"]].dropna()
    least = least_loss(cars.iloc[:, :3], cars.MPG, 0.5)
    assert repaired(ml.fitrqlinear, cars, "MPG").resubLoss() == pytest.approx(least, rel=0.01)


def test_a_linear_repair_keeps_a_given_lambda_and_a_fixed_bias():
    model = repaired(ml.fitrqlinear, SECONDS, y, Lambda=0.1, FitBias=False)
    plain = ml.fitrqlinear(X, y, Lambda=0.1)  # The seconds are nearly constant, and act as a bias.
    assert (model.Lambda, model.Bias) == (0.1, 0)
    assert model.Beta[:4] == pytest.approx(plain.Beta, abs=0.05)


@pytest.mark.filterwarnings("ignore:MATLAB's method")
def test_crossval_knows_what_was_given():
    assert ml.fitrqlinear(YEARS, y, BetaTolerance=1e-4).crossval(KFold=2).kfoldLoss() > 1.4
    assert ml.fitrqlinear(YEARS, y).crossval(KFold=2).kfoldLoss() < 0.45
