import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mlcompat.stats.stream import Stream


@pytest.mark.parametrize("count", [2047, 2048, 2049, 70000])
def test_a_permutation_is_the_order_of_its_uniforms(count):
    assert_array_equal(Stream(3).permutation(count), np.argsort(Stream(3).uniforms(count)))


def test_draws_that_differ_only_in_their_last_bit_are_still_in_order():
    stream, uniforms = Stream(), Stream().uniforms(5000)
    uniforms[:2] = 0.5 + 2.0**-53, 0.5
    stream.uniforms = lambda count: uniforms
    assert_array_equal(stream.permutation(5000), np.argsort(uniforms))
