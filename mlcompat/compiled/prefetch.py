"""Asking for scattered rows of a matrix before a kernel needs them."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.core.typing import Context as Typing
from numba.core.typing import Signature
from numba.extending import intrinsic

from mlcompat.compiled.instructions import Builder
from mlcompat.compiled.jit import inlined
from mlcompat.compiled.simd import NARROW, Definition, Values

_ROWS_AHEAD = 24
_MOST_COLUMNS = 64  # The processor follows a longer row by itself.


@intrinsic
def _prefetch(typing: Typing, address: types.Integer) -> Definition:
    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # The numbers ask to read, to keep in every cache, and for data rather than code.
        builder.call(hint, [builder.inttoptr(values[0], kind.args[0]), word(0), word(3), word(1)])

    return types.void(types.intp), build


@inlined
def fetch_ahead(X: np.ndarray, rows: np.ndarray, position: int) -> None:
    """Start to load the row that a loop over ``X[rows]``, now at ``position``, will soon reach."""
    start = (
        np.int64(X.ctypes.data) + rows[min(position + _ROWS_AHEAD, len(rows) - 1)] * X.strides[0]
    )
    for column in range(0, min(X.shape[1], _MOST_COLUMNS) + NARROW - 1, NARROW):
        _prefetch(start + column * X.itemsize)
