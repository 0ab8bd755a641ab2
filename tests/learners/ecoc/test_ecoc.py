"""fitcecoc beside the loop written out."""

import copy
import functools
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.optimize import nnls

import mlcompat as ml
from tests.learners.ecoc import naive
from tests.learners.ecoc.naive import blobs

assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-11)
LEARNERS = [
    ("SVM", {}),
    ("SVM", {"Standardize": True, "KernelScale": "auto"}),
    ("SVM", {"KernelFunction": "gaussian", "KernelScale": 2}),
    ("SVM", {"KernelFunction": "polynomial", "PolynomialOrder": 2}),
    ("SVM", {"KernelFunction": "gaussian", "KernelScale": "auto"}),
    ("SVM", {"KernelFunction": "gaussian", "Standardize": True}),
    ("KNN", {"NumNeighbors": 3, "Standardize": True}),
    ("Discriminant", {}),
    ("NaiveBayes", {}),
]
FITS = {"SVM": "fitcsvm", "KNN": "fitcknn", "Discriminant": "fitcdiscr", "NaiveBayes": "fitcnb"}


def positive_scores(learners, X):
    return np.column_stack([each.predict(X, nargout=2)[1][:, 1] for each in learners])


@pytest.mark.parametrize("method, options", LEARNERS)
@pytest.mark.parametrize("coding", ["onevsone", "onevsall", "ternarycomplete"])
def test_the_learners_and_the_stream_are_those_of_the_loop(method, options, coding):
    X, y = blobs(4)
    template = getattr(ml, f"template{method}")(**options)
    Mdl = ml.fitcecoc(
        X, y, Learners=template, Coding=coding, Weights=1 + np.arange(60) % 3, Prior=[1, 2, 3, 4]
    )
    after, M = ml.rand(), Mdl.CodingMatrix
    ml.rng(0)
    fit = functools.partial(getattr(ml, FITS[method]), **options)
    scores = positive_scores(naive.binary_learners(fit, X, y, M, Mdl.W), X)
    assert ml.rand() == after
    label, NegLoss, PBScore = Mdl.predict(X, nargout=3)
    assert_close(PBScore, scores)
    assert Mdl.BinaryLoss == ("hinge" if method == "SVM" else "quadratic")
    assert_close(NegLoss, naive.negated_losses(M, scores, Mdl.BinaryLoss))
    assert_array_equal(label, NegLoss.argmax(axis=1))
    assert_array_equal(Mdl.BinaryY, M[y])
    assert_close(Mdl.LearnerWeights, Mdl.W @ abs(M[y]))


@pytest.mark.filterwarnings("ignore:A class has fewer", "ignore:Classes are perfectly")
@pytest.mark.parametrize("scale", [1, "auto"])
def test_folds_with_posteriors_draw_as_the_loop_does(scale, threads):
    threads(3)
    X, y = blobs(3, spread=1)
    t = ml.templateSVM(KernelScale=scale)
    with ThreadPoolExecutor(2) as executor, ml.parpool(executor):
        CVMdl = ml.fitcecoc(X, y, Learners=t, FitPosterior=True, KFold=2)
    after, outputs = ml.rand(), CVMdl.kfoldPredict(nargout=4)

    def fit(*data, **options):
        return ml.fitcsvm(*data, KernelScale=scale, **options).fitPosterior()

    ml.rng(0)
    partition = ml.cvpartition(y, KFold=2)
    for fold, model in enumerate(CVMdl.Trained, 1):
        train, test = partition.training(fold), partition.test(fold)
        W = 1 / 3 / np.bincount(y[train])[y[train]]
        learners = naive.binary_learners(fit, X[train], y[train], CVMdl.CodingMatrix, W)
        np.testing.assert_allclose(outputs[2][test], positive_scores(learners, X[test]), atol=2e-3)
        for pooled, own in zip(outputs, model.predict(X[test], nargout=4), strict=True):
            assert_array_equal(pooled[test], own)
    assert ml.rand() == after


def test_cost_reaches_the_learners_but_not_the_label():
    X, y = blobs(3, spread=1)
    cost = np.array([[0, 1, 8], [2, 0, 3], [5, 4, 0]])
    Mdl = ml.fitcecoc(X, y, Cost=cost, Prior=[3, 1, 2], Coding="ternarycomplete")
    loop = naive.binary_learners(ml.fitcsvm, X, y, Mdl.CodingMatrix, Mdl.W, Mdl.Prior, cost)
    for ours, theirs in zip(Mdl.BinaryLearners, loop, strict=True):
        assert_close(ours.Cost, theirs.Cost)
        np.testing.assert_allclose(ours.Beta, theirs.Beta, atol=5e-3)
    label, NegLoss = Mdl.resubPredict(nargout=2)
    assert_array_equal(label, NegLoss.argmax(axis=1))
    assert_close(Mdl.resubLoss(LossFun="classifcost"), Mdl.W @ cost[y, label])


