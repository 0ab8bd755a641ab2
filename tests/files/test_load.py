"""``load`` on plain values as others write them, and on files that are not what they seem."""

import pickle
import struct
import warnings
from concurrent.futures import ThreadPoolExecutor

import matio
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import mlcompat as ml


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.mat"


def by_hand(path, flags, shape, *parts, order="<"):
    """Write one variable from its elements' types and bytes, and load it."""

    def element(code, content):
        return struct.pack(f"{order}II", code, len(content)) + content + bytes(-len(content) % 8)

    size = struct.pack(f"{order}{len(shape)}i", *shape)
    parts = [(6, struct.pack(f"{order}II", flags, 0)), (5, size), (1, b"v"), *parts]
    header = b"MATLAB 5.0".ljust(116) + bytes(8) + struct.pack(f"{order}HH", 0x100, 0x4D49)
    path.write_bytes(header + element(14, b"".join(element(*part) for part in parts)))
    return ml.load(path).v


WRITERS = {
    "4": lambda path, values: scipy.io.savemat(path, values, format="4"),
    "6": scipy.io.savemat,
    "7": lambda path, values: scipy.io.savemat(path, values, do_compression=True),
    "7.3": lambda path, values: matio.save_to_mat(str(path), values, "v7.3"),
}


@pytest.mark.parametrize("version", WRITERS)
def test_plain_values_of_every_version(version, path):
    matrix, turn = np.arange(6.0).reshape(2, 3), np.exp(1j * np.arange(4))
    values = {"matrix": matrix, "turn": turn, "minus": -1.0, "text": "a 'line'"}
    values |= {"rows": np.array(["one  ", "three"]), "sparse": scipy.sparse.csc_array(matrix)}
    WRITERS[version](path, values)
    d = ml.load(path)
    assert np.array_equal(d.matrix, matrix) and d.matrix.flags.writeable
    assert np.array_equal(d.turn, turn) and np.array_equal(d.sparse.toarray(), matrix)
    assert d.minus == -1 and type(d.minus) is float
    assert d.text == "a 'line'" and d.rows.tolist() == ["one", "three"]


@pytest.mark.parametrize("version", ["6", "7", "7.3"])
def test_classes_and_containers(version, path):
    cube = np.arange(24).reshape(2, 3, 4)
    values = {f"cube{i}": cube.astype(kind) for i, kind in enumerate("?bBhHiIqQfdD")}
    grid = np.array([[1.0, "b", 3.0], ["d", 5.0, "f"]], object)
    pair = np.array([[(1.0, "x"), (2.0, "y")]], [("n", object), ("t", object)])
    WRITERS[version](path, values | {"s": {"inner": {"grid": grid}}, "pair": pair})
    d = ml.load(path)
    for name, value in values.items():
        np.testing.assert_array_equal(d[name], value, strict=True)
    assert d.s.inner.grid.tolist() == grid.tolist()
    assert d.pair == [{"n": 1, "t": "x"}, {"n": 2, "t": "y"}]


@pytest.mark.parametrize("order", "<>")
def test_packed_doubles_stay_doubles(order, path):
    # MATLAB packs whole numbers into small integers, in which differences would wrap around.
    packed = (4, np.array([1, 300, 2], f"{order}u2").tobytes())
    real = by_hand(path, 6, (1, 3), packed, order=order)
    np.testing.assert_array_equal(real, np.array([1.0, 300, 2]), strict=True)
    both = by_hand(path, 0x806, (1, 3), packed, (2, b"\1\2\3"), order=order)
    np.testing.assert_array_equal(both, np.array([1 + 1j, 300 + 2j, 2 + 3j]), strict=True)


def test_a_sparse_logical_as_matlab_labels_it(path):
    indices = [(5, np.array(each, "<i4").tobytes()) for each in ([1, 0], [0, 1, 2])]
    matrix = by_hand(path, 0x205, (2, 2), *indices, (9, b"\1\1"))
    assert matrix.dtype == bool and matrix.toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("code", "unit", "encoding", "rows"),
    [
        (17, "<u2", "utf-16-le", ["a🌍", "né!", "🌍b"]),
        (17, ">u2", "utf-16-be", ["a🌍", "né!"]),
        (4, "<u2", "utf-16-le", ["人間", "🌍"]),
        (17, "<u2", "utf-16-le", ["x🌍y"]),
        (18, "<u4", "utf-32-le", ["x🌍y"]),
        (18, "<u4", "utf-32-le", ["a🌍", "né"]),
        (16, "u1", "utf-8", ["abc", "def"]),
    ],
)
def test_text_in_every_encoding(code, unit, encoding, rows, path):
    units = np.array([np.frombuffer(row.encode(encoding), unit) for row in rows], unit)
    order = ">" if ">" in unit else "<"
    text = by_hand(path, 4, units.shape, (code, units.tobytes("F")), order=order)
    assert np.ravel(text).tolist() == rows


def test_threads_keep_imaginary_parts_and_leave_the_warning_filters(path):
    ml.save(path, s={"z": np.array([1 + 2j, 3j])})
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda _: ml.load(path).s.z.imag.tolist(), range(200))
    assert list(parts) == [[2, 3]] * 200 and warnings.filters == filters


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
