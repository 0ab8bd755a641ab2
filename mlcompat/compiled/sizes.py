"""Sizes in whole blocks, for Python and for kernels."""

from numba.extending import register_jitable

_also_in_kernels = register_jitable(forceinline=True, error_model="numpy")


@_also_in_kernels
def ceil_div(count: int, size: int) -> int:
    """Give the number of blocks of ``size`` that hold ``count`` items."""
    return -(-count // size)


@_also_in_kernels
def round_up(count: int, size: int) -> int:
    """Give the smallest multiple of ``size`` that is at least ``count``."""
    return ceil_div(count, size) * size