@pytest.mark.parametrize("loss", naive.LOSSES)
@pytest.mark.parametrize("decoding", ["lossweighted", "lossbased"])
def test_each_binary_loss_and_decoding_in_every_method(loss, decoding):
    X, y = blobs(4, each=70)
    Mdl, options = ml.fitcecoc(X, y), {"BinaryLoss": loss, "Decoding": decoding}
    label, NegLoss, PBScore = Mdl.predict(X, **options, nargout=3)
    assert_close(NegLoss, naive.negated_losses(Mdl.CodingMatrix, PBScore, loss, decoding))
    is_true = y[:, None] == np.arange(4)
    margins = NegLoss[is_true] - np.where(is_true, -np.inf, NegLoss).max(axis=1)
    assert_close(Mdl.margin(X, y, **options), margins)
    assert_close(Mdl.resubEdge(**options), margins.mean())
    assert_close(ml.loss(Mdl, X, y, **options), np.mean(label != y))
    CVMdl = Mdl.crossval(KFold=2)
    label, NegLoss, PBScore = CVMdl.kfoldPredict(**options, nargout=3)
    assert_close(NegLoss, naive.negated_losses(Mdl.CodingMatrix, PBScore, loss, decoding))
    assert_close(CVMdl.kfoldLoss(**options), np.mean(label != y))


@pytest.mark.parametrize("learner", ["svm", "knn"])
def test_an_assigned_binary_loss_takes_effect_and_reaches_the_folds(learner):
    X, y = blobs(3)
    Mdl = ml.fitcecoc(X, y, Learners=learner)
    twin, partition = copy.copy(Mdl), ml.cvpartition(y, KFold=3)
    twin.BinaryLoss = "Exp"
    assert twin.compact().BinaryLoss == "exponential" != Mdl.BinaryLoss
    assert_array_equal(twin.resubMargin(), Mdl.resubMargin(BinaryLoss="exponential"))
    CVMdl = Mdl.crossval(CVPartition=partition)
    expected = CVMdl.kfoldMargin(BinaryLoss="exponential")
    assert_array_equal(twin.crossval(CVPartition=partition).kfoldMargin(), expected)
    CVMdl.BinaryLoss = "exponential"
    assert_array_equal(CVMdl.kfoldMargin(), expected)
    with pytest.raises(ml.OptionError, match="BinaryLoss"):
        twin.BinaryLoss = "nonsense"
    with pytest.raises(AttributeError, match="copy"):
        Mdl.BinaryLearners[0].ScoreTransform = "logit"


def test_mixed_learners_vote_by_their_labels():
    X, y = blobs(3)
    Mdl = ml.fitcecoc(X, y, Learners=["svm", ml.templateDiscriminant(), "naivebayes"])
    votes = np.column_stack([each.predict(X) for each in Mdl.BinaryLearners])
    assert Mdl.BinaryLoss == "hamming"
    expected = naive.negated_losses(Mdl.CodingMatrix, votes, "hamming")
    assert_close(Mdl.predict(X, nargout=2)[1], expected)


@pytest.mark.parametrize("coding", ["onevsone", "onevsall", "ordinal", "sparserandom"])
def test_posteriors_equal_their_naive_twins(coding):
    X, y = blobs(5, spread=0.8)
    design = ml.designecoc(5, coding, NumTrials=5)
    Mdl = ml.fitcecoc(X, y, Learners="discriminant", Coding=design, Prior=[1, 2, 3, 2, 1])
    _, _, chances, by_kl = Mdl.predict(X[:6], nargout=4)
    by_qp = Mdl.predict(X[:6], PosteriorMethod="qp", nargout=4)[3]
    ml.rng(1)
    restarted = Mdl.predict(X[:6], NumKLInitializations=2, nargout=4)[3]
    ml.rng(1)
    starts = ml.rand(60, 1).reshape(6, 2, 5)
    for row, r in enumerate(chances):
        assert_close(by_kl[row], naive.kl_posterior(design, r, Mdl.LearnerWeights), atol=1e-8)
        expected = naive.kl_posterior(design, r, Mdl.LearnerWeights, starts[row])
        assert_close(restarted[row], expected, atol=1e-8)
        # A heavy equation for the sum stands in for the constraint.
        equations = np.vstack([naive.qp_equations(design, r), np.full(5, 1e5)])
        assert_close(by_qp[row], nnls(equations, 1e5 * np.eye(len(r) + 1)[-1])[0], atol=1e-7)


