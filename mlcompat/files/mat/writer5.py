"""The bytes of a version 7 MAT-file.

SciPy's writer gives the same bytes but for `WholeNumbers`, and for text beyond ASCII, which it
stores as UTF-8. Octave cuts such text short without a word, so we store it as MATLAB does, in
UTF-16.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mlcompat.files.mat import layout

_ELEMENT_TYPES = {name: code for code, name in layout.ELEMENT_DTYPES.items()}
_ELEMENT_TYPES["b1"] = _ELEMENT_TYPES["u1"]
_CLASSES = {name: code for code, name in layout.CLASS_DTYPES.items()}
_CLASSES["b1"] = _CLASSES["u1"]
_HEAD_BYTES = 56  # An array's tags, flags and size take about this much.


class WholeNumbers(NamedTuple):
    """An int64 array that MATLAB is to see as doubles."""

    values: np.ndarray


def file_parts(variables: Mapping[str, object]) -> Iterator[bytes]:
    """Encode dicts, text, sparse matrices, and arrays of numbers or of such values."""
    yield layout.SIGNATURE.ljust(116) + bytes(8) + b"\x00\x01IM"
    for name, value in variables.items():
        packed = zlib.compress(_variable(value, name), level=1)
        yield struct.pack("<II", layout.COMPRESSED, len(packed))
        yield packed


def stored_size(value: Any) -> int:
    """Count the bytes that a value takes before compression, without building them."""
    if isinstance(value, str):
        return _HEAD_BYTES + (len(value) if value.isascii() else len(_utf16(value)))
    if isinstance(value, dict):
        return _HEAD_BYTES + len(value) * _name_width(value) + sum(map(stored_size, value.values()))
    if hasattr(value, "tocsc"):
        entry = 4 + {"b": 1, "c": 16}.get(value.dtype.kind, 8)
        return _HEAD_BYTES + entry * value.nnz + 4 * value.shape[1]
    array = np.asarray(value.values if isinstance(value, WholeNumbers) else value)
    content = sum(map(stored_size, array.flat)) if array.dtype == object else array.nbytes
    return _HEAD_BYTES + content


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _name_width(fields: Mapping[str, object]) -> int:
    return max(map(len, fields), default=0) + 1


def _element(code: int, content: bytes) -> bytes:
    if len(content) <= 4:
        return struct.pack("<HH4s", code, len(content), content)
    return b"".join((struct.pack("<II", code, len(content)), content, bytes(-len(content) % 8)))


def _numbers(values: ArrayLike, dtype: DTypeLike | None = None) -> bytes:
    values = np.asarray(values, dtype)
    little_endian = values.astype(values.dtype.newbyteorder("<"), copy=False)
    return _element(_ELEMENT_TYPES[values.dtype.str[1:]], little_endian.tobytes(order="F"))


def _parts(values: np.ndarray) -> tuple[int, list[bytes]]:
    if values.dtype.kind == "c":
        return layout.COMPLEX, [_numbers(values.real), _numbers(values.imag)]
    return layout.LOGICAL * (values.dtype.kind == "b"), [_numbers(values)]


def _variable(value: Any, name: str = "") -> bytes:
    mark = 0
    if isinstance(value, WholeNumbers):
        value, mark = value.values.astype(float), layout.WAS_INT64
    if isinstance(value, str):
        code, width = (layout.UTF8, 1) if value.isascii() else (layout.UTF16, 2)
        text = value.encode() if width == 1 else _utf16(value)
        kind, shape = layout.CHAR, (int(bool(value)), len(text) // width)
        body = [_element(code, text)]
    elif isinstance(value, dict):
        width = _name_width(value)
        fields = b"".join(field.encode().ljust(width, b"\0") for field in value)
        kind, shape = layout.STRUCT, (1, 1)
        body = [_numbers(width, "i4"), _element(layout.INT8, fields)]
        body += map(_variable, value.values())
    elif hasattr(value, "tocsc"):
        value = value.tocsc(copy=True)
        value.sum_duplicates()
        value.eliminate_zeros()
        dtype = {"b": "?", "c": "D"}.get(value.dtype.kind, "d")
        flags, body = _parts(value.data.astype(dtype, copy=False))
        kind, shape, mark = layout.SPARSE | flags, value.shape, max(value.nnz, 1)
        body = [_numbers(value.indices, "i4"), _numbers(value.indptr, "i4"), *body]
    else:
        value = np.asarray(value)
        shape = value.shape if value.ndim > 1 else (value.size, min(value.size, 1))
        if value.dtype == object:
            kind, body = layout.CELL, list(map(_variable, value.ravel(order="F")))
        else:
            flags, body = _parts(value)
            kind = _CLASSES[value.real.dtype.str[1:]] | flags
    head = _numbers([kind, mark], "u4"), _numbers(shape, "i4"), _element(layout.INT8, name.encode())
    return _element(layout.MATRIX, b"".join((*head, *body)))
