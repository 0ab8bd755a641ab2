"""The cache of kernel rows. Its size changes only the speed of a fit, never the result."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    aligned_zeros,
    load_vector,
    rounded_to_single,
    store_vector,
)
from mlcompat.engines.svm.kernel import EXTERNAL, Kernel
from mlcompat.engines.svm.rows import Basis, fill_rows

MISSING = -1


class RowCache(NamedTuple):
    X: np.ndarray
    basis: Basis
    is_single: bool  # LIBSVM rounds its rows to single precision.
    rows: np.ndarray
    slots: np.ndarray  # This gives each sample's row in the cache, or MISSING.
    owners: np.ndarray  # This gives each row's sample, or MISSING, and then the next row to use.


def empty_cache(X: np.ndarray, kernel: Kernel, size: float, is_single: bool = False) -> RowCache:
    """Make a cache of at most ``size`` bytes, but with the two rows that a step needs."""
    X = kernel_input(X)
    basis = Basis.of(X, kernel)
    width = len(basis.tiles) * WIDE
    count = int(max(min(size / (8 * width), len(X)), 2))
    owners = np.append(np.full(count, MISSING), 0)
    return RowCache(
        X, basis, is_single, aligned_zeros(count, width), np.full(width, MISSING), owners
    )


@subroutine
def cached_row(cache: RowCache, sample: int, spared: int) -> int:
    """Give the slot of a sample's kernel row, evicting the oldest but not the slot ``spared``.

    An external kernel's new row only gets its slot. The answer is then MISSING, and the caller
    must have Python fill it in.
    """
    X, basis, is_single, rows, slots, owners = cache
    if slots[sample] != MISSING:
        return slots[sample]
    slot = owners[-1] if owners[-1] != spared else (spared + 1) % len(rows)
    if owners[slot] != MISSING:
        slots[owners[slot]] = MISSING
    slots[sample], owners[slot], owners[-1] = slot, sample, (slot + 1) % len(rows)
    if basis.formula.form == EXTERNAL:
        return MISSING
    fill_rows(basis, X, owners[slot : slot + 1], rows, slots[sample : sample + 1])
    for at in range(0, rows.shape[1] if is_single else 0, NARROW):
        store_vector(rows, (slot, at), rounded_to_single(load_vector(rows, (slot, at), NARROW)))
    return slot
