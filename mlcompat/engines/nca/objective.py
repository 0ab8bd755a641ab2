"""The objective of NCA for feature selection (Yang, Wang and Zuo, 2012), on plain arrays.

Row i picks another row j with a chance in proportion to exp(-distance), where the distance is the
sum over the features of w² |x_i - x_j| / length_scale. The objective is the mean expected loss of
that pick, plus a penalty times the sum of w².
"""

from collections.abc import Callable

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import padded
from mlcompat.core.pool import split_into_blocks, sum_blocks
from mlcompat.engines.nca import kernels
from mlcompat.engines.nca.kernels import PairLosses, PanelledRows
from mlcompat.engines.nca.neighbours import WORK_PER_PAIR, pack
from mlcompat.engines.nca.pairs import AllPairs

# From row numbers to the losses of each of those rows against all rows.
LossTable = Callable[[np.ndarray], np.ndarray]

WORK_PER_TABLE_ENTRY = 200
_WORK_TO_SHARE_A_BATCH = 2e6  # Per row; below it, waking a thread takes as long as it saves.


def symmetric_loss(kind: int, epsilon: float, targets: np.ndarray) -> PairLosses:
    """Describe a loss that the kernels compute from the gap between two targets."""
    return PairLosses(kind, epsilon, padded(targets[None]))


class NcaObjective:
    """The mean leave-one-out loss plus the ridge penalty, as the solvers call it.

    With ``pair_megabytes`` and a symmetric loss, a call on all rows visits each pair only once,
    and may keep that much memory. That is worth setting up only for a solver that makes many.
    """

    def __init__(
        self,
        points: np.ndarray,
        weights: np.ndarray,
        loss: PairLosses | LossTable,
        penalty: float,
        length_scale: float,
        pair_megabytes: float | None,
    ) -> None:
        self._training = PanelledRows(pack(points), kernel_input(points), kernel_input(weights))
        self._loss, self._penalty, self._length_scale = loss, penalty, length_scale
        count, width = points.shape
        self._work_per_row = count * (2 * width + WORK_PER_PAIR)
        # Most weights of a wide fit fall so low that together they cannot change a bit of
        # exp(-distance). The distances skip those; the gradient does not, as they may grow back.
        self._floors = 2.0**-55 / width / np.maximum(np.ptp(points, axis=0), 1e-300)
        self._all_pairs = None
        if not isinstance(loss, PairLosses):
            self._work_per_row += count * WORK_PER_TABLE_ENTRY
        elif pair_megabytes is not None and count > 1:
            self._all_pairs = AllPairs(self._training, loss, self._work_per_row, pair_megabytes)

    def __call__(
        self, point: np.ndarray, gradient: np.ndarray | None, rows: np.ndarray | None = None
    ) -> float:
        """Give the objective on ``rows``, or on all, and fill in ``gradient`` if there is one."""
        scales = kernels.distance_scales(point, self._length_scale, self._floors)
        count, with_gradient = len(self._training.points), gradient is not None
        if count == 1:  # A lone row has no neighbour, and so no loss.
            sums = np.zeros(len(point) + 1)
        elif rows is None and self._all_pairs:
            sums, left_out = self._all_pairs.sums(scales, with_gradient)
            if len(left_out):
                sums += self._by_groups(scales, kernel_input(left_out, np.int64), with_gradient)
        else:
            rows = kernel_input(np.arange(count), np.int64) if rows is None else rows
            sums = self._by_groups(scales, rows, with_gradient)
        divisor = count if rows is None else len(rows)
        out = sums if gradient is None else gradient
        return float(kernels.penalize(point, sums, divisor, self._length_scale, self._penalty, out))

    def _by_groups(self, scales: np.ndarray, rows: np.ndarray, with_gradient: bool) -> np.ndarray:
        def block(span: slice) -> np.ndarray:
            loss = self._losses_of(rows[span])
            return kernels.loss_and_gradient(
                self._training, loss, rows[span], scales, with_gradient
            )

        is_heavy = self._work_per_row >= _WORK_TO_SHARE_A_BATCH
        if len(rows) <= kernels.GROUP and not is_heavy:  # As most mini-batches are.
            return block(slice(None))
        spans = split_into_blocks(
            len(rows), self._work_per_row, kernels.TILE if is_heavy else kernels.GROUP
        )
        return sum_blocks(block, spans)

    def _losses_of(self, rows: np.ndarray) -> PairLosses:
        if isinstance(self._loss, PairLosses):
            return self._loss
        return PairLosses(kernels.TABLE, 0.0, padded(self._loss(rows)))
