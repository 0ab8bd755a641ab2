"""Calls to a user's function on a fold, with errors that say which."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlcompat.core.errors import FoldError, OptionError
from mlcompat.core.wording import describe
from mlcompat.data.arrays import as_array, real_array


def on_fold(place: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        raise FoldError(
            f"The function failed on {place}: {type(error).__name__}: {error}"
        ) from error


def one_number(result: Any, name: str) -> float:
    value = real_array(result, name)
    if value.size != 1 or np.isnan(value).any():
        raise FoldError(f"{name} must be one number, and not NaN; got {describe(value)}.")
    return float(value.item())


def same_shape(result: object, argument: np.ndarray, option: str) -> np.ndarray:
    """Copy what a user's transform made of ``argument``."""
    values = np.array(real_array(result, f"The result of {option}"))
    if values.shape != argument.shape:
        raise OptionError(
            f"The result of {option} must have the shape {argument.shape}; got {values.shape}."
        )
    return values


def stack_rows(results: Sequence[Any], places: Sequence[str]) -> np.ndarray:
    """Make a row of each result, column by column; results of one value each give a flat vector."""
    rows = []
    for result, place in zip(results, places, strict=True):
        if result is None:
            raise FoldError(f"The function returned nothing on {place}.")
        rows.append(on_fold(place, as_array, result, "Its result").ravel(order="F"))
        if len(rows[-1]) != len(rows[0]):
            raise FoldError(
                f"The function returned {len(rows[-1])} values on {place}, "
                f"but {len(rows[0])} on {places[0]}."
            )
    return np.concatenate(rows) if len(rows[0]) == 1 else np.array(rows)
