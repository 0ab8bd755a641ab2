"""Long columns of labels take shortcuts, which must change no result."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlcompat import DataError
from mlcompat.data.labels import group, read_labels


@pytest.mark.parametrize("distinct", [1, 5, 4000])
@pytest.mark.parametrize("by_appearance", [False, True])
def test_texts_are_grouped_as_pandas_groups_them(distinct, by_appearance):
    numbers = np.random.default_rng(0).integers(distinct, size=16000)
    texts = np.array([f"é{number}" for number in numbers])[::2]
    codes, levels = group(texts, by_appearance)
    expected_codes, expected_levels = pd.factorize(texts, sort=not by_appearance)
    assert_array_equal(codes, expected_codes)
    assert_array_equal(levels, expected_levels)


@pytest.mark.parametrize("container", [list, tuple, pd.Series, lambda x: np.array(x, object)])
def test_repeated_texts_are_read_as_single_ones(container):
    texts = [" a ", "a", None, "bb", np.nan, "", pd.NA]
    assert read_labels(container(texts * 3), "Y").tolist() == ["a", "a", "", "bb", "", "", ""] * 3
    with pytest.raises(DataError, match="only text; got int and str"):
        read_labels(container(["a", 1] * 3), "Y")
