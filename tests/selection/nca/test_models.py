import numpy as np
import pandas as pd
import pytest

import mlcompat as ml
from tests.selection.nca import naive

SOURCE = np.random.default_rng(3)
X = SOURCE.normal(size=(90, 5))
y = 2 * X[:, 1] + SOURCE.normal(size=90) / 5
CODES = np.digitize(y, [-1, 1])


@pytest.mark.parametrize("solver", ["lbfgs", "sgd", "minibatch-lbfgs"])
@pytest.mark.parametrize("search", ["weakwolfe", "strongwolfe", "backtracking"])
def test_every_solver_finds_the_feature(solver, search):
    model = ml.fsrnca(X, y, Solver=solver, LineSearchMethod=search, Lambda=0.05)
    assert model.selectFeatures(MaxWeightFraction=0.3).tolist() == [2]


def test_regression_predictions_match_the_twin():
    model = ml.fsrnca(X, y, LengthScale=2, Standardize=True)
    scaled, queries = ml.zscore(X), ml.randn(23, 5)
    expected = naive.probabilities(queries, scaled, model.FeatureWeights, 2) @ y
    np.testing.assert_allclose(
        model.predict(queries * model.Sigma + model.Mu), expected, atol=1e-12
    )
    errors = np.abs(model.predict(X) - y)
    assert model.loss(X, y) == pytest.approx(np.mean(errors**2))
    assert model.loss(X, y, LossFunction="mad") == pytest.approx(np.mean(errors))


@pytest.mark.parametrize(
    "labels",
    [
        CODES * 10 - 10,
        CODES == 1,
        np.array(["low", "mid", "high"])[CODES],
        pd.Categorical.from_codes(CODES, ["z", "y", "x", "unused"]),
    ],
)
def test_labels_of_any_type(labels):
    model = ml.fscnca(X, labels)
    predicted, posteriors, names = model.predict(X, nargout=3)
    truth = np.asarray(labels)[:, None] == model.ClassNames
    np.testing.assert_allclose(
        posteriors, naive.probabilities(X, X, model.FeatureWeights) @ truth, atol=1e-13
    )
    assert predicted.dtype == labels.dtype and all(isinstance(name, str) for name in names)
    assert model.loss(X, labels) == np.mean(predicted != labels)
    quadratic = np.mean(((posteriors - truth) ** 2).sum(axis=1))
    assert model.loss(X, labels, LossFunction="quadratic") == pytest.approx(quadratic)


def test_priors_share_out_the_weight():
    assert np.bincount(CODES, ml.fscnca(X, CODES, Prior="uniform").W) == pytest.approx([30] * 3)
    prior = {"ClassNames": [2, 0, 1], "ClassProbs": [3, 2, 1]}
    assert np.bincount(CODES, ml.fscnca(X, CODES, Prior=prior).W) == pytest.approx([30, 15, 45])
    assert np.bincount(CODES, ml.fscnca(X, CODES, Prior=[2, 1, 3]).W) == pytest.approx([30, 15, 45])


@pytest.mark.parametrize(
    ("response", "function"),
    [(y, lambda a, b: abs(a[:, None] - b)), (y[:, None], lambda a, b: abs(a - b.T))],
)
def test_a_users_loss_gets_vectors_shaped_like_the_response(response, function):
    weights = ml.fsrnca(X, response, LossFunction=function).FeatureWeights
    assert weights == pytest.approx(ml.fsrnca(X, y).FeatureWeights, abs=1e-9)
    with pytest.raises(ml.OptionError, match="LossFunction must turn"):
        ml.fsrnca(X, y, LossFunction=lambda a, b: a - b)


def test_incomplete_rows():
    holes, gaps = X.copy(), y.copy()
    holes[0, 0], holes[1, 2], gaps[2] = np.nan, np.inf, np.nan
    model, clean = ml.fsrnca(holes, gaps), ml.fsrnca(X[3:], y[3:])
    assert (model.NumObservations, model.Lambda) == (87, 1 / 87)
    assert model.loss(holes, gaps) == clean.loss(X[3:], y[3:])
    with pytest.warns(UserWarning, match="2 rows of X"):
        assert np.isnan(model.predict(holes)).tolist()[:3] == [True, True, False]


