"""The two passes of `pair_kernels`, shared out over threads."""

from typing import Any

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import WIDE, aligned_zeros
from mlcompat.core.pool import cut, sum_blocks
from mlcompat.engines.nca import kernels, pair_kernels

_LARGEST_CACHE = 256  # Megabytes; the gain from more is not worth the memory.
_SEARCHED_ROWS = 1000


class AllPairs:
    """The sums of the objective over all rows, for a symmetric loss."""

    def __init__(
        self, data: tuple[np.ndarray, ...], loss: tuple[Any, ...], work: float, megabytes: float
    ) -> None:
        points, width = data[1], len(data[0]) * WIDE
        self._constants = data, loss
        # The distance of any two near rows will do as the shift.
        nearest = 1 + np.abs(points[1:_SEARCHED_ROWS] - points[0]).sum(axis=1).argmin()
        self._near_gaps = np.abs(points[nearest] - points[0])
        rows = kernel_input(np.arange(len(points)), np.int64)
        blocks = [rows[span] for span in cut(len(rows), work / 4, kernels.GROUP)]
        sizes = [kernels.GROUP * pair_kernels.strips_of(each, width)[:, 2].sum() for each in blocks]
        is_cached = 8 * sum(sizes) <= 1e6 * min(megabytes, _LARGEST_CACHE)
        caches = [aligned_zeros(size * is_cached) for size in sizes]
        self._blocks = list(zip(blocks, caches, strict=True))

    def sums(
        self, scales: np.ndarray, weights: np.ndarray, with_gradient: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the gradient in ``scales`` and the loss, then the rows that they leave out."""
        constants = *self._constants, scales, (scales * self._near_gaps).sum()
        rows = sum_blocks(lambda block: pair_kernels.row_sums(*constants, *block), self._blocks)
        unsafe = np.empty(len(weights), np.int64)
        loss, count = pair_kernels.normalize(rows, weights, unsafe)
        if with_gradient and count < len(weights):
            sums = sum_blocks(
                lambda block: pair_kernels.gradient_sums(*constants, *block, rows), self._blocks
            )
        else:
            sums = np.zeros(len(scales) + 1)
        sums[-1] = loss
        return sums, unsafe[:count]
