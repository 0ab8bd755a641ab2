import numba
import numpy as np

from mlcompat.compiled.simd import WIDE, exp, expm1, load, store


@numba.njit
def exponentials(x, out):
    for at in range(0, len(x), WIDE):
        store(out, (0, at), exp(load(x, (at,), WIDE)))
        store(out, (1, at), expm1(load(x, (at,), WIDE)))


def test_exponentials_have_full_accuracy():
    x = -np.concatenate([np.linspace(0, 707, 32000), np.geomspace(1e-300, 1, 3200)])
    out = np.empty((2, len(x)))
    exponentials(x, out)
    np.testing.assert_array_max_ulp(out, np.array([np.exp(x), np.expm1(x)]), maxulp=2)


def test_exponentials_underflow_to_zero_and_keep_nan():
    x, out = np.resize([-np.inf, -1e300, -750, np.nan], WIDE), np.empty((2, WIDE))
    exponentials(x, out)
    np.testing.assert_array_equal(out[:, :4], [[0, 0, 0, np.nan], [-1, -1, -1, np.nan]])
