import copy
import functools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import mlcompat as ml
from tests.learners.discriminant.naive import TYPES, NaiveDiscriminant, clouds, posteriors

assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-10)
FORMS = [{"DiscrimType": kind} for kind in TYPES] + [{"Gamma": 0.3}, {"Gamma": 0.2, "Delta": 0.2}]


def with_dependent_column(X):
    return np.column_stack([X, X[:, 0] - 2 * X[:, 1]])


def assert_equals_twin(X, y, new, options):
    weights = 1.0 + np.arange(len(y)) % 4
    model = ml.fitcdiscr(X, y, Weights=weights, **options)
    twin = NaiveDiscriminant(X, y, weights, **options)
    assert_close(model.Mu, twin.means)
    assert_close(model.XCentered, X - twin.means[y])
    assert_close(posteriors(model, new), twin.posteriors(new))
    assert_close(model.mahal(new), twin.mahal(new))
    assert_close(model.logp(new), twin.logp(new))
    assert_close(model.LogDetSigma, twin.log_determinants)
    sigmas = [np.diag(each)[None] if model.Gamma == 1 else each for each in twin.sigmas]
    is_linear = model.DiscrimType.lower().endswith("linear")
    assert_close(np.atleast_2d(model.Sigma), sigmas[0] if is_linear else np.stack(sigmas, axis=2))


@pytest.mark.parametrize("options", FORMS, ids=str)
@pytest.mark.parametrize("shape", [(40, 1), (90, 4), (300, 8), (700, 21)])
def test_equals_the_naive_twin(options, shape):
    X, y = clouds(*shape)
    assert_equals_twin(X, y, X[:37] + 0.3, options)


@pytest.mark.parametrize("options", FORMS[2:], ids=str)
@pytest.mark.parametrize("shape", [(90, 4), (24, 50)])
def test_equals_the_naive_twin_where_the_covariance_is_singular(options, shape):
    X, y = clouds(*shape)
    X = with_dependent_column(X)
    assert_equals_twin(X, y, X + 0.1, options)


def test_equals_scikit_learn_but_for_its_divisors():
    X, y = clouds(300, 6)
    linear = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    model = ml.fitcdiscr(X, y)
    assert_close(model.Sigma * 297 / 300, linear.covariance_)
    assert_close(model.Coeffs[0][2].Linear * 300 / 297, linear.coef_[0] - linear.coef_[2])
    assert (model.predict(X) == linear.predict(X)).all()
    quadratic = QuadraticDiscriminantAnalysis().fit(X, y)
    assert (
        np.mean(ml.fitcdiscr(X, y, "DiscrimType", "quad").predict(X) == quadratic.predict(X)) > 0.99
    )


@pytest.mark.parametrize("options", FORMS, ids=str)
def test_coefficients_give_the_log_odds(options):
    X, y = clouds()
    model = ml.fitcdiscr(X, np.array(["a", "b", "c"])[y], Prior=[1, 2, 4], **options)
    pair, scores = model.Coeffs[2][0], posteriors(model, X)
    quadratic = pair.get("Quadratic", np.zeros(4))
    quadratic = np.diag(quadratic) if quadratic.ndim == 1 else quadratic
    odds = pair.Const + X @ pair.Linear + (X @ quadratic * X).sum(axis=1)
    assert_close(odds, np.log(scores[:, 2] / scores[:, 0]))
    assert (pair.Class1, pair.Class2, pair.DiscrimType) == ("c", "a", model.DiscrimType)
    assert model.Coeffs[1][1].Linear.size == 0


def test_coefficients_are_off_when_asked_and_in_folds():
    X, y = clouds()
    assert ml.fitcdiscr(X, y, FillCoeffs="off").Coeffs.size == 0
    assert ml.fitcdiscr(X, y, KFold=2).Trained[0].Coeffs.size == 0
    assert ml.fitcdiscr(X, y, KFold=2, FillCoeffs="on").Trained[0].Coeffs.shape == (3, 3)


@pytest.mark.parametrize("options", FORMS, ids=str)
@pytest.mark.parametrize("layout", ["plain", "dependent", "wide"])
def test_units_and_offsets_change_no_posterior(options, layout):
    X, y = clouds(30, 40) if layout == "wide" else clouds()
    if layout != "plain" and options == {"DiscrimType": "quadratic"}:
        options = {"Gamma": 1e-3}
    X = with_dependent_column(X) if layout == "dependent" else X
    moved = X * np.resize([1e-8, 100, 1e9, 1], X.shape[1]) + np.resize([0, 1.7e9, 0, 0], X.shape[1])
    partition = ml.cvpartition(y, KFold=3)
    expected, actual = (ml.fitcdiscr(each, y, **options) for each in (X, moved))
    assert_close(posteriors(actual, moved), posteriors(expected, X), atol=1e-6)
    folds = [
        m.crossval(CVPartition=partition).kfoldPredict(nargout=2)[1] for m in (actual, expected)
    ]
    assert_close(*folds, atol=1e-6)


