"""The variables in each kind of file. Each is read on its own, so a bad one costs no other."""

import functools
import io
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from mlcompat.files.mat import layout
from mlcompat.files.mat.reader5 import Elements, Source, inflated

Note = Callable[[str], None]
_NAME_BYTES = 2560  # A variable's name lies within this many bytes of its start.


class Variable(NamedTuple):
    name: str
    read: Callable[[], object]


def in_npz(file: BinaryIO, note: Note) -> Iterator[Variable]:
    archive = np.load(file, allow_pickle=False)
    for name in archive.files:
        yield Variable(name, functools.partial(archive.get, name))


def in_version_4(file: BinaryIO, note: Note) -> Iterator[Variable]:
    from scipy.io import loadmat
    from scipy.sparse import coo_matrix, issparse

    def as_stored(value: Any) -> Any:  # This version knows only doubles, however it packs them.
        value = coo_matrix(value) if issparse(value) else value
        return value.astype(float) if value.dtype.kind in "iuf" else value

    # A read from memory allocates no more than is there, whatever size the file claims.
    for name, value in loadmat(io.BytesIO(file.read()), spmatrix=False).items():
        yield Variable(name, functools.partial(as_stored, value))


def in_version_5(file: BinaryIO, note: Note) -> Iterator[Variable]:
    header = file.read(layout.HEADER_BYTES)
    order = "<" if header.endswith(b"IM") else ">"
    (object_data_at,) = struct.unpack(f"{order}Q", header[116:124])
    size = file.seek(0, os.SEEK_END)

    def object_data() -> np.ndarray:
        # These bytes are a small MAT-file of their own, under a header of eight bytes.
        content = _array_at(file, object_data_at, source).tobytes()
        return Elements(content[8:], source).array()

    source = Source(order, header.startswith(layout.SIGNATURE), _finder(object_data, order, note))
    start, position = layout.HEADER_BYTES, 1
    while start < size:
        _, length = _tag_at(file, start, order)
        if start + 8 + length > size:
            raise ValueError(f"it ends within {_name_at(file, start, source) or 'a variable'}")
        if start != object_data_at:
            name = _name_at(file, start, source) or f"variable_{position}"
            yield Variable(name, functools.partial(_array_at, file, start, source))
        start, position = start + 8 + length, position + 1


def in_version_7_3(file: BinaryIO, note: Note) -> Iterator[Variable]:
    import h5py

    from mlcompat.files.mat.objects import Hdf5Arrays

    def object_data() -> np.ndarray:
        return arrays.object_data()

    with h5py.File(file.name, "r") as contents:
        arrays = Hdf5Arrays(contents, _finder(object_data, "<", note))
        for name in list(contents):
            if not name.startswith("#"):
                yield Variable(name, functools.partial(arrays.variable, name))


def _finder(
    object_data: Callable[[], np.ndarray], order: str, note: Note
) -> Callable[[Any, str, str], Any]:
    """Look up objects in the file's object data, which is read once, on first need."""

    @functools.cache
    def store() -> Any:
        from mlcompat.files.mat.objects import ObjectStore

        try:
            return ObjectStore(object_data(), order, note)
        except Exception as error:
            return error

    def find(reference: Any, system: str, class_name: str) -> Any:
        if class_name == "FileWrapper__":  # This is the object data itself.
            return reference
        if system != "MCOS":
            return layout.Instance(class_name, reference)
        if isinstance(store(), Exception):
            return layout.Instance(class_name, problem=store())
        return store().load_opaque_object(reference, system, class_name)

    return find


def _tag_at(file: BinaryIO, start: int, order: str) -> tuple[int, int]:
    file.seek(start)
    if len(tag := file.read(8)) < 8:
        raise ValueError("it ends within a variable")
    code, length = struct.unpack(f"{order}II", tag)
    if code not in (layout.MATRIX, layout.COMPRESSED) or not length:
        raise ValueError(f"no variable starts at byte {start}")
    return code, length


def _name_at(file: BinaryIO, start: int, source: Source) -> str | None:
    code, length = _tag_at(file, start, source.order)
    content = file.read(min(length, _NAME_BYTES))
    try:
        if code == layout.COMPRESSED:
            content = _readable_start(content)[8:]
        return Elements(content, source).name()
    except (ValueError, struct.error):
        return None


def _readable_start(packed: bytes) -> bytes:
    """Decompress the first bytes in small steps, so that later damage does not hide the name."""
    stream, content = zlib.decompressobj(), b""
    try:
        while len(content) < _NAME_BYTES and (step := stream.decompress(packed, 32)):
            content, packed = content + step, stream.unconsumed_tail
    except zlib.error:
        pass
    return content


def _array_at(file: BinaryIO, start: int, source: Source) -> Any:
    code, length = _tag_at(file, start, source.order)
    if code == layout.COMPRESSED:
        return Elements(inflated(file.read(length), source.order), source).array()
    file.seek(start)
    return Elements(file.read(8 + length), source).array()
