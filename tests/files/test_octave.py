"""Files and printed text, to and from a real GNU Octave."""

import shutil
import subprocess

import numpy as np
import pytest
import scipy.sparse

import mlcompat as ml
from tests.files import stored

pytestmark = pytest.mark.skipif(not shutil.which("octave"), reason="GNU Octave is not installed")

SCRIPT = """
wide = reshape(1:60, 3, 20) / 7; big = [1234.5678 2.5; -3.25 98765.4321]; tiny = [1 2 3] / 7e6;
odd = [NaN Inf -Inf 0.5]; whole = [3 4 1 2]; rate = 200 / 3; flags = [true false]; none = [];
"""
VALUES = {
    "wide": np.arange(1, 61).reshape(20, 3).T / 7,
    "big": [[1234.5678, 2.5], [-3.25, 98765.4321]],
    "tiny": np.array([1, 2, 3]) / 7e6,
    "odd": [np.nan, np.inf, -np.inf, 0.5],
    "whole": [3, 4, 1, 2],
    "rate": 200 / 3,
    "flags": [True, False],
    "none": [],
}


@pytest.fixture
def octave(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(code):
        command = ["octave", "--no-gui", "--norc", "--quiet", "--eval", code]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.filterwarnings("ignore:.* get no prediction", "ignore:.* missing value")
def test_our_files_open_and_survive_being_saved_again(octave):
    objects = stored.objects()
    ml.save("ours.mat", objects, names=["größe 人", "b"], face="a😀b", count=3)
    text = octave(
        "load ours.mat; assert(strcmp(nca.mlcompat_class, 'FeatureSelectionNCARegression'));"
        "assert(strcmp(names{1}, 'größe 人') && isa(count, 'double'));"
        "assert(strcmp(face, 'a😀b')); w = nca.FeatureWeights, save -v7 again.mat"
    )
    assert ml.sidebyside(text, {"w": objects["nca"].FeatureWeights}).ok
    assert ml.load("again.mat").face == "a😀b"
    report = ml.sidebyside(stored.behaviour(ml.load("again.mat")), stored.behaviour(objects))
    assert report.ok, report


def test_octave_sees_doubles_and_sparse_logicals(octave):
    mask = scipy.sparse.eye_array(2, dtype=bool)
    ml.save("ours.mat", C=np.array([[1, 3], [1, 1]]), wide=np.array([2**53 + 1]), mask=mask)
    octave(
        "load ours.mat; assert(issparse(mask)); mask = mask > 0; shares = C ./ sum(C);"
        "rows = ['é1'; 'ab2']; z = single(1 + 2i); save -v7 again.mat"
    )
    d = ml.load("again.mat")
    assert d.shares.tolist() == [[0.5, 0.75], [0.5, 0.25]] and d.wide == 2**53 + 1
    assert d.mask.dtype == bool and (d.mask != mask).nnz == 0
    assert d.rows.tolist() == ["é1", "ab2"] and d.z == 1 + 2j


@pytest.mark.parametrize("version", ["-v4", "-v6", "-v7"])
def test_octaves_files(version, octave):
    octave(f"{SCRIPT} flags = flags + 0; save {version} theirs.mat")
    report = ml.sidebyside("theirs.mat", VALUES, RelTol=1e-15)
    assert report.ok, report


def test_octaves_containers_and_its_own_format(octave):
    octave(
        "DS.input = [1 2 8 9]; DS.output = [1 1 2 2]; DS.inputName = {'größe'};"
        "save -v7 theirs.mat DS; save text.mat DS"
    )
    assert ml.inputSelectSequential(ml.load("theirs.mat").DS, plotOpt=0).names == ["größe"]
    with pytest.raises(ml.FileError, match="in Octave, with -v7"):
        ml.load("text.mat")


@pytest.mark.parametrize(
    "setting",
    ["", "format long;", "format short e;", "format short g;", "fixed_point_format(true);"],
)
def test_octaves_printed_text(setting, octave):
    text = octave(SCRIPT + setting + ", ".join(VALUES))
    report = ml.sidebyside(text, VALUES)
    assert "Columns 1 through" in text and report.ok, report
    assert not ml.sidebyside(text, VALUES | {"wide": VALUES["wide"] + 1e-3}).ok
