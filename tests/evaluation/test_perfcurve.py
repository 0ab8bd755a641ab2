"""perfcurve against MATLAB's figures, scikit-learn and a naive twin."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import mlcompat as ml
from tests.evaluation import naive

assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-12, atol=1e-12)

# GNU Octave's statistics project reports MATLAB's results for these.
LABELS = np.array([1, 1, 0, 1, 0, 1, 0, 0, 1, 0])
SCORES = np.array([0.95, 0.9, 0.85, 0.7, 0.7, 0.6, 0.55, 0.4, 0.35, 0.2])
curve = functools.partial(ml.perfcurve, LABELS, SCORES, 1)


def test_matlabs_curve():
    X, Y, T, AUC, OPTROCPT = curve(nargout=5)
    assert_close(X, [0, 0, 0, 0.2, 0.4, 0.4, 0.6, 0.8, 0.8, 1])
    assert_close(Y, [0, 0.2, 0.4, 0.4, 0.6, 0.8, 0.8, 0.8, 1, 1])
    assert_close(T, [0.95, 0.95, 0.9, 0.85, 0.7, 0.6, 0.55, 0.4, 0.35, 0.2])
    assert_close([AUC, *OPTROCPT], [0.7, 0, 0.4])


def test_matlabs_precision_and_accuracy():
    X, Y, _, AUC, OPTROCPT = curve("xcrit", "reca", "ycrit", "prec", nargout=5)
    assert_close(Y, [np.nan, 1, 1, 2 / 3, 0.6, 2 / 3, 4 / 7, 0.5, 5 / 9, 0.5])
    assert_close([AUC, *OPTROCPT], [np.trapezoid(Y[1:], X[1:]), np.nan, np.nan])
    accuracy = [0.5, 0.6, 0.7, 0.6, 0.6, 0.7, 0.6, 0.5, 0.6, 0.5]
    assert_close(curve(YCrit="accu", nargout=2)[1], accuracy)


def test_matlabs_chosen_points():
    X, _, T = curve(TVals=[np.inf, 0.8, 0.6, 0.4, 0.2], nargout=3)
    assert_close([T, X], [[0.95, 0.85, 0.6, 0.4, 0.2], [0, 0.2, 0.4, 0.8, 1]])
    X, _, T = curve(XVals=[0, 0.25, 0.5, 0.75, 1], nargout=3)
    assert_close([X, T], [[0, 0, 0.2, 0.4, 0.6, 1], [0.95, 0.9, 0.85, 0.6, 0.55, 0.2]])


def test_matlabs_area_for_a_logistic_regression_on_iris():
    iris = ml.prData("iris")
    X, is_virginica = iris.input.T[50:, :2], iris.output[50:] == 3
    model = LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000).fit(X, is_virginica)
    AUC = ml.perfcurve(is_virginica, model.predict_proba(X)[:, 1], True, nargout=4)[3]
    assert round(AUC, 4) == 0.7918


def test_given_values_are_reported_without_use_nearest():
    points = curve(TVals=[0.65, 2, 0], UseNearest="off", nargout=3)
    assert_close(points, [[0, 0.4, 1], [0, 0.6, 1], [2, 0.65, 0]])
    assert_close(curve(XVals=[0.5, 0.1], UseNearest="off", nargout=2), [[0.1, 0.5], [0.4, 0.8]])


def test_an_x_that_falls_has_the_same_area():
    assert_close(curve(XCrit="spec", nargout=4)[3], 0.7)
    assert_close(curve(XCrit="spec", XVals=[0.5, 0.9], nargout=2), [[1, 1, 0.6], [0, 0.4, 0.8]])


@pytest.mark.parametrize("rows", [50, 120_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_against_scikit_learn(rows, weighted):
    source = np.random.default_rng(rows)
    labels = source.integers(3, size=rows)
    scores = (source.normal(size=rows) + (labels == 2)).round(1 if rows < 100 else 4)
    weights = source.uniform(0.1, 2, rows) if weighted else None
    X, Y, T, AUC = ml.perfcurve(labels, scores, 2, Weights=weights, nargout=4)
    peer = metrics.roc_curve(labels == 2, scores, sample_weight=weights, drop_intermediate=False)
    assert_close([X, Y, [np.inf, *T[1:]]], peer)
    assert_close(AUC, metrics.roc_auc_score(labels == 2, scores, sample_weight=weights))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("nan", ["ignore", "addtofalse"])
def test_every_metric_with_ties_weights_infinity_and_nan(seed, nan):
    source = np.random.default_rng(seed)
    labels = source.integers(2, size=60)
    scores = source.choice([-np.inf, -1, -0.0, 0, 0.5, 2, np.inf, np.nan], 60)
    weights = source.integers(4, size=60) if seed % 2 else np.ones(60)
    prior, cost = np.array([0.3, 0.7]), np.array([[0.5, 3], [2, 0.25]])
    kept = (weights > 0) & ~(np.isnan(scores) & (nan == "ignore"))
    T = naive.thresholds(scores[kept])
    TP, FN, FP, TN = naive.counts(scores[kept], labels[kept] == 1, weights[kept], T)
    scale = prior * [FP[0] + TN[0], TP[0] + FN[0]]
    scale /= scale.sum()
    tp, fn, fp, tn = TP * scale[0], FN * scale[0], FP * scale[1], TN * scale[1]
    n = tp + fn + fp + tn
    with np.errstate(invalid="ignore"):
        expected = {"tp": tp, "fn": fn, "fp": fp, "tn": tn, "tp+fp": tp + fp, "accu": (tp + tn) / n}
        expected |= {"rpp": (tp + fp) / n, "rnp": (tn + fn) / n, "sens": TP / (TP + FN)}
        expected |= {"miss": FN / (TP + FN), "fall": FP / (FP + TN), "spec": TN / (FP + TN)}
        expected |= {"ppv": tp / (tp + fp), "npv": tn / (tn + fn)}
        expected |= {"f1score": 2 * tp / (2 * tp + fp + fn)}
    expected["ecost"] = (0.5 * tp + 3 * fn + 2 * fp + 0.25 * tn) / n
    expected[lambda C, scale, cost: C[0, 1] * scale[0] * cost[0, 1]] = 3 * fn
    options = {"Prior": prior, "Cost": cost, "ProcessNaN": nan, "nargout": 5}
    options["Weights"] = weights if seed % 2 else None
    for metric, values in expected.items():
        assert_close(ml.perfcurve(labels, scores, 1, YCrit=metric, **options)[1:3], [values, T])
    X, Y, _, _, best = ml.perfcurve(labels, scores, 1, **options)
    assert_close(expected["ecost"][(best[0] == X) & (best[1] == Y)], expected["ecost"].min())


def test_negative_classes():
    source = np.random.default_rng(0)
    labels, scores = source.choice(list("abcd"), 80), source.normal(size=80).round(1)
    options = {"NegClass": ["d", "b"], "YCrit": "fpr", "nargout": 7}
    _, Y, T, _, _, SUBY, names = ml.perfcurve(labels, scores, "a", **options)
    assert names == ["d", "b"]
    assert_close(T, naive.thresholds(scores[labels != "c"]))
    for values, negatives in ((Y, names), (SUBY[:, 0], ["d"]), (SUBY[:, 1], ["b"])):
        own = scores[np.isin(labels, negatives)]
        assert_close(values, [0, *((own >= t).mean() for t in T[1:])])


@pytest.mark.parametrize(
    ("labels", "posclass"),
    [
        (LABELS == 1, True),
        (LABELS == 1, 1),
        (LABELS[:, None], "1"),
        (np.where(LABELS, "yes", "no").tolist(), ["yes"]),
        (pd.Series(np.where(LABELS, "yes", "no"), dtype="category"), "yes"),
    ],
)
def test_labels_of_any_type(labels, posclass):
    assert_close(ml.perfcurve(labels, SCORES[:, None], posclass, nargout=3), curve(nargout=3))


def test_a_missing_label_is_dropped():
    assert_close(ml.perfcurve([*LABELS, np.nan], [*SCORES, 9], 1, nargout=3), curve(nargout=3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ml.perfcurve(LABELS, np.c_[SCORES, SCORES], 1), "positive class's column"),
        (lambda: ml.perfcurve([LABELS] * 2, [SCORES] * 2, 1), "confidence bounds"),
        (lambda: ml.perfcurve(LABELS, SCORES, 2), "posclass must be among"),
        (lambda: ml.perfcurve(LABELS * 0, SCORES, 0), "two classes"),
        (lambda: ml.perfcurve(LABELS, SCORES * np.nan, 1), "other than NaN"),
        (lambda: curve(NBoot=100), "NBoot=100 is not supported"),
        (lambda: curve(XCrit="prec"), "XCrit must only rise"),
        (lambda: curve(TVals=1, XVals=1), "exclude each other"),
        (lambda: curve(NegClass=1), "NegClass must"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_repeated_point_without_precision_leaves_the_area_defined():
    call = [0, 1, 1, 0], [0.9, 0.8, 0.6, 0.1], 1, "XCrit", "tp+fp", "YCrit", "prec", "XVals"
    with_zero, without = (ml.perfcurve(*call, at, nargout=4)[3] for at in ([0, 1, 2], [1, 2]))
    assert with_zero == without == 0.5
