"""``save``: what goes in comes back, and a failure loses nothing."""

import errno
import os
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import mlcompat as ml
from tests.files import stored
from tests.files.fuzz import uncompressed

pytestmark = pytest.mark.filterwarnings("ignore:.* get no prediction", "ignore:.* missing value")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.mat"


def test_objects_come_back_working_and_identical(path):
    before = stored.objects()
    ml.save(path, before)
    after = ml.load(path)
    report = ml.sidebyside(stored.behaviour(before), stored.behaviour(after), RelTol=0, AbsTol=0)
    assert report.ok, report
    for name in before.keys() - {"X", "T", *stored.CLASSIFIERS}:
        assert type(after[name]) is type(before[name]) and repr(after[name]) == repr(before[name])
    pd.testing.assert_frame_equal(after.T, before["T"])
    assert after.nca.predict(after.X).shape == (24, 1)
    assert np.array_equal(after.nca.refit().FeatureWeights, before["nca"].FeatureWeights)
    assert after.mean.crossval(KFold=2).KFold == 2
    assert after.partition.repartition().IsStratified


def test_a_version_1_file_still_opens_and_can_be_saved_again(path):
    first = dict(ml.load(Path(__file__).with_name("version_1.mat")))
    expected = first.pop("expected")
    ml.save(path, first)
    for d in (first, dict(ml.load(path))):
        report = ml.sidebyside(expected, stored.behaviour(d))
        assert report.ok, report


def test_an_object_is_a_plain_struct_with_its_class_and_version(path):
    ml.save(path, mdl=ml.fsrnca([1, 2, 4], [1, 2, 3]))
    record = scipy.io.loadmat(path, simplify_cells=True)["mdl"]
    assert record["mlcompat_class"] == "FeatureSelectionNCARegression"
    assert record["mlcompat_version"] == 2 and "FeatureWeights" in record


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("mlcompat_version", 99, "format version is 99"),
        ("mlcompat_class", "os.system", "no such class"),
        ("mlcompat_types", "{", "not a valid stored"),
        ("mlcompat_types", '{"folds":{"array":["object",6]}}', "array type object"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_named(field, value, reason, path):
    ml.save(path, c=ml.cvpartition(6, KFold=2))
    record = scipy.io.loadmat(path, simplify_cells=True)["c"]
    scipy.io.savemat(path, {"c": record | {field: value}, "x": 1.0})
    with pytest.warns(UserWarning, match=f"Could not decode c: .*{reason}"):
        assert ml.load(path).x == 1


@pytest.mark.parametrize(
    "value",
    [
        *(3, 2.5, True, 1 + 2j, 2**60, "", "größe 人 😀", " padded "),
        *([1, 2, 3], [[1, 2], [3, 4]], ["a", "bcd"], [1, "a", [2, 3]], {"a": {"b": [True, False]}}),
        *(np.arange(24.0).reshape(2, 3, 4), np.uint8([1, 200]), np.float32([0.5, np.nan])),
    ],
    ids=ascii,
)
def test_plain_values_come_back(value, path):
    ml.save(path, value=value)
    back = ml.load(path).value
    assert ml.sidebyside({"v": back, "w": 1}, {"v": value, "w": 1}, RelTol=0, AbsTol=0).ok
    assert not hasattr(value, "dtype") or back.dtype == value.dtype


@pytest.mark.parametrize(
    "value",
    [
        *(np.arange(6).reshape(2, 3).astype(kind) for kind in "?bBhHiIQfdFD"),
        *(np.ones(3, ">f8"), np.empty((0, 3)), np.empty(0), 2.5, "", "text", {}),
        {"a": np.array([[1.0, "b"], ["c", {"long_name" * 5: 2.0}]], object)},
        *(scipy.sparse.eye_array(3, dtype=kind) for kind in "?dD"),
    ],
)
def test_the_bytes_are_those_of_scipys_writer(value, path):
    ml.save(path, value=value)
    ours = zlib.decompress(path.read_bytes()[136:])
    scipy.io.savemat(path, {"value": value}, long_field_names=True, oned_as="column")
    assert ours == path.read_bytes()[128:]


def test_matlab_sees_int64_as_doubles_and_we_see_integers(path):
    results = {"C": ml.confusionmat([1, 2, 2], [1, 2, 1]), "order": ml.randperm(5)}
    results |= {"edge": np.array([-(2**53), 2**53]), "one": np.int64(3)}
    kept = {"wide": np.array([1, -(2**53) - 1]), "small": np.int32([1, 2]), "whole": np.ones(2)}
    ml.save(path, results | kept, nested={"C": results["C"]})
    theirs, ours = {name: kind for name, _, kind in scipy.io.whosmat(path)}, ml.load(path)
    assert {theirs[name] for name in results} == {"double"} and theirs["wide"] == "int64"
    for name, value in (results | kept).items():
        np.testing.assert_array_equal(ours[name], value, strict=True)
    assert ours.nested.C.dtype == np.int64


@pytest.mark.parametrize("kind", "?dD")
def test_sparse_matrices_keep_their_class(kind, path):
    ml.save(path, S=scipy.sparse.eye_array(3, 4, dtype=kind))
    expected = np.eye(3, 4, dtype=kind)
    np.testing.assert_array_equal(ml.load(path).S.toarray(), expected, strict=True)


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "int64[pyarrow]"])
def test_integers_beside_gaps_or_fractions_keep_every_digit(dtype, path):
    column = pd.Series([2**53 + 1, None], dtype=dtype)
    ml.save(path, T=pd.DataFrame({"id": column}), alone=column, mixed=[2**53 + 1, 0.5])
    d = ml.load(path)
    assert d.T.id.tolist() == d.alone.tolist() == [2**53 + 1, pd.NA]
    assert d.mixed == [2**53 + 1, 0.5]


