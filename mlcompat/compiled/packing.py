"""Copying chosen 32-bit words, eight at a time and without a branch."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.core.typing import Context as Typing
from numba.core.typing import Signature
from numba.extending import intrinsic

from mlcompat.compiled.instructions import Builder
from mlcompat.compiled.jit import inlined, kernel_input
from mlcompat.compiled.simd import Definition, Values, Vector, lane_address

PACK = 8

_BITS = np.arange(1 << PACK)[:, None] >> np.arange(PACK) & 1
_CHOSEN_FIRST = kernel_input(np.argsort(-_BITS, kind="stable"), np.uint32)
_CHOSEN = kernel_input(_BITS.sum(axis=1), np.uint8)


class _Words(Vector):
    def __init__(self) -> None:
        self.lanes, self.llvm = PACK, ir.VectorType(ir.IntType(32), PACK)
        types.Type.__init__(self, "Words")


def _has_shuffle(context: Context) -> bool:
    return "+avx2" in context.codegen().magic_tuple()[2]


@intrinsic
def can_pack(typing: Typing) -> Definition:
    """Tell whether the CPU has the shuffle, without which `pack` must not be called."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        return context.get_constant(types.boolean, _has_shuffle(context))

    return types.boolean(), build


@intrinsic
def _permute(
    typing: Typing,
    source: types.Array,
    start: types.BaseTuple,
    table: types.Array,
    row: types.BaseTuple,
    target: types.Array,
    place: types.BaseTuple,
) -> Definition:
    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        if not _has_shuffle(context):
            return
        kind = _Words()
        read, picks, written = (
            lane_address(context, builder, types.void(*signature.args[at:]), values[at:], kind)
            for at in (0, 2, 4)
        )
        shuffle = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind.llvm, [kind.llvm] * 2), "llvm.x86.avx2.permd"
        )
        operands = [builder.load(each, align=4, typ=kind.llvm) for each in (read, picks)]
        builder.store(builder.call(shuffle, operands), written, 4)

    return types.void(source, start, table, row, target, place), build


@inlined
def pack(source: np.ndarray, start: int, mask: int, target: np.ndarray, place: int) -> int:
    """Copy eight words, first those whose bits are set in the mask, and count those."""
    _permute(source, (start,), _CHOSEN_FIRST, (mask, 0), target, (place,))
    return _CHOSEN[np.uint64(mask)]
