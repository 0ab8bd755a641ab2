"""rocmetrics against MATLAB's figures, scikit-learn and a naive twin."""

import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mlcompat as ml
from tests.evaluation import naive

assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-12, atol=1e-12)

# GNU Octave's statistics project reports MATLAB's results for these.
Q = np.array([0.9, 0.7, 0.4, 0.3, 0.8, 0.2])
small = functools.partial(ml.rocmetrics, [1, 1, 1, 1, 0, 0], np.c_[1 - Q, Q], [0, 1])

SOURCE = np.random.default_rng(0)
NAMES = np.array(["c", "a", "b"])
CODES = SOURCE.integers(3, size=90)
SCORES = (SOURCE.normal(size=(90, 3)) + np.eye(3)[CODES]).round(1)
WEIGHTS = SOURCE.uniform(0.5, 2, 90)
large = functools.partial(ml.rocmetrics, NAMES[CODES], SCORES, NAMES)


def rows_of(rocObj, name):
    return rocObj.Metrics.query("ClassName == @name", local_dict={"name": name})


def test_matlabs_metrics():
    rocObj = small(AdditionalMetrics=["TruePositives", "fp", "ecost"])
    rows = rows_of(rocObj, 0)
    assert_close([rocObj.AUC, rocObj.auc()], 0.625)
    assert_close(rows.TruePositives, [0, 0.5, 0.5, 0.5, 0.5, 1, 1])
    assert_close(rows.FalsePositives, [0, 0, 0.5, 1, 1.5, 1.5, 2])
    assert_close(rows.ExpectedCost[[0, 4]], [2 / 27, 4 / 27])
    costly = small(Cost=[[0, 2], [1, 0]]).addMetrics("ExpectedCost")
    assert_close(costly.Metrics.ExpectedCost[[0, 4]], [4 / 27, 5 / 27])
    assert_close(small(Prior="uniform").addMetrics("tp").Metrics.TruePositives[6], 4 / 3)


def test_added_metrics_make_a_new_object_and_come_once():
    rocObj = small()
    extended = rocObj.addMetrics(["precision", "tpr", lambda C, *_: C[0, 0]]).addMetrics("ppv")
    first = ["ClassName", "Threshold", "FalsePositiveRate", "TruePositiveRate"]
    assert list(extended.Metrics) == [*first, "PositivePredictiveValue", "CustomMetric1"]
    del rocObj.Metrics["Threshold"]
    assert list(rocObj.Metrics) == first


def test_areas_against_scikit_learn():
    rocObj, truth = large(Weights=WEIGHTS), np.eye(3)[CODES]
    peer = functools.partial(roc_auc_score, truth, naive.adjusted(SCORES), sample_weight=WEIGHTS)
    assert_close(rocObj.AUC, peer(average=None))
    assert_close(rocObj.average("micro", nargout=4)[3], peer(average="micro"))


@pytest.mark.parametrize("flag", ["omitnan", "includenan"])
@pytest.mark.parametrize("kind", ["macro", "weighted"])
def test_curves_and_averages_with_ties_weights_and_nan(flag, kind):
    scores = SCORES.copy()
    scores[:7, 1] = np.nan
    rocObj = ml.rocmetrics(NAMES[CODES], scores, NAMES, Weights=WEIGHTS, NaNFlag=flag)
    kept = slice(7 if flag == "omitnan" else 0, None)
    leads, codes, weights = naive.adjusted(scores)[kept], CODES[kept], WEIGHTS[kept]

    def rates(k, thresholds):
        tp, fn, fp, tn = naive.counts(leads[:, k], codes == k, weights, thresholds)
        return fp / (fp + tn), tp / (tp + fn)

    for k, name in enumerate(NAMES):
        own = naive.thresholds(leads[:, k])
        assert_close(rows_of(rocObj, name).iloc[:, 1:].T, [own, *rates(k, own)])
    shared, prior = naive.thresholds(leads), np.bincount(codes, weights) / weights.sum()
    shares = prior if kind == "weighted" else None
    mean = np.average([rates(k, shared) for k in range(3)], axis=0, weights=shares)
    assert_close(rocObj.Prior, prior)
    assert_close(rocObj.average(kind, nargout=3), [*mean, shared])


