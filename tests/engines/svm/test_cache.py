import tracemalloc

import numpy as np
import pytest

from mlcompat.engines.svm import solver
from mlcompat.engines.svm.kernel import Form, Kernel
from mlcompat.engines.svm.solver import Method, Tolerances, solve
from tests.engines.svm.problems import classification, grid_data, regression, solved

GAUSSIAN, USUAL = Kernel(Form.GAUSSIAN), Tolerances(delta_gradient=1e-3)


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize(("halves", "shape"), [(1, (300, 700)), (1, (1000, 100)), (2, (1000, 100))])
def test_rows_loaded_in_batches_give_the_same_bits(method, halves, shape, threads, monkeypatch):
    X, y = grid_data(*shape)
    X = X / np.sqrt(shape[1])
    problem = classification(X, y > 0, GAUSSIAN) if halves == 1 else regression(X, y, GAUSSIAN, 0.1)
    threads(3)
    reports = [solved(problem, USUAL, method=method, cache_bytes=size) for size in (0, 1e5, 1e9)]
    monkeypatch.setattr(solver, "_LEAST_BATCHED_SIZE", np.inf)
    expected = solved(problem, USUAL, method=method).state.gradient
    assert all(np.array_equal(each.state.gradient, expected) for each in reports)


def test_fits_under_way_together_share_the_cache_size():
    X, y = grid_data(2000, 6)
    problem, size = classification(X, y > 0, GAUSSIAN), 8e6
    expected = solved(problem, USUAL).state.alpha
    tracemalloc.start()
    fits = [solve(problem, USUAL, every=50, cache_bytes=size) for _ in range(4)]
    for fit in 2 * fits:
        next(fit)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size < held < 1.3 * size
    assert all(np.array_equal([*fit][-1].state.alpha, expected) for fit in fits)
