"""Explicit vectors of doubles for kernels.

Numba does not keep a tile of sums in registers, nor vectorise ``exp``. A `Vector` is an LLVM
vector, which the compiler splits into whatever registers the CPU has. Arithmetic is lane by lane,
and a float operand stands for all lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.extending import intrinsic, models, register_model, type_callable

from mlcompat.compiled.jit import allocating, kernel_input

NARROW = 8
WIDE = 32


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.llvm = ir.VectorType(ir.DoubleType(), lanes)
        super().__init__(name=f"Vector{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def aligned_zeros(*shape: int) -> np.ndarray:
    """Allocate on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + NARROW)
    start = -memory.ctypes.data // 8 % NARROW
    return memory[start : start + size].reshape(shape)


def padded(rows: np.ndarray) -> np.ndarray:
    """Copy rows for a kernel, filled up with zeros to whole vectors."""
    copy = aligned_zeros(len(rows), -(-rows.shape[1] // WIDE) * WIDE)
    copy[:, : rows.shape[1]] = rows
    return kernel_input(copy)


@allocating
def aligned_rows(count: int, width: int) -> np.ndarray:
    """Allocate scratch rows in a kernel, each on a cache line if the width is a multiple of 8."""
    memory = np.empty(count * width + NARROW)
    start = -np.int64(memory.ctypes.data) // 8 % NARROW
    return memory[start : start + count * width].reshape(count, width)


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _broadcast(builder: Any, value: Any, lanes: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    blank = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return _shuffle(builder, builder.insert_element(blank, value, ir.IntType(32)(0)), [0] * lanes)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}f64"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), vectors
    )


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    """Point at ``array[index]``; under bounds checking, check the first and the last lane."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    ]

    def point_at(index: list[Any]) -> Any:
        checked = context.enable_boundscheck
        return cgutils.get_item_pointer(context, builder, array_type, array, index, False, checked)

    point_at([*index[:-1], builder.add(index[-1], index[-1].type(vector.lanes - 1))])
    return builder.bitcast(point_at(index), vector.llvm.as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Read ``lanes`` values along the last axis, from the index tuple on."""
    vector = Vector(lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, vector)
        return builder.load(address, align=8, typ=vector.llvm)

    return vector(array, index, lanes), build


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector along the last axis, from the index tuple on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), 8)

    return types.void(array, index, vector), build


@intrinsic(prefer_literal=True)
def splat(typing: Any, value: Any, lanes: Any) -> Any:
    """Repeat a number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, arguments[0], lanes.literal_value)

    return Vector(lanes.literal_value)(types.float64, lanes), build


def _lanewise(function: Any, build: Callable[..., Any]) -> None:
    """Define ``function`` in kernels, for operands of which at least one is a vector."""

    def result(*operands: Any) -> Any:
        vectors = {each for each in operands if isinstance(each, Vector)}
        if len(vectors) == 1 and set(operands) <= vectors | {types.float64}:
            return vectors.pop()
        return None

    typers = [
        lambda a: result(a),
        lambda a, b: result(a, b),
        lambda a, b, c: result(a, b, c),
        lambda a, b, c, d: result(a, b, c, d),
    ]
    arity = build.__code__.co_argcount - 1
    type_callable(function)(lambda context: typers[arity - 1])

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = signature.return_type.lanes
        return build(builder, *(_broadcast(builder, each, lanes) for each in arguments))

    for position in range(arity):
        operands = [types.Float] * position + [Vector] + [types.Any] * (arity - position - 1)
        lower_builtin(function, *operands)(lower)


def _operation(build: Callable[..., Any]) -> Any:
    """Make a lane-by-lane function for kernels out of one that emits its instructions."""
    _lanewise(build, build)
    return build


_lanewise(operator.add, lambda builder, a, b: builder.fadd(a, b))
_lanewise(operator.sub, lambda builder, a, b: builder.fsub(a, b))
_lanewise(operator.mul, lambda builder, a, b: builder.fmul(a, b))
_lanewise(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))


@_operation
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, in one rounding where the CPU can."""
    return _call(builder, "fmuladd", a, b, c)