@pytest.mark.parametrize("method", ["kl", "qp"])
def test_a_class_without_rows_gives_one_warning_and_is_never_predicted(method):
    X, y = blobs(3, spread=1)
    options = {"Learners": "discriminant", "ClassNames": [7, 0, 1, 2]}
    with pytest.warns(UserWarning, match="3 of the 6 columns") as caught:
        Mdl = ml.fitcecoc(X, y, **options)
    with pytest.warns(UserWarning, match="3 of the 6 columns") as caught_in_folds:
        ml.fitcecoc(X, y, KFold=3, **options).kfoldPredict(nargout=3)
    assert len(caught) == len(caught_in_folds) == 1
    assert Mdl.BinaryLearners[:3] == (None, None, None)
    X[0, 0] = np.nan
    label, NegLoss, PBScore, Posterior = Mdl.predict(X, PosteriorMethod=method, nargout=4)
    plain = ml.fitcecoc(Mdl.X, y, Learners="discriminant")
    expected = plain.predict(X, PosteriorMethod=method, nargout=4)
    assert_array_equal(label, expected[0])
    assert_close(NegLoss[:, 1:], expected[1])
    assert_close(Posterior[:, 1:], expected[3], atol=1e-3)
    assert np.isnan(PBScore[:, :3]).all() and np.isnan(Posterior[0]).all()
    assert 7 not in Mdl.predict(X, Decoding="lossbased")


@pytest.mark.parametrize("learner, fit", [("svm", "fitcsvm"), ("naivebayes", "fitcnb")])
def test_each_learner_knows_only_its_own_levels(learner, fit, tmp_path):
    X, y = blobs(3)
    kinds = np.where((y == 2) & (X[:, 0] > X[y == 2, 0].mean()), "a", np.resize(["u", "v"], 45))
    T = pd.DataFrame(X, columns=["p", "q", "r"]).assign(kind=kinds)
    Mdl = ml.fitcecoc(T, y, Learners=learner)
    loop = list(naive.binary_learners(getattr(ml, fit), T, y, Mdl.CodingMatrix, Mdl.W))
    ml.save(tmp_path / "model.mat", Mdl=Mdl)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        expected = positive_scores(loop, T)
    for model in Mdl, ml.load(tmp_path / "model.mat").Mdl:
        assert_close(model.predict(T, nargout=3)[2], expected)


def test_naive_bayes_makes_its_own_predictors_categorical():
    X, y = blobs(3)
    t = ml.templateNaiveBayes(DistributionNames="mvmn")
    Mdl = ml.fitcecoc(X > 0, y, Learners=t)
    fit = functools.partial(ml.fitcnb, DistributionNames="mvmn")
    loop = naive.binary_learners(fit, X > 0, y, Mdl.CodingMatrix, Mdl.W)
    assert_close(Mdl.resubPredict(nargout=3)[2], positive_scores(loop, X > 0))


def test_only_linear_learners_lose_their_support_vectors():
    X, y = blobs(3)
    assert not ml.fitcecoc(X, y).BinaryLearners[0].Alpha.size
    gaussian = ml.templateSVM(KernelFunction="gaussian")
    Mdl = ml.fitcecoc(X, y, Learners=[ml.templateSVM(SaveSupportVectors=True), gaussian, "knn"])
    lean = Mdl.discardSupportVectors()
    assert Mdl.BinaryLearners[0].Alpha.size and not lean.BinaryLearners[0].Alpha.size
    assert_array_equal(lean.predict(X, nargout=3)[2], Mdl.predict(X, nargout=3)[2])
    with pytest.raises(ml.OptionError, match="linear"):
        ml.fitcecoc(X, y, Learners=gaussian).discardSupportVectors()


def test_verbose_prints_a_line_for_each_learner(capsys):
    X, y = blobs(3)
    Mdl = ml.fitcecoc(X.T, y, Verbose=1, Coding="ordinal", ObservationsIn="columns")
    assert capsys.readouterr().out.splitlines() == [
        "Training binary learner 1 (SVM) out of 2 with 15 negative and 30 positive observations.",
        "Training binary learner 2 (SVM) out of 2 with 30 negative and 15 positive observations.",
    ]
    assert Mdl.X.shape == X.shape


def test_each_fold_draws_its_own_random_coding():
    CVMdl = ml.fitcecoc(*blobs(7, each=6), Coding="denserandom", KFold=2)
    first, second = (model.CodingMatrix for model in CVMdl.Trained)
    assert not np.array_equal(first, second) and CVMdl.CodingMatrix.size == CVMdl.BinaryY.size == 0
    assert CVMdl.kfoldLoss() < 0.7


def test_classes_that_cost_nothing_to_confuse_still_get_a_learner():
    X, y = blobs(3)
    Mdl = ml.fitcecoc(X, y, Cost=[[0, 0, 1], [0, 0, 1], [1, 1, 0]])
    assert_array_equal(Mdl.predict(X), ml.fitcecoc(X, y).predict(X))


