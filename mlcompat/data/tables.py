"""DataFrames as MATLAB's tables: columns by name, formulas, and the kind of each column."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.wording import suggestion
from mlcompat.data.arrays import is_series, is_table, real_array
from mlcompat.data.labels import group, is_categorical, read_labels

if TYPE_CHECKING:
    import pandas as pd

# A number as people type it, with any separators, a currency sign or a percent sign.
_NUMBER_LIKE = re.compile(r"[-+\u2212(]?[$€£]?\s?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?\s?[%€)]?")


def column_names(table: "pd.DataFrame") -> list[str]:
    return [str(label).strip() for label in table.columns]


def column_positions(table: "pd.DataFrame", names: Sequence[Any]) -> list[int]:
    """Find columns by name; each must be there exactly once."""
    available = column_names(table)
    counts = Counter(available)
    position = {name: index for index, name in enumerate(available)}
    wanted = [str(name).strip() for name in names]
    for name in wanted:
        if counts[name] == 0:
            raise DataError(f"The table has no column {name!r}. {suggestion(name, available)}")
        if counts[name] > 1:
            raise DataError(f"The table has duplicate columns named {name!r}; rename them.")
    return [position[name] for name in wanted]


def column(table: "pd.DataFrame", name: Any) -> "pd.Series":
    return table.iloc[:, column_positions(table, [name])[0]]


def select(table: "pd.DataFrame", names: Sequence[Any]) -> "pd.DataFrame":
    positions = column_positions(table, names)
    return table if positions == list(range(table.shape[1])) else table.iloc[:, positions]


def as_row(values: Any, names: Sequence[str]) -> Any:
    """Turn ``table.iloc[i]``, a Series with these names in its index, back into a table."""
    if not (is_series(values) and values.index.inferred_type == "string"):
        return values
    is_row = set(names) <= {label.strip() for label in values.index}
    return values.to_frame().T.infer_objects() if is_row else values


def parse_formula(table: "pd.DataFrame", text: str) -> tuple[str, list[str] | None]:
    """Split ``"Y ~ a + b"`` into the response and the predictors; a plain name lists none."""
    if "~" not in text or text.strip() in column_names(table):
        return text.strip(), None
    response, _, terms = text.partition("~")
    predictors = list(dict.fromkeys(term.strip() for term in terms.split("+")))
    if response.strip() in predictors:
        raise DataError(f"The formula {text!r} has the response among its predictors.")
    return response.strip(), predictors


def require_same_order(table: Any, values: Any, name: str) -> None:
    """Rows pair up by position, as in MATLAB; refuse indexes that show another pairing."""
    if not all(is_table(each) or is_series(each) for each in (table, values)):
        return
    ours, theirs = table.index, values.index
    if not ours.equals(theirs) and len(ours) == len(theirs) and ours.isin(theirs).all():
        raise DataError(
            f"{name} has the table's index in another order. Reorder it with .loc[table.index], "
            "or pass .to_numpy() to pair the rows by position."
        )


def categorical_columns(table: "pd.DataFrame", listed: Sequence[int] = ()) -> list[int]:
    """Find the logical, categorical and text columns, beside the ``listed`` ones (from 0)."""
    names = column_names(table)
    return [
        position
        for position, dtype in enumerate(table.dtypes)
        if position in listed
        or (dtype.kind not in "iuf" and _holds_categories(table.iloc[:, position], names[position]))
    ]


def _holds_categories(values: "pd.Series", name: str) -> bool:
    if is_categorical(values):
        return True
    if values.dtype.kind in "mMc":
        raise DataError(f"Column {name!r} holds {values.dtype}; convert it to real numbers.")
    labels = read_labels(values.dropna(), f"Column {name!r}")
    if labels.dtype.kind != "U":
        return bool(labels.dtype.kind == "b")
    codes, levels = group(labels)
    numeric = np.array([bool(_NUMBER_LIKE.fullmatch(level)) for level in levels], dtype=bool)
    if 2 * numeric[codes[codes >= 0]].sum() > (codes >= 0).sum():
        example = levels[np.argmin(numeric)]
        raise DataError(
            f"Column {name!r} is text but mostly numbers (it holds {str(example)!r}). Convert it "
            "with pandas.to_numeric, or list it in CategoricalPredictors."
        )
    return True


def numeric_matrix(table: "pd.DataFrame") -> np.ndarray:
    """Convert a table of numbers to float64; an error names the column that is something else."""
    if all(dtype.kind in "biuf" for dtype in table.dtypes):
        return table.to_numpy(dtype=float, na_value=np.nan)
    names = column_names(table)
    columns = [real_array(table.iloc[:, j], f"Column {name!r}") for j, name in enumerate(names)]
    return np.column_stack(columns)
