"""A default fit that the scale of its data leaves useless is done again, and no other is."""

import warnings

import numpy as np
import pytest

import mlcompat as ml

source = np.random.default_rng(0)
X = source.normal(size=(200, 3))
Y = X[:, 0] + X[:, 1] + 0.3 * source.normal(size=len(X))
DATED = np.column_stack([X[:, :2], 1.6e9 + 3e7 * X[:, 2]])
KERNELS = pytest.mark.parametrize("kernel", ["linear", "gaussian", "polynomial"])


def repaired(fit, *data, **options):
    with pytest.warns(UserWarning, match=r'Standardize=True.*ml.repairs\("off"\)') as caught:
        model = fit(*data, **options)
    assert len(caught) == 1
    return model


def assert_left_alone(fit, *data, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = fit(*data, **options)
    assert not model.Mu.size and not any("repairs" in str(each.message) for each in caught)


@KERNELS
@pytest.mark.parametrize("scaled", [1e-6 * X, DATED], ids=["tiny", "with a date"])
def test_badly_scaled_predictors_are_standardized(kernel, scaled):
    classifier = repaired(ml.fitcsvm, scaled[:100], Y[:100] > 0, KernelFunction=kernel)
    assert classifier.loss(scaled[100:], Y[100:] > 0) < 0.15
    regressor = repaired(ml.fitrsvm, scaled[:100], Y[:100], KernelFunction=kernel)
    assert regressor.loss(scaled[100:], Y[100:]) < 0.2 * Y.var()
    assert regressor.ConvergenceInfo.Converged and regressor.ModelParameters.Standardize
    assert ml.rand() == pytest.approx(0.8147, abs=1e-4)  # The stream has not moved.


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_badly_scaled_response_gets_a_box_of_its_size(unit):
    model = repaired(ml.fitrsvm, X, unit * Y, KernelFunction="polynomial")
    assert model.resubLoss() < 0.1 * np.var(unit * Y)


def test_a_kernel_that_overflows_is_repaired_or_else_an_error():
    assert repaired(ml.fitcsvm, 1e60 * X, Y > 0, KernelFunction="poly").resubLoss() < 0.1
    with ml.repairs("off"), pytest.raises(ml.FitError):
        ml.fitcsvm(1e60 * X, Y > 0, KernelFunction="poly")


def test_one_class_does_not_call_every_new_row_an_outlier():
    model = repaired(ml.fitcsvm, 100 * X[:100], np.ones(100), OutlierFraction=0.05)
    assert np.mean(model.predict(100 * X[100:], nargout=2)[1] < 0) < 0.2


def test_raw_cars(table):
    cars = table("carsmall")
    model = repaired(ml.fitrsvm, cars[["Horsepower", "Weight"]], cars.MPG)
    assert model.ConvergenceInfo.Converged and model.resubLoss() < 17.5


def test_folds_warn_once_and_a_repaired_model_resumes():
    assert repaired(ml.fitcsvm, 1e-6 * X, Y > 0, KFold=5).kfoldLoss() < 0.15
    model = repaired(ml.fitcsvm, 100 * X, Y > 0, KernelFunction="gaussian")
    assert model.resume(10).Bias == model.Bias


@pytest.mark.parametrize(
    "given",
    [{"Standardize": False}, {"KernelScale": 1}, {"BoxConstraint": 1}, {"IterationLimit": 10**6}],
)
def test_what_the_user_gave_is_obeyed(given):
    assert_left_alone(ml.fitcsvm, 1e-6 * X, Y > 0, **given)


@KERNELS
def test_noise_and_sound_fits_are_left_alone(kernel):
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(size=40)
        for unit in (1, 1e-3):
            assert_left_alone(ml.fitcsvm, unit * X[:40], noise > 0, KernelFunction=kernel)
            assert_left_alone(ml.fitrsvm, unit * X[:40], noise, KernelFunction=kernel)
    assert_left_alone(ml.fitcsvm, X * [1, 1, 1e-3], Y > 0, KernelFunction=kernel)
    assert_left_alone(ml.fitrsvm, X * [1, 1, 1e-3], 3 * Y + 50, KernelFunction=kernel)


def test_a_fit_that_stalls_on_data_of_modest_size_is_repaired():
    rows = np.random.default_rng(0).uniform(0, 10, (80, 3))
    y = rows[:, 0] / 2 + np.sin(rows[:, 1]) + 0.5 * X[:80, 0]
    model = repaired(ml.fitrsvm, rows, y, KernelFunction="polynomial")
    assert model.ConvergenceInfo.Converged and model.resubLoss() < 0.3 * y.var()