def test_refit_keeps_options_and_starts_afresh():
    unfitted = ml.fsrnca(X, y, FitMethod="none", LossFunction="mse", Standardize=True, Lambda=1)
    assert unfitted.selectFeatures().tolist() == [1, 2, 3, 4, 5]
    model = ml.refit(unfitted, FitMethod="exact").refit(Lambda=0.1)
    direct = ml.fsrnca(X, y, LossFunction="mse", Standardize=True, Lambda=0.1)
    assert np.array_equal(model.FeatureWeights, direct.FeatureWeights)
    penalty = model.FitInfo.Objective[-1] - model.FitInfo.UnregularizedObjective[-1]
    assert penalty == pytest.approx(0.1 * np.sum(model.FeatureWeights**2))


def test_refit_keeps_the_iteration_limit_under_another_solver():
    model = ml.fsrnca(X, y).refit(Solver="sgd")
    assert (model.IterationLimit, model.refit(IterationLimit=[]).IterationLimit) == (1000, 10000)


@pytest.mark.parametrize(("fit", "response"), [(ml.fsrnca, y), (ml.fscnca, CODES)])
def test_refit_drops_the_rows_of_zero_weight_that_format_1_kept(fit, response):
    model, is_kept = fit(X, response, Standardize=True), CODES != 1
    stored = model._replace(_data=model._data._replace(weights=is_kept / is_kept.mean()))
    again, direct = stored.refit(), fit(X, response, Weights=is_kept, Standardize=True)
    assert (again.NumObservations, again.Lambda) == (is_kept.sum(), direct.Lambda)
    assert np.array_equal(again.RowsUsed, is_kept) and np.array_equal(again.Mu, direct.Mu)
    assert again.predict(X) == pytest.approx(direct.predict(X))


def test_average_fits_disjoint_parts():
    model = ml.fsrnca(X, y, FitMethod="average", NumPartitions=3)
    ml.rng(0)
    part = ml.cvpartition(90, KFold=3).test(2)
    expected = ml.fsrnca(X[part], y[part], Lambda=1 / 90).FeatureWeights
    assert np.array_equal(model.FeatureWeights[:, 1], expected)
    assert (model.FeatureWeights.shape, len(model.FitInfo)) == ((5, 3), 3)


@pytest.mark.parametrize(
    ("options", "epochs"),
    [({}, 5), ({"IterationLimit": 9}, 1), ({"IterationLimit": 10}, 2), ({"StepTolerance": 9}, 1)],
)
def test_only_an_epoch_that_begins_draws(options, epochs):
    ml.fsrnca(X, y, Solver="sgd", InitialLearningRate=1, **options)
    following = ml.rand()
    ml.rng(0)
    assert following == ml.rand(90 * epochs + 1, 1)[-1, 0]


def test_average_draws_as_the_loop_does_after_an_early_stop():
    options = {"Solver": "sgd", "Lambda": 3, "StepTolerance": 0.01}
    model = ml.fsrnca(X, y, FitMethod="average", NumPartitions=3, **options)
    assert len(model.FitInfo[0].Iteration) < 13
    ml.rng(0)
    parts = ml.cvpartition(90, KFold=3).test("all").T
    loop = [ml.fsrnca(X[part], y[part], **options).FeatureWeights for part in parts]
    assert np.array_equal(model.FeatureWeights.T, loop)


@pytest.mark.parametrize(("fit", "response"), [(ml.fsrnca, y), (ml.fscnca, CODES)])
def test_rows_of_zero_weight_take_no_part(fit, response):
    model = fit(X, response, Weights=np.arange(90) >= 30, Standardize=True)
    without = fit(X[30:], response[30:], Standardize=True)
    assert np.array_equal(model.FeatureWeights, without.FeatureWeights)
    assert np.array_equal(model.predict(X), without.predict(X))