def test_long_doubles_are_stored_as_any_platform_reads_them(path):
    values = np.array([0.5, 3], np.longdouble)
    ml.save(path, x=values, S=scipy.sparse.coo_array([values]), T=pd.DataFrame({"x": values}))
    d = ml.load(path)
    assert d.x.tolist() == d.T.x.tolist() == d.S.data.tolist() == [0.5, 3]
    assert b'["float64",2]' in uncompressed(path.read_bytes())
    if np.finfo(np.longdouble).eps < np.finfo(float).eps:
        with pytest.warns(UserWarning, match="x is rounded to double"):
            ml.save(path, x=values / 7)


def test_text_is_stored_in_utf16_code_units(path):
    ml.save(path, t="a🌍", half="\ud83c")
    assert "a🌍".encode("utf-16-le") in zlib.decompress(path.read_bytes()[136:])
    assert scipy.io.whosmat(path, chars_as_strings=False)[0] == ("t", (1, 3), "char")
    assert ml.load(path) == {"t": "a🌍", "half": "\ud83c"}


def test_a_file_that_cannot_be_replaced_is_named(path, monkeypatch):
    def refuse(draft, target):  # Windows does this while another program has the file open.
        raise PermissionError(errno.EACCES, "Access is denied", str(draft))

    ml.save(path, old=1)
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match=r"open in another program.*out\.mat") as caught:
        ml.save(path, new=2)
    assert ".tmp" not in str(caught.value)
    assert ml.load(path).old == 1 and list(path.parent.iterdir()) == [path]


def test_tables_of_every_dtype_come_back(path):
    table = pd.DataFrame(
        {
            "whole": pd.array([1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "arrow": pd.array([0.5, None], "float64[pyarrow]"),
            "text": pd.array(["é", None], "string[pyarrow]"),
            "date": pd.to_datetime(["2020-01-02 03:04:05", None]),
            "span": pd.to_timedelta([1.5, None], "s"),
            7: [1, 2],
        },
        index=["first", "second"],
    )
    ml.save(path, T=table)
    back = ml.load(path).T
    assert back.iloc[0].tolist() == table.iloc[0].tolist() and back.isna().equals(table.isna())


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"2x": 1}, "no MATLAB name"),
        ({"s": {"a b": 1}}, "s.'a b' is no MATLAB name"),
        ({"f": {"g": len}}, "f.g is a function"),
        ({"x": object()}, "cannot hold"),
        ({"x": np.broadcast_to(0.0, 2**28)}, "may take 2 GiB"),
        ({"x": ["a" * 2**20] * 2**11}, "may take 2 GiB"),
        ({"x": ["é" * 2**20] * 2**10}, "may take 2 GiB"),
        ({"x": [scipy.sparse.eye_array(2**16)] * 2**11}, "may take 2 GiB"),
        ({"x": scipy.sparse.coo_array((1, 2**30))}, "may take 2 GiB"),
        ({"x": scipy.sparse.coo_array((2**31, 1))}, "cannot hold"),
        ({"x": scipy.sparse.coo_array([[2**53 + 1]])}, "lose digits"),
        ({"x": np.ma.array([2**53 + 1, 1], mask=[0, 1])}, "lose digits"),
        ({}, "no variables"),
    ],
)
def test_a_refusal_leaves_the_old_file(variables, message, path):
    ml.save(path, old=1)
    with pytest.raises(ValueError, match=message):
        ml.save(path, variables)
    assert ml.load(path).old == 1 and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_while_writing_leaves_the_old_file(failure, path, monkeypatch):
    def fail(descriptor):
        raise failure

    ml.save(path, old=1)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(failure):
        ml.save(path, new=2)
    assert ml.load(path).old == 1 and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_saving_again_keeps_permissions_and_links(path):
    ml.save(path, old=1)
    path.chmod(0o600)
    (link := path.with_name("link.mat")).symlink_to(path)
    ml.save(link, new=2)
    assert link.is_symlink() and ml.load(path).new == 2 and path.stat().st_mode & 0o777 == 0o600


def test_row_times_and_odd_cells_come_back(path):
    cells = [np.datetime64("2023-01-01", "ns"), 1 + 2j, np.array([1.0, "a", None], object)]
    times = pd.to_timedelta([0, 1, 2], "s").as_unit("s").rename("Time")
    ml.save(path, T=pd.DataFrame({"cells": np.fromiter(cells, object)}, times))
    back = ml.load(path).T
    pd.testing.assert_index_equal(back.index, times)
    assert back.cells.tolist() == [*cells[:2], [1.0, "a", None]]


def test_file_names(tmp_path):
    ml.save(tmp_path / "run_0.5.mat", a=1)
    with pytest.raises(ml.NotSupportedError, match="append"):
        ml.save(tmp_path / "run_0.5.mat", b=2, append=True)
    with pytest.raises(ml.OptionError, match="savez"):
        ml.save(tmp_path / "run.npz", a=1)
    assert ml.load(tmp_path / "run_0.5") == {"a": 1}
