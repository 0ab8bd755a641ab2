"""The growing engine against its naive twin, MATLAB's trees, and extreme inputs."""

import numpy as np
import pytest

import mlcompat as ml
from mlcompat.core.errors import SizeError
from mlcompat.engines.trees.columns import rank_columns
from mlcompat.engines.trees.growth import grow
from mlcompat.engines.trees.settings import Settings
from tests.engines.trees.naive_growth import Twin


def grown(X, y, categorical=None, **settings):
    weights = np.full(len(y), 1 / len(y))
    return grow(rank_columns(X, categorical), None, y, weights, Settings(**settings))


def random_case(seed):
    source = np.random.default_rng(seed)

    def pick(*choices):
        return choices[source.integers(len(choices))]

    count, width, classes = pick(2, 12, 40, 130), pick(1, 3, 5, 24), pick(0, 0, 0, 2, 2, 3, 4, 9)
    X = source.normal(size=(count, width))
    y = X[:, 0] + source.normal(size=count)
    y = np.abs(2 * y).astype(int) % classes if classes else pick(y, y.round(), y.round(1) + 300)
    X = pick(X, X.round(), X.round(1))
    categorical = source.random(width) < pick(0, 0, 0.4)
    X[:, categorical] = 3 * source.integers(5, size=(count, categorical.sum()))
    X[source.random(X.shape) < pick(0, 0, 0.05, 0.4)] = np.nan
    rows = pick(None, source.integers(count, size=count + 3))
    y = y if rows is None else y[rows]
    weights = pick(np.ones(len(y)), np.ones(len(y)), source.random(len(y)) ** pick(1, 4))
    costly = weights * (y + 1) if classes and pick(0, 0, 1) else None
    settings = Settings(
        classes,
        pick("gdi", "gdi", "deviance", "twoing"),
        max_splits=pick(0, 1, 6, 999, 999, 999, 999),
        min_leaf=pick(1, 1, 3),
        min_parent=pick(2, 2, 10),
        tolerance=pick(1e-6, 0.02),
        sampled=2 if width > 9 else pick(0, 0, 1, 2),
        surrogates=pick(0, 0, 1, 10),
    )
    return X, categorical, rows, y, weights / weights.sum(), settings, costly


@pytest.mark.parametrize("seeds", np.arange(400).reshape(4, -1).tolist(), ids=range(4))
def test_trees_and_draws_equal_the_naive_twins_to_the_bit(seeds):
    for seed in seeds:
        X, categorical, rows, *rest = random_case(seed)
        ml.rng(seed)
        expected, stops = Twin(X if rows is None else X[rows], categorical, *rest).grow()
        next_draw = ml.rand()
        ml.rng(seed)
        result = grow(rank_columns(X, categorical), rows, *rest)
        for name, ours, theirs in zip(expected._fields, result.tree, expected, strict=True):
            slack = 1e-11 if name == "association" else 0
            np.testing.assert_allclose(ours, theirs, 0, slack, err_msg=f"{name}, seed {seed}")
            assert ours.dtype == theirs.dtype and ours.flags.c_contiguous
        assert result.stops.tolist() == stops.tolist()
        assert ml.rand() == next_draw


def test_columns_are_ordered_by_value_and_row_however_close_the_values():
    source = np.random.default_rng(0)
    odd = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 5e-324, -5e-324, 1.0]
    close = 1 + source.integers(50, size=500) * 2.0**-52
    X = np.column_stack([source.choice(odd, 500), close, -close, source.normal(size=500)])
    columns = rank_columns(X)
    assert np.array_equal(columns.order, np.argsort(X.T, kind="stable"))
    for x, ranks in zip(X.T, columns.ranks, strict=True):
        assert np.array_equal(ranks, np.where(np.isnan(x), 500, np.searchsorted(np.unique(x), x)))


def test_the_iris_tree_is_matlabs(table):
    iris = table("fisheriris")
    X, y = iris.iloc[:, :4].to_numpy(), iris.iloc[:, 4].factorize()[0]
    tree = grown(X, y, classes=3).tree
    assert tree.size.tolist() == [150, 50, 100, 54, 46, 48, 6, 3, 43, 47, 1]  # Before merging.
    assert tree.cut[:3] == pytest.approx([2.45, 1.75, 4.95])
    deviance = grown(X, y, classes=3, criterion="deviance").tree
    assert deviance.risk[0] == pytest.approx(0.792481250360578, abs=1e-15)


