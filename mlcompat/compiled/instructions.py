"""The LLVM instructions behind the vector operations of `simd`."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from llvmlite import ir
from numba.core import cgutils

Builder: TypeAlias = ir.IRBuilder
Emitter = Callable[..., ir.Value]

_LN2_HIGH = float.fromhex("0x1.62e42feep-1")  # It is short, so its multiples are exact.
_LN2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_ROUNDER = 1.5 * 2**52 + 1023  # Adding it leaves a biased exponent in the low bits.
_FLOOR = -709.0
# The polynomial that equals 2**x at 11 Chebyshev nodes on [-1/2, 1/2], from the highest power down.
_EXP2_POLYNOMIAL = (
    7.072585949269224e-09, 1.0208690299958306e-07, 1.321544258792169e-06, 1.5252657260200837e-05,
    0.0001540353044173605, 0.0013333558230164974, 0.009618129107606888, 0.05550410866444772,
    0.24022650695910097, 0.69314718055995, 1.0,
)  # fmt: skip


def _shuffle(builder: Builder, vector: ir.Value, lanes: Sequence[int]) -> ir.Value:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def broadcast(builder: Builder, value: ir.Value, lanes: int) -> ir.Value:
    if isinstance(value.type, ir.VectorType):
        return value
    blank = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return _shuffle(builder, builder.insert_element(blank, value, ir.IntType(32)(0)), [0] * lanes)


def _call(builder: Builder, name: str, *vectors: ir.Value) -> ir.Value:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}f64"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), vectors
    )


def fma(builder: Builder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    return _call(builder, "fmuladd", a, b, c)


def absolute(builder: Builder, a: ir.Value) -> ir.Value:
    return _call(builder, "fabs", a)


def where_less(
    builder: Builder, a: ir.Value, b: ir.Value, then: ir.Value, otherwise: ir.Value
) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def minimum(builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value:
    return where_less(builder, a, b, a, b)


def maximum(builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value:
    return where_less(builder, b, a, a, b)


def rounded_to_single(builder: Builder, a: ir.Value) -> ir.Value:
    return builder.fpext(builder.fptrunc(a, ir.VectorType(ir.FloatType(), a.type.count)), a.type)


def fold(builder: Builder, vector: ir.Value, combine: Emitter, lanes: int) -> ir.Value:
    """Combine a vector's halves until ``lanes`` are left."""
    while (count := vector.type.count) > lanes:
        low = _shuffle(builder, vector, range(count // 2))
        vector = combine(builder, low, _shuffle(builder, vector, range(count // 2, count)))
    return vector


def _exp_parts(builder: Builder, x: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Split exp(x) into ``scale * (1 + excess)``, with scale a power of two or 0.

    The range reduction is that of Cody and Waite (1980).
    """

    def constant(value: float) -> ir.Value:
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
    return _power_of_two(builder, rounded), excess


def _power_of_two(builder: Builder, rounded: ir.Value) -> ir.Value:
    """Move the biased exponent that adding `_ROUNDER` left in the low bits to its place."""
    integers = ir.VectorType(ir.IntType(64), rounded.type.count)
    exponent = builder.shl(builder.bitcast(rounded, integers), integers([52] * integers.count))
    return builder.bitcast(exponent, rounded.type)


def exp2(builder: Builder, x: ir.Value) -> ir.Value:
    floor, rounder, series, *coefficients = (
        x.type([value] * x.type.count) for value in (-1023.0, _ROUNDER, *_EXP2_POLYNOMIAL)
    )
    x = where_less(builder, x, floor, floor, x)
    rounded = builder.fadd(x, rounder)
    rest = builder.fsub(x, builder.fsub(rounded, rounder))
    for coefficient in coefficients:
        series = fma(builder, series, rest, coefficient)
    return builder.fmul(_power_of_two(builder, rounded), series)


def exp(builder: Builder, x: ir.Value) -> ir.Value:
    scale, excess = _exp_parts(builder, x)
    return fma(builder, scale, excess, scale)


def expm1(builder: Builder, x: ir.Value) -> ir.Value:
    scale, excess = _exp_parts(builder, x)
    return fma(builder, scale, excess, builder.fsub(scale, x.type([1.0] * x.type.count)))
