"""Fits that MATLAB's path leaves useless are repaired, and no others are touched."""

import warnings

import numpy as np
import pytest

import mlcompat as ml
from tests.files import frozen

SOURCE = np.random.default_rng(1)
X = SOURCE.normal(size=(150, 5))
y = X[:, 2] + X[:, 3]
SOLVERS = ["lbfgs", "sgd", "minibatch-lbfgs"]
LOSSES = ["mad", "mse", "epsiloninsensitive", lambda a, b: abs(a[:, None] - b)]


def repaired(fit, match):
    """Fit with and without repairs: one warning, and the same draws."""
    start = ml.rng()
    with ml.repairs("off"), warnings.catch_warnings(action="error"):
        as_in_matlab = fit()
    following = ml.rand()
    ml.rng(start)
    with pytest.warns(UserWarning, match=f"{match}.*ml.repairs") as caught:
        model = fit()
    assert len(caught) == 1 and ml.rand() == following
    return model, as_in_matlab


def assert_finds_features(model):
    weights = model.FeatureWeights.reshape(5, -1).mean(axis=1)
    assert weights[[2, 3]].min() > max(3 * weights[[0, 1, 4]].max(), 0.5)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("loss", "scale"), [*zip(LOSSES, [1e-3, 1e-60, 1e-9, 1e-5], strict=True)])
def test_a_tiny_response_does_not_collapse_the_weights(solver, loss, scale):
    model, as_in_matlab = repaired(
        lambda: ml.fsrnca(X, scale * y, Solver=solver, LossFunction=loss), "default Lambda"
    )
    assert_finds_features(model)
    assert as_in_matlab.FeatureWeights.max() < 0.01 and as_in_matlab.Lambda == 1 / 150


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_tiny_response_does_not_stop_the_solver(solver):
    model, as_in_matlab = repaired(
        lambda: ml.fsrnca(X, 1e-9 * y, Solver=solver, Lambda=1e-11), "stopped far"
    )
    assert_finds_features(model)
    assert model.Lambda == 1e-11 and as_in_matlab.FeatureWeights == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("fit", "response"), [(ml.fsrnca, y), (ml.fscnca, y > 0)])
def test_tiny_predictors_do_not_collapse_the_weights(fit, response):
    model, _ = repaired(lambda: fit(1e-4 * X, response), "default Lambda")
    assert_finds_features(model)
    assert model.loss(1e-4 * X, response) < 0.1


def test_a_repaired_model_is_the_minimum_at_the_lambda_that_it_reports():
    model, _ = repaired(lambda: ml.fsrnca(X / 10, y / 1000), "default Lambda")
    again = model.refit(
        Lambda=model.Lambda, InitialFeatureWeights=model.FeatureWeights, GradientTolerance=1e-9
    )
    assert again.FeatureWeights == pytest.approx(model.FeatureWeights, abs=0.02)
    assert again.FitInfo.Objective[0] == pytest.approx(model.FitInfo.Objective[-1])


def test_parts_are_repaired_together():
    options = {"FitMethod": "average", "NumPartitions": 2, "Solver": "sgd"}
    assert_finds_features(repaired(lambda: ml.fsrnca(X, 1e-4 * y, **options), "Lambda")[0])


@pytest.mark.parametrize("options", [{}, {"Solver": "sgd"}, {"LossFunction": LOSSES[-1]}])
def test_a_search_on_a_tiny_response(options):
    search, _ = repaired(
        lambda: ml.ncaLambdaSearch(X[:80], 1e-9 * y[:80], KFold=2, **options), "stopped far"
    )
    assert_finds_features(search.Model)


def test_what_the_user_gave_is_obeyed_also_by_refit():
    for model in (ml.fsrnca(X, 1e-3 * y, Lambda=1 / 150), ml.fsrnca(X, 1e-3 * y, Lambda=1).refit()):
        with pytest.warns(UserWarning, match="their order means nothing"):
            model.selectFeatures()
    assert_finds_features(repaired(lambda: model.refit(Lambda=None), "default Lambda")[0])
    stopped = ml.fsrnca(X, 1e-9 * y, Lambda=0, GradientTolerance=1e-6)
    assert stopped.refit(Lambda=1e-11).FeatureWeights.tolist() == [1] * 5


def test_refit_judges_a_repair_anew():
    model, _ = repaired(lambda: ml.fsrnca(X, 1e-3 * y), "default Lambda")
    again, as_in_matlab = repaired(model.refit, "default Lambda")
    assert np.array_equal(again.FeatureWeights, model.FeatureWeights)
    assert as_in_matlab.Lambda == 1 / 150


@pytest.mark.parametrize("solver", SOLVERS[:2])
@pytest.mark.parametrize("seed", range(5))
def test_noise_is_left_to_collapse(solver, seed):
    noise = 1e-3 * np.random.default_rng(seed + 10).standard_t(3, size=150)
    with warnings.catch_warnings(action="error"):
        model = ml.fsrnca(X, noise, Solver=solver)
    with pytest.warns(UserWarning, match="their order means nothing"):
        model.selectFeatures()


def test_a_chance_rise_on_noise_is_no_overshoot():
    with warnings.catch_warnings(action="error"):
        for _ in range(12):
            ml.fsrnca(X, 30 * ml.randn(150, 1), Solver="sgd")


def test_a_sound_fit_to_a_small_response_is_left_alone():
    with warnings.catch_warnings(action="error"):
        assert_finds_features(ml.fsrnca(X, 5e-4 * y, Lambda=5e-6))


def test_an_overshoot_that_lowers_the_objective_on_housing(reference_folder):
    housing = np.loadtxt(reference_folder / "housing.data")
    odd, even = housing[::2], housing[1::2]
    ml.rng(12)
    models = repaired(
        lambda: ml.fsrnca(odd[:, :13], odd[:, 13], Solver="sgd", Standardize=True), "rate 0.4"
    )
    assert [round(model.loss(even[:, :13], even[:, 13]), 1) for model in models] == [12.3, 23.6]


def test_a_tuned_fit_that_ends_above_its_start():
    options = {"Solver": "sgd", "Lambda": 100, "NumTuningIterations": 1}
    model, as_in_matlab = repaired(lambda: ml.fsrnca(X, y, **options), "lower rate")
    assert model.FitInfo.Objective[-1] < model.FitInfo.Objective[0]
    assert as_in_matlab.FitInfo.Objective[-1] > as_in_matlab.FitInfo.Objective[0]


def test_models_stored_in_format_1_keep_a_given_lambda():
    stored = ml.load(frozen.OBJECTS, "nca", "nca_column")
    assert stored.nca.refit().Lambda == 0.01
    assert "Lambda" not in stored.nca_column.refit()._template.given
