import numpy as np
import pandas as pd
import pytest

from mlcompat.core.display import summarize


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (pd.Categorical(["a", "b"]), "[a    b]"),
        (pd.Categorical([3, None]), "[3    <undefined>]"),
        (pd.Categorical(["a", "b"] * 50), "[100×1 categorical]"),
        (np.array([False, True]), "[0 1]"),
        (np.array([0.0, 1.0]), "[0 1]"),
        (np.array(["b", "g"]), "{'b'  'g'}"),
    ],
)
def test_class_names_of_each_type(value, shown):
    assert summarize(value) == shown
