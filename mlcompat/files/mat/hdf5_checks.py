"""Checks on the field names in a version 7.3 file, which the HDF5 library reads on trust.

The layouts are those of the HDF5 File Format Specification: "Global Heap" and "Attribute Message".
"""

import mmap
import re
import struct

_LONGEST_NAME = 2**16
_HEAP = re.compile(b"GCOL\x01")
_ATTRIBUTE = re.compile(b"MATLAB_fields\0")
_VARIABLE_LENGTH = 9


def has_sound_field_names(path: str) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        heaps = [found.start() for found in _HEAP.finditer(content)]
        attributes = [found.start() for found in _ATTRIBUTE.finditer(content)]
        return all(_is_sound_heap(content, start) for start in heaps) and all(
            _has_short_names(content, start) for start in attributes
        )


def _is_sound_heap(content: mmap.mmap, start: int) -> bool:
    """HDF5 loops forever on an entry of no length."""
    end = start + int.from_bytes(content[start + 8 : start + 16], "little")
    position = start + 16
    while position + 16 <= end <= len(content):
        number, size = struct.unpack_from("<H6xQ", content, position)
        step = 16 + _padded(size) if number else size
        if not 0 < step <= end - position:
            return False
        position += step
    return True


def _has_short_names(content: mmap.mmap, name_at: int) -> bool:
    """HDF5 fills as much memory as a name claims, even gigabytes, before it looks for the name."""
    version, name_size, type_size, space_size = struct.unpack_from("<BxHHH", content, name_at - 8)
    type_at = name_at + _padded(name_size)
    if (version, name_size) != (1, 14) or content[type_at] & 0xF != _VARIABLE_LENGTH:
        return True  # These bytes are not the attribute as MATLAB writes it.
    (letter_size,) = struct.unpack_from("<I", content, type_at + 12)
    space_at = type_at + _padded(type_size)
    (count,) = struct.unpack_from("<H", content, space_at + 8)
    first = space_at + _padded(space_size)
    names = struct.iter_unpack("<I12x", content[first : first + 16 * count])
    return all(max(length, 1) * letter_size <= _LONGEST_NAME for (length,) in names)


def _padded(size: int) -> int:
    return size + -size % 8
