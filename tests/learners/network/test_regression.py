import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_pinball_loss

import mlcompat as ml
from tests.learners.network.helpers import warnings_of

SOURCE = np.random.default_rng(4)
X = SOURCE.normal(size=(103, 3))
y = X @ [1, -2, 0] + SOURCE.normal(size=103)
W = SOURCE.uniform(0.1, 3, 103)
LEVELS = [0.1, 0.5, 0.9]
QUANTILE_FITS = [ml.fitrqnet, ml.fitrqlinear]


def pinball(y, predictions, weights):
    pairs = zip(LEVELS, predictions.T, strict=True)
    return [mean_pinball_loss(y, column, alpha=q, sample_weight=weights) for q, column in pairs]


@pytest.mark.parametrize("fit", [*QUANTILE_FITS, ml.fitrnet])
def test_whole_number_weights_act_as_repeated_rows(fit):
    counts, options = np.arange(103) % 3, {"IterationLimit": 5, "Lambda": 0.1}
    options |= {"Bias": 0} if fit is ml.fitrqlinear else {}
    weighted = fit(X, y, Weights=counts, **options)
    ml.rng(0)
    repeated = fit(X.repeat(counts, 0), y.repeat(counts), **options)
    np.testing.assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-9)
    assert weighted.RowsUsed.tolist() == (
        counts > 0
    ).tolist() and weighted.W.sum() == pytest.approx(1)


def test_initial_weights():
    model = ml.fitrnet(
        X, y, LayerWeightsInitializer="he", LayerBiasesInitializer="ones", IterationLimit=1
    )
    ml.rng(0)
    start = model._template._draw_start(model._engine.network)
    ml.rng(0)
    assert np.array_equal(start[:30], np.sqrt(2 / 3) * ml.randn(10, 3).ravel("F"))
    assert start[30:40].tolist() == [1] * 10


def test_the_exposed_layers_reproduce_predictions():
    model = ml.fitrqnet(
        X.T, y, LayerSizes=[4, 3], Activations=["tanh", "none"], ObservationsIn="columns"
    )
    (a, b, c), (d, e, f) = model.LayerWeights, model.LayerBiases
    expected = (np.tanh(X @ a.T + d) @ b.T + e) @ c.T + f
    np.testing.assert_allclose(ml.compact(model).predict(X), expected[:, 0], atol=1e-9)
    assert "LayerSizes: [4 3]\n              Activations: {'tanh'  'none'}" in repr(model)


def test_history_does_not_change_the_fit():
    plain = ml.fitrnet(X, y, IterationLimit=25)
    ml.rng(0)
    watched = ml.fitrnet(X, y, IterationLimit=25, StoreHistory=True, VerboseFrequency=10)
    assert np.array_equal(plain.predict(X), watched.predict(X))
    assert watched.TrainingHistory.Iteration.tolist() == [10, 20] and plain.TrainingHistory.empty
    assert plain.ConvergenceInfo.TrainingLoss == pytest.approx(plain.loss(X, y))


def test_a_validation_stop_keeps_the_best_iteration():
    validation = X[50:], y[50:], W[50:]
    options = {"ValidationData": validation, "ValidationFrequency": 2, "ValidationPatience": 3}
    model = ml.fitrqnet(X[:50], y[:50], Quantiles=LEVELS, StoreHistory=True, **options)
    best = model.TrainingHistory.ValidationLoss.min()
    assert model.loss(*validation[:2], Weights=W[50:]).mean() == pytest.approx(best)
    assert model.ConvergenceInfo.ValidationChecks == 3


@pytest.mark.parametrize("fit", QUANTILE_FITS)
def test_predict_and_loss(fit):
    model = fit(X, y, Quantiles=LEVELS, ResponseTransform=lambda values: values + 1)
    predictions = model.predict(X)
    assert np.mean(y[:, None] + 1 < predictions, axis=0) == pytest.approx(LEVELS, abs=0.06)
    assert model.loss(X, y, Weights=W) == pytest.approx(pinball(y, predictions, W))
    table = model.predict(X, Quantiles=[0.9, 0.1], OutputType="table")
    assert np.array_equal(table[["Quantile0.1", "Quantile0.9"]], predictions[:, ::2])
    assert model.loss(X, y, LossFun=lambda Y, fitted, W, q: q * W.sum()) == pytest.approx(LEVELS)
    with pytest.raises(ml.OptionError, match="among the fitted"):
        model.predict(X, Quantiles=0.2)


