import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mlcompat.engines.svm.decisions import Expansion, weighted_sum
from mlcompat.engines.svm.kernel import Form, Kernel


def laplacian(U, V):
    return np.exp(-cdist(U, V))


TWINS = [
    (Kernel(Form.LINEAR), lambda U, V: U @ V.T),
    (Kernel(Form.GAUSSIAN), lambda U, V: np.exp(-cdist(U, V, "sqeuclidean"))),
    *((Kernel(Form.POLYNOMIAL, q), lambda U, V, q=q: (1 + U @ V.T) ** q) for q in (1, 2, 7)),
    (Kernel(laplacian), laplacian),
]


def sample(vectors, rows, features):
    normal = np.random.default_rng(features).normal
    scale = features**-0.5
    return (
        normal(0, scale, (vectors, features)),
        normal(size=vectors),
        normal(0, scale, (rows, features)),
    )


@pytest.mark.parametrize(("kernel", "twin"), TWINS)
@pytest.mark.parametrize("shape", [(0, 5, 2), (1, 33, 1), (70, 100, 5), (33, 40, 129)])
def test_decisions_are_the_weighted_sums_and_nan_for_a_missing_value(kernel, twin, shape):
    vectors, coefficients, X = sample(*shape)
    expected = coefficients @ twin(vectors, X) + 0.5
    X[3, -1] = expected[3] = np.nan
    expansion = Expansion.of(kernel, vectors, coefficients, 0.5)
    np.testing.assert_allclose(expansion.decisions(X), expected, rtol=1e-11, atol=1e-13)
    assert expansion.decisions(X[:0]).shape == (0,)


def test_a_rows_bits_depend_on_neither_its_company_nor_the_threads(threads):
    vectors, coefficients, X = sample(500, 2000, 6)
    expansion = Expansion.of(Kernel(Form.GAUSSIAN), vectors, coefficients, 0)
    threads(1)
    alone = expansion.decisions(X)
    threads(3)
    assert np.array_equal(expansion.decisions(X[7:]), alone[7:])


@pytest.mark.parametrize("form", [Form.GAUSSIAN, lambda U, V: U @ V.T])
def test_memory_does_not_grow_with_rows_times_vectors(form):
    vectors, coefficients, X = sample(2000, 10000, 2)
    expansion = Expansion.of(Kernel(form), vectors, coefficients, 0)
    expansion.decisions(X[:1])
    tracemalloc.start()
    expansion.decisions(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) * len(vectors) / 8


def test_a_weighted_sum_adds_in_row_order():
    vectors, coefficients, _ = sample(50, 0, 9)
    assert np.array_equal(weighted_sum(vectors, coefficients), sum(coefficients[:, None] * vectors))