def test_a_dependent_column_changes_no_linear_posterior():
    X, y = clouds()
    wider = with_dependent_column(X)
    assert_close(posteriors(ml.fitcdiscr(wider, y), wider), posteriors(ml.fitcdiscr(X, y), X))


@pytest.mark.parametrize("kind", TYPES[2:])
def test_a_constant_column_is_ignored(kind):
    X, y = clouds()
    wider = np.column_stack([np.where(np.arange(90) % 2, 0.3, 0.1 + 0.2), X, np.full(90, 0.1)])
    expected = posteriors(ml.fitcdiscr(X, y, DiscrimType=kind), X)
    assert_close(posteriors(ml.fitcdiscr(wider, y, DiscrimType=kind), wider), expected)


@pytest.mark.parametrize("split", [{}, {"KFold": 3}])
def test_a_singular_covariance_names_the_class_and_the_column(split):
    X, y = clouds()
    T = pd.DataFrame(X, columns=list("abcd")).assign(y=np.array(["u", "v", "w"])[y])
    with pytest.raises(ml.DataError, match=r"pooled.*'b' has zero variance.*pseudoLinear"):
        ml.fitcdiscr(T.assign(b=0.1 * y), "y", **split)
    with pytest.raises(ml.DataError, match=r"class 'v' is singular.*'c' has zero variance"):
        ml.fitcdiscr(T.assign(c=T.c.where(y != 1, 7.7)), "y", DiscrimType="quadratic", **split)
    with pytest.raises(ml.DataError, match=r"class 'w' is singular.*'c' is a linear combination"):
        ml.fitcdiscr(T.assign(c=T.c.where(y != 2, T.a + T.b)), "y", "Discrim", "quad", **split)


def test_categories_and_contradictions_are_refused():
    X, y = clouds()
    with pytest.raises(ml.DataError, match="'x2' is categorical"):
        ml.fitcdiscr(X.round(), y, CategoricalPredictors=2)
    with pytest.raises(ml.NotSupportedError, match="cvshrink"):
        ml.fitcdiscr(X, y).cvshrink(NumGamma=5)
    for name in "Gamma", "Delta":
        with pytest.raises(ml.OptionError, match=f"{name} must be 0"):
            ml.templateDiscriminant("DiscrimType", "quadratic", name, 0.5)


@pytest.mark.parametrize(
    ("start", "name", "value", "kind", "gamma"),
    [
        ({}, "Gamma", 1, "diagLinear", 1),
        ({"Gamma": 0.5}, "DiscrimType", "diaglinear", "diagLinear", 1),
        ({"Gamma": 0.5}, "DiscrimType", "linear", "linear", 0.5),
        ({"Gamma": 0.5}, "DiscrimType", "pseudoLinear", "pseudoLinear", 0),
        ({"Gamma": 1}, "DiscrimType", "linear", "linear", 0),
        ({"DiscrimType": "diagLinear"}, "Gamma", 0.25, "linear", 0.25),
        ({"DiscrimType": "pseudoLinear"}, "Gamma", 0.25, "linear", 0.25),
        ({"DiscrimType": "diagQuadratic"}, "Gamma", [], "quadratic", 0),
        ({"DiscrimType": "quadratic"}, "Gamma", 1, "diagQuadratic", 1),
    ],
)
def test_an_assignment_acts_as_an_option(start, name, value, kind, gamma):
    X, y = clouds()
    original = ml.fitcdiscr(X, y, **start)
    expected, before = ml.fitcdiscr(X, y, DiscrimType=kind, Gamma=gamma), posteriors(original, X)
    for model in original.compact(), copy.copy(original):
        setattr(model, name, value)
        assert (model.DiscrimType, model.Gamma) == (kind, gamma)
        assert (posteriors(model, X) == posteriors(expected, X)).all()
    assert model.crossval(Leaveout=True).kfoldEdge() == expected.crossval(Leaveout=True).kfoldEdge()
    assert (posteriors(original, X) == before).all()


def test_a_refused_assignment_leaves_the_model_as_it_was():
    X, y = clouds()
    model = ml.fitcdiscr(with_dependent_column(X), y, DiscrimType="pseudoQuadratic")
    refusals = [
        ("DiscrimType", "quadratic"),
        ("DiscrimType", "linear"),
        ("Gamma", 0.5),
        ("Delta", 1),
    ]
    for name, value in refusals:
        with pytest.raises(ValueError, match=name):
            setattr(model, name, value)
    assert model.DiscrimType == model.ModelParameters.DiscrimType == "pseudoQuadratic"