def test_a_class_of_zero_prior_takes_no_part():
    model = ml.fscnca(X, CODES, Prior={"ClassNames": [0, 1, 2], "ClassProbs": [1, 0, 1]})
    assert set(model.predict(X)) == {0, 2}


def test_many_rows_left_out_give_one_warning():
    T = pd.DataFrame({"x": X[:, 1], "site": ["a", "b"] * 45, "y": y})
    with pytest.warns(UserWarning, match="89 of 90 rows.*'site'.*loss leaves") as caught:
        ml.fsrnca(T, "y").loss(T.assign(site=["a"] + ["new"] * 89))
    assert len(caught) == 1
    with pytest.warns(UserWarning, match="80 of 90 rows.*'x'.*no part in the fit"):
        ml.fsrnca(T.assign(x=T.x.where(T.index < 10)), "y")


def test_tuning_halves_where_doubling_fails_and_a_given_rate_may_diverge():
    model = ml.fsrnca(X, 1e3 * y, Solver="sgd", LossFunction="mse", Lambda=1e4)
    assert model.InitialLearningRate < 0.1 and model.selectFeatures()[0] == 2
    with pytest.raises(ml.FitError, match="diverged"):
        ml.fsrnca(X, y, Solver="sgd", Lambda=1, InitialLearningRate=50)


@pytest.mark.parametrize("solver", ["lbfgs", "sgd"])
@pytest.mark.parametrize(("fit", "response"), [(ml.fsrnca, y), (ml.fscnca, CODES.astype(str))])
def test_lambda_search_equals_the_loop_written_out(fit, response, solver):
    grid, options = [0, 3, 0.02], {"Solver": solver, "Standardize": True}
    search = ml.ncaLambdaSearch(X, response, Lambda=grid, KFold=4, **options)
    following = ml.rand()
    ml.rng(0)
    partition = ml.cvpartition(90 if fit is ml.fsrnca else response, KFold=4)
    masks = list(zip(partition.training("all").T, partition.test("all").T, strict=True))
    losses = [
        [fit(X[a], response[a], Lambda=each, **options).loss(X[b], response[b]) for a, b in masks]
        for each in grid
    ]
    assert search.Loss.tolist() == losses
    assert search.BestLambda == grid[search.Table.MeanLoss.argmin()]
    best = fit(X, response, Lambda=search.BestLambda, **options)
    assert np.array_equal(search.Model.FeatureWeights, best.FeatureWeights)
    assert ml.rand() == following


def test_lambda_search_equals_the_loop_where_a_fold_lacks_a_class():
    labels, weights = np.array(["rare", *CODES[1:].astype(str)]), np.linspace(1, 2, 90)
    partition = ml.cvpartition(90, KFold=3)
    options = {"Lambda": 0.02, "Prior": "uniform"}
    with pytest.warns(UserWarning, match="'rare', which is no training class"):
        search = ml.ncaLambdaSearch(X, labels, Weights=weights, CVPartition=partition, **options)
        losses = [
            ml.fscnca(X[a], labels[a], Weights=weights[a], **options).loss(X[~a], labels[~a])
            for a in partition.training("all").T
        ]
    assert search.Loss.tolist() == [losses]


def test_lambda_search_defaults():
    search = ml.ncaLambdaSearch(X, y)
    assert search.Loss.shape == (20, 5) and search.Lambda[0] < search.BestLambda < search.Lambda[-1]
    with pytest.warns(UserWarning, match="3 classes"):
        assert ml.ncaLambdaSearch(X, CODES, Lambda=0.1).Model.ClassNames.tolist() == [0, 1, 2]
    model = ml.ncaLambdaSearch(X, CODES, Lambda=0.1, Type="regression").Model
    assert isinstance(model, ml.FeatureSelectionNCARegression)


def test_an_unknown_class_counts_as_wrong_and_warns():
    with pytest.warns(UserWarning, match="'B', which is no training class"):
        assert ml.fscnca([0, 1, 8, 9], list("aabb")).loss([0, 9], ["a", "B"]) == 0.5