@pytest.mark.parametrize("settings", [{}, {"sampled": 4}, {"classes": 3, "surrogates": 2}])
def test_the_bits_do_not_depend_on_the_threads(threads, settings):
    source = np.random.default_rng(0)
    X = source.integers(200, size=(12000, 30)).astype(float)
    y = (X[:, 0] // 50 + source.integers(2, size=len(X))) % 3
    trees = []
    for count in (1, 3):
        threads(count)
        ml.rng(0)
        trees.append(grown(X, y, np.arange(30) == 1, min_parent=200, **settings).tree)
    for one, other in zip(*trees, strict=True):
        np.testing.assert_array_equal(one, other)


def test_a_tree_may_be_ten_thousand_levels_deep():
    x = np.arange(10001)
    tree, stops = grown(x[:, None], x % 2, classes=2, min_parent=2)
    assert np.array_equal(tree.size[tree.is_branch], np.arange(10001, 1, -1))
    assert np.array_equal(tree.values[stops, 1], x % 2)


@pytest.mark.parametrize("search", ["auto", "pca", "ovabyclass", "pullleft"])
def test_each_search_finds_the_pattern_in_a_thousand_levels(search):
    source = np.random.default_rng(0)
    class_of, x = source.choice(3, 1000, p=[0.6, 0.3, 0.1]), np.arange(5000) % 1000
    tree, stops = grown(x[:, None], class_of[x], [True], classes=3, category_search=search)
    assert len(tree.size) == 5 and len(tree.levels) == 1000 + np.count_nonzero(class_of)
    assert np.array_equal(tree.values[stops].argmax(axis=1), class_of[x])


def test_the_principal_component_search_agrees_with_an_eigensolver():
    source = np.random.default_rng(1)
    x, y = source.integers(30, size=900), source.integers(5, size=900)
    counts = np.histogram2d(x, y, (30, 5))[0]
    shares = counts / counts.sum(axis=1, keepdims=True)
    axis = np.linalg.eigh(np.cov(shares.T, aweights=counts.sum(axis=1)))[1][:, -1]
    expected = grown((shares @ axis)[x, None], y, classes=5, max_splits=1).tree
    tree = grown(x[:, None], y, [True], classes=5, max_splits=1, category_search="pca").tree
    assert tree.gain == pytest.approx(expected.gain)


def test_trying_every_subset_of_too_many_levels_is_refused():
    x = np.arange(90)
    with pytest.raises(SizeError, match="Predictor 1 has 90 categories"):
        grown(x[:, None], x % 3, [True], classes=3, category_search="exact")


def test_a_huge_offset_in_the_response_does_not_change_the_splits():
    source = np.random.default_rng(0)
    X = source.normal(size=(200, 1))
    y = (X[:, 0] + source.normal(size=200)).round(3)
    plain, shifted = grown(X, y, max_splits=7).tree, grown(X, y + 1e10, max_splits=7).tree
    assert np.array_equal(plain.cut, shifted.cut)
    assert shifted.values - 1e10 == pytest.approx(plain.values, abs=1e-5)


def test_a_constant_response_is_one_leaf():
    assert grown(np.arange(70.0)[:, None], np.full(70, 0.3)).tree.size.tolist() == [70]


def test_cuts_part_infinite_and_huge_values():
    x = np.array([-np.inf, -1.7e308, -1.6e308, 1.6e308, 1.7e308, np.inf])
    cuts = grown(x[:, None], np.arange(6.0), min_parent=2).tree.cut
    assert np.searchsorted(np.sort(cuts), x, side="right").tolist() == list(range(6))


@pytest.mark.parametrize("classes", [0, 2, 3, 9])
@pytest.mark.parametrize("criterion", ["gdi", "deviance", "twoing"])
def test_screening_long_lists_loses_no_best_cut(classes, criterion):
    source = np.random.default_rng(classes)
    X = source.normal(size=(300, 4))
    y = (source.integers(max(classes, 2), size=300) + (X[:, 1] > 1)) % max(classes, 2)
    X[:40, 1:3] = np.nan
    rest = y, source.random(300) / 150, Settings(classes, criterion, max_splits=4)
    expected, _ = Twin(X, [False] * 4, *rest).grow()
    assert np.array_equal(grow(rank_columns(X), None, *rest).tree.gain, expected.gain)


def test_rows_stop_where_prediction_sends_them_when_a_cut_rounds_down():
    X = np.array([[1.0], [np.nextafter(1, 2)]])
    tree, stops = grown(X, np.arange(2.0), min_parent=2)
    assert (tree.cut.tolist(), tree.size.tolist(), stops.tolist()) == ([1], [2, 1, 1], [2, 2])


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_vanishing_weights_give_finite_nodes(classes):
    source = np.random.default_rng(0)
    X, y = source.normal(size=(300, 3)), source.integers(max(classes, 2), size=300)
    weights = np.exp(-900 * source.random(300)) * (source.random(300) < 0.8)
    settings = Settings(classes, min_parent=2, tolerance=0.0)
    tree = grow(rank_columns(X), None, y, weights / weights.sum(), settings).tree
    assert len(tree.size) > 1
    assert all(np.isfinite(values).all() for values in (tree.values, tree.risk, tree.gain))
