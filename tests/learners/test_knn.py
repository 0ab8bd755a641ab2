"""fitcknn, against results that MATLAB saved, its pages as recalled, and a naive twin."""

import copy
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlcompat as ml
from tests.distances import naive


@pytest.fixture(scope="module")
def read(table):
    def read(name, columns, **options):
        T = table(name, dtype=object, **options)
        return T.iloc[:, :columns].to_numpy(float), T.iloc[:, columns].to_numpy(str)

    return read


@pytest.fixture(scope="module")
def iris(read):
    return read("fisheriris", 4)


def tied_data(rows=90, columns=3):
    source = np.random.default_rng(0)
    return source.integers(0, 4, (rows, columns)) / 10, source.integers(0, 3, rows)


def test_all_labels_and_the_loss_that_matlab_saved_for_the_weather(table, read):
    T, (X, y) = table("weather"), read("weather", 3)
    options = {"NumNeighbors": 10, "Distance": "cosine", "Standardize": True}
    labels, scores, losses = y.copy(), np.empty((1000, 3)), []
    for fold in range(1, 6):
        test = T.fold.to_numpy() == fold
        model = ml.fitcknn(X[~test], y[~test], **options)
        labels[test], scores[test] = model.predict(X[test], nargout=2)
        losses.append(model.loss(X[test], y[test]))
    assert labels.tolist() == T.knn_cosine.tolist()
    assert scores[113].tolist() == [0, 0.49999999999999994, 0.5000000000000001]
    assert_allclose(scores.sum(axis=0), [353.9, 505.4, 140.7])
    assert np.mean(losses) == pytest.approx(0.108265323907855, abs=1e-14)
    model = ml.fitcknn(X, y, **options)
    assert_allclose(model.Mu, [20.643, 49.903, 9.633], rtol=1e-12)
    expected = [11.788575890306742, 29.398943669609782, 5.956323428826609]
    assert_allclose(model.Sigma, expected, rtol=1e-12)


def test_the_recalled_losses_on_iris(iris):
    assert round(ml.fitcknn(*iris).crossval().kfoldLoss(), 4) == 0.0467
    model = ml.fitcknn(*iris, NumNeighbors=4)
    for k, folds in ((4, 10), (3, 5)):
        model.NumNeighbors = k
        ml.rng(10)
        assert round(model.resubLoss(), 4) == 0.04
        assert round(model.crossval(KFold=folds).kfoldLoss(), 4) == 0.0333
    cosine = ml.fitcknn(*iris, NumNeighbors=3, NSMethod="exhaustive", Distance="cosine")
    assert round(cosine.resubLoss(), 4) == 0.02
    model.NumNeighbors = 5
    assert (round(model.resubLoss(), 4), round(model.resubEdge(), 10)) == (0.0333, 0.9253333333)


def test_folds_keep_the_prior_of_the_whole_data(read):
    """The first figure is recalled. The others are ours, and differ under each fold's prior."""
    X, y = read("ionosphere", 34, header=None)
    partition = ml.cvpartition(351, KFold=5)
    for k, name, loss in ((1, "cheb", 0.1197), (2, "cheb", 0.114), (2, "euclidean", 0.1368)):
        model = ml.fitcknn(X, y, NumNeighbors=k, Distance=name, CVPartition=partition)
        assert round(model.kfoldLoss(), 4) == loss


@pytest.mark.parametrize(
    ("k", "name", "mistakes"),
    [
        *[(2, "chebychev", 6), (2, "cityblock", 9), (1, "hamming", 29), (74, "mahalanobis", 36)],
        *[(1, "euclidean", 6), (1, "cosine", 6), (13, "minkowski", 6), (30, "cosine", 4)],
        *[(1, "correlation", 11), (1, "seuclidean", 8), (1, "spearman", 50), (31, "spearman", 50)],
    ],
)
def test_the_recalled_search_log_on_iris(iris, k, name, mistakes):
    ml.rng(1)
    options = {"CVPartition": ml.cvpartition(iris[1], KFold=5), "Standardize": name == "minkowski"}
    model = ml.fitcknn(*iris, NumNeighbors=k, Distance=name, **options)
    assert model.kfoldLoss() == pytest.approx(mistakes / 150)


