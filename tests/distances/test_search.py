"""knnsearch and pdist2, against MATLAB's pages as recalled, SciPy and a naive twin."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import mlcompat as ml
from tests.distances import naive

EXACT = ["euclidean", "cityblock", "chebychev", "cosine", "correlation", "spearman", "hamming"]


@pytest.fixture(scope="module")
def iris(table):
    return table("fisheriris", dtype=object).iloc[:, :4].to_numpy(float)


def gridded(rows, columns, seed=0):
    """Tenths, which tie often, and nearly tie where rounding differs."""
    return np.random.default_rng(seed).integers(0, 5, (rows, columns)) / 10


def assert_nearest(X, Y, k, name="euclidean", parameter=None, **options):
    found = ml.knnsearch(X, Y, K=k, Distance=name, nargout=2, **options)
    expected = naive.nearest(naive.distances(X, Y, name, parameter), k)
    for ours, theirs in zip(found, expected, strict=True):
        assert_array_equal(ours.reshape(theirs.shape), theirs)


def test_the_recalled_neighbours_of_a_new_flower(iris):
    rows = ml.knnsearch(iris[:, 2:], [5, 1.45], "k", 10)
    assert rows.tolist() == [[120, 53, 73, 134, 84, 77, 78, 51, 64, 87]]
    assert iris[rows[0] - 1, 2].tolist() == [5, 4.9, 4.9, 5.1, 5.1, 4.8, 5, 4.7, 4.7, 4.7]


def test_the_recalled_search_with_ties(iris):
    ml.rng(4)
    chosen = ml.randsample(150, 5) - 1
    X = np.delete(iris, chosen, axis=0)
    rows, distances = ml.knnsearch(X, iris[chosen], K=7, IncludeTies=True, nargout=2)
    assert [len(each) for each in rows] == [8, 7, 7, 7, 7]
    assert rows[0].tolist() == [91, 98, 67, 69, 71, 93, 88, 95]
    expected = [0.1414, 0.2646, 0.2828, 0.3, 0.3464, 0.3742, 0.3873, 0.3873]
    assert distances[0].round(4).tolist() == expected


def test_the_recalled_pairwise_distances():
    X, Y = ml.rand(3, 2), ml.rand(3, 2)
    expected = [[0.5387, 0.8018, 0.1538], [0.71, 0.5951, 0.3422], [0.8805, 0.4242, 1.205]]
    assert ml.pdist2(X, Y).round(4).tolist() == expected
    assert ml.pdist2(X, Y, "minkowski", 1)[0].round(4).tolist() == [0.5877, 1.0236, 0.2]


def test_distances_agree_with_scipy():
    source = np.random.default_rng(0)
    X, Y = source.normal(size=(37, 5)), source.normal(size=(11, 5))
    cases = [
        ("fasteuclidean", None, cdist(X, Y)),
        ("squaredeuclidean", None, cdist(X, Y, "sqeuclidean")),
        ("seuclidean", None, cdist(X, Y, "seuclidean", V=X.var(axis=0, ddof=1))),
        ("mahalanobis", None, cdist(X, Y, "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))),
        ("mahalanobis", np.cov(Y.T), cdist(X, Y, "mahalanobis", VI=np.linalg.inv(np.cov(Y.T)))),
        ("minkowski", 2.5, cdist(X, Y, "minkowski", p=2.5)),
        ("minkowski", np.inf, cdist(X, Y, "chebyshev")),
        (lambda x, Z: np.abs(Z - x).sum(axis=1), None, cdist(X, Y, "cityblock")),
        *((name, None, cdist(X, Y, name)) for name in ("cityblock", "cosine", "correlation")),
    ]
    for name, parameter, expected in cases:
        assert_allclose(ml.pdist2(X, Y, name, parameter), expected, rtol=1e-11)
    for name in ("hamming", "jaccard"):
        assert_allclose(ml.pdist2(X > -1, Y > 0, name), cdist(X > -1, Y > 0, name))


@pytest.mark.parametrize("name", [*EXACT, "jaccard"])
def test_ties_and_gaps_follow_the_naive_twin(name):
    X, Y = gridded(203, 9), gridded(35, 9, seed=1)
    X[5, 1] = Y[2, 0] = np.nan
    X[7] = Y[3] = 0
    for k in (1, 10, 40, 300):
        assert_nearest(X, Y, k, name)
    assert_nearest(X, Y[:2], 3, name)
    matrix = naive.distances(X, Y, name)
    rows = ml.knnsearch(X, Y, K=3, Distance=name, IncludeTies=True)
    for own, distances, order in zip(rows, matrix, naive.nearest(matrix, 203)[0], strict=True):
        assert_array_equal(own, order[: max(3, (distances <= distances[order[2] - 1]).sum())])


@pytest.mark.parametrize("name", ["euclidean", "chebychev"])
@pytest.mark.parametrize(("rows", "columns"), [(70, 1), (257, 2), (2100, 3), (4097, 5)])
def test_the_tree_finds_the_rows_of_an_exhaustive_search(name, rows, columns):
    X, Y = gridded(rows, columns), gridded(70, columns, seed=1)
    X[::2] += np.random.default_rng(2).random(X[::2].shape).round(2)
    X[3, 0] = Y[1, 0] = np.nan
    for k in (1, 12):
        assert_nearest(X, Y, k, name)


def test_distances_with_a_parameter_follow_the_naive_twin():
    X, Y, scale = 10 * gridded(300, 9), 10 * gridded(20, 9, seed=1), np.arange(1, 10) / 3
    assert_nearest(X, Y, 6, "seuclidean", scale, Scale=scale)
    for exponent in (0.5, 3):
        distances = ml.knnsearch(X, Y, K=6, Distance="minkowski", P=exponent, nargout=2)[1]
        expected = np.sort(naive.distances(X, Y, "minkowski", exponent))[:, :6]
        assert_allclose(distances, expected, rtol=1e-14)


@pytest.mark.parametrize("units", [1e-140, 1e-30, 1, 1e30, 1e120])
def test_single_precision_screening_loses_no_neighbour(units):
    source = np.random.default_rng(0)
    clusters = 1e4 * source.normal(size=(3, 40))
    X, Y = (clusters[np.arange(n) % 3] + gridded(n, 40, seed=n) for n in (1900, 20))
    Y[0] *= 1e22
    assert_nearest(units * X, units * Y, 7)
    assert_nearest(units * gridded(1900, 40), units * gridded(20, 40, seed=1), 7)


def test_smallest_and_largest_give_a_column_per_row_of_y():
    X, Y = gridded(30, 3), gridded(4, 3, seed=1)
    X[0, 0] = np.nan
    matrix = naive.distances(X, Y, "euclidean")
    for end, sign in (("Smallest", 1), ("Largest", -1)):
        for k in (5, 99):
            distances, rows = ml.pdist2(X, Y, "euclidean", end, k, nargout=2)
            expected_rows, expected = naive.nearest(sign * matrix, k)
            assert_array_equal(rows, expected_rows.T)
            assert_array_equal(distances, sign * expected.T)


def test_shapes_tables_and_constant_columns():
    assert ml.knnsearch([1, 5, 9], [8, 0]).tolist() == [3, 1]
    assert ml.knnsearch(np.empty((0, 2)), [[1, 2]]).shape == (1, 0)
    assert ml.pdist2([[1, 2]], np.empty((0, 2))).shape == (1, 0)
    T = pd.DataFrame({"a": [0, 9], "b": [9, 0]})
    assert ml.knnsearch(T, T[["b", "a"]]).tolist() == [1, 2]
    assert ml.knnsearch([[1, 0], [1, 5]], [1, 4], Distance="seuclidean").tolist() == [2]


def test_bad_input_is_named():
    X = gridded(9, 2)
    calls = {
        "same columns": lambda: ml.knnsearch(X, X.T),
        "Y holds inf": lambda: ml.pdist2(X, [1, np.inf]),
        "P goes only with": lambda: ml.knnsearch(X, X, P=3),
        "'kdtree' takes only": lambda: ml.knnsearch(X, X, Distance="cosine", NSMethod="kdtree"),
        "singular": lambda: ml.pdist2(X[:, [0, 0]], X, "mahalanobis"),
        "2-by-2": lambda: ml.pdist2(X, X, "mahalanobis", np.eye(3)),
        "symmetric": lambda: ml.pdist2(X, X, "mahalanobis", [[2, 1], [0, 2]]),
        "per column of X": lambda: ml.pdist2(X, X, "seuclidean", [1, 2, 3]),
        "takes no DistParameter": lambda: ml.pdist2(X, X, "cosine", 2),
        "second output": lambda: ml.pdist2(X, X, nargout=2),
        "per row of Z": lambda: ml.pdist2(X, X, lambda x, Z: 0),
        "GB of memory": lambda: ml.pdist2(np.zeros((10**6, 1)), np.zeros(10**6)),
        "one point or 2 points": lambda: ml.pdist2([0, 0], [3, 4]),
    }
    for cause, call in calls.items():
        with pytest.raises(ValueError, match=cause):
            call()