def test_crossings_are_flagged_and_not_sorted():
    predictions, crossing = ml.fitrqnet(X, ml.randn(103, 1), Quantiles=[0.49, 0.5]).predict(
        X, nargout=2
    )
    assert crossing.any() and np.array_equal(crossing, predictions[:, 0] > predictions[:, 1])


@pytest.mark.filterwarnings("ignore:2 of 4 rows")
def test_missing_values():
    table = pd.DataFrame({"x": X[:, 0], "kind": np.where(X[:, 1] > 0, "a", "b"), "y": y})
    new = pd.DataFrame({"x": [np.nan, 0, 0, 0], "kind": list("acaa"), "y": [0, 0, 1, np.nan]})
    model = ml.fitrqnet(table, "y", Quantiles=LEVELS)
    np.testing.assert_allclose(model.predict(new)[:2], [ml.quantile(y, LEVELS)] * 2)
    assert model.predict(new, PredictionForMissingValue=[1, 2, 3])[1].tolist() == [1, 2, 3]
    assert np.array_equal(
        model.loss(new, PredictionForMissingValue="omitted"), model.loss(new[2:3])
    )
    mean_model = ml.fitrnet(table, "y")
    assert mean_model.predict(new)[0] == pytest.approx(np.median(y))
    assert mean_model.predict(new, PredictionForMissingValue="mean")[0] == pytest.approx(y.mean())


@pytest.mark.parametrize("fit", QUANTILE_FITS)
def test_the_kfold_methods_agree_with_unequal_folds_and_weights(fit):
    CVMdl = fit(X, y[:, None], Quantiles=LEVELS, Weights=W, KFold=4, Standardize=True)

    def summed(model, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest):
        assert model.Mu == pytest.approx(np.average(Xtrain, 0, Wtrain[:, 0]))
        r = Ytest - model.predict(Xtest)
        return (Wtest * r * (model.Quantiles - (r < 0))).sum(axis=0)

    predictions, pooled = ml.kfoldPredict(CVMdl), ml.kfoldLoss(CVMdl)
    assert pooled == pytest.approx(pinball(y, predictions, W), rel=1e-12)
    assert pooled == pytest.approx(ml.kfoldfun(CVMdl, summed).sum(axis=0), rel=1e-12)
    individual = CVMdl.kfoldLoss(Mode="individual")
    assert pooled != pytest.approx(individual.mean(axis=0), rel=1e-6)
    assert CVMdl.kfoldLoss(Folds=3, Quantiles=0.5) == pytest.approx(individual[2, 1])


@pytest.mark.parametrize("is_weighted", [False, True])
def test_folds_side_by_side_equal_folds_one_by_one(is_weighted):
    weights = np.linspace(1, 7, 103) if is_weighted else np.ones(103)
    CVMdl = ml.fitrnet(X, y, KFold=3, Weights=weights, Standardize=True)
    ml.rng(0)
    partition = ml.cvpartition(103, KFold=3)
    for trained, rows in zip(CVMdl.Trained, partition.training("all").T, strict=True):
        alone = ml.fitrnet(X[rows], y[rows], Weights=weights[rows], Standardize=True)
        assert np.array_equal(trained.predict(X), alone.predict(X))


def test_every_way_to_ask_for_folds():
    assert (
        ml.fitrqlinear(X, y, CrossVal="on").KFold == ml.crossval(ml.fitrqlinear(X, y)).KFold == 10
    )
    assert ml.fitrqlinear(X[:9], y[:9], Leaveout="on").KFold == 9
    holdout = ml.fitrnet(X, y, Holdout=0.2)
    assert np.array_equal(np.isnan(holdout.kfoldPredict()), holdout.Partition.training())
    gaps, partition = np.where(np.arange(103) < 3, np.nan, y), ml.cvpartition(103, KFold=3)
    sizes = ml.fitrnet(X, gaps, CVPartition=partition).kfoldfun(lambda *fold: len(fold[-1]))
    assert sizes.tolist() == partition.test("all")[3:].sum(axis=0).tolist()
    with pytest.raises(ml.DataError, match="covers 103 rows"):
        ml.fitrnet(X[:9], y[:9], CVPartition=partition)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda *fold: 1 / (len(fold[-1]) - 35), "fold 2: ZeroDivisionError"),
        (lambda *fold: fold[-1], "35 values on fold 2"),
        (lambda *fold: np.eye(2), "vector; on fold 1"),
        (lambda *fold: None, "nothing on fold 1"),
    ],
)
def test_trouble_in_a_fold_function_names_the_fold(function, message):
    with pytest.raises(ml.FoldError, match=message):
        ml.fitrqlinear(X, y, KFold=3).kfoldfun(function)


