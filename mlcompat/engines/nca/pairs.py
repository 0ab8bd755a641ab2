"""The two passes of `pair_kernels`, shared out over threads."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import WIDE, aligned_zeros
from mlcompat.core.pool import split_into_blocks, sum_blocks
from mlcompat.engines.nca import kernels, pair_kernels
from mlcompat.engines.nca.kernels import PairLosses, PanelledRows

_LARGEST_CACHE = 256  # Megabytes; the gain from more is not worth the memory.
_SEARCHED_ROWS = 1000


class _Block(NamedTuple):
    """The rows of one task, and the memory that keeps their affinities between the passes."""

    rows: np.ndarray
    cache: np.ndarray


class PairSums(NamedTuple):
    sums: np.ndarray  # The gradient in the scales, then the loss.
    left_out: np.ndarray  # The rows whose affinities were unsafe, and that the sums lack.


class AllPairs:
    """The sums of the objective over all rows, for a symmetric loss."""

    def __init__(
        self, training: PanelledRows, loss: PairLosses, work_per_row: float, megabytes: float
    ) -> None:
        points, width = training.points, len(training.panels) * WIDE
        self._training, self._loss = training, loss
        # The distance of any two near rows will do as the shift.
        nearest = 1 + np.abs(points[1:_SEARCHED_ROWS] - points[0]).sum(axis=1).argmin()
        self._near_gaps = np.abs(points[nearest] - points[0])
        rows = kernel_input(np.arange(len(points)), np.int64)
        blocks = [
            rows[span] for span in split_into_blocks(len(rows), work_per_row / 4, kernels.GROUP)
        ]
        strips = [pair_kernels.strips_of(block, width) for block in blocks]
        sizes = [kernels.GROUP * each[:, pair_kernels.WIDTH].sum() for each in strips]
        is_cached = 8 * sum(sizes) <= 1e6 * min(megabytes, _LARGEST_CACHE)
        self._blocks = [
            _Block(block, aligned_zeros(size if is_cached else 0))
            for block, size in zip(blocks, sizes, strict=True)
        ]

    def sums(self, scales: np.ndarray, with_gradient: bool) -> PairSums:
        training, loss, shift = self._training, self._loss, (scales * self._near_gaps).sum()

        def first_pass(block: _Block) -> np.ndarray:
            return pair_kernels.row_sums(training, loss, scales, shift, block.rows, block.cache)

        def second_pass(block: _Block) -> np.ndarray:
            rows, cache = block
            return pair_kernels.gradient_sums(training, loss, scales, shift, rows, cache, by_row)

        by_row = sum_blocks(first_pass, self._blocks)
        unsafe = np.empty(len(training.weights), np.int64)
        summed_loss, count = pair_kernels.normalize(by_row, training.weights, unsafe)
        if with_gradient and count < len(unsafe):
            sums = sum_blocks(second_pass, self._blocks)
        else:
            sums = np.zeros(len(scales) + 1)
        sums[-1] = summed_loss
        return PairSums(sums, unsafe[:count])
