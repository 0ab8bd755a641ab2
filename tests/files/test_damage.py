"""Damaged MAT-files give a short error or an `Undecoded`, and never a crash or a hang."""

import subprocess
import sys

import matio
import numpy as np
import pytest
import scipy.sparse

import mlcompat as ml
from tests.files import fuzz
from tests.helpers import ROOT


@pytest.fixture
def path(tmp_path):
    return tmp_path / "damaged.mat"


def test_seeded_damage_to_every_kind_of_file(tmp_path):
    command = [sys.executable, "-m", "tests.files.fuzz", str(tmp_path), "0", "59"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.stdout.splitlines()[-1:] == ["done"], done.stdout[-100:] + done.stderr


def test_a_bad_variable_is_named_and_costs_no_other(path):
    ml.save(path, bad=ml.rand(30, 30), good=2)
    content = bytearray(path.read_bytes())
    content[3000] ^= 1
    path.write_bytes(content)
    with pytest.warns(UserWarning, match="Could not decode bad"):
        d = ml.load(path)
    assert isinstance(d.bad, ml.Undecoded) and d.good == 2


def test_a_tail_of_zeros_gives_one_short_message(path):
    ml.save(path, first=1, second=ml.rand(9, 9), third=ml.rand(300, 300))
    content = path.read_bytes()
    path.write_bytes(content[:400].ljust(len(content), b"\0"))
    with pytest.raises(ml.FileError, match=r"damaged: .* load when named: \['first'\]\.$"):
        ml.load(path)
    assert ml.load(path, "first").first == 1


def test_zeros_in_place_of_an_element(path):
    ml.save(path, x=np.eye(3))
    content = fuzz.uncompressed(path.read_bytes())
    path.write_bytes(content[:176].ljust(len(content), b"\0"))
    with pytest.warns(UserWarning, match="Could not decode x: an element of type 0"):
        assert isinstance(ml.load(path).x, ml.Undecoded)


@pytest.mark.parametrize("part", ["heap", "length"])
def test_damaged_field_names_in_version_7_3(part, path):
    matio.save_to_mat(str(path), {"s": {"field": np.eye(2)}, "x": np.eye(2)}, "v7.3")
    content = bytearray(path.read_bytes())
    if part == "heap":
        entries = content.index(b"GCOL") + 16
        content[entries : entries + 64] = bytes(64)
    else:
        length = content.index(b"\5\0\0\0", content.index(b"MATLAB_fields"))
        content[length + 3] = 0x10
    path.write_bytes(content)
    with pytest.warns(UserWarning, match="Could not decode s: .*field names are damaged"):
        assert ml.load(path).x.shape == (2, 2)


@pytest.mark.parametrize(
    ("sound", "broken"), [([5, 6, 7], [5, 6, 9999]), ([0, 1, 2, 3], [0, 9999, 2, 0])]
)
def test_a_sparse_matrix_with_bad_indices(sound, broken, path):
    ml.save(path, S=scipy.sparse.eye_array(8, 3, k=-5))
    sound, broken = (np.array(each, "<i4").tobytes() for each in (sound, broken))
    path.write_bytes(fuzz.uncompressed(path.read_bytes()).replace(sound, broken))
    with pytest.warns(UserWarning, match="impossible indices"):
        assert isinstance(ml.load(path).S, ml.Undecoded)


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
