"""The methods of ensembles, their repair and their errors."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mlcompat as ml
from tests.learners.ensemble.cases import (
    COUNT,
    KINDS,
    assert_close,
    data,
    every_kind,
    fitted,
    outputs,
    unseen,
)

SEPARABLE = np.arange(60.0), np.arange(60) // 20


@every_kind
def test_the_outputs_are_those_of_the_chosen_learners(kind):
    model, (X, _) = fitted(kind), unseen(kind)
    uses = model.UsePredForLearner if kind == "Subspace" else np.ones((4, COUNT), bool)
    parts = np.array(
        [outputs(each, X[:, own]) for each, own in zip(model.Trained, uses.T, strict=True)]
    )
    mask = np.random.default_rng(0).random((len(X), COUNT)) < 0.4
    weights = mask * model.TrainedWeights * np.isin(np.arange(COUNT), [0, 2, 3])
    totals = weights.sum(axis=1)
    divisors = np.where(totals, totals if model.CombineWeights == "WeightedAverage" else 1, np.nan)
    expected = (np.einsum("nt,tn...->...n", weights, parts) / divisors).T
    assert_close(outputs(model, X, Learners=[1, 3, 4], UseObsForLearner=mask), expected)
    smaller = ml.removeLearners(model.compact(), [2, 5, 6])
    assert_array_equal(outputs(smaller, X), outputs(model, X, Learners=[1, 3, 4]))


@every_kind
def test_modes_repeat_the_measure_for_sets_of_learners(kind):
    model, rows, numbers = fitted(kind), unseen(kind), np.arange(1, COUNT + 1)
    for measure in [model.loss, model.edge] if KINDS[kind][0] else [model.loss]:
        leading = [measure(*rows, Learners=numbers[:count]) for count in numbers]
        assert_array_equal(measure(*rows, Mode="cumulative"), leading)
        singles = [measure(*rows, Learners=number) for number in (2, 5)]
        assert_array_equal(measure(*rows, "mode", "ind", "learners", [2, 5]), singles)
    assert model.resubLoss(Mode="cumulative")[1] == model.resubLoss(Learners=[1, 2])


@pytest.mark.parametrize("kind", ["Bag", "resampled", "regression Bag"])
def test_out_of_bag_results_leave_out_rows_that_every_learner_saw(kind):
    model = fitted(kind, 2)
    X, y, is_out = model.X, model.Y, ~model.UseObsForLearner
    has_vote, predicted = is_out.any(axis=1), ml.oobPredict(model)
    assert not has_vote.all()
    assert_array_equal(predicted, model.predict(X, UseObsForLearner=is_out))
    errors = predicted != y if KINDS[kind][0] else np.square(predicted - y)
    assert_close(ml.oobLoss(model), errors[has_vote].mean())
    assert_close(model.oobLoss(Mode="cumulative"), [model.oobLoss(Learners=1), model.oobLoss()])
    assert np.isnan(model.loss(X, y, UseObsForLearner=np.zeros_like(is_out)))
    if KINDS[kind][0]:
        assert_array_equal(np.isnan(ml.oobMargin(model)), ~has_vote)
        assert_close(ml.oobEdge(model), np.nanmean(model.oobMargin()))


@every_kind
def test_a_saved_and_resumed_ensemble_equals_a_longer_fit(kind, tmp_path):
    whole, X = fitted(kind), unseen(kind)[0]
    ml.save(tmp_path / "part.mat", part=fitted(kind, 2))
    part = ml.load(tmp_path / "part.mat").part
    resumed = ml.resume(part, COUNT - 2)
    assert (part.NumTrained, resumed.ModelParameters.NLearn) == (2, COUNT)
    assert_array_equal(outputs(resumed, X), outputs(whole, X))
    for name in ("FitInfo", "TrainedWeights", "UsePredForLearner", "UseObsForLearner"):
        assert_array_equal(getattr(resumed, name, []), getattr(whole, name, []))


@pytest.mark.parametrize("kind", ["AdaBoostM2", "LogitBoost", "LSBoost"])
def test_cumulative_folds_equal_shorter_fits(kind, tmp_path):
    shorter = [fitted(kind, count, KFold=3) for count in range(1, COUNT + 1)]
    ml.save(tmp_path / "folds.mat", folds=shorter[1])
    model = ml.load(tmp_path / "folds.mat").folds.resume(COUNT - 2)
    assert model.NumTrainedPerFold.tolist() == [COUNT] * 3 and model.CrossValidatedModel == kind
    for folds in ("all", [1, 3]):
        expected = [each.kfoldLoss(Folds=folds) for each in shorter]
        assert_close(model.kfoldLoss(Mode="cumulative", Folds=folds), expected)
    if KINDS[kind][0]:
        assert_close(model.kfoldEdge(Mode="cumulative"), [each.kfoldEdge() for each in shorter])
    assert model.Trainable[0].NumObservations == 60 and not hasattr(model.Trained[0], "X")


@pytest.mark.filterwarnings("ignore:.*discards")
def test_a_fold_that_stopped_early_uses_all_its_learners():
    x, y = SEPARABLE[0], np.where(np.arange(60) == 9, 2, SEPARABLE[1])
    model = ml.fitcensemble(x, y, Learners=ml.templateTree(MaxNumSplits=2), KFold=3)
    curve = model.kfoldLoss(Mode="cumulative")
    assert model.NumTrainedPerFold.min() == 1 < len(curve) == model.NumTrainedPerFold.max()
    assert curve[-1] == model.kfoldLoss()


@pytest.mark.parametrize(
    "options", [{}, {"KFold": 5}, {"Method": "AdaBoostM1", "ClassNames": [0, 2]}]
)
def test_a_perfect_first_learner_is_kept_with_one_warning(options):
    with pytest.warns(UserWarning, match=r'kept.*repairs\("off"\)') as caught:
        model = ml.fitcensemble(*SEPARABLE, **options)
    assert len(caught) == 1
    assert model.kfoldLoss() < 0.1 if "KFold" in options else model.resubLoss() == 0
    with warnings.catch_warnings(action="error"):
        assert np.all(getattr(model.resume(3), "NumTrained", 1) == 1)


def test_without_the_repair_every_row_gets_the_likeliest_class():
    with ml.repairs("off"), pytest.warns(UserWarning, match="no learner"):
        model = ml.fitcensemble(*SEPARABLE, Prior=[1, 2, 1])
        folds = model.crossval(KFold=3)
    labels, scores = model.resubPredict(nargout=2)
    assert (labels == 1).all() and np.isnan(scores).all() and not len(model.Trained)
    assert_close([model.resubLoss(), folds.kfoldLoss()], 0.5)
    assert model.resubLoss(Mode="cumulative").size == folds.kfoldLoss(Mode="cumulative").size == 0
    assert model.predictorImportance().tolist() == [0] and "NumTrained: 0" in repr(model)


@pytest.mark.parametrize("method", ["LogitBoost", "GentleBoost"])
def test_long_boosting_of_separable_classes_stays_finite(method):
    x, y = SEPARABLE[0], SEPARABLE[1] > 0
    with warnings.catch_warnings(action="error"):
        model = ml.fitcensemble(x, y, Method=method, NumLearningCycles=1600)
    assert np.isfinite(outputs(model, x)).all() and model.resubLoss() == 0


@pytest.mark.parametrize("method", ["LogitBoost", "AdaBoostM1"])
def test_a_listed_class_without_rows_is_never_predicted(method):
    X, y = data(2)
    fit = lambda **more: ml.fitensemble(X, y, method, COUNT, "tree", **more)  # noqa: E731
    assert_close(fit(ClassNames=[0, 5, 1]).resubMargin(), fit().resubMargin())


def test_trees_that_are_no_better_than_chance_give_scores_of_zero():
    model = ml.fitcensemble(np.ones(8), [0, 1] * 4, "Method", "AdaBoostM1", "NLearn", 3)
    assert outputs(model, [1]).tolist() == [[0, 0]]


def test_rusboost_samples_each_class_alike():
    X, y = data(3)
    model = ml.fitensemble(X, y, "RUSBoost", 3, "tree", RatioToSmallest=[1, 0.5, 3])
    sizes = np.floor(np.bincount(y).min() * np.array([1, 0.5, 3]) + 0.5)
    assert all(np.array_equal(tree.ClassCount[0], sizes) for tree in model.Trained)


def test_subspace_takes_tables_and_skips_a_learner_that_lacks_a_value():
    X, y = data(3)
    T = pd.DataFrame(X, columns=list("abcd")).assign(y=y)
    model = ml.fitensemble(T, "y", "Subspace", "AllPredictorCombinations", "discriminant")
    assert [each.PredictorNames for each in model.Trained] == [["a"], ["b"], ["c"], ["d"]]
    assert_close(outputs(model, T.assign(b=np.nan)), outputs(model, T, Learners=[1, 3, 4]))


def test_a_cumulative_loss_holds_no_array_of_rows_by_learners_by_classes():
    X, y = data(3, 40000)
    model = fitted("Bag", 600)
    model.loss(X[:9], y[:9], Mode="cumulative")
    tracemalloc.start()
    try:
        model.loss(X, y, Mode="cumulative")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * len(X) * model.NumTrained


@pytest.mark.parametrize(
    ("method", "loss"),
    [("Bag", "quadratic"), ("GentleBoost", "exponential"), ("LogitBoost", "binodeviance")],
)
def test_ecoc_decodes_ensembles_by_the_loss_that_suits_them(method, loss):
    model = ml.fitcecoc(*SEPARABLE, Learners=ml.templateEnsemble(method, COUNT, "tree"))
    assert model.BinaryLoss == loss and model.resubLoss() < 0.05


def test_printing(capsys):
    fitted("LSBoost", 5, NPrint=2)
    lines = ["Training LSBoost...", "Grown weak learners: 2", "Grown weak learners: 4"]
    assert capsys.readouterr().out.splitlines() == lines


def test_displays():
    def shown(model):
        return dict(line.strip().split(": ", 1) for line in repr(model).splitlines()[1:])

    boosted, bagged = shown(fitted("LogitBoost")), shown(fitted("regression Bag"))
    assert (boosted["LearnerNames"], boosted["FitInfo"]) == ("{'Tree'}", "[6×1 double]")
    assert list(boosted)[4:7] == ["NumObservations", "NumTrained", "Method"]
    assert list(bagged)[-4:] == ["Regularization", "FResample", "Replace", "UseObsForLearner"]
    assert (bagged["FitInfo"], bagged["UseObsForLearner"]) == ("[]", "[90×6 logical]")
    assert list(shown(fitted("Bag").compact()))[-2:] == ["ScoreTransform", "NumTrained"]
    assert list(shown(fitted("LSBoost", KFold=2)))[-3:-1] == ["Partition", "NumTrainedPerFold"]
    assert "classification GentleBoost" in repr(ml.templateEnsemble("gentle", 9, "tree"))


def test_plots_show_the_models_own_numbers():
    model, folds = fitted("Bag"), fitted("LSBoost", KFold=3)
    assert_array_equal(model.plot().lines[1].get_ydata(), model.oobLoss(Mode="cumulative"))
    assert_array_equal(ml.plot(folds).lines[0].get_ydata(), folds.kfoldLoss(Mode="cumulative"))
    assert len(model.plot("importance").patches) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"Method": "LPBoost"}, "not supported"),
        ({"NumBins": 50}, "not supported"),
        ({"Method": "LSBoost"}, "is for regression"),
        ({"Method": "GentleBoost"}, "takes two classes"),
        ({"Method": "AdaBoostM2", "ClassNames": [0, 1]}, "three or more"),
        ({"Method": "Bag", "LearnRate": 0.1}, "LearnRate does not apply"),
        ({"Method": "Bag", "Resample": "off"}, "cannot be 'off'"),
        ({"NPredToSample": 2}, "does not apply to Method='AdaBoostM2'"),
        ({"Method": "Subspace", "NPredToSample": 5}, "at most the number of predictors"),
        ({"Method": "Subspace", "Learners": "tree"}, "Learners must be 'knn' or"),
        ({"Method": "Bag", "Learners": "knn"}, "Learners must be 'tree' or"),
        ({"Method": "RUSBoost", "RatioToSmallest": [1, 2]}, "RatioToSmallest"),
        ({"NumLearningCycles": "all"}, "needs Method='Subspace'"),
        ({"NumLearningCycles": 1e9}, "more than 1,000,000"),
    ],
)
def test_a_bad_fit_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        ml.fitcensemble(*data(3), **options)


def test_a_bad_call_is_named():
    model, (X, y) = fitted("Bag"), data(3)
    calls = {
        "at most NumTrained, which is 6": lambda: model.predict(X, Learners=7),
        "counted from 1": lambda: model.compact().removeLearners(0),
        "must be 90-by-6": lambda: model.predict(X, UseObsForLearner=model.UseObsForLearner.T),
        "call compact": lambda: model.removeLearners(1),
        "needs an ensemble of trees": fitted("Subspace").predictorImportance,
        "needs Method='Bag'": fitted("resampled").oobPermutedPredictorImportance,
        "needs Type": lambda: ml.fitensemble(X, y, "Bag", 5, "tree"),
        "Cost does not apply": lambda: ml.fitensemble(X, y, "LSBoost", 5, "tree", Cost=1),
    }
    for cause, call in calls.items():
        with pytest.raises(ValueError, match=cause):
            call()
