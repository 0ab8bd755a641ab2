import numba
import numpy as np
import pytest

from mlcompat.compiled import simd
from mlcompat.compiled.simd import NARROW, WIDE, exp, expm1, load_vector, store_vector

A, B, C = np.random.default_rng(0).normal(size=(3, WIDE))


@numba.njit
def exponentials(x, out):
    for at in range(0, len(x), WIDE):
        store_vector(out, (0, at), exp(load_vector(x, (at,), WIDE)))
        store_vector(out, (1, at), expm1(load_vector(x, (at,), WIDE)))


def test_exponentials_have_full_accuracy():
    x = -np.concatenate([np.linspace(0, 707, 32000), np.geomspace(1e-300, 1, 3200)])
    out = np.empty((2, len(x)))
    exponentials(x, out)
    np.testing.assert_array_max_ulp(out, np.array([np.exp(x), np.expm1(x)]), maxulp=2)


def test_exponentials_underflow_to_zero_and_keep_nan():
    x, out = np.resize([-np.inf, -1e300, -750, np.nan], WIDE), np.empty((2, WIDE))
    exponentials(x, out)
    np.testing.assert_array_equal(out[:, :4], [[0, 0, 0, np.nan], [-1, -1, -1, np.nan]])


@numba.njit
def lanewise(x, y, z):
    a, b, c = load_vector(x, (0,), WIDE), load_vector(y, (0,), WIDE), load_vector(z, (0,), WIDE)
    arithmetic = (a + b, a - b, a * b, a / b, 2.0 - a, a / 3.0, simd.splat(1.5, WIDE))
    functions = (simd.fma(a, 2.0, c), simd.absolute(a), simd.rounded_to_single(a))
    choices = (simd.where_less(a, b, c, 0.0), simd.minimum(a, b), simd.maximum(0.0, a))
    results = arithmetic + functions + choices
    out = np.empty((len(results), WIDE))
    for row, result in enumerate(results):
        store_vector(out, (row, 0), result)
    return out


def test_lanewise_operations_match_numpy():
    expected = [A + B, A - B, A * B, A / B, 2 - A, A / 3, np.full(WIDE, 1.5)]
    expected += [2 * A + C, abs(A), A.astype(np.float32)]
    expected += [np.where(A < B, C, 0), np.minimum(A, B), np.maximum(0, A)]
    np.testing.assert_array_equal(lanewise(A, B, C), expected)


@numba.njit
def across_lanes(x, narrow):
    a = load_vector(x, (0,), WIDE)
    store_vector(narrow, (0,), simd.narrowed(a))
    negative = simd.lanes_less(a, 0.0)
    return simd.total(a), simd.smallest(a), simd.largest(a), negative, simd.lowest_bit(negative)


def halved(x, lanes):
    return x if len(x) == lanes else halved(np.add(*np.split(x, 2)), lanes)


def test_reductions_add_halves_and_comparisons_give_bits():
    narrow, negative = np.empty(NARROW), np.flatnonzero(A < 0)
    expected = (halved(A, 1)[0], A.min(), A.max(), (1 << negative).sum(), negative[0])
    assert across_lanes(A, narrow) == expected
    np.testing.assert_array_equal(narrow, halved(A, NARROW))


def test_vectors_of_different_widths_do_not_mix():
    with pytest.raises(numba.TypingError):
        numba.njit(lambda x: simd.total(load_vector(x, (0,), WIDE) + load_vector(x, (0,), NARROW)))(
            A
        )


def test_buffers_start_on_a_cache_line():
    scratch = numba.njit(lambda: simd.aligned_rows(3, NARROW))()
    padded = simd.padded(np.ones((2, 3)))
    assert [each.ctypes.data % 64 for each in (scratch, padded, simd.aligned_zeros(5))] == [0] * 3
    np.testing.assert_array_equal(padded, [[1] * 3 + [0] * (WIDE - 3)] * 2)


@numba.njit
def powers_of_two(x):
    out = np.empty(len(x))
    for at in range(0, len(x), WIDE):
        store_vector(out, (at,), simd.exp2(load_vector(x, (at,), WIDE)))
    return out


def test_powers_of_two_are_within_a_few_ulps_and_underflow_to_zero():
    x = -np.linspace(0, 1020, 1000 * WIDE)
    np.testing.assert_array_max_ulp(powers_of_two(x), np.exp2(x), maxulp=4)
    edges = powers_of_two(np.resize([0, -np.inf, -2000, np.nan], WIDE))
    np.testing.assert_array_equal(edges[:4], [1, 0, 0, np.nan])
