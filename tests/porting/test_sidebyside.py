"""Verdicts, causes, and the report in its three forms."""

import numpy as np
import pandas as pd
import pytest

import mlcompat as ml
from mlcompat.__main__ import main

SAMPLE = np.array([2.0, 3, 5, 7, 11, 13])
MATRIX = SAMPLE.reshape(2, 3)


def compared(matlab, python, **options):
    return ml.sidebyside({"v": matlab}, {"v": python}, **options)["v"]


@pytest.mark.parametrize(
    ("matlab", "python", "cause"),
    [
        ([3, 4, 1], [2, 3, 0], "off by one: Python's are 1 lower"),
        ([3, 4, 1], [4, 5, 2], "off by one: Python's are 1 higher"),
        (MATRIX, MATRIX.T, "transposed"),
        ([[1, 2], [3, 4]], [[1, 3], [2, 4]], "transposed"),
        (SAMPLE, SAMPLE[::-1], "another order"),
        (["a", "b"], ["b", "a"], "another order"),
        ([96, 58.7], [0.96, 0.587], "percent against fraction"),
        (SAMPLE.std(ddof=1), SAMPLE.std(), "n against n - 1 as the divisor, with n = 6"),
        (ml.zscore(SAMPLE), ml.zscore(SAMPLE, 1), "with n = 6"),
        ("1", 1, "text on one side"),
    ],
)
def test_the_classic_causes_are_named(matlab, python, cause):
    row = compared(matlab, python)
    assert not row.ok and cause in row.cause


def test_causes_are_found_in_pasted_text_and_not_made_up():
    assert "percent" in ml.sidebyside("r = 58.6667", {"r": 88 / 150})["r"].cause
    assert (
        "n - 1" in ml.sidebyside("z = -1.0000 0 1.0000", {"z": [-1.22474, 0, 1.22474]})["z"].cause
    )
    assert compared(SAMPLE, SAMPLE + 0.01).cause == ""
    assert ml.sidebyside("l = 0.0844", {"l": 0.0849})["l"].cause == ""


def test_digits_worst_element_and_tolerances():
    ours = MATRIX.copy()
    ours[1, 2] += 13e-5 / 2
    row = compared(MATRIX, ours)
    assert (row.verdict, row.digits) == ("differs", 5)
    assert row.worst == "(2, 3): MATLAB 13, Python 13.000065"
    assert compared(MATRIX, ours, RelTol=1e-5).ok and compared(MATRIX, ours, AbsTol=1e-4).ok
    assert compared(SAMPLE[None], SAMPLE[:, None]).digits == 16
    assert compared([np.nan, np.inf], [np.nan, np.inf]).ok
    assert not any(compared(*pair).ok for pair in [(np.nan, 1), (1, np.nan), (np.inf, -np.inf)])
    assert not compared([1, 1], 1).ok and not compared(np.uint8(1), np.uint8(255)).ok


@pytest.mark.parametrize(
    ("matlab", "python"),
    [
        ({}, {}),
        ("", {}),
        ({"a": []}, {"a": []}),
        ({"a": 1}, {"a": 1, "b": 2}),
        ({"a": 1, "b": 2}, {"a": 1}),
        ({"s": {"a": 1, "b": 2}}, {"s": {"a": 1}}),
        ({"a": 1, "s": {}}, {"a": 1, "s": ml.cvpartition(4, "Leaveout")}),
        ({"a": len}, {"a": len}),
    ],
)
def test_missing_or_nothing_never_passes(matlab, python):
    report = ml.sidebyside(matlab, python)
    assert not report.ok and not report and "FAILED" in str(report)


def test_models_results_and_tables():
    mdl = ml.fsrnca(MATRIX.T, [1, 2, 4])
    weights = np.array(mdl.FeatureWeights)
    for matlab in (
        {"mdl": {"FeatureWeights": weights, "Lambda": 1 / 3}},
        {"mdl.FeatureWeights": weights},
        {"FeatureWeights": weights},
        {"mdl": mdl},
    ):
        assert ml.sidebyside(matlab, {"mdl": mdl}).ok
        assert not ml.sidebyside(matlab, {"mdl": mdl.refit(Lambda=0.01)}).ok
    result = ml.inputSelectSequential(ml.prData("iris"), plotOpt=0)
    assert ml.sidebyside("bestSelectedInput = 3 4 1 2", {"result": result}).ok
    table = pd.DataFrame({"a": [1.0, 2], "b": ["u", "v"]})
    report = ml.sidebyside({"T": table}, {"T": table.assign(b="u")})
    assert [row.ok for row in report] == [True, False]


def test_names_and_text_stay_text_in_html():
    page = ml.sidebyside({"<b>": "<script>"}, {"<b>": "&"})._repr_html_()
    assert "<b>" not in page and "<script>" not in page and "&lt;script&gt;" in page


def test_the_command_sets_its_exit_status(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ml.save("a.mat", x=[1, 2.5])
    np.savez("b.npz", x=[1, 2.5001])
    (tmp_path / "log.txt").write_text("x = 1×2\n 1.0000 2.5000", "utf-8-sig")
    assert main(["compare", "a.mat", "b.npz"]) == 1
    assert "MATLAB 2.5, Python 2.5001" in capsys.readouterr().out
    assert main(["compare", "a.mat", "b.npz", "--reltol", "1e-3"]) == 0
    assert main(["compare", "log.txt", "a.mat"]) == 0
    assert main(["compare", "a.mat", "absent.mat"]) == 2
    assert "absent.mat" in capsys.readouterr().err


def test_row_names_count():
    table = pd.DataFrame({"a": [1, 2]}, ["first", "second"])
    assert ml.sidebyside({"T": table}, {"T": table}).ok
    assert not ml.sidebyside({"T": table}, {"T": table.set_axis(table.index[::-1])}).ok


def test_stray_objects_are_only_missing():
    assert ml.sidebyside("x = 1", {"x": 1, "np": np})["np"].verdict == "missing in MATLAB"