@pytest.mark.parametrize("kind", TYPES)
def test_a_class_without_rows_and_a_row_with_nan(kind):
    X, y = clouds()
    model = ml.fitcdiscr(X, y, ClassNames=[7, 0, 1, 2], DiscrimType=kind)
    expected = ml.fitcdiscr(X, y, DiscrimType=kind)
    X[0, 1] = np.nan
    scores = posteriors(model, X)
    assert np.isnan([*scores[0], *model.Mu[0], model.logp(X)[0]]).all() and not scores[1:, 0].any()
    assert_close(scores[:, 1:], posteriors(expected, X))
    assert_close(model.mahal(X, ClassLabels=y), expected.mahal(X)[np.arange(90), y])
    assert_close(model.Coeffs[1][2].Const, expected.Coeffs[0][1].Const)


def awkward_folds(case):
    X, y = clouds(24, 30) if case == "wide" else clouds(48 if case == "leave one out" else 400, 3)
    folds, weights = 1 + np.arange(len(y)) % 4, 1.0 + np.arange(len(y)) % 3
    if case == "leave one out":
        folds = np.arange(1, len(y) + 1)
    elif case == "lacks a class":
        folds[y == 1] = 2
    elif case == "gaps":
        X[::23, 1] = np.nan
    elif case == "outlier":
        X[5, 0] = 1e9
    elif case == "heavy row":
        weights[5] = 1e7
    elif case == "constant in training":
        X[folds != 3, 2] = 0.1
    elif case == "dependent in training":
        X[folds != 3, 2] = X[folds != 3, 0]
    return X, y, weights, ml.cvpartition(CustomPartition=folds)


@pytest.mark.parametrize("kind", TYPES[2:])
@pytest.mark.parametrize(
    "case",
    [
        *("leave one out", "lacks a class", "gaps", "outlier", "heavy row", "wide"),
        *("constant in training", "dependent in training"),
    ],
)
def test_folds_equal_the_loop_written_out(case, kind):
    X, y, weights, partition = awkward_folds(case)
    folds = ml.fitcdiscr(X, y, DiscrimType=kind, Weights=weights, CVPartition=partition)
    scores = folds.kfoldPredict(nargout=2)[1]
    shared = {"DiscrimType": kind, "ClassNames": folds.ClassNames, "Prior": folds.Prior}
    for fold in range(1, folds.KFold + 1):
        train, test = partition.training(fold), partition.test(fold)
        model = ml.fitcdiscr(X[train], y[train], Weights=weights[train], **shared)
        assert_close(scores[test], posteriors(model, X[test]), rtol=1e-7)


@pytest.mark.parametrize("kind", ["linear", "quadratic"])
def test_bits_do_not_depend_on_the_thread_count_where_work_is_shared(kind, threads):
    X, y = clouds(30000, 25)
    partition, results = ml.cvpartition(y, KFold=5), set()
    for count in (1, 3):
        threads(count)
        model = ml.fitcdiscr(X, y, DiscrimType=kind)
        folds = model.crossval(CVPartition=partition).kfoldPredict(nargout=2)[1]
        results.add(posteriors(model, X).tobytes() + folds.tobytes())
    assert len(results) == 1
    assert_close(model.mahal(X), NaiveDiscriminant(X, y, np.ones(len(y)), kind).mahal(X))


@pytest.mark.parametrize("kind", ["linear", "diagLinear", "pseudoQuadratic"])
def test_wide_data_needs_no_matrix_of_all_pairs_of_columns(kind):
    X, y = np.random.default_rng(0).normal(size=(40, 4000)), np.arange(40) % 2
    ml.fitcdiscr(X[:, :50], y, DiscrimType=kind, KFold=2)
    tracemalloc.start()
    try:
        model = ml.fitcdiscr(X, y, DiscrimType=kind)
        assert "Coeffs" in repr(model) and 0 <= model.crossval(KFold=3).kfoldLoss() <= 1
        assert tracemalloc.get_traced_memory()[1] < 15 * X.nbytes
    finally:
        tracemalloc.stop()


def test_damaged_fields_reach_no_kernel():
    X, y = clouds()
    model = ml.fitcdiscr(X, y).compact()
    (covariance,) = model._covariances
    for damage in {"Mu": model.Mu[:, :2]}, {"_covariances": [covariance | {"whitener": np.eye(9)}]}:
        with pytest.raises(ml.DataError, match="do not fit"):
            model._replace(**damage).predict(X)
