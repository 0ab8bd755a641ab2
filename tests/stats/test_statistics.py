import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats
from sklearn.metrics import confusion_matrix

import mlcompat as ml
from tests.helpers import printed

MATRICES = arrays(
    float, array_shapes(min_dims=2, max_dims=3, min_side=2), elements=st.integers(-4, 4)
)
METHODS = {"midpoint": "hazen", "inclusive": "linear", "exclusive": "weibull"}


def test_published_quantiles():
    A = ml.randn(1, 7)
    assert printed(ml.quantile(A, 0.3)) == "-0.7832"
    spread = ml.quantile(A, [0.025, 0.25, 0.5, 0.75, 0.975])
    assert printed(spread) == "-2.2588 -1.0892 0.3188 0.7810 1.8339"
    assert printed(ml.quantile(A, 4)) == "-1.4028 -0.2079 0.4720 0.9593"
    assert printed(ml.prctile(A, 42)) == "-0.1026"
    ml.rng(0)
    assert printed(ml.prctile(ml.randn(3, 5, 2), [40, 60], "all")) == "0.3307 0.7213"
    assert ml.quantile([2, 4, 6, 8, 10], [0.25, 0.5, 0.75]).tolist() == [3.5, 6, 8.5]


@given(MATRICES, st.integers(0, 1), st.sampled_from(list(METHODS)), st.floats(0, 1))
def test_quantile_agrees_with_numpy(A, axis, method, p):
    expected = np.moveaxis(np.quantile(A, [p, 1], axis, method=METHODS[method]), 0, axis)
    np.testing.assert_allclose(
        ml.quantile(A, [p, 1], axis + 1, Method=method), expected, atol=1e-12
    )


def test_quantile_of_nan_inf_and_nothing():
    A = [[1, np.nan, 1], [np.nan, np.nan, np.inf], [3, np.nan, np.inf]]
    np.testing.assert_array_equal(ml.quantile(A, 0.5), [2, np.nan, np.inf])
    assert np.isnan(ml.quantile([], 0.5))
    assert ml.quantile(np.ones((2, 3, 4)), [0.1, 0.2], [1, 2]).shape == (2, 1, 4)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_zscore(scale):
    X = ml.randn(9, 4)
    np.testing.assert_allclose(ml.zscore(scale * X), stats.zscore(X, ddof=1))
    np.testing.assert_allclose(ml.zscore(scale * X, 1, 2), stats.zscore(X, axis=1))
    assert ml.zscore([1, 2, 3]).tolist() == [-1, 0, 1]
    scores, mu, sigma = ml.zscore([0.1] * 3, nargout=3)
    assert (scores.tolist(), mu, sigma) == ([0, 0, 0], 0.1, 0)


@given(MATRICES, st.integers(2, 6))
def test_extremes_keep_the_order_of_ties(A, k):
    for function, sign in ((ml.maxk, -1), (ml.mink, 1)):
        for values in (A, A.ravel()):
            order = np.argsort(sign * values, 0, kind="stable")[:k]
            chosen, indices = function(values, k, nargout=2)
            assert np.array_equal(indices, order + 1)
            assert np.array_equal(chosen, np.take_along_axis(values, order, 0))


def test_descending_sort_and_nan():
    assert ml.maxk([0, 1, 0], 3, nargout=2)[1].tolist() == [2, 1, 3]
    assert ml.maxk([np.nan, 1, 2], 2).tolist() == [2, 1]


def test_grp2idx():
    assert ml.grp2idx([30, 10, 30]).tolist() == [2, 1, 2]
    assert ml.grp2idx([True, False], nargout=2)[1] == ["0", "1"]
    np.testing.assert_array_equal(ml.grp2idx(["z", np.nan, "a", ""]), [1, np.nan, 2, np.nan])
    assert ml.grp2idx(pd.Categorical(["a"], ["b", "a"])).tolist() == [2]


def test_confusionmat():
    known, predicted = ml.randi([2, 5], 60, 1), ml.randi(4, 60, 1)
    assert np.array_equal(ml.confusionmat(known, predicted), confusion_matrix(known, predicted))
    counts, order = ml.confusionmat(["z", "a", ""], ["b", "a", "z"], nargout=2)
    assert (counts.tolist(), order.tolist()) == ([[0, 0, 1], [0, 1, 0], [0, 0, 0]], ["z", "a", "b"])
    assert ml.confusionmat([1, 1], [1, 2], "Order", [2, 1]).tolist() == [[0, 0], [1, 1]]
    with pytest.raises(ml.DataError, match="text labels"):
        ml.confusionmat([1, 2], ["1", "2"])


@pytest.mark.parametrize("k", [0, 1, 7])
def test_extremes_of_long_columns_equal_a_full_stable_sort(k):
    A = ml.randi(40, 1500, 3).astype(float)
    A[::9, 0] = A[3:, 2] = np.nan
    for function, sign in ((ml.maxk, -1), (ml.mink, 1)):
        expected = np.argsort(sign * A, axis=0, kind="stable")[:k] + 1
        assert np.array_equal(function(A, k, nargout=2)[1].ravel(), expected.ravel())
