import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, SVR, OneClassSVM

from mlcompat.core.errors import FitError
from mlcompat.engines.svm.decisions import Expansion
from mlcompat.engines.svm.kernel import Form, Kernel
from mlcompat.engines.svm.solver import Method, Problem, Reason, State, Tolerances, solve
from tests.engines.svm.problems import (
    classification,
    grid_data,
    naive_isda,
    naive_smo,
    regression,
    solved,
)

LINEAR, GAUSSIAN, CUBIC = (Kernel(form, offset=0.125) for form in Form)
FUNCTION = Kernel(lambda U, V: 1 / (1 + cdist(U, V, "sqeuclidean")), offset=0.125)
TIGHT, USUAL = Tolerances(delta_gradient=1e-9), Tolerances(delta_gradient=1e-3)


def gram(kernel, X):
    return np.array([Expansion.of(kernel, x[None], [1], 0).decisions(X, True) for x in X])


def decisions(problem, report):
    coefficients = (problem.signs * report.state.alpha).reshape(-1, len(problem.X)).sum(axis=0)
    return Expansion.of(problem.kernel, problem.X, coefficients, report.bias).decisions(problem.X)


def assert_same(one, other):
    assert one[1:] == other[1:]
    assert all(np.array_equal(a, b) for a, b in zip(one.state, other.state, strict=True))


@pytest.mark.parametrize("kernel", [LINEAR, GAUSSIAN, CUBIC, FUNCTION])
@pytest.mark.parametrize(("method", "twin"), [(Method.SMO, naive_smo), (Method.ISDA, naive_isda)])
@pytest.mark.parametrize("halves", [1, 2])
def test_every_step_has_the_bits_of_the_naive_solver(kernel, method, twin, halves):
    X, y = grid_data()
    problem = classification(X, y > 0, kernel) if halves == 1 else regression(X, y, kernel, 0.125)
    tolerances = Tolerances(delta_gradient=1e-3, iterations=300)
    reports = list(solve(problem, tolerances, method=method, every=1))
    steps = twin(np.tile(gram(kernel, X), (halves, halves)), problem)
    assert len(reports) > 30
    for count, (report, (alpha, gradient)) in enumerate(zip(reports, steps, strict=False)):
        assert report.state.iterations == count
        assert np.array_equal(report.state.alpha, alpha)
        assert np.array_equal(report.state.gradient, gradient)


@pytest.mark.parametrize(
    ("kernel", "name"), [(LINEAR, "linear"), (GAUSSIAN, "rbf"), (CUBIC, "poly")]
)
def test_the_optimum_is_scikit_learns(kernel, name):
    X, y = grid_data(150, 4)
    options = {"kernel": name, "gamma": 1, "coef0": 1, "tol": 1e-7}
    problem = classification(X, y > 0, kernel)
    expected = SVC(**options).fit(X, y > 0).decision_function(X)
    assert decisions(problem, solved(problem, TIGHT)) == pytest.approx(expected, abs=1e-4)
    problem = regression(X, y, kernel, 0.1)
    expected = SVR(**options).fit(X, y).predict(X)
    assert decisions(problem, solved(problem, TIGHT)) == pytest.approx(expected, abs=1e-4)


def test_one_class_starts_from_a_given_alpha():
    X, ones = grid_data(100)[0], np.ones(100)
    problem = Problem(X, GAUSSIAN, ones, 0 * ones, ones)
    expected = OneClassSVM(gamma=1, nu=0.3, tol=1e-8).fit(X).decision_function(X)
    report = solved(problem, TIGHT, State(0.3 * ones))
    assert decisions(problem, report) == pytest.approx(expected, abs=1e-5)
    full = solved(problem, TIGHT, State(ones))
    assert (full.state.iterations, full.reason) == (0, Reason.DELTA_GRADIENT)
    assert decisions(problem, full).max() == pytest.approx(0, abs=1e-12)


def test_isda_puts_its_free_vectors_on_the_margin():
    X, y = grid_data()
    problem = classification(X, y > 0, GAUSSIAN, box=5)
    report = solved(problem, Tolerances(kkt=1e-8), State(np.ones(70)), method=Method.ISDA)
    is_free = (report.state.alpha > 0) & (report.state.alpha < 5)
    assert report.reason is Reason.KKT
    assert max(report.kkt_violation, report.gap) < 1e-7
    assert decisions(problem, report)[is_free] == pytest.approx(problem.signs[is_free], abs=1e-7)