def test_the_results_that_octave_reports_from_matlab(iris):
    X, y = iris[0].copy(), iris[1]
    rows = np.r_[:80, 100:120]
    model = ml.fitcknn(X[rows], y[rows], Prior="uniform")
    assert_allclose(model.W[[0, 50, 80]], [1 / 150, 1 / 90, 1 / 60])
    X[[2, 16, 139], [1, 3, 0]] = np.nan
    model = ml.fitcknn(X, y, Standardize=True)
    mean = [5.8362416107382593, 3.0563758389261766, 3.758, 1.2046979865771823]
    deviation = [0.82627581654893234, 0.43717801242449683, 1.7652982332594667, 0.76196186774754338]
    assert_allclose([model.Mu, model.Sigma], [mean, deviation], rtol=1e-13)

    model = ml.fitcknn([1, 2, 50, 51], list("baab"), NumNeighbors=2)
    assert model.predict([0]) == "a"
    model.BreakTies = "nearest"
    assert model.predict([0]) == "b"
    for rule, scores in (("inverse", [1 / 3, 2 / 3]), ("squaredinverse", [0.2, 0.8])):
        model.DistanceWeight = rule
        assert_allclose(model.predict([0, 2], nargout=2)[1], [scores, [1, 0]])


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("rule", ["equal", "inverse", lambda d: np.exp(-d)])
def test_scores_have_the_bits_of_a_naive_vote(rule, ties):
    X, y = tied_data()
    weights, queries = 1 + np.arange(len(y)) % 3, X[:30] + 0.05
    model = ml.fitcknn(X, y, NumNeighbors=4, IncludeTies=ties, DistanceWeight=rule, Weights=weights)
    closeness = {"equal": np.ones_like, "inverse": np.reciprocal}.get(rule, rule)
    rows, distances = naive.nearest(naive.distances(X, queries, "euclidean"), len(X))
    for scores, own, far in zip(model.predict(queries, nargout=2)[1], rows, distances, strict=True):
        count, totals = (far <= far[3]).sum() if ties else 4, np.zeros(3)
        for row, weight in zip(own[:count] - 1, closeness(far), strict=False):
            totals[y[row]] += model.W[row] * weight
        assert_array_equal(scores, totals / naive.in_order(totals))


@pytest.mark.filterwarnings("ignore:.*missing value")
@pytest.mark.parametrize("split", [{"KFold": 5}, {"Leaveout": True}, {"Holdout": 0.3}], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"IncludeTies": True, "Weights": 1 + np.arange(150) % 7},
        {"Standardize": True, "Prior": [1, 2, 4]},
        {"Distance": "seuclidean", "DistanceWeight": "squaredinverse"},
        {"Distance": "mahalanobis", "Cov": [[2, 1], [1, 2]], "NumNeighbors": 500},
        {"Distance": lambda x, Z: np.abs(Z - x).max(axis=1)},
        {"CategoricalPredictors": "all"},
        {"CategoricalPredictors": "all", "Distance": "jaccard"},
    ],
)
def test_the_shortcut_has_the_bits_of_each_folds_own_model(options, split):
    X, y = tied_data(150, 2)
    X[4, 1], X[9, 0] = np.nan, 0.7
    CVMdl = ml.fitcknn(X, y, **{"NumNeighbors": 6} | options | split)
    scores = CVMdl.kfoldPredict(nargout=2)[1]
    for fold in range(min(CVMdl.KFold, 12)):
        test = CVMdl.Partition.test(fold + 1)
        assert_array_equal(scores[test], CVMdl.Trained[fold].predict(X[test], nargout=2)[1])


@pytest.mark.parametrize("columns", [3, 30])
def test_one_search_for_all_folds_skips_each_rows_own_fold(columns):
    X, y = tied_data(700, columns)
    CVMdl = ml.fitcknn(X, y, NumNeighbors=5, KFold=3)
    test = CVMdl.Partition.test(2)
    rows = naive.nearest(naive.distances(X[~test], X[test], "euclidean"), 5)[0] - 1
    votes = CVMdl.Trained[1].W[rows, None] * (y[~test][rows, None] == np.arange(3))
    expected = votes.sum(axis=1) / votes.sum(axis=(1, 2))[:, None]
    assert_allclose(CVMdl.kfoldPredict(nargout=2)[1][test], expected)