def test_the_operating_point_is_that_of_the_highest_score():
    is_called, truth = naive.adjusted(SCORES) >= 0, np.eye(3, dtype=bool)[CODES]
    points = large().modelOperatingPoint()
    assert points.ClassName.tolist() == NAMES.tolist()
    assert_close(points.TruePositiveRate, is_called.mean(axis=0, where=truth))
    assert_close(points.FalsePositiveRate, is_called.mean(axis=0, where=~truth))


def test_a_vector_of_scores_is_used_as_it_is():
    rocObj = ml.rocmetrics(pd.Categorical(NAMES[CODES]), SCORES[:, [1]], "a")
    X, Y, T = ml.perfcurve(NAMES[CODES], SCORES[:, 1], "a", nargout=3)
    assert_close(rocObj.Metrics.iloc[:, 1:].T, [T, X, Y])
    assert rocObj.modelOperatingPoint().Threshold.item() == T[T >= 0.5].min()


def test_fixed_values_keep_the_nearest_points():
    assert_close(rows_of(small(FixedMetricValues=[-0.35, 0.75]), 1).Threshold, [0.8, -0.4])
    fixed = small(FixedMetric="FalsePositiveRate", FixedMetricValues=[0.1, 0.6])
    assert_close(rows_of(fixed, 1).iloc[:, 2:], [[0, 0.25], [0.5, 1]])


def test_infinite_scores_tie():
    scores = [[-np.inf, -np.inf], [0, -np.inf], [-np.inf, 0]]
    rocObj = ml.rocmetrics([1, 1, 2], scores, [1, 2])
    assert rows_of(rocObj, 1).Threshold.tolist() == [np.inf, np.inf, 0, -np.inf]


def test_a_class_without_rows_has_no_area():
    with pytest.warns(UserWarning, match="No row is of the classes .'b'."):
        rocObj = ml.rocmetrics(NAMES[CODES % 2], SCORES, NAMES)
    assert np.isnan(rocObj.AUC).tolist() == [False, False, True]
    assert 0 < rocObj.average("macro", nargout=4)[3] < 1


def test_models_are_scored():
    table = pd.DataFrame(SCORES, columns=list("xyz")).assign(label=NAMES[CODES])
    Mdl = ml.fitcnet(table, "label", IterationLimit=5)
    CVMdl, new = Mdl.crossval(KFold=2), table[:40]
    for arguments, labels, (_, scores) in [
        ((Mdl,), table.label, Mdl.resubPredict(nargout=2)),
        ((CVMdl,), table.label, CVMdl.kfoldPredict(nargout=2)),
        ((Mdl.compact(), new, "label"), new.label, Mdl.predict(new, nargout=2)),
        ((Mdl, new, new.label), new.label, Mdl.predict(new, nargout=2)),
        ((Mdl, new), new.label, Mdl.predict(new, nargout=2)),
    ]:
        expected = ml.rocmetrics(labels, scores, Mdl.ClassNames).addMetrics("accu").Metrics
        assert ml.rocmetrics(*arguments, "AdditionalMetrics", "accu").Metrics.equals(expected)
    with pytest.raises(ml.OptionError, match="got a CompactClassificationNeuralNetwork alone"):
        ml.rocmetrics(Mdl.compact())


def test_it_pickles_and_prints():
    rocObj = pickle.loads(pickle.dumps(small(AdditionalMetrics="npv")))
    assert " ".join(repr(rocObj).split()) == "rocmetrics Metrics: [14×5 table] AUC: [0.6250 0.6250]"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ml.rocmetrics(CODES, SCORES), "needs Labels, Scores and ClassNames"),
        (lambda: ml.rocmetrics(CODES, SCORES, [0, 1]), "a column for each"),
        (lambda: ml.rocmetrics(CODES, SCORES, [0, 1, 1]), "distinct"),
        (lambda: ml.rocmetrics(CODES, SCORES, [0, 1, 5]), "ClassNames lacks"),
        (lambda: ml.rocmetrics(CODES, SCORES[1:], [0, 1, 2]), "one value per row"),
        (lambda: ml.rocmetrics(CODES, SCORES[:, 0], 7), "two classes"),
        (lambda: large(Cost=np.ones((2, 2))), "Cost must be 3-by-3"),
        (lambda: large(NumBootstraps=10), "not supported"),
        (lambda: large().plot(ClassNames="z"), "ClassNames must be among"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
