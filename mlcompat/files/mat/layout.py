"""The codes of MAT-file versions 5 to 7, which the reader and the writer share.

The source is MathWorks' public document "MAT-File Format".
"""

from dataclasses import dataclass
from typing import Any

HEADER_BYTES = 128
SIGNATURE = b"MATLAB 5.0 MAT-file, written by mlcompat"

# The types of elements, and the dtype of those that hold numbers.
INT8, UINT16, MATRIX, COMPRESSED, UTF8, UTF16, UTF32 = 1, 4, 14, 15, 16, 17, 18
ELEMENT_DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
ELEMENT_DTYPES |= {12: "i8", 13: "u8"}

# The classes of arrays, and the dtype of those that hold numbers.
CELL, STRUCT, OBJECT, CHAR, SPARSE, DOUBLE, FUNCTION, OPAQUE = 1, 2, 3, 4, 5, 6, 16, 17
CLASS_DTYPES = {6: "f8", 7: "f4", 8: "i1", 9: "u1", 10: "i2", 11: "u2", 12: "i4", 13: "u4"}
CLASS_DTYPES |= {14: "i8", 15: "u8"}
COMPLEX, LOGICAL = 0x800, 0x200

# Only sparse arrays use the word after the flags. In our files it marks doubles that were int64.
WAS_INT64 = 64


@dataclass(eq=False)
class Instance:
    """An object of a MATLAB class as it was saved, with the ``problem`` if it is unreadable."""

    class_name: str
    properties: Any = None
    problem: Exception | None = None