@pytest.mark.parametrize("kernel", [GAUSSIAN, FUNCTION])
@pytest.mark.parametrize("method", Method)
def test_neither_the_cache_nor_a_pause_changes_a_bit(kernel, method):
    problem = regression(*grid_data(200), kernel, 0.1)
    tolerances, done = Tolerances(gap=1e-3), []
    whole = solved(problem, tolerances, method=method, cache_bytes=np.inf, advance=done.append)
    assert (whole.reason, sum(done)) == (Reason.GAP, whole.state.iterations)
    assert (whole.state.iterations + 1) % 21 == 0
    for size in (0, 2e4, 1e5):
        assert_same(solved(problem, tolerances, method=method, cache_bytes=size), whole)
    paused = solved(problem, tolerances._replace(iterations=33), method=method)
    assert (paused.reason, paused.state.iterations) == (Reason.LIMIT, 33)
    *reports, last = solve(problem, tolerances, paused.state, method=method, every=25)
    assert [each.state.iterations for each in reports] == [*range(50, last.state.iterations, 25)]
    assert_same(last, whole)


@pytest.mark.parametrize(("scale", "box"), [(1, np.inf), (1, 1e14), (1e7, 1)])
def test_a_box_far_larger_than_alpha_gives_the_hard_margin(scale, box):
    X = grid_data()[0]
    problem = classification(scale * X, X[:, 0] > 0, LINEAR, box)
    report = solved(problem, TIGHT)
    assert report.reason is Reason.DELTA_GRADIENT
    assert decisions(problem, report) == pytest.approx(8 * X[:, 0] - 1, abs=1e-6)


def test_rows_without_a_box_take_no_part():
    X, y = grid_data()
    is_kept = np.arange(70) % 3 > 0
    report = solved(classification(X, y > 0, GAUSSIAN, box=is_kept), USUAL)
    without = solved(classification(X[is_kept], y[is_kept] > 0, GAUSSIAN), USUAL)
    assert np.array_equal(report.state.alpha[is_kept], without.state.alpha)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (Kernel(Form.POLYNOMIAL, 900), "not finite"),
        (Kernel(lambda U, V: np.full((len(U), len(V)), np.nan)), "not finite"),
        (Kernel(lambda U, V: U @ U.T), "must give a real 70-by-1 matrix"),
    ],
)
def test_a_kernel_that_fails_is_an_error(kernel, message):
    X, y = grid_data()
    with pytest.raises(FitError, match=message):
        solved(classification(X, y > 0, kernel), USUAL)


def test_the_log_that_matlab_publishes_for_ionosphere(table):
    data = table("ionosphere", header=None)
    problem = classification(data.iloc[:, :-1].to_numpy(), data.iloc[:, -1] == "g", LINEAR)
    first, second, *_, last = solve(problem, USUAL, every=50)
    assert first[2:6] == pytest.approx((0, 9.971591e-01, 2, 1), rel=1e-6)
    assert second[2:6] == pytest.approx((-36.28863, 8.064425e-01, 3.736929, 2.161317), rel=1e-6)
    assert np.count_nonzero(second.state.alpha) == 60
    assert last.objective == pytest.approx(-78.20959, abs=1e-4)  # This figure is recalled.


def test_a_model_with_costs_that_matlab_saved(table):
    data = table("svm_costs").to_numpy()
    X, is_positive = data[:, :-1], data[:, -1] == 1
    weights = np.where(is_positive, 3, 1) / np.where(is_positive, 3, 1).sum()
    centred = X - weights @ X
    Z = centred / np.sqrt(weights @ centred**2 / (1 - weights @ weights))
    report = solved(classification(Z / 1.9, is_positive, GAUSSIAN, len(X) * weights), USUAL)
    assert (report.state.iterations, np.count_nonzero(report.state.alpha)) == (731, 432)
    expected = (-0.6998633449, -441.5295228, 2.3660179e-05, 9.7772393e-04, 5.4784493e-04)
    assert report[1:6] == pytest.approx(expected, abs=1e-6)


def test_the_recalled_regression_of_abalone(table):
    data = table("abalone").to_numpy(float)
    numbers, y = data[:, 1:-1], data[:, -1]
    Z = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0, ddof=1)
    X = np.column_stack([data[:, :1] == np.unique(data[:, 0]), Z]) / 1.076960975915166
    problem = regression(X, y, GAUSSIAN, epsilon=3 / 13.49, box=3 / 1.349)
    report = solved(problem, Tolerances(gap=1e-3))
    assert report.state.iterations == 2759
    assert np.count_nonzero(np.subtract(*np.split(report.state.alpha, 2))) == 3635
    assert report.bias == pytest.approx(10.8144, abs=5e-5)
    assert decisions(problem, report)[:3] == pytest.approx([8.1836, 8.3545, 10.9383], abs=5e-5)
