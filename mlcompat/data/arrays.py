"""Numbers as users hand them over, read into float64 arrays."""

import decimal
import numbers
import sys
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.core.wording import describe

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import TypeIs

Data: TypeAlias = "ArrayLike | pd.DataFrame"
# Predictors that have been read: a float64 matrix, or a table.
Rows: TypeAlias = "np.ndarray | pd.DataFrame"

# Squares of larger numbers overflow.
LARGEST_MAGNITUDE = 1e150
_WORK_PER_VALUE = 8  # Reading a value from memory takes about as long as so many multiply-adds.


def is_table(value: object) -> "TypeIs[pd.DataFrame]":
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_series(value: Any) -> TypeGuard["pd.Series"]:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


def as_array(value: Any, name: str) -> np.ndarray:
    """Convert to an array of any dtype; a masked number becomes NaN."""
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biuf":
        return np.ma.filled(value.astype(float), np.nan)
    if hasattr(value, "toarray"):
        raise DataError(f"{name} is sparse; pass {name}.toarray().")
    try:
        return np.asarray(value)
    except ValueError:
        raise DataError(f"{name} must be rectangular; its rows differ in length.") from None


def is_missing(values: np.ndarray) -> np.ndarray:
    """Mark None, NaN and pandas' NA among Python objects."""
    import pandas as pd

    return np.asarray(pd.isna(values))


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | decimal.Decimal | np.bool_)


def real_array(value: Any, name: str) -> np.ndarray:
    """Convert to float64, with NaN for what is missing; a float64 array is not copied."""
    values = as_array(value, name)
    if values.dtype.kind in "biuf":
        return values.astype(float, copy=False)
    if values.dtype.kind == "O" and values.ndim:
        values = np.where(is_missing(values), np.nan, values)
    wrong = next((each for each in values.flat if not is_number(each)), 0)
    if not is_number(wrong) or values.dtype.kind == "m":
        shown = describe(wrong) if values.dtype.kind not in "mM" else "dates or durations"
        raise DataError(f"{name} must hold real numbers; got {shown}.")
    return values.astype(float)


def flatten(values: np.ndarray, name: str) -> np.ndarray:
    """Flatten a row or a column, and refuse a matrix."""
    if values.size in (0, max(values.shape, default=1)):
        return values.reshape(-1)
    cause = ""
    if values.ndim == 2 and values.shape[0] == values.shape[1]:
        cause = " Adding a column to a flat vector broadcasts to n-by-n; give both the same shape."
    raise DataError(f"{name} must be a vector; got shape {values.shape}.{cause}")


def real_vector(value: Any, name: str) -> np.ndarray:
    return flatten(real_array(value, name), name)


def is_column(value: Any) -> bool:
    return np.ndim(value) == 2 and np.shape(value)[1] == 1


def require_length(values: Any, length: int, name: str, per: str = "row of X") -> None:
    if len(values) != length:
        raise DataError(f"{name} must have one value per {per} ({length}); got {len(values)}.")


def is_moderate(values: np.ndarray) -> bool:
    """Rule out NaN, Inf and huge numbers in one pass. False calls only for a closer look."""
    flat = values.ravel("K")

    def sum_of_squares(span: slice) -> float:
        return float(np.einsum("i,i", flat[span], flat[span]))

    return (
        sum(run_blocks(sum_of_squares, split_into_blocks(flat.size, _WORK_PER_VALUE)))
        <= LARGEST_MAGNITUDE**2
    )


def copy_by_rows(matrix: np.ndarray) -> np.ndarray:
    """Copy a matrix into C order, on all cores."""
    copy = np.empty(matrix.shape)
    spans = split_into_blocks(len(matrix), _WORK_PER_VALUE * matrix.shape[1])
    run_blocks(lambda span: np.copyto(copy[span], matrix[span]), spans)
    return copy


def require_moderate(values: np.ndarray, name: str) -> None:
    """Refuse Inf, and numbers whose squares overflow. NaN passes."""
    if not is_moderate(values) and (is_huge := np.abs(values) > LARGEST_MAGNITUDE).any():
        place = np.unravel_index(is_huge.argmax(), values.shape)
        where = ", column ".join(str(index + 1) for index in place)
        raise DataError(
            f"{name} holds {values[tuple(place)]:g} in row {where}; values must be finite and "
            f"at most {LARGEST_MAGNITUDE:g} in magnitude."
        )
