import numpy as np
import pytest
from sklearn.linear_model import QuantileRegressor

import mlcompat as ml

SOURCE = np.random.default_rng(4)
X = SOURCE.normal(size=(103, 3))
y = X @ [1, -2, 0] + SOURCE.normal(size=103)
W = SOURCE.uniform(0.1, 3, 103)
LEVELS = [0.1, 0.5, 0.9]


@pytest.mark.parametrize("solver", ["bfgs", "lbfgs"])
@pytest.mark.parametrize("has_bias", [True, False])
def test_the_linear_model_left_running_reaches_the_exact_solution(solver, has_bias):
    options = {"Solver": solver, "FitBias": has_bias, "Lambda": 0, "BetaTolerance": 1e-12}
    model = ml.fitrqlinear(X, y + 1, Quantiles=0.3, Weights=W, **options)
    exact = QuantileRegressor(quantile=0.3, alpha=0, fit_intercept=has_bias).fit(X, y + 1, W)
    assert [*model.Beta, *model.Bias] == pytest.approx([*exact.coef_, exact.intercept_], abs=2e-3)


def test_the_linear_model_starts_where_told():
    first = ml.fitrqlinear(X, y, Quantiles=LEVELS, BetaTolerance=1e-3)
    again = ml.fitrqlinear(
        X, y, Quantiles=LEVELS, Beta=first.Beta, Bias=first.Bias, IterationLimit=1
    )
    assert (again.FitInfo.Objective <= first.FitInfo.Objective).all()
    assert (first.Lambda, first.Solver) == (1 / 103, "bfgs")
