"""Training rows as the kernels see them, and the predictions that they make."""

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import WIDE, aligned_zeros
from mlcompat.core.errors import DataError
from mlcompat.core.pool import cut, run_blocks
from mlcompat.engines.nca import kernels

WORK_PER_PAIR = 20  # Beside the work per feature.


def pack(points: np.ndarray) -> np.ndarray:
    """Lay rows out as the kernels' panels."""
    full, rest = divmod(len(points), WIDE)
    panels = aligned_zeros(full + bool(rest), points.shape[1], WIDE)
    panels[:full] = points[: full * WIDE].reshape(full, WIDE, points.shape[1]).transpose(0, 2, 1)
    panels[full:, :, :rest] = points[full * WIDE :].T
    return kernel_input(panels)


class Neighbours:
    """Training rows that vote on new ones. Rows with the same ``run`` add up to one output."""

    def __init__(
        self, points: np.ndarray, values: np.ndarray, runs: np.ndarray, scales: np.ndarray
    ) -> None:
        if points.shape != (len(values), len(scales)) or not len(values):
            raise DataError("The model is damaged: its weights do not fit its training rows.")
        order = np.argsort(runs, kind="stable")
        bounds = kernel_input(np.append(0, np.cumsum(np.bincount(runs))), np.int64)
        self._constants = (pack(points[order]), kernel_input(values[order]), bounds, scales)
        self._outputs = len(bounds) - 1
        self._work_per_row = len(points) * (len(scales) + WORK_PER_PAIR)

    def averages(self, queries: np.ndarray, left_out: np.ndarray | None = None) -> np.ndarray:
        """Give the outputs for each query.

        With ``left_out``, the queries are the training rows of a single run. Only those listed
        are predicted, each by all the others.
        """
        queries, leave_out = kernel_input(queries), left_out is not None
        rows = kernel_input(np.arange(len(queries)) if left_out is None else left_out, np.int64)
        out = np.empty((len(queries), self._outputs))

        def block(span: slice) -> None:
            kernels.neighbour_averages(*self._constants, queries, rows[span], leave_out, out)

        run_blocks(block, cut(len(rows), self._work_per_row, kernels.GROUP))
        return out[rows] if leave_out else out