def test_a_fit_that_cannot_move_is_not_returned():
    with ml.repairs("off"), pytest.raises(ml.FitError):
        ml.fitrnet(X * 1e30, y)


@pytest.mark.parametrize("fit", [*QUANTILE_FITS, ml.fitrnet])
def test_resubstitution_uses_the_training_rows_and_weights(fit):
    model = fit(X.T, y[:, None], Weights=W, ObservationsIn="columns", IterationLimit=9)
    assert np.array_equal(ml.resubPredict(model), model.predict(X))
    assert ml.resubLoss(model) == model.loss(X, y, Weights=W) != model.loss(X, y)
    assert model.resubLoss(LossFun=lambda Y, *rest: len(Y)) == 103
    with pytest.raises(ml.OptionError, match="has the method resubLoss"):
        ml.resubLoss(model.compact())


def test_many_incomplete_rows_get_one_warning_and_a_few_get_none():
    few, many = X.copy(), X.copy()
    few[:5, 1] = many[:90, 1] = np.nan
    assert not warnings_of(lambda: ml.fitrnet(few, y, IterationLimit=5).resubLoss())[1]
    model, [message] = warnings_of(lambda: ml.fitrnet(many, y, IterationLimit=5))
    assert message.startswith("90 of 103 rows have a missing value in column 'x2', so they take")
    [message] = warnings_of(lambda: model.loss(many, y))[1]
    assert "90 of 103" in message and "median" in message
    assert not warnings_of(lambda: model.predict(many, PredictionForMissingValue=0))[1]


@pytest.mark.parametrize("method", [ml.kfoldLoss, ml.kfoldPredict])
def test_an_identifier_column_gets_one_warning_for_all_folds(method):
    table = pd.DataFrame({"x": X[:, 0], "ID": [f"case {row}" for row in range(103)]})
    CVMdl = ml.fitrnet(table, y, KFold=3, IterationLimit=2)
    [message] = warnings_of(lambda: method(CVMdl))[1]
    assert "103 of 103 rows" in message and "not seen in training in column 'ID'" in message


@pytest.mark.parametrize(
    ("options", "criterion"),
    [
        (
            {"Activations": "none", "GradientTolerance": 1e-3},
            "Relative gradient tolerance reached.",
        ),
        ({"StepTolerance": 10}, "Step size tolerance reached."),
        ({"LossTolerance": 2}, "Loss tolerance reached."),
        ({"IterationLimit": 2}, "Iteration limit reached."),
    ],
)
def test_the_convergence_criterion(options, criterion):
    assert ml.fitrnet(X, y, **options).ConvergenceInfo.ConvergenceCriterion == criterion


@pytest.mark.parametrize("fit", [ml.fitrnet, ml.fitcnet])
@pytest.mark.parametrize(
    ("validation", "cause"),
    [
        ((X,), "must be a table"),
        ((X[:, :2], y > 0), "3 predictors"),
        ((X, y[1:] > 0), "103"),
        ((X, y > 0, -W), "Weights"),
        ((X + np.inf, y > 0), "inf"),
        ((X + np.nan, y > 0), "no row"),
        ((X, ["word"] * 103), "Y"),
        (pd.DataFrame(X), "Y"),
    ],
)
def test_bad_validation_data_is_named(fit, validation, cause):
    with pytest.raises(ValueError, match=f"ValidationData.*{cause}"):
        fit(X, y > 0, ValidationData=validation)


def test_validation_data_is_copied_at_the_call():
    validation = X[50:].copy(), y[50:].copy()
    model = ml.fitrnet(X[:50], y[:50], ValidationData=validation)
    validation[0][:] = validation[1][:] = 0
    assert np.array_equal(model.ModelParameters.ValidationData[0], X[50:])
    assert np.array_equal(model.ModelParameters.ValidationData[1], y[50:])


@pytest.mark.parametrize(
    "damage",
    [
        {"LayerWeights": [np.ones((10, 3)), np.ones((1, 9))]},
        {"LayerWeights": [np.ones((10, 4)), np.ones((1, 10))]},
        {"LayerWeights": [np.ones((10, 3)), np.ones((2, 10))]},
        {"LayerBiases": [np.ones(10)]},
        {"LayerBiases": [np.ones(1), np.ones(1)]},
        {"Activations": "swish"},
        {"Activations": ["relu", "relu"]},
    ],
)
def test_a_damaged_model_is_refused(damage):
    with pytest.raises(ml.DataError, match="damaged"):
        ml.fitrnet(X, y, IterationLimit=1)._replace(**damage).predict(X)
