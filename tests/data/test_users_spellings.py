"""Rows, labels and priors as scripts and pandas spell them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml

CODES = np.repeat([2, 0, 1], [12, 10, 8])
X = np.random.default_rng(0).normal(size=(30, 3)) + CODES[:, None] * [1, -2, 0]
TEXTS = np.array(["a", "b", "c"])[CODES]
PREDICTORS = pd.DataFrame(X, columns=["u", "v", "w"])
TABLE = PREDICTORS.assign(flag=X[:, 2] > 0, Y=TEXTS)


def test_a_row_of_a_table_is_matched_by_name():
    model, row = ml.fitcnb(TABLE, "Y"), TABLE.iloc[4][::-1]
    assert_array_equal(model.predict(row, nargout=2)[1], model.predict(TABLE[4:5], nargout=2)[1])
    assert model.margin(row) == model.margin(row, "Y") == model.margin(TABLE)[4]
    row = PREDICTORS.iloc[4][::-1]
    assert ml.knnsearch(PREDICTORS, row).tolist() == [5]
    assert ml.classify(row, PREDICTORS, TEXTS).tolist() == ["c"]


def test_a_column_is_never_taken_for_a_row():
    table = pd.DataFrame(X[:, :1])
    assert_array_equal(ml.fitcknn(table, TEXTS).predict(table[0]), TEXTS)


@pytest.mark.parametrize("y", [TEXTS, CODES])
@pytest.mark.parametrize("data", [X, PREDICTORS])
def test_one_row_may_have_a_bare_label(data, y):
    model = ml.fitcdiscr(data, y)
    assert_allclose(model.margin(data[3:4], y[3]), model.margin(data, y)[3])
    assert_allclose(model.mahal(data[3:4], ClassLabels=y[3]), model.mahal(data, ClassLabels=y)[3])


def test_a_response_that_is_also_a_predictor_is_pointed_out():
    with pytest.warns(UserWarning, match="also the table's column 'Y'"):
        ml.fitcnb(TABLE, TABLE.Y)


def test_classes_may_be_named_by_their_spelling():
    model = ml.fitcnb(X, pd.Categorical(CODES), ClassNames=pd.Categorical(["2", "0"]))
    assert model.ClassNames.tolist() == [2, 0]
    assert ml.fitcnb(X, CODES.astype(str), ClassNames=[1, 0]).ClassNames.tolist() == ["1", "0"]
    prior = {"ClassNames": ["true", "false"], "ClassProbs": [3, 1]}
    assert ml.fitcnb(X, CODES > 0, Prior=prior).Prior.tolist() == [0.25, 0.75]
    expected = ml.perfcurve(CODES == 2, X[:, 0], True, nargout=4)[3]
    assert ml.perfcurve(CODES == 2, X[:, 0], "true", nargout=4)[3] == expected
    assert ml.perfcurve(CODES.astype(str), X[:, 0], 2, nargout=4)[3] == expected


@pytest.mark.parametrize("y", [TEXTS, CODES, pd.Categorical(TEXTS)])
def test_a_labelled_prior_is_matched_by_name(y):
    counts = pd.Series(y).value_counts()
    assert_allclose(ml.fitcknn(X, y, Prior=counts).Prior, np.array([10, 8, 12]) / 30)
    assert ml.fitcknn(X, y, Prior=pd.Series([2, 1, 1])).Prior.tolist() == [0.5, 0.25, 0.25]


def test_labelled_costs_and_scores_are_matched_by_name():
    names = ["a", "b", "c"]
    cost = pd.DataFrame([[0, 1, 2], [3, 0, 4], [5, 6, 0]], names, names)
    assert_array_equal(ml.fitcknn(X, TEXTS, Cost=cost.iloc[[2, 0, 1], ::-1]).Cost, cost)
    scores = pd.DataFrame(X, columns=names).iloc[:, ::-1]
    assert_array_equal(ml.rocmetrics(TEXTS, scores, names).AUC, ml.rocmetrics(TEXTS, X, names).AUC)


def test_a_prior_that_is_ambiguous_or_overflows_is_refused():
    with pytest.raises(ValueError, match="distinct"):
        ml.fitcknn(X, TEXTS, Prior={"ClassNames": list("abca"), "ClassProbs": [1, 2, 3, 4]})
    with pytest.raises(ValueError, match="Prior holds 1e"):
        ml.fitcknn(X, TEXTS, Prior=[1e308] * 3)
