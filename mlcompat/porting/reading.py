"""``load``: MAT-files of every version, and NumPy's .npz.

SciPy reads plain variables one by one, so that a bad one does not cost the others. mat-io, the
extra ``[mat]``, is imported only for version 7.3 and for MATLAB's objects.
"""

import io
import os
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np

from mlcompat.core.errors import FileError, suggestion
from mlcompat.core.objects import Struct
from mlcompat.core.rules import TEXT
from mlcompat.porting.values import NeedsExtra, convert, simplified, undecoded
from mlcompat.porting.writing import PATH

_HEADER_BYTES = 128
_BYTE_ORDERS: dict[bytes, Literal["little", "big"]] = {b"IM": "little", b"MI": "big"}


def load(path: str | os.PathLike[str], *names: str) -> Struct:
    """Read a MAT-file or an .npz file. Nothing in the file is ever run or unpickled.

    Vectors come back flat, single values as scalars, text as str or an array of str, structs as
    `Struct`, other cell arrays as lists, and what `save` stored as working objects. With the extra
    ``[mat]``, also version 7.3, tables, strings, categoricals and MATLAB's cvpartition are read.
    A value that cannot be decoded is named in a warning, and becomes an `Undecoded`.

    Parameters
    ----------
    path : str or Path
        ".mat" may be left out.
    *names : str
        The variables to read; all by default.

    Returns
    -------
    Struct

    Examples
    --------
    >>> ml.save("data.mat", y=np.array([[1.0], [2.0]]), name="run")
    >>> ml.load("data.mat").y
    array([1., 2.])
    """
    path = Path(PATH.check("path", path))
    if path.suffix.lower() not in (".mat", ".npz") and not path.is_file():
        path = path.with_name(f"{path.name}.mat")
    wanted = [TEXT.check("Each variable name", name) for name in names]
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        variables = _reader_for(header, path)(file, path, wanted)
    if not variables:
        raise FileError(f"{path} holds no variables; it may be cut short (truncated).")
    for name in set(wanted) - set(variables):
        raise FileError(f"{path} has no variable {name!r}. {suggestion(name, variables)}")
    return Struct({name: variables[name] for name in wanted or variables})


def _reader_for(header: bytes, path: Path) -> Callable[..., dict[str, Any]]:
    if header.startswith(b"PK"):
        return _read_npz
    is_utf16 = header.startswith((b"\xff\xfe", b"\xfe\xff"))
    if 0 in header[:4] and not is_utf16:
        return _read_version_4
    order = _BYTE_ORDERS.get(header[126:128])
    version = order and int.from_bytes(header[124:126], order) >> 8
    if version in (1, 2):
        return _read_version_5 if version == 1 else _read_version_7_3
    if not header or (header.startswith(b"MATLAB"[: len(header)]) and len(header) < _HEADER_BYTES):
        raise FileError(f"{path} is cut short (truncated): it has only {len(header)} bytes.")
    if all(byte >= 32 or byte in b"\t\r\n" for byte in header) or is_utf16:
        raise FileError(
            f"{path} is a text file, not a MAT-file. Save it without -ascii (in Octave, with -v7), "
            "or read it with numpy.loadtxt or pandas.read_csv."
        )
    raise FileError(f"{path} is neither a MAT-file nor an .npz file (in Octave, save with -v7).")


def _read_npz(file: BinaryIO, path: Path, wanted: Sequence[str]) -> dict[str, Any]:
    def read(name: str) -> Any:
        try:
            return simplified(np.asarray(archive[name]))
        except Exception as error:
            return undecoded(name, error)

    file.seek(0)
    try:
        archive = np.load(file, allow_pickle=False)
    except (zipfile.BadZipFile, ValueError) as error:
        raise FileError(f"{path} is cut short (truncated) or damaged: {error}") from None
    return {name: read(name) if name in (wanted or [name]) else None for name in archive.files}


def _read_version_4(file: BinaryIO, path: Path, wanted: Sequence[str]) -> dict[str, Any]:
    from scipy.io import loadmat

    try:
        variables = loadmat(file)
    except Exception as error:
        raise FileError(f"{path} is cut short (truncated), or is no MAT-file: {error}") from None

    def as_stored(value: Any) -> Any:  # This version knows only doubles, however it packs them.
        return value.astype(float) if value.dtype.kind in "iuf" else value

    return {name: convert(as_stored(value), name) for name, value in variables.items()}


