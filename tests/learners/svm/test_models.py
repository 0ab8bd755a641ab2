"""Options and methods, against scikit-learn, SciPy and the definitions."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, SVR, OneClassSVM

import mlcompat as ml

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

source = np.random.default_rng(0)
X, NEW = source.normal(size=(120, 3)), source.normal(size=(20, 3))
Y = X[:, 0] - X[:, 1] ** 2 + 0.5 * source.normal(size=len(X))
LABELS, WEIGHTS = (Y > -0.5).astype(int), source.uniform(0.5, 2, len(X))
ONES = np.ones(len(X))
EXACT = {"DeltaGradientTolerance": 1e-9, "GapTolerance": 0}


def laplacian(U, V):
    return np.exp(-cdist(U, V, "cityblock"))


# Our options with a KernelScale of 2, and scikit-learn's for the same kernel on X / 2.
KERNELS = pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"KernelFunction": "linear"}, {"kernel": "linear"}),
        ({"KernelFunction": "rbf"}, {"gamma": 1}),
        ({"KernelFunction": "polynomial"}, {"kernel": "poly", "gamma": 1, "coef0": 1}),
        (
            {"KernelFunction": "polynomial", "PolynomialOrder": 2},
            {"kernel": "poly", "gamma": 1, "coef0": 1, "degree": 2},
        ),
        ({"KernelFunction": laplacian}, {"kernel": laplacian}),
    ],
)


def decisions(model, rows=NEW):
    if hasattr(model, "Epsilon"):
        return model.predict(rows)
    return model.predict(rows, nargout=2)[1][:, -1]


@KERNELS
def test_two_classes_with_weights_and_costs_agree_with_scikit_learn(ours, theirs):
    options = {"Weights": WEIGHTS, "Cost": [[0, 1], [3, 0]], "BoxConstraint": 2, "KernelScale": 2}
    Mdl = ml.fitcsvm(X, LABELS, **options, **ours, **EXACT)
    weights = WEIGHTS * (1 + 2 * LABELS)
    peer = SVC(C=2, tol=1e-9, **theirs).fit(X / 2, LABELS, weights / weights.mean())
    assert decisions(Mdl) == approx(peer.decision_function(NEW / 2), abs=2e-4)
    assert np.flatnonzero(Mdl.IsSupportVector).tolist() == sorted(peer.support_)
    assert np.array_equal(Mdl.SupportVectors, X[Mdl.IsSupportVector])
    assert np.array_equal(Mdl.SupportVectorLabels, 2 * LABELS[Mdl.IsSupportVector] - 1)
    assert np.asarray(Mdl.W) == approx(WEIGHTS / WEIGHTS.sum())


@KERNELS
def test_regression_agrees_with_scikit_learn(ours, theirs):
    options = {"Weights": WEIGHTS, "Epsilon": 0.3, "BoxConstraint": 2, "KernelScale": 2}
    Mdl = ml.fitrsvm(X, Y, **options, **ours, **EXACT)
    peer = SVR(C=2, epsilon=0.3, tol=1e-9, **theirs).fit(X / 2, Y, WEIGHTS / WEIGHTS.mean())
    assert decisions(Mdl) == approx(peer.predict(NEW / 2), abs=2e-4)
    assert Mdl.Alpha == approx(peer.dual_coef_[0], abs=2e-3)


@pytest.mark.parametrize("nu", [0.1, 0.5, 0.9])
def test_one_class_agrees_with_scikit_learn(nu):
    Mdl = ml.fitcsvm(X, ONES, Nu=nu, Solver="L1QP")
    peer = OneClassSVM(nu=nu, gamma=1, tol=1e-9).fit(X)
    assert decisions(Mdl) == approx(peer.decision_function(NEW), abs=1e-5)
    assert Mdl.Nu == nu and (Mdl.predict(100 * NEW) == 1).all()


def test_one_class_marks_the_given_share_as_outliers():
    assert np.sum(decisions(ml.fitcsvm(X, ONES, OutlierFraction=0.1), X) < 0) == 12
    everything = ml.fitcsvm(X, ONES, Nu=1)
    assert everything.IsSupportVector.all() and np.isfinite(decisions(everything)).all()


def test_isda_reaches_the_optimum_without_an_equality_constraint():
    Mdl, signs = ml.fitcsvm(X, LABELS, Solver="ISDA", KernelFunction="rbf"), 2 * LABELS - 1
    Q = np.outer(signs, signs) * (np.exp(-cdist(X, X, "sqeuclidean")) + 0.1)
    best = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1), 0 * ONES, jac=True, bounds=[(0, 1)] * len(X)
    )
    assert Mdl.ConvergenceInfo.ReasonForConvergence == "KKTViolation"
    assert decisions(Mdl, X) == approx(signs * (Q @ best.x), abs=5e-3)


@pytest.mark.parametrize("solver", ["ISDA", "SMO"])
@pytest.mark.parametrize("fit", ["fitcsvm", "fitrsvm"])
def test_outliers_lose_their_say(fit, solver):
    spoiled, y = X.copy(), X[:, 0].copy()
    spoiled[:3, 0] = -8 * np.sign(y[:3])
    y = y > 0 if fit == "fitcsvm" else y
    Mdl = getattr(ml, fit)(spoiled, y, OutlierFraction=0.05, Solver=solver, BoxConstraint=1)
    assert np.sum(Mdl.BoxConstraints == 0) == 6 and not Mdl.IsSupportVector[:3].any()
    assert Mdl.loss(X, y) < 0.05
    assert np.array_equal(Mdl.resume(10).BoxConstraints, Mdl.BoxConstraints)


@pytest.mark.parametrize("fit, y", [("fitcsvm", LABELS), ("fitcsvm", ONES), ("fitrsvm", Y)])
def test_a_resumed_fit_is_the_uninterrupted_one(fit, y):
    holes = np.where(X.max() == X, np.nan, X)
    options = {"KernelFunction": "rbf", "KernelScale": "auto", "Standardize": True}
    whole = getattr(ml, fit)(holes, y, **options)
    after = ml.rand()
    ml.rng(0)
    with pytest.warns(UserWarning, match="did not converge") as caught:
        part = getattr(ml, fit)(holes, y, IterationLimit=7, **options).resume(5)
    assert len(caught) == 2 and part.NumIterations == 12
    resumed = ml.resume(part, 10**5)
    assert resumed.NumIterations == whole.NumIterations and ml.rand() == after
    assert np.array_equal(resumed.Gradient, whole.Gradient) and resumed.Bias == whole.Bias
    assert len(whole.IsSupportVector) == len(whole.BoxConstraints) == len(X)


def test_history_goes_on_through_resume(capsys):
    with pytest.warns(UserWarning):
        part = ml.fitcsvm(X, LABELS, IterationLimit=20, Verbose=1, NumPrint=10)
    Mdl = part.resume(10**4, "NumPrint", 50)
    history = Mdl.ConvergenceInfo.History
    assert history.NumIterations[:3].tolist() == [0, 10, 50]
    assert history.Objective[-1] == Mdl.ConvergenceInfo.Objective
    assert capsys.readouterr().out.endswith("upon convergence due to DeltaGradient.\n")


def test_folds_at_their_limit_warn_once():
    with pytest.warns(UserWarning, match="IterationLimit of 3") as caught:
        ml.fitcsvm(X, LABELS, IterationLimit=3, KFold=5)
    assert len(caught) == 1


@pytest.mark.parametrize("fit, y", [(ml.fitcsvm, LABELS), (ml.fitcsvm, ONES), (ml.fitrsvm, Y)])
def test_any_start_leads_to_the_optimum_and_a_good_one_sooner(fit, y):
    cold, alpha = fit(X, y, **EXACT), np.zeros(len(X))
    alpha[cold.IsSupportVector] = cold.Alpha
    assert fit(X, y, Alpha=alpha, **EXACT).NumIterations < cold.NumIterations / 2
    lopsided = fit(X, y, Alpha=WEIGHTS / 2, **EXACT)
    assert decisions(lopsided) == approx(decisions(cold), abs=1e-6)


def test_an_infinite_box_gives_the_hard_margin():
    Mdl = ml.fitcsvm([[0, 0], [0, 1], [0.1, 0], [0.1, 1]], [0, 0, 1, 1], BoxConstraint=np.inf)
    assert [*Mdl.Beta, Mdl.Bias] == approx([20, 0, -1], abs=2e-3)


def test_the_cache_size_changes_no_bit():
    small, large = (ml.fitcsvm(X, LABELS, CacheSize=size) for size in (1e-3, "maximal"))
    assert np.array_equal(small.Alpha, large.Alpha) and large.CacheInfo.Size == "maximal"


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize("label", [0, 1])
def test_a_class_without_a_rival_is_always_predicted(kernel, label):
    options = {"ClassNames": [0, 1], "KernelFunction": kernel, "KernelScale": "auto"}
    with pytest.warns(UserWarning, match="always predicts"):
        Mdl = ml.fitcsvm(X, label * ONES, **options)
    assert (Mdl.predict(NEW) == label).all() and (decisions(Mdl) == 2 * label - 1).all()


def test_dummy_columns_are_not_standardized():
    T = pd.DataFrame({"a": 5 * X[:, 0], "kind": np.where(X[:, 1] > 0, "u", "v"), "y": LABELS})
    Mdl = ml.fitcsvm(T, "y", Standardize=True)
    assert Mdl.ExpandedPredictorNames == ["a", "kind == u", "kind == v"]
    assert Mdl.Mu == approx([T.a.mean(), 0, 0]) and Mdl.Sigma == approx([T.a.std(), 1, 1])


@pytest.mark.parametrize("fit, y", [(ml.fitcsvm, LABELS), (ml.fitrsvm, Y)])
def test_a_linear_model_needs_no_support_vectors(fit, y, tmp_path):
    Mdl = fit(X, y, KernelScale=2, Standardize=True)
    ml.save(tmp_path / "small.mat", small=ml.discardSupportVectors(Mdl.compact()))
    small = ml.load(tmp_path / "small.mat").small
    assert small.Alpha.size == small.SupportVectors.size == 0 and "Beta: [3×1" in repr(small)
    assert decisions(small) == approx((NEW - Mdl.Mu) / Mdl.Sigma / 2 @ Mdl.Beta + Mdl.Bias)


def test_the_defaults_and_the_loss_of_regression():
    iqr = np.diff(np.quantile(Y, [0.25, 0.75], method="hazen")).item()
    Mdl = ml.fitrsvm(X, Y[:, None], KernelFunction="gaussian")
    assert [Mdl.Epsilon, *Mdl.BoxConstraints[:1]] == approx([iqr / 13.49, iqr / 1.349])
    CVMdl, name = Mdl.crossval(KFold=3), "epsiloninsensitive"
    for loss, fitted in [
        (Mdl.resubLoss(LossFun=name), Mdl.predict(X)),
        (Mdl.compact().loss(X, Y, LossFun=name), Mdl.predict(X)),
        (CVMdl.kfoldLoss(LossFun=name), CVMdl.kfoldPredict()),
    ]:
        assert loss == approx(np.maximum(abs(Y - fitted[:, 0]) - Mdl.Epsilon, 0).mean())
    assert len({fold.Epsilon for fold in CVMdl.Trained}) == 3
    flat = ml.fitrsvm(X, 7 * ONES)
    assert flat.Epsilon == 0.1 and flat.predict(NEW) == approx(7)


def test_displays_follow_matlabs_order():
    def names(model):
        return " ".join(line.split(":")[0].strip() for line in repr(model).splitlines()[3:])

    classifier, regressor = ml.fitcsvm(X, LABELS, Standardize=True), ml.fitrsvm(X, Y)
    machine, solver = (
        "Alpha Bias KernelParameters",
        "BoxConstraints ConvergenceInfo IsSupportVector",
    )
    classes = "ClassNames ScoreTransform"
    assert names(classifier) == f"{classes} NumObservations {machine} Mu Sigma {solver} Solver"
    assert names(classifier.compact()).endswith("Sigma SupportVectors SupportVectorLabels")
    assert names(regressor) == f"ResponseTransform {machine} NumObservations {solver} Solver"
    assert names(regressor.compact()) == f"ResponseTransform {machine} SupportVectors"
    assert "BoxConstraints: [120×1 double]" in repr(classifier)


@pytest.mark.parametrize(
    ("cause", "call"),
    {
        "fitcecoc": lambda: ml.fitcsvm(X, np.arange(len(X)) % 3),
        "PolynomialOrder needs": lambda: ml.templateSVM(PolynomialOrder=2),
        "RemoveDuplicates": lambda: ml.fitrsvm(X, Y, RemoveDuplicates=True),
        "BoxConstraint must be 1": lambda: ml.fitcsvm(X, ONES, BoxConstraint=2),
        "Solver must be": lambda: ml.fitcsvm(X, ONES, Solver="ISDA"),
        "Cost must be above 0": lambda: ml.fitcsvm(X, LABELS, Cost=np.zeros((2, 2))),
        "Alpha cannot": lambda: ml.fitcsvm(X, LABELS, Alpha=0 * ONES, KFold=2),
        "Alpha must lie": lambda: ml.fitcsvm(X, LABELS, Alpha=2 * ONES),
        "Alpha must have": lambda: ml.fitcsvm(X, LABELS, Alpha=[0, 0]),
        "linear kernel": lambda: ml.fitcsvm(X, ONES).discardSupportVectors(),
        "numIter": lambda: ml.fitcsvm(X, LABELS).resume(0),
        "overflow": lambda: ml.fitcsvm(X, LABELS, KernelFunction="poly").predict(1e120 * NEW),
    }.items(),
)
def test_bad_input_is_named(cause, call):
    with pytest.raises(ValueError, match=cause):
        call()


def test_alpha_may_have_values_for_the_rows_that_are_dropped():
    weights, alpha = np.r_[0, ONES[1:]], np.linspace(0, 0.5, len(X))
    expected = ml.fitcsvm(X[1:], LABELS[1:], Alpha=alpha[1:]).Alpha
    for start in alpha, alpha[1:]:
        assert ml.fitcsvm(X, LABELS, Weights=weights, Alpha=start).Alpha == approx(expected)
    with pytest.raises(ml.DataError, match=r"Alpha .*\(120\); got 118"):
        ml.fitcsvm(X, LABELS, Weights=weights, Alpha=alpha[2:])


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (np.where(LABELS[:, None], X, [np.nan, 0, 0]), {}),
        (X, {"Prior": [0, 1]}),
        (X, {"Cost": [[0, 0], [1, 0]]}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*take no part in the fit")
def test_a_class_with_no_say_in_the_fit_is_named(rows, options):
    with pytest.warns(UserWarning, match="Class 'no' has no .* always predicts 'yes'"):
        model = ml.fitcsvm(rows, np.where(LABELS, "yes", "no"), **options)
    assert set(model.predict(NEW)) == {"yes"}


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({}, "raise the limit, or call resume"),
        ({"KFold": 2}, "raise the limit"),
        ({"KFold": 2, "BoxConstraint": np.inf}, "give a finite BoxConstraint, or raise the limit"),
    ],
)
def test_the_limit_warning_advises_only_what_can_be_done(options, advice):
    with pytest.warns(UserWarning, match=rf"optimum, {advice}\.$"):
        ml.fitcsvm(X, LABELS, Standardize=True, IterationLimit=2, **options)


def test_the_error_for_three_classes_lists_them():
    with pytest.raises(ml.DataError, match=r"give 3: .*0.*1.*2.*fitcecoc"):
        ml.fitcsvm(X, LABELS, ClassNames=[0, 1, 2])


def test_a_template_takes_its_type():
    assert str(ml.templateSVM("Type", "classification")) == str(ml.templateSVM())
    with pytest.raises(ml.NotSupportedError, match="regression"):
        ml.templateSVM("Type", "regression")


def test_nu_is_not_short_for_numprint_in_regression():
    with pytest.raises(ml.NotSupportedError, match="Nu"):
        ml.fitrsvm(X, Y, Nu=1)
