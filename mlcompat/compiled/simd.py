"""Explicit vectors of doubles for kernels.

Numba does not keep a tile of sums in registers, nor vectorise ``exp``. A `Vector` is an LLVM
vector, which the compiler splits into whatever registers the CPU has. Arithmetic is lane by lane,
and a float operand stands for all lanes.

Each intrinsic receives the types of its operands. Kernels call it without the first argument.
"""

import math
import operator
from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.core.datamodel import DataModelManager
from numba.core.imputils import lower_builtin
from numba.core.typing import Context as Typing
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model, type_callable

from mlcompat.compiled import instructions
from mlcompat.compiled.instructions import Builder, Emitter
from mlcompat.compiled.jit import allocating, kernel_input
from mlcompat.compiled.sizes import round_up

Values = Sequence[ir.Value]
Definition = tuple[Signature, Callable[..., ir.Value | None]]

NARROW = 8
WIDE = 32


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.llvm = ir.VectorType(ir.DoubleType(), lanes)
        super().__init__(name=f"Vector{lanes}")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def aligned_zeros(*shape: int) -> np.ndarray:
    """Allocate on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + NARROW)
    start = -memory.ctypes.data // 8 % NARROW
    return memory[start : start + size].reshape(shape)


def padded(rows: np.ndarray) -> np.ndarray:
    """Copy rows for a kernel, filled up with zeros to whole vectors."""
    copy = aligned_zeros(len(rows), round_up(rows.shape[1], WIDE))
    copy[:, : rows.shape[1]] = rows
    return kernel_input(copy)


@allocating
def aligned_rows(count: int, width: int) -> np.ndarray:
    """Allocate scratch rows in a kernel, each on a cache line if the width is a multiple of 8."""
    memory = np.empty(count * width + NARROW)
    start = -np.int64(memory.ctypes.data) // 8 % NARROW
    return memory[start : start + count * width].reshape(count, width)


def lane_address(
    context: Context, builder: Builder, signature: Signature, values: Values, vector: Vector
) -> ir.Value:
    """Point at ``array[index]``; under bounds checking, check the first and the last lane."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    ]

    def point_at(index: list[ir.Value]) -> ir.Value:
        checked = context.enable_boundscheck
        return cgutils.get_item_pointer(context, builder, array_type, array, index, False, checked)

    point_at([*index[:-1], builder.add(index[-1], index[-1].type(vector.lanes - 1))])
    return builder.bitcast(point_at(index), vector.llvm.as_pointer())


@intrinsic(prefer_literal=True)
def load_vector(
    typing: Typing, array: types.Array, index: types.BaseTuple, lanes: types.IntegerLiteral
) -> Definition:
    """Read ``lanes`` values along the last axis, from the index tuple on."""
    vector = Vector(lanes.literal_value)

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        address = lane_address(context, builder, signature, values, vector)
        return builder.load(address, align=8, typ=vector.llvm)

    return vector(array, index, lanes), build


@intrinsic
def store_vector(
    typing: Typing, array: types.Array, index: types.BaseTuple, vector: Vector
) -> Definition:
    """Write a vector along the last axis, from the index tuple on."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        builder.store(values[2], lane_address(context, builder, signature, values, vector), 8)

    return types.void(array, index, vector), build


@intrinsic(prefer_literal=True)
def splat(typing: Typing, value: types.Type, lanes: types.IntegerLiteral) -> Definition:
    """Repeat a number in every lane."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        return instructions.broadcast(builder, values[0], lanes.literal_value)

    return Vector(lanes.literal_value)(types.float64, lanes), build


def _result_type(*operands: types.Type) -> Vector | None:
    """Give the one vector type among operands that are otherwise floats."""
    kinds = set(operands) - {types.float64}
    kind = kinds.pop() if len(kinds) == 1 else None
    return kind if isinstance(kind, Vector) else None


