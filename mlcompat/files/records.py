"""Our objects, tables and categoricals as plain structs, and back. docs/files.md has the format.

A MAT-file forgets whether a value was an int or a float, flat or a column, a list or a tuple. So a
record carries a description of its fields' types, as JSON. Restoring only ever fills fields.
"""

import inspect
import json
import typing
from collections.abc import Mapping
from typing import Any

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.notices import warn
from mlcompat.core.objects import MatlabObject
from mlcompat.core.wording import describe
from mlcompat.data.arrays import is_missing, is_table
from mlcompat.data.labels import is_categorical
from mlcompat.files.stored_classes import STORED_CLASSES

CLASS, VERSION, TYPES = "mlcompat_class", "mlcompat_version", "mlcompat_types"
FORMAT_VERSION = 1
_SCALARS = {"bool": bool, "int": int, "float": float, "complex": complex, "str": str}
# Only some platforms know these names, which release 0.1.0 wrote for long doubles.
_PORTABLE_DTYPES = {"float128": "longdouble", "complex256": "clongdouble"}


def is_record(value: Any) -> bool:
    is_from_pandas = is_table(value) or is_categorical(value) or _is_wide_nullable(value)
    return is_from_pandas or type(value) in STORED_CLASSES.values()


def fits_doubles(integers: np.ndarray) -> bool:
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0))) <= 2**53


def stored_dtype(dtype: np.dtype) -> np.dtype:
    """Give doubles for long doubles, which differ between platforms."""
    return np.dtype({"g": "d", "G": "D"}.get(dtype.char, dtype))


def _is_wide_nullable(value: Any) -> bool:
    """Tell whether pandas integers have both gaps, which need NaN, and digits that doubles lose."""
    has_gaps = hasattr(value, "isna") and value.dtype.kind in "iu" and value.isna().any()
    return has_gaps and not fits_doubles(value.dropna().to_numpy())


def to_record(value: Any) -> dict[str, Any]:
    if isinstance(value, MatlabObject):
        name, fields = type(value).__name__, vars(value)
    elif is_table(value):
        name, fields = "table", _table_fields(value)
    elif _is_wide_nullable(value):
        integers = value.fillna(0).to_numpy(value.dtype.numpy_dtype)
        name, fields = "nullable", {"integers": integers, "missing": np.asarray(value.isna())}
    else:
        value = getattr(value, "array", value)
        name, fields = "categorical", {"codes": value.codes.astype(int) + 1}
        fields |= {"categories": _labels(value.categories), "ordered": bool(value.ordered)}
    types = json.dumps(_describe(fields)["struct"], separators=(",", ":"))
    return {CLASS: name, VERSION: FORMAT_VERSION, TYPES: types, **fields}


def restore(record: Mapping[str, Any]) -> Any:
    if record[VERSION] != FORMAT_VERSION:
        raise ValueError(
            f"its format version is {record[VERSION]:g}, and this mlcompat reads {FORMAT_VERSION}"
        )
    name, fields = record[CLASS], _restored(record, {"struct": json.loads(record[TYPES])})
    if name in ("table", "categorical", "nullable"):
        import pandas as pd

        if name == "nullable":
            return pd.arrays.IntegerArray(fields["integers"], fields["missing"])
        if name == "categorical":
            return pd.Categorical.from_codes(
                fields["codes"] - 1, fields["categories"], fields["ordered"]
            )
        table = pd.DataFrame(dict(enumerate(fields["Columns"])), index=fields["RowNames"])
        return table.set_axis(fields["VariableNames"], axis=1).rename_axis(fields["RowLabel"])
    if (kind := STORED_CLASSES.get(name)) is None:
        raise ValueError("mlcompat has no such class")
    names = _field_names(kind)
    # A field that was added after the file was saved has a default in its class.
    if mismatch := (set(fields) ^ names) - {name for name in names if hasattr(kind, name)}:
        raise ValueError(f"the fields {sorted(mismatch)} are missing or unknown")
    return kind._from_fields(fields)


def _field_names(kind: type) -> set[str]:
    hints = {k: v for base in kind.__mro__ for k, v in inspect.get_annotations(base).items()}
    return {name for name in hints if typing.get_origin(hints[name]) is not typing.ClassVar}


def _labels(index: Any) -> Any:
    if index.dtype.kind in "biuf":
        return np.asarray(index.tolist())
    if index.to_numpy().dtype.kind in "mM":
        return index.to_numpy()
    plain = str | int | float
    if others := [each for each in index if not isinstance(each, plain)]:
        warn(f"Labels such as {others[0]} are saved as text.")
    return [each if isinstance(each, plain) else str(each) for each in index]


def _table_fields(table: Any) -> dict[str, Any]:
    def column(values: Any) -> Any:
        if is_record(values):
            return values.array
        if (array := values.to_numpy()).dtype != object:
            return array
        cells = np.where(is_missing(array), np.array(None), array)
        return [each.tolist() if _is_mixed(each) else each for each in cells]

    is_numbered = table.index.dtype.kind in "iu" and (table.index == np.arange(len(table))).all()
    return {
        "VariableNames": _labels(table.columns),
        "Columns": [column(values) for _, values in table.items()],
        "RowNames": None if is_numbered else _labels(table.index),
        "RowLabel": table.index.name,
    }


def _describe(value: Any) -> Any:
    if is_record(value) or hasattr(value, "toarray"):
        return "record"
    if isinstance(value, Mapping):
        return {"struct": {name: _describe(value[name]) for name in value}}
    if isinstance(value, list | tuple | range):
        return {"list" if isinstance(value, list) else "tuple": [_describe(each) for each in value]}
    if _is_mixed(value):
        raise DataError(
            f"An array of mixed objects cannot be saved in a record: {describe(value)}."
        )
    if isinstance(value, np.ndarray | np.datetime64 | np.timedelta64):
        dtype = "str" if value.dtype.kind in "UO" else stored_dtype(value.dtype).name
        return {"array": [dtype, *value.shape]}
    if isinstance(value, np.inexact):  # A long double's item() is no Python number.
        return "float" if isinstance(value, np.floating) else "complex"
    value = value.item() if isinstance(value, np.generic) else value
    # `save` refuses any other value, by its name.
    return next((name for name in _SCALARS if isinstance(value, _SCALARS[name])), "none")


def _is_mixed(value: Any) -> bool:
    is_cell = isinstance(value, np.ndarray) and value.dtype == object
    return is_cell and not all(isinstance(each, str) for each in value.flat)


def _restored(value: Any, description: Any) -> Any:
    if isinstance(value, MatlabObject) and type(value).__name__ == "Undecoded":
        raise ValueError(f"its part {vars(value)['name']} could not be decoded")
    if isinstance(description, str):
        if description == "record":
            return value
        return None if description == "none" else _SCALARS[description](value)
    ((kind, parts),) = description.items()
    if kind == "struct":
        return {name: _restored(value[name], parts[name]) for name in parts}
    if kind == "array":
        dtype = _PORTABLE_DTYPES.get(parts[0], parts[0])
        if np.dtype(dtype).kind not in "biufcUmM":
            raise ValueError(f"it asks for the array type {parts[0]}")
        return np.array(value, dtype, order="C").reshape(parts[1:])[()]
    items = [_restored(item, part) for item, part in zip(_items(value), parts, strict=True)]
    return items if kind == "list" else tuple(items)


def _items(cell: Any) -> Any:
    return cell.tolist() if isinstance(cell, np.ndarray) else cell
