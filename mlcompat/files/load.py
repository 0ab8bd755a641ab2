"""``load``: MAT-files of every version, and NumPy's .npz."""

import os
import reprlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mlcompat.core.errors import FileError
from mlcompat.core.rules import TEXT
from mlcompat.core.structs import Struct
from mlcompat.core.wording import suggestion
from mlcompat.files import variables
from mlcompat.files.mat.layout import HEADER_BYTES
from mlcompat.files.save import PATH
from mlcompat.files.values import Decoder, brief, simplified

Reader = Callable[[BinaryIO, variables.Note], Iterator[variables.Variable]]

# A header ends with the version and a mark of the byte order.
_READERS: dict[bytes, Reader] = {
    b"\0\1IM": variables.in_version_5,
    b"\1\0MI": variables.in_version_5,
    b"\0\2IM": variables.in_version_7_3,
    b"\2\0MI": variables.in_version_7_3,
}


def load(path: str | os.PathLike[str], *names: str) -> Struct:
    """Read a MAT-file or an .npz file. Nothing in the file is ever run or unpickled.

    Vectors come back flat, single values as scalars, text as str or an array of str, structs as
    `Struct`, other cell arrays as lists, and what `save` stored as working objects. MATLAB's
    tables, strings, categoricals, maps and partitions are read too. A value that cannot be decoded
    becomes an `Undecoded`, and one warning names it.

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
    decoder = Decoder()
    with path.open("rb") as file, np.errstate(all="ignore"):
        values = _read(file, path, wanted, decoder)
    if not values:
        raise FileError(f"{path} holds no variables; it may be cut short (truncated).")
    decoder.report()
    if absent := [name for name in wanted if name not in values]:
        raise FileError(f"{path} has no variable {absent[0]!r}. {suggestion(absent[0], values)}")
    return Struct({name: values[name] for name in wanted or values})


def _read(file: BinaryIO, path: Path, wanted: Sequence[str], decoder: Decoder) -> dict[str, object]:
    """Give every variable's name, with the value of those that are wanted."""
    reader = _reader_for(file.read(HEADER_BYTES), path)
    file.seek(0)

    def decoded(name: str, read: Callable[[], object]) -> object:
        try:
            if reader is variables.in_npz:
                return simplified(np.asarray(read()))
            return decoder.convert(read(), name)
        except Exception as error:
            return decoder.undecoded(name, error)

    values: dict[str, object] = {}
    try:
        for name, read in reader(file, decoder.note):
            values[name] = decoded(name, read) if not wanted or name in wanted else None
    except Exception as error:  # Damage raises errors of all kinds in the libraries that we call.
        if not wanted or set(wanted) - set(values):
            whole = [name for name in values if name not in decoder.lost]
            advice = f" These variables load when named: {reprlib.repr(whole)}." if whole else ""
            raise FileError(
                f"{path} is cut short (truncated) or damaged: {brief(error)}.{advice}"
            ) from None
    return values


def _reader_for(header: bytes, path: Path) -> Reader:
    if header.startswith(b"PK"):
        return variables.in_npz
    is_utf16 = header.startswith((b"\xff\xfe", b"\xfe\xff"))
    if 0 in header[:4] and not is_utf16:
        return variables.in_version_4
    if header[-4:] in _READERS and len(header) == HEADER_BYTES:
        return _READERS[header[-4:]]
    if not header or (header.startswith(b"MATLAB"[: len(header)]) and len(header) < HEADER_BYTES):
        raise FileError(f"{path} is cut short (truncated): it has only {len(header)} bytes.")
    if all(byte >= 32 or byte in b"\t\r\n" for byte in header) or is_utf16:
        raise FileError(
            f"{path} is a text file, not a MAT-file. Save it without -ascii (in Octave, with -v7), "
            "or read it with numpy.loadtxt or pandas.read_csv."
        )
    raise FileError(f"{path} is neither a MAT-file nor an .npz file (in Octave, save with -v7).")
