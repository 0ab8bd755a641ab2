"""MATLAB's layout for the properties of an object or the fields of a struct."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.core.console import printable

if TYPE_CHECKING:
    import pandas as pd

_WIDEST_VALUE = 80
_CLASS_NAMES = {"float64": "double", "float32": "single", "bool": "logical", "int64": "double"}


def property_list(title: str, properties: Mapping[str, Any]) -> str:
    """Lay out ``name: value`` lines under a title, with the names right-aligned."""
    width = max(map(len, map(str, properties)), default=0) + 4
    lines = [f"{name!s:>{width}}: {summarize(properties[name])}" for name in properties]
    return printable("\n".join([title, *lines]))


def summarize(value: Any) -> str:
    """Show a value on one line. A flat array counts as a row, and a list as a cell array."""
    if value is None:
        return "[]"
    if isinstance(value, str):
        return f"'{value}'"
    if isinstance(value, np.datetime64 | np.timedelta64):  # NumPy counts a duration as an integer.
        return str(value)
    if isinstance(value, int | float | np.integer | np.floating | np.bool_):
        return _number(float(value))
    if isinstance(value, Mapping):
        return "[1×1 struct]"
    if isinstance(value, list | tuple):
        return _row(map(summarize, value), "{}", "  ") or f"{{1×{len(value)} cell}}"
    if isinstance(value, np.ndarray):
        return _array(value)
    if hasattr(value, "columns"):
        return f"[{_size(value.shape)} table]"
    if hasattr(value, "categories"):
        return _categorical(value)
    if callable(value) and not hasattr(value, "__array__"):
        return f"@{getattr(value, '__name__', type(value).__name__)}"
    return f"[1×1 {type(value).__name__}]"


def _number(value: float) -> str:
    if not math.isfinite(value):
        return str(value).replace("nan", "NaN").replace("inf", "Inf")
    if value.is_integer() and abs(value) < 1e10:
        return str(int(value))
    return f"{value:.4f}" if 1e-3 <= abs(value) < 1e3 else f"{value:.4e}"


def _size(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def _row(items: Iterable[str], brackets: str, separator: str) -> str | None:
    """Spell out a short row; give None for one that would not fit on the line."""
    text = separator.join(itertools.islice(items, _WIDEST_VALUE))
    return brackets[0] + text + brackets[1] if len(text) <= _WIDEST_VALUE else None


def _categorical(values: "pd.Categorical") -> str:
    codes = values.codes[:_WIDEST_VALUE]
    names = (str(values.categories[code]) if code >= 0 else "<undefined>" for code in codes)
    return _row(names, "[]", "    ") or f"[{len(values)}×1 categorical]"


def _array(values: np.ndarray) -> str:
    values = np.atleast_2d(values)
    is_row = values.shape == (1, values.size)
    if values.size == 0:
        return "[]"
    if values.dtype.kind in "mM":
        name = "duration" if values.dtype.kind == "m" else "datetime"
        return summarize(values.flat[0]) if values.size == 1 else f"[{_size(values.shape)} {name}]"
    if isinstance(values.flat[0], Mapping):
        return f"[{_size(values.shape)} struct]"
    if values.dtype.kind not in "biuf":
        return summarize(list(values[0])) if is_row else f"{{{_size(values.shape)} cell}}"
    if values.size == 1:
        return summarize(values.item())
    spelled = _row(map(summarize, values[0]), "[]", " ") if is_row else None
    name = values.dtype.name
    return spelled or f"[{_size(values.shape)} {_CLASS_NAMES.get(name, name)}]"
