"""The kernel functions that a support vector machine may use."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mlcompat.core.errors import FitError

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Form(IntEnum):
    LINEAR = 0  # a·b
    GAUSSIAN = 1  # exp(-gamma |a - b|²)
    POLYNOMIAL = 2  # (1 + a·b) ** order


class Formula(NamedTuple):
    """A kernel as compiled code reads it. The form of a Python function is -1."""

    form: int
    order: int
    gamma: float


class Kernel(NamedTuple):
    """The offset matters only to ISDA, since SMO's equality constraint cancels it."""

    form: Form | KernelFunction
    order: int = 3
    offset: float = 0.0
    gamma: float = 1.0

    def formula(self) -> Formula:
        form = -1 if callable(self.form) else int(self.form)
        return Formula(form, int(self.order), float(self.gamma))


def evaluate(function: KernelFunction, U: np.ndarray, V: np.ndarray) -> np.ndarray:
    """Call a user's kernel function on two matrices of rows, and check what it gives."""
    values = np.asarray(function(U, V))
    if values.shape != (len(U), len(V)) or values.dtype.kind not in "biuf":
        raise FitError(
            f"The kernel function must give a real {len(U)}-by-{len(V)} matrix for {len(U)} and "
            f"{len(V)} rows; it gave {values.dtype} values of shape {values.shape}."
        )
    if not np.isfinite(values).all():
        raise FitError("The kernel function gave values that are not finite.")
    return values