def _lowering(emit: Emitter) -> Callable[..., ir.Value]:
    """Make the code generator that spreads floats over all lanes and then calls ``emit``."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        lanes = signature.return_type.lanes
        return emit(builder, *(instructions.broadcast(builder, value, lanes) for value in values))

    return build


def _lanewise(emit: Emitter, *operands: types.Type) -> Definition | None:
    """Define an intrinsic that works lane by lane. None tells numba that the types do not fit."""
    result = _result_type(*operands)
    return None if result is None else (result(*operands), _lowering(emit))


def _define_operator(symbol: Callable[..., object], emit: Emitter) -> None:
    type_callable(symbol)(lambda context: lambda a, b: _result_type(a, b))
    lower_builtin(symbol, Vector, types.Any)(_lowering(emit))
    lower_builtin(symbol, types.Float, Vector)(_lowering(emit))


_define_operator(operator.add, Builder.fadd)
_define_operator(operator.sub, Builder.fsub)
_define_operator(operator.mul, Builder.fmul)
_define_operator(operator.truediv, Builder.fdiv)


@intrinsic
def fma(typing: Typing, a: types.Type, b: types.Type, c: types.Type) -> Definition | None:
    """Give ``a * b + c``, in one rounding where the CPU can."""
    return _lanewise(instructions.fma, a, b, c)


@intrinsic
def absolute(typing: Typing, a: Vector) -> Definition | None:
    return _lanewise(instructions.absolute, a)


@intrinsic
def where_less(
    typing: Typing, a: types.Type, b: types.Type, then: types.Type, otherwise: types.Type
) -> Definition | None:
    """Give ``then`` in the lanes where ``a < b``, and ``otherwise`` in the rest."""
    return _lanewise(instructions.where_less, a, b, then, otherwise)


@intrinsic
def minimum(typing: Typing, a: types.Type, b: types.Type) -> Definition | None:
    """Give the smaller value in each lane, or ``b`` where either is NaN."""
    return _lanewise(instructions.minimum, a, b)


@intrinsic
def maximum(typing: Typing, a: types.Type, b: types.Type) -> Definition | None:
    """Give the larger value in each lane, or ``b`` where either is NaN."""
    return _lanewise(instructions.maximum, a, b)


@intrinsic
def rounded_to_single(typing: Typing, a: Vector) -> Definition | None:
    return _lanewise(instructions.rounded_to_single, a)


@intrinsic
def exp(typing: Typing, x: Vector) -> Definition | None:
    """Give the exponential of x <= 709, to about an ulp, and 0 below -708.8."""
    return _lanewise(instructions.exp, x)


@intrinsic
def exp2(typing: Typing, x: Vector) -> Definition | None:
    """Give 2**x for x <= 1023, to a few ulps, in two thirds of the operations of `exp`."""
    return _lanewise(instructions.exp2, x)


@intrinsic
def expm1(typing: Typing, x: Vector) -> Definition | None:
    """Give ``exp(x) - 1`` for x <= 709, accurate near 0."""
    return _lanewise(instructions.expm1, x)


@intrinsic
def lanes_less(typing: Typing, a: Vector, b: types.Type) -> Definition:
    """Give an integer whose bit i is set where ``a < b`` in lane i."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        less = builder.fcmp_ordered(
            "<", *(instructions.broadcast(builder, x, a.lanes) for x in values)
        )
        return builder.zext(builder.bitcast(less, ir.IntType(a.lanes)), ir.IntType(64))

    return types.int64(a, b), build


@intrinsic
def lowest_bit(typing: Typing, bits: types.Integer) -> Definition:
    """Give the position of the lowest bit that is set."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


def _reduction(combine: Emitter, vector: Vector, lanes: int = 1) -> Definition:
    """Define an intrinsic that combines a vector's halves until ``lanes`` are left."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> ir.Value:
        rest = instructions.fold(builder, values[0], combine, lanes)
        return rest if lanes > 1 else builder.extract_element(rest, ir.IntType(32)(0))

    result = Vector(lanes) if lanes > 1 else types.float64
    return result(vector), build


@intrinsic
def total(typing: Typing, vector: Vector) -> Definition:
    """Add up the lanes, by adding the upper half to the lower until one is left."""
    return _reduction(Builder.fadd, vector)


@intrinsic
def narrowed(typing: Typing, vector: Vector) -> Definition:
    """Add the upper half to the lower until NARROW lanes are left."""
    return _reduction(Builder.fadd, vector, NARROW)


@intrinsic
def smallest(typing: Typing, vector: Vector) -> Definition:
    return _reduction(instructions.minimum, vector)


@intrinsic
def largest(typing: Typing, vector: Vector) -> Definition:
    return _reduction(instructions.maximum, vector)
