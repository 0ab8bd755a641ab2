import platform
import tracemalloc

import numpy as np
import pytest

import mlcompat as ml
from mlcompat.compiled.jit import kernel_input
from mlcompat.selection.nca.problem import Problem
from tests.helpers import ROOT, central_differences, run_python
from tests.selection.nca import naive


def lopsided(a, b):
    return np.exp(np.subtract.outer(a, b) / 3)


PAIR_LOSSES = {
    "mad": lambda gaps: np.abs(gaps),
    "mse": lambda gaps: gaps**2,
    "epsiloninsensitive": lambda gaps: np.maximum(np.abs(gaps) - 1.5, 0),
    "classiferror": lambda gaps: -1.0 * (gaps == 0),
    lopsided: lambda gaps: np.exp(gaps / 3),
}


def make(n, p, loss, cache=1000, offset=0):
    source = np.random.default_rng(n + p)
    X = source.normal(size=(n, p)) + np.reshape(offset, (-1, 1))
    y, row_weights = source.integers(0, 5, n), source.uniform(0.5, 2, n)
    options = {"Lambda": 0.02, "LengthScale": 1.7, "Epsilon": 1.5, "CacheSize": cache}
    objective = Problem(X, y, row_weights, y).objective(
        options | {"LossFunction": loss, "Solver": "lbfgs"}
    )
    point = source.normal(size=p) * 2 / p**0.3
    pair_losses = PAIR_LOSSES[loss](np.subtract.outer(y, y))
    return objective, point, naive.objective(point, X, pair_losses, row_weights, 0.02, 1.7)


def assert_matches_twin(objective, point, expected):
    gradient = np.empty_like(point)
    every_row = kernel_input(range(len(objective._training.points)), int)
    for rows in (None, every_row):  # By pairs, and by rows as for a mini-batch.
        assert objective(point, gradient, rows) == pytest.approx(expected[0], rel=1e-13)
        np.testing.assert_allclose(gradient, expected[1], rtol=1e-11, atol=1e-14)


@pytest.mark.parametrize("p", [1, 5, 33, 130])
@pytest.mark.parametrize("n", [2, 3, 17, 64, 1001])
def test_any_size_matches_the_naive_twin(n, p):
    assert_matches_twin(*make(n, p, "mad"))


@pytest.mark.parametrize("n", [2, 37, 100])
def test_wide_data_matches_the_naive_twin(n):
    objective, point, expected = make(n, 1100, "mad")
    gradient = np.empty_like(point)
    assert objective(point, gradient) == pytest.approx(expected[0], rel=1e-13)
    np.testing.assert_allclose(gradient, expected[1], rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize("p", [4, 70])
@pytest.mark.parametrize("loss", PAIR_LOSSES)
def test_every_loss_matches_the_twin_and_finite_differences(loss, p):
    objective, point, expected = make(47, p, loss)
    assert_matches_twin(objective, point, expected)
    slopes = central_differences(lambda trial: objective(trial, None), point)
    np.testing.assert_allclose(expected[1], slopes, atol=1e-7)


def test_far_apart_clusters_lose_no_digits():
    assert_matches_twin(*make(40, 5, "mse", offset=[0, 1e12] * 20))


@pytest.mark.parametrize("outliers", [[0], [7], [3, 39], range(0, 40, 2)])
@pytest.mark.parametrize("distance", [30, 100, 1e4])
def test_rows_far_from_all_others_count_in_full(outliers, distance):
    offset = distance * np.isin(range(40), outliers) * np.arange(1, 41)
    objective, point, expected = make(40, 3, "mad", offset=offset)
    gradient = np.empty(3)
    # A distance of 1e6 is itself only known to 1e-10.
    assert objective(point, gradient) == pytest.approx(expected[0], rel=1e-9)
    np.testing.assert_allclose(gradient, expected[1], rtol=1e-7)


@pytest.mark.parametrize("loss", ["mad", lopsided])
def test_cache_size_changes_no_bit(loss):
    results = []
    for cache in (1000, 0.01):
        (objective, point, _), gradient = make(700, 4, loss, cache), np.empty(4)
        results.append([objective(point, gradient), *gradient])
    assert results[0] == results[1]


def test_far_apart_rows_do_not_underflow():
    model = ml.fsrnca([0, 1e4, 3e4], [1, 2, 4], Lambda=0)
    assert model.FitInfo.Objective[0] == pytest.approx(4 / 3)
    assert model.predict([1e9]).tolist() == [4]


def test_1021_by_122_takes_a_few_megabytes():
    X = ml.rand(1021, 122)
    ml.fsrnca(X[:50], X[:50, 0], IterationLimit=1)  # Compiling takes memory of its own.
    tracemalloc.start()
    ml.fsrnca(X, X[:, 0], Solver="lbfgs", IterationLimit=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 CPU")
def test_kernels_are_right_without_avx512(tmp_path):
    code = """
from tests.selection.nca.test_objective import *
for size in [(17, 5), (70, 130)]:
    assert_matches_twin(*make(*size, "mse"))
print("right")
"""
    cpu = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": tmp_path}
    assert run_python(code, cwd=ROOT, **cpu) == "right"


def test_weights_too_small_to_matter_still_get_their_gradient():
    source = np.random.default_rng(0)
    X, y = source.normal(size=(50, 90)) * np.geomspace(1, 1e12, 90), source.normal(size=50)
    options = {"Lambda": 0, "LengthScale": 1, "CacheSize": 1, "LossFunction": "mad"}
    objective = Problem(X, y, np.ones(50), y).objective(options | {"Solver": "lbfgs"})
    point = source.permutation(np.geomspace(1e-14, 1, 90)) / np.geomspace(1, 1e6, 90)
    expected = naive.objective(point, X, np.abs(y[:, None] - y), np.ones(50), 0, 1)
    gradient = np.empty(90)
    assert objective(point, gradient) == pytest.approx(expected[0], rel=1e-14)
    np.testing.assert_allclose(gradient, expected[1], rtol=1e-11)
