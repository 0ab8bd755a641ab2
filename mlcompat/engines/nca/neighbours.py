"""Training rows as the kernels see them, and the predictions that they make."""

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import WIDE, aligned_zeros
from mlcompat.compiled.sizes import ceil_div
from mlcompat.core.errors import DataError
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.nca import kernels

WORK_PER_PAIR = 20  # The exponential and the loss cost as much as this many features.


def pack(points: np.ndarray) -> np.ndarray:
    """Lay rows out as the kernels' panels."""
    full, rest = divmod(len(points), WIDE)
    panels = aligned_zeros(ceil_div(len(points), WIDE), points.shape[1], WIDE)
    panels[:full] = points[: full * WIDE].reshape(full, WIDE, points.shape[1]).transpose(0, 2, 1)
    panels[full:, :, :rest] = points[full * WIDE :].T
    return kernel_input(panels)


class Neighbours:
    """Training rows that predict new ones. Each row adds its value to one of the outputs."""

    def __init__(
        self,
        points: np.ndarray,
        values: np.ndarray,
        outputs: np.ndarray,
        feature_weights: np.ndarray,
        length_scale: float,
    ) -> None:
        if points.shape != (len(values), len(feature_weights)) or not len(values):
            raise DataError("The model is damaged: its weights do not fit its training rows.")
        order = np.argsort(outputs, kind="stable")
        bounds = kernel_input(np.append(0, np.cumsum(np.bincount(outputs))), np.int64)
        self._votes = kernels.Votes(pack(points[order]), kernel_input(values[order]), bounds)
        point = np.array(feature_weights, float)
        self._scales = kernels.distance_scales(point, length_scale, np.zeros(len(point)))
        self._work_per_row = len(points) * (len(point) + WORK_PER_PAIR)

    def averages(self, queries: np.ndarray, left_out: np.ndarray | None = None) -> np.ndarray:
        """Give the outputs for each query.

        With ``left_out``, the queries are the training rows of a single output. Only those listed
        are predicted, each by all the others.
        """
        queries, leave_out = kernel_input(queries), left_out is not None
        rows = kernel_input(np.arange(len(queries)) if left_out is None else left_out, np.int64)
        out = np.empty((len(queries), len(self._votes.bounds) - 1))

        def block(span: slice) -> None:
            kernels.neighbour_averages(
                self._votes, self._scales, queries, rows[span], leave_out, out
            )

        run_blocks(block, split_into_blocks(len(rows), self._work_per_row, kernels.GROUP))
        return out[rows] if leave_out else out
