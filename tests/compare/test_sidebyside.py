"""Verdicts, causes, and the report in its three forms."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mlcompat as ml
from mlcompat.__main__ import main
from tests.helpers import run_python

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
        ([3e-13, 1e-20], [-5e-13, 0], "rounding noise"),
        ([1e6, 0], [1e6, 1e-9], "rounding noise"),
        (sparse.csr_array(MATRIX), sparse.csc_array(MATRIX.T), "transposed"),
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


@pytest.mark.parametrize(
    ("matlab", "python"),
    [
        (1e-15, 2e-15),
        (0, 1e-13),
        ([1e18, 0.5], [1e18, 0.6]),
        (1234567890, 1234567899),
        ([1234567890.0, 0.5], [1234567891.0, 0.5]),
        (2**53, 2**53 + 1),
        (2.0**53, 2**53 + 1),
        (np.uint64(2**63), np.int64(2**63 - 1)),
        ([2**70], [2**70 + 1]),
        ([2**53 + 1, 0.5], [2**53, 0.5]),
        (pd.Series([2**53, None], dtype="Int64"), pd.Series([2**53 + 1, None], dtype="Int64")),
        (pd.DataFrame({"a": [1, 2]}, [10, 20]), pd.DataFrame({"a": [1, 2]}, [20, 10])),
        (pd.Series([1, 2], ["a", "b"]), pd.Series([1, 2], ["b", "a"])),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), pd.DataFrame([[1, 2]], columns=["b", "b"])),
        (pd.DataFrame([[1, 2]], columns=["a", "a "]), pd.DataFrame([[3, 2]], columns=["a", "a "])),
        (sparse.csr_array([[0, 1.5], [0, 0]]), sparse.csr_array([[0, 1.5], [0, 1e-9]])),
        (sparse.csr_array((2, 3)), sparse.csr_array((2, 4))),
    ],
)
def test_small_differences_are_differences(matlab, python):
    for first, second in ((matlab, python), (python, matlab)):
        assert not ml.sidebyside({"v": first}, {"v": second}).ok
        assert ml.sidebyside({"v": first}, {"v": first}).ok


def test_what_still_agrees():
    assert compared([1, 0], [1, 1e-16]).digits == 16
    assert compared(1e20, np.nextafter(1e20, 0)).ok and compared(1e9, 1e9 + 1e-3).ok
    assert compared(1234567890, 1234567899, RelTol=1e-8).ok
    assert compared(3e-13, -5e-13, AbsTol=1e-12).ok
    assert compared([0.1, 100], [0.9, 100], AbsTol=1).digits == 0
    filtered = pd.DataFrame({"a": [1, 2]}, [7, 3])
    assert ml.sidebyside({"T": filtered.reset_index(drop=True)}, {"T": filtered}).ok


@pytest.mark.parametrize("name", ["Time", "History", "elapsedTime"])
def test_only_our_own_clock_readings_are_left_out(name):
    def fit(first):
        ml.rng(0)
        table = pd.DataFrame({name: [first, 2, 3, 4], "y": [1.0, 2, 4, 3]})
        return {"mdl": ml.fitrnet(table, "y", IterationLimit=3, StoreHistory=True)}

    assert ml.sidebyside(fit(1), fit(1)).ok
    failed = [row.name for row in ml.sidebyside(fit(1), fit(0)) if not row.ok]
    assert any(each.endswith(f".X.{name}") for each in failed)
    assert "mdl.TrainingHistory.TrainingLoss" in failed


def test_sparse_matrices_stay_sparse():
    identity = sparse.identity(8000, format="csc")
    changed = identity + sparse.csc_matrix(([0.5], ([7000], [2])), identity.shape)
    tracemalloc.start()
    rows = [compared(identity, each) for each in (identity.tocsr(), changed, np.eye(2))]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [row.ok for row in rows] == [True, False, False] and peak < 1e7
    assert rows[1].worst == "(7001, 3): MATLAB 0, Python 0.5"
    column = sparse.csc_array(SAMPLE[:, None])
    assert compared(column, column.T).ok and compared(column, SAMPLE).ok


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("text", "value"), [("x = 1×2\r\n 1 2", [1, 2]), ("x = 'é'", "é"), ("x = '€±°'", "€±°")]
)
def test_logs_in_the_usual_encodings(tmp_path, text, value, encoding):
    (tmp_path / "log.txt").write_bytes(text.encode(encoding))
    assert ml.sidebyside(tmp_path / "log.txt", {"x": value}).ok


@pytest.mark.parametrize("content", [b"", b"\r\n", b"\xff\xfe", b">> x = 1;", bytes(range(256))])
def test_a_log_without_variables_is_bad_input(tmp_path, content, capsys):
    (tmp_path / "log.txt").write_bytes(content)
    np.savez(tmp_path / "ours.npz", x=1)
    assert main(["compare", str(tmp_path / "log.txt"), str(tmp_path / "ours.npz")]) == 2
    assert "log.txt" in capsys.readouterr().err


def test_printing_to_a_console_without_the_times_sign():
    code = """
print(ml.sidebyside({"gr\\xf6sse": np.eye(2)}, {"gr\\xf6sse": np.eye(3)}))
print(ml.Struct(X=np.eye(4)))
"""
    shown = run_python(code, PYTHONIOENCODING="cp1251")
    assert "MATLAB 2x2, Python 3x3" in shown and r"gr\xf6sse" in shown
    assert "X: [4x4 double]" in shown


def test_a_cell_array_whose_cells_have_one_size_is_compared_cell_by_cell():
    def cells(last):
        made = np.empty(2, object)
        made[0], made[1] = np.array(["a", "b"]), np.array(["c", last])
        return {"levels": made}

    assert ml.sidebyside(cells("d"), cells("d")).ok
    assert not ml.sidebyside(cells("d"), cells("e")).ok


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y: ml.TreeBagger(2, X, y),
        lambda X, y: ml.fitcensemble(X, y, Method="Bag", NumLearningCycles=2),
        lambda X, y: ml.fitrensemble(X, y, NumLearningCycles=2, KFold=2),
    ],
    ids=["TreeBagger", "bagged", "partitioned"],
)
def test_two_forests_agree_only_if_they_grew_from_one_seed(fit):
    def grown(seed):
        ml.rng(seed)
        return {"Mdl": fit(iris.input.T, iris.output)}

    iris = ml.prData("iris")
    assert ml.sidebyside(grown(1), grown(1)).ok
    assert not ml.sidebyside(grown(1), grown(2)).ok
