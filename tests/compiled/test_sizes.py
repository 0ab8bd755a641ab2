import math

import numba
import pytest

from mlcompat.compiled.sizes import ceil_div, round_up


def sizes(count, size):
    return ceil_div(count, size), round_up(count, size)


@pytest.mark.parametrize("function", [sizes, numba.njit(sizes)], ids=["python", "kernel"])
def test_sizes_round_up(function):
    for count in range(20):
        blocks = math.ceil(count / 8)
        assert function(count, 8) == (blocks, 8 * blocks)
