import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml
from tests.learners.discriminant.naive import TYPES, NaiveDiscriminant, clouds


@pytest.mark.parametrize("kind", TYPES[:4])
@pytest.mark.parametrize("prior", [[], "empirical", [1, 2, 5]])
def test_agrees_with_fitcdiscr(kind, prior):
    X, y = clouds(100)
    labels, err, posterior, logp, coeff = ml.classify(X[:20] + 1, X, y, kind, prior, nargout=5)
    model = ml.fitcdiscr(X, y, DiscrimType=kind, Prior=prior or "uniform")
    expected, scores = model.predict(X[:20] + 1, nargout=2)
    assert_array_equal(labels, expected)
    assert_allclose(posterior, scores)
    assert_allclose(logp, model.logp(X[:20] + 1))
    assert_allclose(err, model.resubLoss())
    assert_allclose(coeff[0][1].const, model.Coeffs[0][1].Const)
    assert_allclose(coeff[0][1].linear, model.Coeffs[0][1].Linear)
    assert (coeff[0][1].type, coeff[0][1].name1, coeff[0][1].name2) == (kind, 0, 1)


def test_mahalanobis_takes_the_nearest_mean_whatever_the_prior():
    X, y = clouds()
    distances = NaiveDiscriminant(X, y, np.ones(len(y)), "quadratic").mahal(X)
    labels, err, posterior, logp, coeff = ml.classify(X, X, y, "mahal", [0, 0, 1], nargout=5)
    assert_array_equal(labels, distances.argmin(axis=1))
    assert_allclose(err, np.mean(labels[y == 2] != 2))
    assert posterior.size == logp.size == 0
    pair = coeff[0][1]
    values = pair.const + X @ pair.linear + (X @ pair.quadratic * X).sum(axis=1)
    assert_allclose(values, (distances[:, 1] - distances[:, 0]) / 2)


def test_groups_are_in_order_of_appearance_and_a_tie_goes_to_the_first():
    training, group = [9, 7, 3, 1, 100, 50], np.array(["z", "z", "a", "a", "", "a"])[:, None]
    labels, _, posterior = ml.classify([5, 2], training[:5], group[:5], nargout=3)
    assert labels.tolist() == [["z"], ["a"]] and posterior[1, 1] > 0.99
    prior = {"group": ["a", "z"], "prob": [3, 1]}
    assert_allclose(
        ml.classify(5, training[:5], group[:5], [], prior, nargout=3)[2], [[0.25, 0.75]]
    )


def test_tables_are_matched_by_name_and_rows_with_nan_are_ignored():
    X, y = clouds()
    T, group = (
        pd.DataFrame(X.copy(), columns=list("abcd")),
        pd.Categorical.from_codes(y, list("zyx")),
    )
    T.iloc[0, 0] = np.nan
    labels = ml.classify(T[list("dcba")][1:], T, group)
    assert_array_equal(labels.codes, ml.classify(X[1:], X[1:], y[1:]))


@pytest.mark.parametrize("kind", [*TYPES[:4], "mahalanobis"])
def test_a_singular_covariance_is_an_error(kind):
    X, y = clouds()
    X[:, 2] = 1 if kind.startswith("diag") else X[:, 0]
    with pytest.raises(ml.DataError, match="singular in training: column 'x3'"):
        ml.classify(X, X, y, kind)


@pytest.mark.parametrize("kind", TYPES[:4])
def test_an_unused_category_keeps_its_column_as_in_grp2idx(kind):
    X, y = clouds()
    group = pd.Categorical.from_codes(y + 1, ["unused", "z", "y", "x"])
    posterior = ml.classify(X, X, group, kind, [1, 1, 2, 3], nargout=5)[2]
    assert_allclose(posterior[:, 1:], ml.classify(X, X, y, kind, [1, 2, 3], nargout=3)[2])
    assert not posterior[:, 0].any()


def test_bad_input_is_named():
    X, y = clouds()
    for cause, arguments in {
        "sample must have the 4 columns": (X[:, :3], X, y),
        "group must have one value per row of training": (X, X, y[1:]),
        "type must be": (X, X, y, "pseudoLinear"),
        "fields group and prob": (X, X, y, "linear", {"prob": [1, 1, 1]}),
        "one value per class": (X, X, y, "linear", [1, 1]),
    }.items():
        with pytest.raises(ValueError, match=cause):
            ml.classify(*arguments)
