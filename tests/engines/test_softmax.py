"""Posteriors from log scores, against SciPy."""

import numpy as np
import pytest
from scipy import special

from mlcompat.engines.softmax import log_sum_exp, softmax


@pytest.mark.parametrize("shape", [(0, 2), (1, 1), (5, 3), (700, 26)])
def test_it_agrees_with_scipy_wherever_a_row_stands(shape):
    scores = 30 * np.random.default_rng(0).normal(size=shape) - 5000
    np.testing.assert_allclose(softmax(scores), special.softmax(scores, axis=1), rtol=1e-14)
    np.testing.assert_allclose(log_sum_exp(scores), special.logsumexp(scores, axis=1), rtol=1e-15)
    np.testing.assert_array_equal(softmax(scores[1:]), softmax(scores)[1:])


def test_impossible_classes_and_missing_scores():
    scores = np.array([[-np.inf, 3], [-np.inf, -np.inf], [np.nan, 1], [-np.inf, np.nan]])
    np.testing.assert_array_equal(softmax(scores), [[0, 1], *[[np.nan, np.nan]] * 3])
    np.testing.assert_array_equal(log_sum_exp(scores), [3, -np.inf, np.nan, np.nan])
