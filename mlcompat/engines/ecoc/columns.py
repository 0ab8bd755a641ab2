"""A coding matrix as the kernels read it."""

from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel_input


class Columns(NamedTuple):
    """The nonzero entries. Those of column l are at ``starts[l]`` up to ``starts[l + 1]``."""

    classes: int
    starts: np.ndarray
    members: np.ndarray  # Each entry's class.
    sides: np.ndarray  # 0 for a code of -1, and 1 for a code of 1.

    @classmethod
    def of(cls, coding: np.ndarray) -> Self:
        columns, members = np.nonzero(coding.T)
        starts = np.searchsorted(columns, np.arange(coding.shape[1] + 1))
        parts = starts, members, coding[members, columns] > 0
        return cls(len(coding), *(kernel_input(part, np.int64) for part in parts))
