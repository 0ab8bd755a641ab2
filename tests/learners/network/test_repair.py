import numpy as np
import pytest

import mlcompat as ml
from tests.learners.network.helpers import assert_left_alone, repaired

SOURCE = np.random.default_rng(10)
X, NOISE = SOURCE.normal(size=(600, 4)), SOURCE.normal(size=600)
y = X @ [3, 2, 1, 0] + NOISE
YEARS = np.c_[X, SOURCE.integers(1990, 2020, 600)]
SECONDS = np.c_[X, 1.7e9 + 3e7 * SOURCE.random(600)]
LABELS = np.digitize(y, [-2, 2])
FITS = [ml.fitrqlinear, ml.fitrqnet, ml.fitrnet]
TRAIN, TEST = slice(400), slice(400, None)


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


@pytest.mark.parametrize("X", [SECONDS, 1e-7 * X, 1e30 * X, X + 1e5])
@pytest.mark.parametrize("is_validated", [False, True])
def test_a_classifier_does_as_well_as_on_scaled_data(X, is_validated):
    options = {"ValidationData": (X[TEST], LABELS[TEST])} if is_validated else {}
    model = repaired(ml.fitcnet, X[TRAIN], LABELS[TRAIN], **options)
    assert model.loss(X[TEST], LABELS[TEST]) < 0.3  # The noise alone gives 0.15, a constant 0.6.


@pytest.mark.parametrize(("X", "y"), [(X, LABELS), (X + 5, LABELS), (X + 20, NOISE > 0)])
def test_a_sound_classifier_is_left_alone(X, y):
    assert_left_alone(ml.fitcnet, X, y)