def _read_version_5(file: BinaryIO, path: Path, wanted: Sequence[str]) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    objects = []
    for position, (content, is_whole) in enumerate(_variables_as_files(file), 1):
        name = _name_in(content) or f"variable_{position}"
        if not is_whole:
            if wanted and set(wanted) <= set(variables):
                break
            raise FileError(
                f"{path} is cut short (truncated) within {name}. "
                f"These variables are whole, and load when named: {list(variables)}."
            )
        variables[name] = None
        try:
            if name in (wanted or [name]):
                variables[name] = convert(_decoded(content), name)
        except NeedsExtra:
            objects.append(name)
        except Exception as error:
            variables[name] = undecoded(name, f"{type(error).__name__}: {error}")
    if objects:
        matio = _extra(f"{path} holds tables, strings or other MATLAB objects {objects}")
        variables |= _read_with_extra(matio, path, objects)
    return variables


def _variables_as_files(file: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """Give each variable under the file's header, and whether all its bytes are there."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    order = _BYTE_ORDERS[header[126:]]
    object_data_at = int.from_bytes(header[116:124], order)
    while (start := file.tell()) < size:
        tag = file.read(8)
        length = int.from_bytes(tag[4:], order)
        is_whole = start + 8 + length <= size
        content = b"".join((header, tag, file.read(min(length, size))))
        if start != object_data_at or not is_whole:
            yield content, is_whole


def _name_in(content: bytes) -> str | None:
    from scipy.io import loadmat, whosmat

    try:
        return str(whosmat(io.BytesIO(content))[0][0])
    except Exception:  # SciPy cannot list an object, but it reads the object's name.
        try:
            *_, (name, value) = loadmat(io.BytesIO(content)).items()
            return str(value[0][0].decode() if name == "None" else name)
        except Exception:
            return None


def _decoded(content: bytes) -> Any:
    from scipy.io import loadmat

    def read(as_in_matlab: bool) -> Any:
        *_, value = loadmat(io.BytesIO(content), mat_dtype=as_in_matlab).values()
        if isinstance(value, str):  # SciPy's note that it failed.
            raise ValueError(value)
        return value

    # mat_dtype keeps whole-number doubles as doubles, but it drops imaginary parts.
    with warnings.catch_warnings(record=True, action="always") as caught:
        value = read(True)
    is_complex = any(each.category is np.exceptions.ComplexWarning for each in caught)
    return _with_imaginary_parts(value, read(False)) if is_complex else value


def _with_imaginary_parts(value: Any, packed: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    for field in value.dtype.names or ():
        _with_imaginary_parts(value[field], packed[field])
    for index in np.ndindex(value.shape) if value.dtype == object else ():
        value[index] = _with_imaginary_parts(value[index], packed[index])
    return packed if packed.dtype.kind == "c" else value


def _read_version_7_3(file: BinaryIO, path: Path, wanted: Sequence[str]) -> dict[str, Any]:
    matio = _extra(f"{path} is a version 7.3 MAT-file")
    import h5py

    try:
        with h5py.File(path) as contents:
            names = [name for name in contents if not name.startswith("#")]
    except (OSError, RuntimeError) as error:
        raise FileError(f"{path} is cut short (truncated) or damaged: {error}") from None
    chosen = [name for name in names if name in (wanted or names)]
    return dict.fromkeys(names) | _read_with_extra(matio, path, chosen)


def _extra(reason: str) -> Any:
    try:
        import matio
    except ImportError:
        raise FileError(
            f"{reason}, which needs the extra mlcompat[mat]. Install it with: pip install mat-io"
        ) from None
    return matio


def _read_with_extra(matio: Any, path: Path, names: list[str]) -> dict[str, Any]:
    """Read the variables together or, if that fails, each half on its own."""
    try:
        values = matio.load_from_mat(str(path), variable_names=list(names)) if names else {}
        for name in names:
            if isinstance(values[name], str):  # The reader's note that it failed.
                raise ValueError(values[name])
        return {name: convert(values[name], name) for name in names}
    except Exception as error:
        if len(names) == 1:
            return {names[0]: undecoded(names[0], f"{type(error).__name__}: {error}")}
    half = len(names) // 2
    return _read_with_extra(matio, path, names[:half]) | _read_with_extra(matio, path, names[half:])
