"""``load`` on files that MATLAB wrote, and on files that are not what they seem."""

import pickle
import sys
from pathlib import Path

import matio
import numpy as np
import pandas as pd
import pytest
import scipy.io
from matio.utils.matclass import MatlabOpaque

import mlcompat as ml

SCIPY_FILES = Path(scipy.io.__file__).parent / "matlab" / "tests" / "data"


@pytest.fixture
def matfiles(reference_folder):
    return reference_folder.parent / "matfiles"


@pytest.mark.parametrize("version", ["4.2c_SOL2", "6.1_SOL2", "6.5.1_GLNX86", "7.4_GLNX86"])
def test_plain_values_of_every_version(version):
    def read(name):
        return ml.load(SCIPY_FILES / f"test{name}_{version}.mat")[f"test{name}"]

    assert read("double") == pytest.approx(np.pi / 4 * np.arange(9))
    assert read("complex") == pytest.approx(np.exp(1j * np.pi / 4 * np.arange(9)))
    assert read("matrix").dtype == float and read("matrix")[:, 0].tolist() == [1, 2, 3]
    assert read("minus") == -1 and type(read("minus")) is float
    assert read("string") == '"Do nine men interpret?" "Nine men," I nod.'
    assert read("stringarray").tolist() == ["one", "two", "three"]
    assert read("sparse").toarray()[0].tolist() == [1, 2, 3, 4, 5]


def test_containers():
    def read(name):
        return ml.load(SCIPY_FILES / f"test{name}_7.4_GLNX86.mat")[f"test{name}"]

    assert read("cellnest") == [1, [2, 3, [4, 5]]]
    assert read("structnest").two.three == "number 3"
    assert [each.one for each in read("structarr")] == [1, "number 1"]
    assert read("struct").complexfield[0] == pytest.approx(np.sqrt(2) * (1 + 1j))
    assert read("3dmatrix").shape == (2, 3, 4) and "人間" in read("unicode")


@pytest.mark.filterwarnings("ignore:Could not decode table_with_objects")
def test_every_reference_file_loads(matfiles):
    files = {path.name: ml.load(path) for path in matfiles.glob("*.mat")}
    assert len(files) >= 6 and all(files.values())
    assert not any(isinstance(x, ml.Undecoded) for each in files.values() for x in each.values())
    assert files["factors_Promise12.mat"].factors.apex_DSC.shape == (2,)
    for version in ("v7", "v73"):
        text, d = files[f"test_string_{version}.mat"], files[f"test_tables_{version}.mat"]
        assert text.string_scalar == "Hello" and text.string_array[1, 2] == "Grapes"
        assert d.table_numeric.to_dict("list") == {"Var1": [1.1, 2.2, 3.3], "Var2": [4.4, 5.5, 6.6]}
        assert d.table_strings.Var1.tolist() == ["apple", "banana", "cherry"]
        assert isinstance(d.cat_ordered, pd.Categorical) and d.cat_ordered.max() == "large"
        assert ml.fsrnca(d.table_var_names, "Y").PredictorNames == ["X"]


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_without_the_extra_the_error_gives_the_command(version, tmp_path, monkeypatch):
    path = tmp_path / "table.mat"
    matio.save_to_mat(str(path), {"T": pd.DataFrame({"a": [1.0]}), "x": np.eye(2)}, version)
    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(ml.FileError, match="pip install mat-io"):
        ml.load(path)
    assert version == "v7.3" or ml.load(path, "x").x.shape == (2, 2)


def saved_partition(folder, version, **properties):
    values = {name: np.atleast_2d(value) for name, value in properties.items()}
    inner = MatlabOpaque(values, "internal.stats.cvpartitionInMemoryImpl")
    variables = {"c": MatlabOpaque({"Impl": inner}, "cvpartition"), "x": np.eye(2)}
    matio.save_to_mat(str(folder / "c.mat"), variables, version)
    return ml.load(folder / "c.mat").c


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_a_saved_cvpartition_keeps_its_folds(version, tmp_path):
    folds = np.array([2.0, 1, 3, 3, 1, 2, 1])
    c = saved_partition(tmp_path, version, indices=folds[:, None], TestSize=[3.0, 2, 2])
    assert c.NumTestSets == 3 and np.array_equal(c.test(3), folds == 3)
    assert ml.fitrnet(folds, ml.rand(7, 1), CVPartition=c).KFold == 3
    c = saved_partition(tmp_path, version, indices=[1.0, 2, np.nan, 1], TestSize=1.0)
    assert c.test().tolist() == [0, 1, 0, 0] and c.training().tolist() == [1, 0, 0, 1]
    with pytest.warns(UserWarning, match="Could not decode c: .* contradict"):
        c = saved_partition(tmp_path, version, indices=folds, TestSize=[2.0, 3, 2])
    assert isinstance(c, ml.Undecoded)


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [("some_functions", "sqr", "a"), ("corrupted_zlib_data", "datagrid", "dates")],
)
def test_a_bad_variable_is_named_and_costs_no_other(name, bad, good):
    with pytest.warns(UserWarning) as caught:
        d = ml.load(SCIPY_FILES / name)
    assert any(f"Could not decode {bad}" in str(each.message) for each in caught)
    assert isinstance(d[bad], ml.Undecoded) and not isinstance(d[good], ml.Undecoded)


def test_whole_doubles_stay_doubles():
    # MATLAB packs these as uint8, in which differences would wrap around.
    assert ml.load(SCIPY_FILES / "testmulti_7.4_GLNX86.mat", "a").a.dtype == float


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_a_file_cut_anywhere_says_so(version, tmp_path):
    path = tmp_path / "cut.mat"
    matio.save_to_mat(str(path), {"x": ml.rand(9, 9)}, version)
    content = path.read_bytes()
    for length in (0, 3, 60, 127, 130, 140, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:length])
        with pytest.raises(ml.FileError, match="cut short"):
            ml.load(path)


def test_a_file_cut_after_its_header_says_so(tmp_path):
    ml.save(tmp_path / "cut.mat", x=1)
    (tmp_path / "cut.mat").write_bytes((tmp_path / "cut.mat").read_bytes()[:128])
    with pytest.raises(ml.FileError, match="cut short"):
        ml.load(tmp_path / "cut.mat")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["1 2 3\r\n4 5 6\r\n" * 30, "# Created by Octave\n", "<html>"])
def test_a_text_file_says_so(text, encoding, tmp_path):
    (tmp_path / "text.mat").write_text(text, encoding)
    with pytest.raises(ml.FileError, match="is a text file"):
        ml.load(tmp_path / "text.mat")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


def test_npz_is_read_and_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "d.npz", y=np.ones((3, 1)), k=2, trap=np.array([Trap()]))
    with pytest.warns(UserWarning, match="Could not decode trap"):
        d = ml.load(tmp_path / "d.npz")
    assert (d.y.shape, d.k) == ((3,), 2)
    with pytest.raises(ml.FileError, match=r"no variable 'Y'\. Did you mean 'y'"):
        ml.load(tmp_path / "d.npz", "Y")
    (tmp_path / "p.mat").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ml.FileError, match="MAT-file"):
        ml.load(tmp_path / "p.mat")
