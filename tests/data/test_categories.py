"""Categories that are neither numbers nor text act as their names would."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pytest

import mlcompat as ml

CODES = np.tile([2, 0, 1], 8)
X = CODES + np.linspace(0, 0.3, 24)
CATEGORIES = {
    "intervals": pd.cut([1], [-5, 2, 10, 30]).categories,
    "quantiles": pd.qcut(X, 3).categories,
    "dates": pd.date_range("2020-01-30", periods=3),
    "zoned": pd.date_range("2020-01-30", periods=3, tz="UTC"),
    "days": pd.Index([datetime.date(2020, 1, day) for day in (1, 2, 3)]),
    "durations": pd.to_timedelta([5, 30, 100], "min"),
    "months": pd.period_range("2020-11", periods=3, freq="M"),
    "pairs": pd.Index([(1, 2), (1, 3), (0, 9)], tupleize_cols=False),
    "mixed": pd.Index([1, 2, "more"]),
}


@pytest.fixture(params=CATEGORIES)
def labels(request):
    return pd.Categorical.from_codes(CODES, CATEGORIES[request.param], ordered=True)


def saved_and_loaded(model, folder):
    with warnings.catch_warnings(action="ignore"):  # Such categories are saved as text.
        ml.save(folder / "model.mat", model=model)
    return ml.load(folder / "model.mat").model


@pytest.mark.parametrize("fit", [ml.fsrnca, ml.fitrqlinear])
def test_as_a_predictor(fit, labels, tmp_path):
    table = pd.DataFrame({"band": labels, "x": X})
    named = table.assign(band=labels.rename_categories(str))
    model, twin = fit(table, X**2), fit(named, X**2)
    assert model.ExpandedPredictorNames == twin.ExpandedPredictorNames
    assert repr(model) == repr(twin)
    for each in (model, saved_and_loaded(model, tmp_path)):
        assert np.array_equal(each.predict(table[1:3]), twin.predict(named[1:3]))


def test_as_labels(labels, tmp_path):
    model = ml.fscnca(X, labels)
    assert model.ClassNames.tolist() == [str(each) for each in labels.categories]
    assert (model.predict(X) == labels).all() and "ClassNames" in repr(model)
    loaded = saved_and_loaded(model, tmp_path)
    assert loaded.loss(X, labels) == 0
    assert np.array_equal(ml.confusionmat(labels, loaded.predict(X)), 8 * np.eye(3))
    prior = {"ClassNames": labels.categories, "ClassProbs": [1, 1, 1]}
    if labels.categories.inferred_type != "mixed-integer" and type(labels[0]) is not tuple:
        assert ml.fscnca(X, labels, Prior=prior).loss(X, np.asarray(labels)) == 0


def test_as_strata_and_groups(labels):
    for partition in (ml.cvpartition, lambda g, **k: ml.cvpartition(24, GroupingVariables=g, **k)):
        ml.rng(0)
        ours = partition(pd.Series(labels), KFold=3)
        ml.rng(0)
        assert np.array_equal(ours.test("all"), partition(CODES, KFold=3).test("all"))
    numbers, _, levels = ml.grp2idx(labels, nargout=3)
    assert np.array_equal(numbers, CODES + 1) and pd.Series(levels)[2] == labels[0]


@pytest.mark.parametrize("dtype", ["m8[m]", "m8[ns]", "M8[D]"])
@pytest.mark.parametrize("wrap", [np.asarray, list, pd.Series])
def test_dates_and_durations_ascend_and_may_be_missing(dtype, wrap):
    values = np.array([100, 9, "NaT", 100], dtype)
    numbers, _, levels = ml.grp2idx(wrap(values), nargout=3)
    np.testing.assert_array_equal(numbers, [2, 1, np.nan, 2])
    assert np.array_equal(levels, values[[1, 0]])


def test_a_confusion_matrix_of_dates():
    days = np.array([1, 2, 3], "M8[D]")
    C, order = ml.confusionmat(days[[2, 1]], days[[0, 1]], nargout=2)
    assert np.array_equal(order, days) and C.tolist() == [[0, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert np.array_equal(
        ml.confusionmat(days[[2, 1]], days[[0, 1]], Order=days[::-1]), C[::-1, ::-1]
    )


def test_categories_that_read_the_same_are_refused():
    with pytest.raises(ml.DataError, match="differ when written as text"):
        ml.grp2idx(pd.Categorical([1, "1"]))
