"""Explicit vectors of single-precision numbers, for estimates that kernels then check exactly."""

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.core.typing import Context as Typing
from numba.core.typing import Signature
from numba.extending import intrinsic, register_model

from mlcompat.compiled import instructions
from mlcompat.compiled.instructions import Builder
from mlcompat.compiled.simd import NARROW, Definition, Values, Vector, VectorModel, lane_address

LANES = 2 * NARROW


class Singles(Vector):
    """`simd.store_vector`, `simd.minimum` and `simd.lanes_less` take these too."""

    def __init__(self) -> None:
        self.lanes, self.llvm = LANES, ir.VectorType(ir.FloatType(), LANES)
        types.Type.__init__(self, name="Singles")


register_model(Singles)(VectorModel)


@intrinsic
def load_singles(typing: Typing, array: types.Array, index: types.BaseTuple) -> Definition:
    """Read along the last axis of a float32 array, from the index tuple on."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        address = lane_address(context, builder, signature, values, Singles())
        return builder.load(address, align=4, typ=Singles().llvm)

    return Singles()(array, index), build


@intrinsic
def multiply_add(typing: Typing, vector: Singles, factor: types.Type, total: Singles) -> Definition:
    """Give ``vector * factor + total``, in one rounding where the CPU can."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        kind = ir.FunctionType(vector.llvm, [vector.llvm] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(fused, [instructions.broadcast(builder, x, LANES) for x in values])

    return vector(vector, types.float32, total), build