def test_a_learners_failure_names_the_users_classes():
    X, y = blobs(3)
    X[y == 2, 0] = np.nan
    with pytest.raises(ml.DataError, match=r"learner 2, whose class -1 stands for \['c'\]"):
        ml.fitcecoc(X, np.array(["a", "b", "c"])[y], Learners="naivebayes")


def test_bad_calls_are_named():
    X, y = blobs(3)
    Mdl = ml.fitcecoc(X, y)
    calls = {
        "Learners='linear' is not supported": lambda: ml.fitcecoc(X, y, Learners="linear"),
        "NumBins": lambda: ml.fitcecoc(X, y, NumBins=10),
        "3 columns; got 2": lambda: ml.fitcecoc(X, y, Learners=["svm", "knn"]),
        "FitPosterior=True": lambda: Mdl.predict(X, nargout=4),
        "nargout": lambda: Mdl.predict(X, nargout=5),
        "LossFun": lambda: Mdl.resubLoss(LossFun="hinge"),
        "each of the 3 classes": lambda: Mdl.predict(X, BinaryLoss=lambda M, s: 1),
        r"f\(M, s\)": lambda: Mdl.predict(X, BinaryLoss=lambda M: 1),
    }
    for cause, call in calls.items():
        with pytest.raises(ml.OptionError, match=cause):
            call()


@pytest.mark.parametrize(
    "damage",
    [
        {"CodingMatrix": np.ones((4, 3))},
        {"LearnerWeights": np.ones(2)},
        {"BinaryLearners": (None,)},
        {"BinaryLearners": (1, 2, 3)},
    ],
)
def test_damaged_fields_never_reach_a_kernel(damage):
    X, y = blobs(3)
    with pytest.raises(ml.DataError, match="The model's"):
        ml.fitcecoc(X, y)._replace(**damage).predict(X)


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_100_classes_need_no_memory_for_all_binary_scores():
    X, y = blobs(100, each=40, spread=8)
    partition = ml.cvpartition(CustomPartition=np.arange(len(y)) >= 1000)
    CVMdl = ml.fitcecoc(X, y, CVPartition=partition)
    Mdl, all_scores = CVMdl.Trained[0], 8 * 3000 * 4950
    in_blocks = Mdl.predict(X, nargout=2)[1]
    assert_array_equal(in_blocks[-5:], Mdl.predict(X[-5:], nargout=2)[1])
    for call in lambda: Mdl.predict(X), CVMdl.kfoldPredict, lambda: CVMdl.kfoldLoss("Dec", "lossb"):
        assert peak_memory(call) < all_scores / 2


@pytest.mark.parametrize("coding", ["onevsone", "denserandom"])
def test_leave_one_out_of_knn_keeps_no_rows_per_fold(coding):
    X, y = blobs(3, each=50)
    ml.fitcecoc(X, y, Learners="knn", KFold=2)  # Compiling takes memory too.
    design = functools.partial(ml.fitcecoc, X, y, Learners="knn", Coding=coding, Leaveout=True)
    tracemalloc.start()
    try:
        CVMdl = design()
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert kept < 16 * len(y) ** 2
    assert_array_equal(CVMdl.Trained[3].predict(X[3]), CVMdl.kfoldPredict()[3])


LINE, THIRDS = np.arange(9.0), np.repeat([1, 2, 3], 3)


def test_crossval_takes_parallel_options():
    model, losses = ml.fitcecoc(LINE, THIRDS), []
    for options in (), ("Options", ml.statset("UseParallel", True)):
        ml.rng(1)
        losses.append(ml.crossval(model, "KFold", 3, *options).kfoldMargin())
    assert_array_equal(*losses)


def test_posteriors_of_one_row_per_class_point_to_that_class():
    model = ml.fitcecoc([0, 4, 8], [1, 2, 3], FitPosterior=True)
    label, *_, posterior = model.resubPredict(nargout=4)
    assert label.tolist() == (posterior.argmax(axis=1) + 1).tolist() == [1, 2, 3]


def test_a_loss_of_zero_prints_without_a_sign():
    negated = ml.fitcecoc(LINE, THIRDS).predict(0, nargout=2)[1]
    assert str(negated[0, 0]) == "0.0"


def test_a_binary_loss_that_trips_over_nan_is_an_error():
    with pytest.raises(ml.OptionError, match="nanmedian"):
        ml.fitcecoc(LINE, THIRDS).resubLoss(BinaryLoss=lambda M, s: np.median(1 - M * s, axis=1))


def test_ecoc_is_no_binary_learner():
    with pytest.raises(ml.OptionError, match="binary learners"):
        ml.fitcecoc(LINE, THIRDS, Learners=ml.templateECOC())
