"""What the MAT-file readers give, turned into plain Python values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlcompat.core.errors import warn
from mlcompat.core.objects import MatlabObject, Struct
from mlcompat.data.arrays import is_table
from mlcompat.porting import records
from mlcompat.porting.partitions import from_saved_partition
from mlcompat.stats.dimensions import plain


class Undecoded(MatlabObject):
    """Stands for a value in a file that could not be decoded, with its ``name`` and ``reason``."""

    name: str
    reason: str


class NeedsExtra(Exception):
    """SciPy met a MATLAB object, which only mat-io can decode."""


def undecoded(name: str, reason: object) -> Undecoded:
    warn(f"Could not decode {name}: {reason}")
    return Undecoded(name=name, reason=str(reason))


def convert(value: Any, name: str) -> Any:
    """Make vectors flat, single values scalars, chars text, structs `Struct` and cells lists."""
    kind = type(value).__name__
    if kind == "MatlabOpaque" and isinstance(value, np.ndarray):
        raise NeedsExtra
    if kind == "MatlabFunction" or hasattr(value, "classname"):
        return _object(value, name)
    if is_table(value):
        return _table(value, name)
    if hasattr(value, "categories"):
        return value.ravel() if value.size in (0, max(value.shape)) else np.asarray(value)
    if isinstance(value, Mapping):
        return {key: convert(value[key], f"{name}({key!r})") for key in value}
    if not isinstance(value, np.ndarray):
        return np.empty(0) if value is None or kind == "MatlabCanonicalEmpty" else value
    if value.dtype.names is not None:
        return _structs(value, name)
    if value.dtype.kind == "O":
        is_bare_struct = value.size == 1 and value.flat[0] is None
        return Struct() if is_bare_struct else _cells(value, name)
    if value.dtype.kind == "U":  # The readers have joined each row of a char matrix.
        return np.strings.rstrip(plain(value)) if value.size > 1 else "".join(value.flat)
    if value.dtype.kind == "T":
        value = np.where(np.isnan(value), "", value).astype(object).astype(str)
    return simplified(value)


def simplified(array: np.ndarray) -> Any:
    if array.dtype.kind in "mM" and array.size == 1:
        return array.flat[0]
    if array.size == 0 and max(array.shape) <= 1:
        array = array.reshape(0)
    return plain(array.astype(array.dtype.newbyteorder("="), copy=False))


def _arranged(items: list[Any], shape: tuple[int, ...]) -> Any:
    if len(items) in (0, max(shape, default=1)):
        return items
    return np.fromiter(items, object, len(items)).reshape(shape)


def _cells(cells: np.ndarray, name: str) -> Any:
    items = [convert(item, f"{name}{{{index}}}") for index, item in enumerate(cells.flat, 1)]
    arranged = _arranged(items, cells.shape)
    is_text = items and all(isinstance(item, str) for item in items)
    return np.array(arranged, dtype=str) if is_text else arranged


def _structs(structs: np.ndarray, name: str) -> Any:
    def one(record: Any) -> Any:
        fields = Struct({key: convert(record[key], f"{name}.{key}") for key in record.dtype.names})
        if records.CLASS not in fields:
            return fields
        try:
            return records.restore(dict(fields))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            return undecoded(name, f"it is not a valid stored {fields[records.CLASS]}: {error}")

    items = [one(record) for record in structs.flat]
    return items[0] if len(items) == 1 else _arranged(items, structs.shape)


def _table(table: Any, name: str) -> Any:
    for label in table.select_dtypes(object, exclude="string"):
        cells = [convert(cell, f"{name}.{label}") for cell in table[label]]
        table[label] = np.fromiter(cells, object, len(cells))
    return table.infer_objects()


def _object(value: Any, name: str) -> Any:
    kind = getattr(value, "classname", "function_handle")
    if kind != "cvpartition":
        return undecoded(name, f"MATLAB's class {kind} has no counterpart here")
    if isinstance(value, np.ndarray):
        return _cells(np.asarray(value), name)
    inner = value.properties.get("Impl", value).properties
    wanted = ("Type", "indices", "TestSize", "N")
    try:
        return from_saved_partition(
            {key: convert(inner[key], name) for key in wanted if key in inner}
        )
    except ValueError as error:
        return undecoded(name, error)
