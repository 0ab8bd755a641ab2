"""MATLAB's rules for the dimension that a function works along."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from mlcompat.core.rules import Rule, choice, integer, is_empty, list_of

Dimension: TypeAlias = int | Sequence[int] | str | None

ONE_DIMENSION = Rule("a dimension from 1 to 32, never 0", integer(1, 32).convert)
_DIMENSIONS = choice("all") | list_of(ONE_DIMENSION)


def working_axes(values: np.ndarray, dim: Dimension) -> tuple[np.ndarray, list[int]]:
    """Give the axes that ``dim`` names, and the values with that many axes at least.

    A flat vector has no orientation, so it lies along dimension 1 and 2 alike.
    """
    values = np.atleast_1d(values)
    if is_empty(dim):
        return values, [next((axis for axis, n in enumerate(values.shape) if n != 1), 0)]
    chosen = _DIMENSIONS.check("dim", dim)
    if chosen == "all" or (values.ndim == 1 and min(chosen) <= 2):
        return values, list(range(values.ndim))
    padded = values.reshape(values.shape + (1,) * (max(chosen) - values.ndim))
    return padded, sorted({each - 1 for each in chosen})


def squeezed(values: np.ndarray) -> Any:
    """Give one value as a Python number and a vector flat; drop trailing axes of length 1."""
    if values.size == 1:
        return values.item()
    if values.size == max(values.shape):
        return values.reshape(-1)
    while values.ndim > 2 and values.shape[-1] == 1:
        values = values[..., 0]
    return values
