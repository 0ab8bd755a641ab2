"""The elements of MAT-file versions 5 to 7, read as arrays in MATLAB's shapes.

SciPy's and mat-io's compiled readers trust the codes and sizes in a file, so damage can crash
Python. Here every size is checked against the bytes that are there before anything is allocated.
"""

import math
import struct
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.memory import require_memory
from mlcompat.files.mat import layout
from mlcompat.files.mat.layout import Instance

_HIGHEST_COMPRESSION = 1032  # No zlib stream expands more.
_MOST_BARE_STRUCTS = 2**16  # Structs without fields take no bytes, so nothing else bounds them.
_PLAIN_HEAD_BYTES = 40  # The flags, two dimensions and an empty name take this many.
_TAGS = {order: struct.Struct(f"{order}II") for order in "<>"}
_DTYPES = {
    order: {code: np.dtype(order + name) for code, name in layout.ELEMENT_DTYPES.items()}
    for order in "<>"
}


class Source(NamedTuple):
    """What the variables of one file share."""

    order: str
    is_ours: bool
    # Takes an object's reference, type system and class name.
    find_object: Callable[[Any, str, str], Any]


class Head(NamedTuple):
    kind: int
    flags: int
    mark: int
    shape: tuple[int, ...]
    name: bytes


class Elements:
    """Reads the elements in a run of bytes, one after the other."""

    def __init__(self, content: bytes, source: Source) -> None:
        self._content, self._source = content, source
        self._tag, self._dtypes = _TAGS[source.order].unpack_from, _DTYPES[source.order]
        self._position, self._end = 0, len(content)
        self._heads: dict[bytes, Head] = {}

    def name(self) -> str:
        """Read the name of a variable from the first bytes after its tag."""
        return self._head().name.decode("ascii")

    def array(self) -> Any:
        code, start, stop = self._next()
        if code != layout.MATRIX:
            raise ValueError(f"an element of type {code} stands where an array belongs")
        if start == stop:
            return np.empty((0, 0))
        outer = self._position, self._end
        self._position, self._end = start, stop
        head = self._remembered_head()
        if head.kind not in _READERS:
            raise ValueError(f"an array has the unknown class {head.kind}")
        value = _READERS[head.kind](self, head)
        self._position, self._end = outer
        return value

    def _next(self) -> tuple[int, int, int]:
        """Step over an element, and give its type and the bounds of its content."""
        start = self._position + 8
        if start > self._end:
            raise ValueError("an array ends too early")
        code, size = self._tag(self._content, self._position)
        if 0 < code >> 16 <= 4:  # Up to four bytes are packed into the tag.
            self._position = start
            return code & 0xFFFF, start - 4, start - 4 + (code >> 16)
        if start + size > self._end:
            raise ValueError("an element is longer than the array that holds it")
        self._position = start + size + -size % 8
        return code, start, start + size

    def _bytes(self) -> bytes:
        _, start, stop = self._next()
        return self._content[start:stop]

    def _numbers(self, fewest_if_logical: int = 0) -> np.ndarray:
        code, start, stop = self._next()
        if (dtype := self._dtypes.get(code)) is None:
            raise ValueError(f"an element of type {code} stands where numbers belong")
        if stop - start < fewest_if_logical * dtype.itemsize:
            dtype = np.dtype("u1")  # MATLAB labels the bytes of a sparse logical as doubles.
        return np.frombuffer(self._content, dtype, (stop - start) // dtype.itemsize, start)

    def _remembered_head(self) -> Head:
        """Read a head. Those of cells and fields mostly repeat, and parsing is most of the cost."""
        stop = self._position + _PLAIN_HEAD_BYTES
        key = self._content[self._position : stop]
        if key in self._heads and stop <= self._end:
            self._position = stop
            return self._heads[key]
        head = self._head()
        if self._position == stop:
            self._heads[key] = head
        return head

    def _head(self) -> Head:
        flags, mark = self._tag(self._content, self._next()[1])
        shape: tuple[int, ...] = ()
        if flags & 0xFF != layout.OPAQUE:
            _, start, stop = self._next()
            shape = struct.unpack_from(
                f"{self._source.order}{(stop - start) // 4}i", self._content, start
            )
            if not 2 <= len(shape) <= 64 or min(shape) < 0:
                raise ValueError("an array has an impossible size")
        return Head(flags & 0xFF, flags, mark, shape, self._bytes())

    def _values(self, head: Head, dtype: str, count: int) -> np.ndarray:
        """Read real and imaginary parts, which MATLAB packs into the smallest type that fits."""
        if head.flags & layout.LOGICAL:
            return self._numbers(count).astype(bool)
        if not head.flags & layout.COMPLEX:
            return self._numbers().astype(dtype)
        values = self._numbers().astype("c8" if dtype == "f4" else "c16")
        values.imag = self._numbers()
        return values

    def _numeric(self, head: Head) -> object:
        if head.flags & layout.LOGICAL and self._holds_several():
            return self._sparse(head)  # Octave gives a sparse logical the class uint8.
        was_int64 = head.mark == layout.WAS_INT64 and self._source.is_ours
        dtype = "i8" if was_int64 else layout.CLASS_DTYPES[head.kind]
        return self._values(head, dtype, 0).reshape(head.shape, order="F")

    def _holds_several(self) -> bool:
        first = self._position
        self._next()
        second, self._position = self._position, first
        return second < self._end

    def _sparse(self, head: Head) -> object:
        rows, starts = self._numbers(), self._numbers()[: head.shape[1] + 1]
        count = int(starts[-1])
        values = self._values(head, "f8", count)
        return sparse_matrix(values[:count], rows[:count], starts, head.shape)

    def _chars(self, head: Head) -> np.ndarray:
        code, start, stop = self._next()
        content, count = self._content[start:stop], math.prod(head.shape)
        if not (content and count):
            return np.empty(0, str)
        if code == layout.UTF8 and len(content) == count != head.shape[1]:
            return char_rows(np.frombuffer(content, "u1").reshape(head.shape, order="F"), "utf-8")
        text = _decoded(content, code, self._source.order)
        if count == head.shape[1]:
            return np.array([text])
        # Writers count a char matrix in UTF-8 bytes as above, UTF-16 code units or characters.
        for encoding, unit in (("utf-16-le", "<u2"), ("utf-32-le", "<u4")):
            units = np.frombuffer(text.encode(encoding, "surrogatepass"), unit)
            if len(units) == count:
                return char_rows(units.reshape(head.shape, order="F"), encoding)
        raise ValueError("a char array's text contradicts its size")

    def _arrays(self, count: int) -> np.ndarray:
        if 8 * count > self._end - self._position:
            raise ValueError("an array is too short for its size")
        arrays = np.empty(count, object)
        for index in range(count):
            arrays[index] = self.array()
        return arrays

    def _cells(self, head: Head) -> np.ndarray:
        return _shaped(self._arrays(math.prod(head.shape)), head.shape)

    def _structs(self, head: Head) -> np.ndarray:
        width, packed, count = int(self._numbers()[0]), self._bytes(), math.prod(head.shape)
        names = [
            packed[start : start + width].partition(b"\0")[0].decode()
            for start in range(0, len(packed), max(width, 1))
        ]
        if not all(names) or (not names and count > _MOST_BARE_STRUCTS):
            raise ValueError("a struct has lost its field names")
        values = self._arrays(count * len(names))
        structs = np.empty(count, [(name, object) for name in _distinct(names)])
        for index, name in enumerate(structs.dtype.names or ()):
            structs[name] = values[index :: len(names)]
        return _shaped(structs, head.shape)

    def _old_object(self, head: Head) -> Instance:
        return Instance(self._bytes().decode(), self._structs(head))

    def _function(self, head: Head) -> Instance:
        return Instance("function_handle", self.array() if self._position < self._end else None)

    def _opaque(self, head: Head) -> object:
        system, class_name = self._bytes().decode(), self._bytes().decode()
        return self._source.find_object(self.array(), system, class_name)


_READERS: dict[int, Callable[[Elements, Head], object]] = {
    **dict.fromkeys(layout.CLASS_DTYPES, Elements._numeric),
    layout.SPARSE: Elements._sparse,
    layout.CHAR: Elements._chars,
    layout.CELL: Elements._cells,
    layout.STRUCT: Elements._structs,
    layout.OBJECT: Elements._old_object,
    layout.FUNCTION: Elements._function,
    layout.OPAQUE: Elements._opaque,
}


def inflated(packed: bytes, order: str) -> bytes:
    """Decompress a variable, and verify its checksum."""
    _, size = _TAGS[order].unpack(zlib.decompressobj().decompress(packed[:4096], 8))
    size = min(size + 8, _HIGHEST_COMPRESSION * len(packed))
    require_memory(size, "The variable")
    return zlib.decompress(packed, bufsize=size)


def char_rows(units: np.ndarray, encoding: str) -> np.ndarray:
    """Join each row of a char array into a string."""
    rows = np.moveaxis(units, 1, -1)
    texts = [
        row.tobytes().decode(encoding, "surrogatepass") for row in rows.reshape(-1, rows.shape[-1])
    ]
    return np.array(texts).reshape(rows.shape[:-1])


def sparse_matrix(
    values: np.ndarray, rows: np.ndarray, starts: np.ndarray, shape: tuple[int, ...]
) -> Any:
    """Build a matrix from compressed columns. SciPy would crash later on indices out of range."""
    from scipy.sparse import csc_matrix

    is_ordered = (starts[:-1] <= starts[1:]).all()
    if not is_ordered or (len(rows) and not 0 <= rows.min() <= rows.max() < shape[0]):
        raise ValueError("a sparse matrix has impossible indices")
    return csc_matrix((values, rows.astype(int), starts.astype(int)), shape)


def _shaped(items: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Shape cells or structs. No bytes bound an empty array's axes, and mat-io walks along them."""
    return items.reshape(shape if len(items) else np.minimum(shape, 1), order="F")


def _decoded(content: bytes, code: int, order: str) -> str:
    if code == layout.UTF8:
        return content.decode("utf-8", "replace")
    if code in (layout.UINT16, layout.UTF16, layout.UTF32):
        encoding = f"utf-{32 if code == layout.UTF32 else 16}-{'le' if order == '<' else 'be'}"
        return content.decode(encoding, "surrogatepass")
    if layout.ELEMENT_DTYPES.get(code) in ("i1", "u1"):
        return content.decode("latin-1")
    raise ValueError(f"an element of type {code} stands where text belongs")


def _distinct(names: list[str]) -> list[str]:
    """Number the repeats of a field name, which some programs write."""
    repeats: dict[str, int] = {}
    distinct = []
    for name in names:
        repeats[name] = repeats.get(name, -1) + 1
        distinct.append(f"_{repeats[name]}_{name}" if repeats[name] else name)
    return distinct