@pytest.mark.parametrize("standardize", [False, True])
def test_leave_one_out_stays_near_the_size_of_the_data(standardize):
    X, y = tied_data(500, 12)
    ml.fitcknn(X, y, Leaveout=True, Standardize=standardize)  # Compiling takes memory too.
    tracemalloc.start()
    try:
        ml.fitcknn(X, y, Leaveout=True, Standardize=standardize).kfoldLoss()
        assert tracemalloc.get_traced_memory()[1] < 15 * X.nbytes
    finally:
        tracemalloc.stop()


def test_random_ties_take_one_draw_per_tied_row():
    model = ml.fitcknn([1, 2, 50, 51, 90, 91, 95, 96], list("baabaabb"), NumNeighbors=2)
    model.BreakTies = "random"
    labels = model.predict([0, 90] * 8)
    ml.rng(0)
    assert labels[::2].tolist() == np.where(ml.rand(1, 8).ravel() > 0.5, "b", "a").tolist()
    assert set(labels[1::2]) == {"a"}


def test_assignments_are_checked_and_take_effect(iris):
    original = ml.fitcknn(*iris, Distance="minkowski", Exponent=3, NumNeighbors=999)
    assert (original.NumNeighbors, original.DistParameter, original.NSMethod) == (150, 3, "kdtree")
    model = copy.copy(original)
    model.Distance = "mink"
    assert (model.DistParameter, original.DistParameter) == (2, 3)
    with pytest.raises(ml.OptionError, match="kdtree"):
        model.Distance = "cosine"
    model = ml.fitcknn(*iris, NSMethod="exhaustive", NumNeighbors=5)
    with pytest.raises(ml.OptionError, match="takes no DistParameter"):
        model.DistParameter = 2
    plain = model.resubMargin()
    model.Distance = "mahalanobis"
    assert_allclose(model.DistParameter, np.cov(iris[0].T))
    with pytest.raises(ValueError, match="positive definite"):
        model.DistParameter = np.ones((4, 4))
    model.Distance = "seuclidean"
    assert (model.resubMargin() != plain).any()
    model.DistParameter = np.ones(4)
    assert_array_equal(model.resubMargin(), plain)


def test_categories_use_the_hamming_distance_and_do_not_mix_with_numbers():
    T = pd.DataFrame({"a": list("uuvv"), "b": list("pqrs"), "y": [1, 1, 2, 2]})
    model = ml.fitcknn(T, "y")
    assert (model.Distance, model.NSMethod) == ("hamming", "exhaustive")
    assert model.predict(pd.DataFrame({"a": ["v", "new"], "b": ["new", "q"]})).tolist() == [2, 1]
    with pytest.raises(ml.DataError, match="all numeric or all categorical"):
        ml.fitcknn(T.assign(c=0.5), "y")


def test_options_that_contradict_each_other_are_refused():
    with pytest.raises(ml.OptionError, match="Exponent goes only with"):
        ml.templateKNN(Exponent=3)
    with pytest.raises(ml.OptionError, match="Scale and Standardize"):
        ml.templateKNN(Distance="seuclidean", Scale=[1], Standardize=True)


def test_the_display_is_matlabs():
    lines = repr(ml.fitcknn(*tied_data(), NumNeighbors=5)).splitlines()
    assert [line.strip() for line in lines if line][-3:] == [
        "NumObservations: 90",
        "Distance: 'euclidean'",
        "NumNeighbors: 5",
    ]


def test_an_element_of_the_distance_parameter_may_be_assigned():
    model = ml.fitcknn([[0, 0], [1, 3]], ["a", "b"], Distance="seuclidean", Scale=[1, 1])
    assert model.predict([1, 0]).tolist() == ["a"]
    model.DistParameter[1] = 100
    assert model.predict([1, 0]).tolist() == ["b"]