@_operation
def absolute(builder: Any, a: Any) -> Any:
    return _call(builder, "fabs", a)


@_operation
def where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_operation
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return where_less(builder, a, b, a, b)


@_operation
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return where_less(builder, b, a, a, b)


@_operation
def rounded_to_single(builder: Any, a: Any) -> Any:
    return builder.fpext(builder.fptrunc(a, ir.VectorType(ir.FloatType(), a.type.count)), a.type)


@intrinsic
def lanes_less(typing: Any, a: Any, b: Any) -> Any:
    """Give an integer whose bit i is set where ``a < b`` in lane i."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        less = builder.fcmp_ordered("<", *(_broadcast(builder, x, a.lanes) for x in arguments))
        return builder.zext(builder.bitcast(less, ir.IntType(a.lanes)), ir.IntType(64))

    return types.int64(a, b), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


_LN2_HIGH = float.fromhex("0x1.62e42feep-1")  # Short, so that its multiples are exact.
_LN2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_ROUNDER = 1.5 * 2**52 + 1023  # Adding it leaves a biased exponent in the low bits.
_FLOOR = -709.0


def _exp_parts(builder: Any, x: Any) -> tuple[Any, Any]:
    """Split exp(x) into ``scale * (1 + excess)``, with scale a power of two or 0."""

    def constant(value: float) -> Any:
        return ir.Constant(x.type, [value] * x.type.count)

    # At the floor the exponent field is 0, which makes the scale exactly 0.
    x = where_less(builder, x, constant(_FLOOR), constant(_FLOOR), x)
    rounded = fma(builder, x, constant(1 / math.log(2)), constant(_ROUNDER))
    power = builder.fsub(rounded, constant(_ROUNDER))
    rest = fma(builder, power, constant(-_LN2_HIGH), x)
    rest = fma(builder, power, constant(-_LN2_LOW), rest)
    # Taylor's series in two chains, which overlap. |rest| < 0.35, so the next term is < 5e-18.
    square = builder.fmul(rest, rest)
    odd, even = constant(1 / math.factorial(13)), constant(1 / math.factorial(12))
    for degree in range(10, 0, -2):
        odd = fma(builder, odd, square, constant(1 / math.factorial(degree + 1)))
        even = fma(builder, even, square, constant(1 / math.factorial(degree)))
    excess = fma(builder, fma(builder, odd, rest, even), square, rest)
    integers = ir.VectorType(ir.IntType(64), x.type.count)
    exponent = builder.shl(builder.bitcast(rounded, integers), integers([52] * x.type.count))
    return builder.bitcast(exponent, x.type), excess


@_operation
def exp(builder: Any, x: Any) -> Any:
    """The exponential of x <= 709, to about an ulp; 0 below -708.8."""
    scale, excess = _exp_parts(builder, x)
    return fma(builder, scale, excess, scale)


@_operation
def expm1(builder: Any, x: Any) -> Any:
    """``exp(x) - 1`` for x <= 709, accurate near 0."""
    scale, excess = _exp_parts(builder, x)
    return fma(builder, scale, excess, builder.fsub(scale, x.type([1.0] * x.type.count)))


def _reduction(combine: Callable[..., Any], lanes: int) -> Any:
    """Make a function that combines a vector's halves until ``lanes`` are left."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        while (count := vector.type.count) > lanes:
            low = _shuffle(builder, vector, range(count // 2))
            vector = combine(builder, low, _shuffle(builder, vector, range(count // 2, count)))
        return vector if lanes > 1 else builder.extract_element(vector, ir.IntType(32)(0))

    result = Vector(lanes) if lanes > 1 else types.float64
    return intrinsic(lambda typing, vector: (result(vector), build))


total = _reduction(lambda builder, a, b: builder.fadd(a, b), 1)
narrowed = _reduction(lambda builder, a, b: builder.fadd(a, b), NARROW)
smallest = _reduction(minimum, 1)
largest = _reduction(maximum, 1)
