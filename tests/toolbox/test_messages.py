"""What the toolbox prints, and which argument its errors blame."""

import io

import numpy as np
import pytest

import mlcompat as ml

DS = {"input": np.arange(8.0).reshape(2, 4), "output": [1, 1, 2, 2]}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ml.knncTrain(DS, {"k": 0}), r"^opt\.k "),
        (lambda: ml.perfLoo(DS, "svmc", {"price": 1}), "^opt has"),
        (lambda: ml.perfCv(DS, "qc", 5), "^opt "),
        (lambda: ml.inputSelectSequential(DS, 1, "knnc", {"k": 0}), r"^param\.k "),
        (lambda: ml.designSet([[1], [np.nan]], [1, 2]), "^X holds NaN"),
        (lambda: ml.designSet([[1], [2]], [1, np.nan]), "^y is NaN"),
        (lambda: ml.designSet([[1], [2]], [1, 1]), "^y has a single class"),
        (lambda: ml.knncEval(np.ones((3, 3)), DS), "^DS must have 2 features"),
    ],
)
def test_errors_blame_the_argument_by_its_own_name(call, message):
    with pytest.raises((ml.OptionError, ml.DataError), match=message):
        call()


def test_names_print_on_a_console_that_lacks_their_letters(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", console)
    ml.inputSelectSequential(DS | {"inputName": ["Δt", "µ"]}, plotOpt=0)
    assert "inputs: \\u0394t, µ" in console.buffer.getvalue().decode("cp1252")
