"""The cache of kernel rows. Its size changes only the speed of a fit, never the result."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input, subroutine
from mlcompat.compiled.simd import (
    NARROW,
    WIDE,
    aligned_zeros,
    load_vector,
    rounded_to_single,
    store_vector,
)
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.svm.kernel import Kernel, evaluate
from mlcompat.engines.svm.rows import Basis, fill_row, fill_rows, work_per_value

MISSING = -1
_LEAST_ROWS = 2  # A step of SMO needs this many.
_ROWS_PER_PASS = 8  # A thread takes at least this many, to make up for reading all samples.
_open_budgets: set[object] = set()


class Ledger(NamedTuple):
    """Which sample's row lies in which slot."""

    slots: np.ndarray  # This gives each sample's slot, or MISSING.
    owners: np.ndarray  # This gives each slot's sample, or MISSING, and then the oldest slot.
    vacant: np.ndarray  # This is a stack of released slots, and then its height.
    was_released: np.ndarray


class RowCache(NamedTuple):
    X: np.ndarray
    basis: Basis
    is_single: bool  # LIBSVM rounds its rows to single precision.
    is_deferred: bool  # Compiled code leaves the missing rows to `load_rows`.
    rows: np.ndarray
    ledger: Ledger

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        kernel: Kernel,
        size: float,
        is_single: bool = False,
        is_deferred: bool = False,
    ) -> "RowCache":
        """Make an empty cache of at most ``size`` bytes, or of the fewest rows that will do."""
        X = kernel_input(X)
        basis = Basis.of(X, kernel)
        storage = _storage(len(X), len(basis.tiles) * WIDE, size)
        return cls(X, basis, is_single, is_deferred, *storage)

    def within(self, size: float) -> "RowCache":
        """Give this cache if it is small enough, and otherwise an empty one that is."""
        if self.rows.nbytes <= size or len(self.rows) == _LEAST_ROWS:
            return self
        rows, ledger = _storage(len(self.X), self.rows.shape[1], size)
        return self._replace(rows=rows, ledger=ledger)


def _storage(samples: int, width: int, size: float) -> tuple[np.ndarray, Ledger]:
    count = int(max(min(size / (8 * width), samples), _LEAST_ROWS))
    owners, vacant = np.full(count + 1, MISSING), np.zeros(count + 1, np.int64)
    owners[-1] = 0
    ledger = Ledger(np.full(width, MISSING), owners, vacant, np.zeros(width, bool))
    return aligned_zeros(count, width), ledger


class Budget:
    """A number of bytes, which the fits that are under way at any moment share equally."""

    def __init__(self, size: float) -> None:
        self.size = size

    def __enter__(self) -> "Budget":
        _open_budgets.add(self)
        return self

    def __exit__(self, *failure: object) -> None:
        _open_budgets.remove(self)

    def share(self) -> float:
        return self.size / len(_open_budgets)


@subroutine
def _claim_slot(ledger: Ledger, sample: int, spared: int) -> int:
    """Give a sample a vacant slot, or else the oldest that is not ``spared``."""
    slots, owners, vacant, _ = ledger
    if vacant[-1]:
        vacant[-1] -= 1
        slot = vacant[vacant[-1]]
    else:
        count = len(owners) - 1
        slot = owners[-1] if owners[-1] != spared else (spared + 1) % count
        owners[-1] = (slot + 1) % count
        if owners[slot] != MISSING:
            slots[owners[slot]] = MISSING
    slots[sample], owners[slot] = slot, sample
    return slot


@subroutine
def release_row(cache: RowCache, sample: int) -> None:
    """Give up a row that is unlikely to be needed again, unless that guess has failed before.

    Computing a few rows twice costs less than touching fresh memory for every row.
    """
    slots, owners, vacant, was_released = cache.ledger
    if not (cache.is_deferred or was_released[sample]):
        vacant[vacant[-1]], owners[slots[sample]] = slots[sample], MISSING
        vacant[-1] += 1
        slots[sample], was_released[sample] = MISSING, True


@inlined
def cached_row(cache: RowCache, sample: int, spared: int) -> int:
    """Give the slot of a sample's kernel row, without evicting the slot ``spared``.

    A deferred cache only sets a slot aside for a new row, and answers MISSING.
    """
    slot = cache.ledger.slots[sample]
    return slot if slot != MISSING else _new_row(cache, sample, spared)


@subroutine
def _new_row(cache: RowCache, sample: int, spared: int) -> int:
    X, basis, is_single, is_deferred, rows, ledger = cache
    slot = _claim_slot(ledger, sample, spared)
    if is_deferred:
        return MISSING
    fill_row(basis, X[sample], rows[slot])
    for at in range(0, rows.shape[1] if is_single else 0, NARROW):
        store_vector(rows, (slot, at), rounded_to_single(load_vector(rows, (slot, at), NARROW)))
    return slot


def load_rows(cache: RowCache, kernel: Kernel, needed: int, likely: np.ndarray) -> None:
    """Fill in the row that a deferred cache has set aside, and others that may soon be needed."""
    X = cache.X
    if callable(kernel.form):
        values = evaluate(kernel.form, X, X[needed : needed + 1])
        cache.rows[cache.ledger.slots[needed], : len(X)] = values[:, 0]
        return
    _claim_slots(cache.ledger, likely)
    samples = np.append(needed, likely)
    queries, slots = kernel_input(X[samples]), cache.ledger.slots[samples]
    run_blocks(
        lambda span: fill_rows(cache.basis, queries[span], cache.rows, slots[span]),
        split_into_blocks(len(samples), len(X) * work_per_value(X), _ROWS_PER_PASS),
    )


def load_all_rows(cache: RowCache) -> None:
    """Fill an empty cache that has room for every row, at half the cost thanks to symmetry."""
    (tiles, formula), X, rows, samples = cache.basis, cache.X, cache.rows, np.arange(len(cache.X))
    _claim_slots(cache.ledger, samples)

    def load(tile: int) -> None:
        own, earlier = slice(tile * WIDE, min((tile + 1) * WIDE, len(X))), slice(tile * WIDE)
        fill_rows(Basis(tiles[: tile + 1], formula), X[own], rows, samples[own])
        rows[earlier, own] = rows[own, earlier].T

    run_blocks(load, range(len(tiles))[::-1])


@kernel
def _claim_slots(ledger: Ledger, samples: np.ndarray) -> None:
    for sample in samples:
        _claim_slot(ledger, sample, np.int64(MISSING))
