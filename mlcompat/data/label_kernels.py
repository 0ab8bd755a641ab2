"""Finding equal labels without sorting them."""

import numpy as np

from mlcompat.compiled.jit import kernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing (Knuth, 1973).


@kernel
def distinct_rows(letters: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Number equal rows by first appearance, and list those appearances.

    The hash table has ``2**bits`` slots, which must be more than there are rows.
    """
    count, width = letters.shape
    codes, firsts = np.empty(count, np.int64), np.empty(count, np.int64)
    slots, found = np.zeros(1 << bits, np.int64), 0  # A slot holds its code plus 1.
    for row in range(count):
        digest = np.uint64(0)
        for j in range(width):
            digest = (digest + letters[row, j]) * _MULTIPLIER
        slot = np.int64(digest >> np.uint64(64 - bits))
        while slots[slot]:
            first, differences = firsts[slots[slot] - 1], 0
            for j in range(width):
                differences += letters[row, j] != letters[first, j]
            if not differences:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            firsts[found] = row
            found += 1
            slots[slot] = found
        codes[row] = slots[slot] - 1
    return codes, firsts[:found]
