"""The bytes of a version 7 MAT-file.

SciPy's writer gives the same bytes but for text beyond ASCII, which it stores as UTF-8. Octave cuts
such text short without a word, so we store it as MATLAB does, in UTF-16.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _CHAR, _SPARSE = 1, 2, 4, 5
_COMPLEX, _LOGICAL = 0x800, 0x200
_ENCODINGS = {"ascii": 16, "utf-16-le": 17, "utf-32-le": 18}
# For each dtype: its code as stored data, and as an array's class.
_NUMBERS = {
    **{"i1": (1, 8), "u1": (2, 9), "i2": (3, 10), "u2": (4, 11), "i4": (5, 12), "u4": (6, 13)},
    **{"i8": (12, 14), "u8": (13, 15), "f4": (7, 7), "f8": (9, 6), "b1": (2, 9)},
}


def file_parts(variables: Mapping[str, Any]) -> Iterator[bytes]:
    """Encode dicts, text, sparse matrices, and arrays of numbers or of such values."""
    yield b"MATLAB 5.0 MAT-file, written by mlcompat".ljust(116) + bytes(8) + b"\x00\x01IM"
    for name, value in variables.items():
        packed = zlib.compress(_variable(value, name), level=1)
        yield struct.pack("<II", _COMPRESSED, len(packed))
        yield packed


def _element(code: int, content: bytes) -> bytes:
    if len(content) <= 4:
        return struct.pack("<HH4s", code, len(content), content)
    return b"".join((struct.pack("<II", code, len(content)), content, bytes(-len(content) % 8)))


def _numbers(values: Any, dtype: Any = None) -> bytes:
    values = np.asarray(values, dtype)
    little_endian = values.astype(values.dtype.newbyteorder("<"), copy=False)
    return _element(_NUMBERS[values.dtype.str[1:]][0], little_endian.tobytes(order="F"))


def _parts(values: np.ndarray) -> tuple[int, list[bytes]]:
    if values.dtype.kind == "c":
        return _COMPLEX, [_numbers(values.real), _numbers(values.imag)]
    return _LOGICAL * (values.dtype.kind == "b"), [_numbers(values)]


def _variable(value: Any, name: str = "") -> bytes:
    capacity = 0
    if isinstance(value, str):
        widest = ord(max(value, default=" "))
        encoding = list(_ENCODINGS)[(widest > 0x7F) + (widest > 0xFFFF)]
        kind, shape = _CHAR, (int(bool(value)), len(value))
        body = [_element(_ENCODINGS[encoding], value.encode(encoding))]
    elif isinstance(value, dict):
        width = max(map(len, value), default=0) + 1
        fields = b"".join(field.encode().ljust(width, b"\0") for field in value)
        kind, shape = _STRUCT, (1, 1)
        body = [_numbers(width, "i4"), _element(1, fields), *map(_variable, value.values())]
    elif hasattr(value, "tocsc"):
        value = value.tocsc(copy=True)
        value.sum_duplicates()
        flags, body = _parts(value.data if value.dtype == bool else value.data + np.float64(0))
        kind, shape, capacity = _SPARSE | flags, value.shape, max(value.nnz, 1)
        body = [_numbers(value.indices, "i4"), _numbers(value.indptr, "i4"), *body]
    else:
        value = np.asarray(value)
        shape = value.shape if value.ndim > 1 else (value.size, min(value.size, 1))
        if value.dtype == object:
            kind, body = _CELL, list(map(_variable, value.ravel(order="F")))
        else:
            flags, body = _parts(value)
            kind = _NUMBERS[value.real.dtype.str[1:]][1] | flags
    head = _numbers([kind, capacity], "u4"), _numbers(shape, "i4"), _element(1, name.encode())
    return _element(_MATRIX, b"".join((*head, *body)))
