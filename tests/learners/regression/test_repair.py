import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss

import mlcompat as ml
from mlcompat.engines.network.network import Network
from mlcompat.engines.network.rescaling import Scaling
from tests.learners.regression.helpers import warnings_of

SOURCE = np.random.default_rng(10)
X, NOISE = SOURCE.normal(size=(600, 4)), SOURCE.normal(size=600)
y = X @ [3, 2, 1, 0] + NOISE
YEARS = np.c_[X, SOURCE.integers(1990, 2020, 600)]
SECONDS = np.c_[X, 1.7e9 + 3e7 * SOURCE.random(600)]
FITS = [ml.fitrqlinear, ml.fitrqnet, ml.fitrnet]
TRAIN, TEST = slice(400), slice(400, None)


def repaired(fit, *data, **options):
    model, [message] = warnings_of(lambda: fit(*data, **options))
    assert 'ml.repairs("off")' in message
    return model


def assert_left_alone(fit, X, y, **options):
    ml.rng(1)
    model, messages = warnings_of(lambda: fit(X, y, **options))
    ml.rng(1)
    with ml.repairs("off"):
        assert np.array_equal(model.predict(X), fit(X, y, **options).predict(X))
    assert not messages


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


@pytest.mark.parametrize("fit", FITS[1:])
@pytest.mark.parametrize(("X", "unit"), [(SECONDS, 1), (X, 1e-5), (1e30 * X, 1)])
@pytest.mark.parametrize("extra", ["nothing", "Lambda", "ValidationData"])
def test_a_network_does_as_well_as_on_scaled_data(fit, X, unit, extra):
    values = {"Lambda": 1e-3 * unit**2, "ValidationData": (X[TEST], unit * y[TEST])}
    options = {extra: values[extra]} if extra in values else {}
    model = repaired(fit, X[TRAIN], unit * y[TRAIN], IterationLimit=300, **options)
    errors = model.predict(X[TEST]) / unit - y[TEST]
    assert np.sqrt(np.mean(errors**2)) < 1.35  # The noise alone gives 1, and a constant 3.9.


@pytest.mark.filterwarnings("ignore:MATLAB's method")
@pytest.mark.parametrize("seed", range(6))
def test_a_large_offset_does_not_make_new_rows_go_astray(seed):
    ml.rng(seed)
    assert ml.fitrnet(X[:300], y[:300] + 1e5, KFold=3).kfoldLoss() < 3


def test_the_report_is_in_the_users_units():
    model = repaired(ml.fitrnet, X, 1e-5 * y, StoreHistory=True)
    losses = model.ConvergenceInfo.TrainingLoss, model.TrainingHistory.TrainingLoss.iloc[-1]
    assert losses == pytest.approx([model.resubLoss()] * 2, rel=1e-9, abs=0)


@pytest.mark.parametrize("fit", FITS)
def test_a_repair_draws_nothing(fit):
    thousands = SECONDS / [1, 1, 1, 1, 1e3]
    repaired(fit, thousands, y)
    following = ml.rand()
    ml.rng(0)
    with ml.repairs("off"):
        assert fit(thousands, y).resubLoss() > 1.4
    assert ml.rand() == following


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    ("X", "y"), [(X, y), (X, y + 30), (X, NOISE), (X + 20, NOISE), (X, 1e4 * NOISE)]
)
def test_sound_fits_and_noise_are_left_alone(fit, X, y):
    assert_left_alone(fit, X, y)


@pytest.mark.parametrize(
    ("fit", "X", "y", "options"),
    [
        (ml.fitrqlinear, YEARS, y, {"BetaTolerance": 1e-4}),
        (ml.fitrqlinear, X, 1e4 * y, {"Lambda": 1 / 600}),
        (ml.fitrqnet, YEARS, y, {"IterationLimit": 2}),
        (ml.fitrnet, X, 1e-5 * y, {"LossTolerance": 1e-6}),
    ],
)
def test_what_the_user_gave_is_obeyed(fit, X, y, options):
    assert_left_alone(fit, X, y, **options)


@pytest.mark.filterwarnings("ignore:MATLAB's method")
def test_crossval_knows_what_was_given_even_without_the_list():
    def loss(has_list, **options):
        model = ml.fitrqlinear(YEARS, y, **options)
        parameters = dict(model.ModelParameters)
        if not has_list:
            del parameters["GivenOptions"]
        return model._replace(ModelParameters=parameters).crossval(KFold=2).kfoldLoss()

    assert loss(True, BetaTolerance=1e-4) > 1.4 and loss(False, BetaTolerance=1e-3) > 1.4
    assert loss(True) < 0.45 and loss(False) < 0.45


def test_unscaling_keeps_the_predictions_and_has_the_stated_gradient():
    rows, network = (YEARS, 5 * y + 7, np.ones(600)), Network([5, 3, 2], ["tanh"])
    scaling, point = Scaling.of(rows), np.sin(np.arange(network.size))

    def unscaled(point):
        point = point.copy()
        scaling.unscale(network.split(point))
        return point

    expected = network.outputs(point, scaling.scaled(rows)[0]) * scaling.y_unit + scaling.y_centre
    assert network.outputs(unscaled(point), YEARS) == pytest.approx(expected)
    gradient = np.cos(point)
    numeric = gradient @ approx_fprime(point, unscaled, 1e-3)
    scaling.scale_gradient(network.split(gradient))
    assert gradient == pytest.approx(numeric)
