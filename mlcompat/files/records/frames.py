"""The fields of pandas' values: tables, categoricals, and wide integers that have gaps."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.core.notices import warn
from mlcompat.data.arrays import is_missing, is_table
from mlcompat.data.labels import is_categorical
from mlcompat.files.numbers import fits_doubles

if TYPE_CHECKING:
    import pandas as pd

NAMES = ("table", "categorical", "nullable")
VERSION = 1


def is_frame(value: object) -> bool:
    return is_table(value) or is_categorical(value) or _is_wide_nullable(value)


def is_mixed(value: object) -> bool:
    """Tell whether a value is an array of objects that are not all text."""
    if not isinstance(value, np.ndarray) or value.dtype != object:
        return False
    return not all(isinstance(each, str) for each in value.flat)


def written(value: Any) -> tuple[str, dict[str, object]]:
    """Give the record's name and fields for a value that `is_frame`."""
    if is_table(value):
        return "table", _table_fields(value)
    if _is_wide_nullable(value):
        integers = value.fillna(0).to_numpy(value.dtype.numpy_dtype)
        return "nullable", {"integers": integers, "missing": np.asarray(value.isna())}
    value = getattr(value, "array", value)
    codes, categories = value.codes.astype(int) + 1, _labels(value.categories)
    return "categorical", {"codes": codes, "categories": categories, "ordered": bool(value.ordered)}


def read(name: str, fields: Mapping[str, Any]) -> object:
    import pandas as pd

    if name == "nullable":
        return pd.arrays.IntegerArray(fields["integers"], fields["missing"])
    if name == "categorical":
        codes = fields["codes"] - 1
        return pd.Categorical.from_codes(codes, fields["categories"], fields["ordered"])
    table = pd.DataFrame(dict(enumerate(fields["Columns"])), index=fields["RowNames"])
    return table.set_axis(fields["VariableNames"], axis=1).rename_axis(fields["RowLabel"])


def _is_wide_nullable(value: Any) -> bool:
    """Tell whether pandas integers have both gaps, which need NaN, and digits that doubles lose."""
    if is_table(value) or isinstance(value, Mapping) or not hasattr(value, "isna"):
        return False
    has_gaps = value.dtype.kind in "iu" and value.isna().any()
    return has_gaps and not fits_doubles(value.dropna().to_numpy())


def _labels(index: "pd.Index") -> np.ndarray | list[object]:
    if index.dtype.kind in "biuf":
        return np.asarray(index.tolist())
    if index.to_numpy().dtype.kind in "mM":
        return np.asarray(index.to_numpy())
    plain = str | int | float
    if others := [each for each in index if not isinstance(each, plain)]:
        warn(f"Labels such as {others[0]} are saved as text.")
    return [each if isinstance(each, plain) else str(each) for each in index]


def _table_fields(table: "pd.DataFrame") -> dict[str, object]:
    is_numbered = table.index.dtype.kind in "iu" and (table.index == np.arange(len(table))).all()
    return {
        "VariableNames": _labels(table.columns),
        "Columns": [_column(values) for _, values in table.items()],
        "RowNames": None if is_numbered else _labels(table.index),
        "RowLabel": table.index.name,
    }


def _column(values: "pd.Series") -> object:
    if is_frame(values):
        return values.array
    if (array := values.to_numpy()).dtype != object:
        return array
    cells = np.where(is_missing(array), np.array(None), array)
    return [each.tolist() if is_mixed(each) else each for each in cells]
