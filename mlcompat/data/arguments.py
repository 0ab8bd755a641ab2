"""The data of a call, read from any of MATLAB's calling forms."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.options import Option
from mlcompat.core.rules import INDEX, TEXT, choice, instance, list_of
from mlcompat.core.wording import describe, suggestion
from mlcompat.data import tables
from mlcompat.data.arrays import (
    Data,
    Rows,
    copy_by_rows,
    is_column,
    is_series,
    is_table,
    real_array,
    real_vector,
    require_length,
    require_moderate,
)
from mlcompat.data.labels import Labels

if TYPE_CHECKING:
    import pandas as pd

WEIGHTS = instance(Collection, "a vector of numbers >= 0, or the name of a table column")
COLUMNS = (list_of(TEXT) | list_of(instance(bool | np.bool_, "logical")) | list_of(INDEX))._replace(
    allowed="indices (from 1, never 0), a logical mask, names, or 'all'"
)


class WeightsOption(TypedDict, total=False):
    Weights: Annotated[
        ArrayLike | None, Option(None, WEIGHTS, "A weight for each row; equal by default.")
    ]


class DataOptions(WeightsOption, total=False):
    CategoricalPredictors: Annotated[
        ArrayLike | None,
        Option(
            None,
            COLUMNS,
            "The predictors that hold categories. A table's logical, categorical and text columns "
            "always do.",
        ),
    ]
    PredictorNames: Annotated[
        Sequence[str] | None,
        Option(None, list_of(TEXT), "Names for a matrix's columns, or the table columns to use."),
    ]
    ResponseName: Annotated[
        str | None, Option(None, TEXT, "A name for the response; by default 'Y'.")
    ]


class LayoutOption(TypedDict, total=False):
    ObservationsIn: Annotated[
        str, Option("rows", choice("rows", "columns"), "How a matrix X holds the observations.")
    ]


class Arguments(NamedTuple):
    """A copy of the predictors as the user gave them, with a flat response and weights."""

    X: Rows
    y: Labels
    weights: np.ndarray
    names: list[str]
    categorical: list[int]  # Counted from 0.
    response_name: str
    y_is_column: bool


def oriented(X: Data, options: Mapping[str, object]) -> Data:
    """Give X with an observation in each row."""
    if options.get("ObservationsIn") != "columns":
        return X
    if is_table(X):
        raise OptionError("ObservationsIn='columns' is for a matrix, not a table.")
    return real_array(X, "X").T


def read_numbers(value: Any, name: str) -> np.ndarray:
    return real_vector(value, name).copy()


def read_arguments(
    X: Data, Y: Data, options: Mapping[str, Any], read_response: Callable[[Data, str], Labels]
) -> Arguments:
    """Copy the data of ``(X, Y)``, ``(Tbl, Y)``, ``(Tbl, name)`` or ``(Tbl, formula)``."""
    X = oriented(X, options)
    names, response_name = options["PredictorNames"], options["ResponseName"] or "Y"
    if is_table(X):
        if is_column_name(Y):
            Y, listed = tables.parse_formula(X, str(Y))
            if listed and names:
                raise OptionError("A formula and PredictorNames exclude each other.")
            names, response_name = listed or names, Y
        taken = [each for each in (Y, options["Weights"]) if isinstance(each, str)]
        names = names or [name for name in tables.column_names(X) if name not in taken]
        if isinstance(Y, str) and Y in names:
            raise OptionError(f"PredictorNames lists the response, {Y!r}.")
    Y = per_row(X, Y, "Y")
    y = read_response(Y, "Y")
    weights = read_weights(X, options["Weights"], len(y))
    if is_table(X):
        X = tables.select(X, names).copy()
        names = tables.column_names(X)
        _warn_of_leak(X, Y)
    else:
        X = copy_by_rows(read_matrix(X, rows=len(y)))
        names = names or numbered_names(X.shape[1])
        require_length(names, X.shape[1], "PredictorNames", per="column of X")
        if len(set(names)) < len(names):
            raise OptionError(f"PredictorNames must be distinct; got {describe(names)}.")
    if 0 in X.shape:
        raise DataError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} predictors.")
    if len(y) != len(X):
        hint = " X may be transposed." if len(y) == X.shape[1] else ""
        raise DataError(f"X has {len(X)} rows but Y has {len(y)} values.{hint}")
    chosen = chosen_columns("CategoricalPredictors", options["CategoricalPredictors"], names)
    return Arguments(
        X=X,
        y=y,
        weights=weights,
        names=names,
        response_name=response_name,
        categorical=tables.categorical_columns(X, chosen) if is_table(X) else chosen,
        y_is_column=is_column(Y),
    )


def _warn_of_leak(predictors: "pd.DataFrame", Y: Data) -> None:
    if not is_series(Y) or (name := str(Y.name).strip()) not in tables.column_names(predictors):
        return
    if Y.array.equals(tables.column(predictors, name).array):
        warn(
            f"The response is also the table's column {name!r}, which counts as a predictor. "
            f"Pass {name!r} as Y to leave it out."
        )


def is_column_name(value: Any) -> bool:
    return isinstance(value, str | int | np.integer)


def per_row(X: Any, values: Any, name: str) -> Any:
    """Give values that go with the rows of X, looking them up if they name a table column."""
    if is_table(X) and is_column_name(values):
        return tables.column(X, values)
    if values is None:
        raise DataError(f"{name} is missing.")
    if isinstance(values, str):
        raise DataError(f"{name} can name a column ({values!r}) only if X is a table.")
    tables.require_same_order(X, values, name)
    return values


def listed_label(X: Any, labels: Any, rows: int) -> Any:
    """Put the bare label of a single row into a list, so that it is not taken for a column name."""
    if rows != 1 or not is_column_name(labels):
        return labels
    is_named = is_table(row := tables.as_row(X, [str(labels)]))
    return labels if is_named and str(labels).strip() in tables.column_names(row) else [labels]


def read_matrix(X: Any, rows: int | None = None, columns: int | None = None) -> np.ndarray:
    """Read a matrix. A vector is one predictor if the expected size says so, else one row."""
    values = tables.numeric_matrix(X) if is_table(X) else real_array(X, "X")
    if values.ndim > 2:
        raise DataError(f"X must be a matrix; got shape {values.shape}.")
    if values.ndim < 2 or len(values) == 1:
        is_predictor = columns == 1 or (columns is None and rows != 1 and values.ndim < 2)
        return values.reshape((-1, 1) if is_predictor or rows == values.size else (1, -1))
    return values


def read_weights(X: Any, weights: Any, rows: int) -> np.ndarray:
    if weights is None:
        return np.ones(rows)
    values = read_numbers(per_row(X, weights, "Weights"), "Weights")
    require_length(values, rows, "Weights")
    require_moderate(values, "Weights")
    if not ((values >= 0).all() and values.any()):
        raise DataError(f"Weights must be >= 0, not NaN, and not all 0; got {describe(values)}.")
    return values


def numbered_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(1, count + 1)]


def chosen_columns(option: str, chosen: list[Any] | None, names: list[str]) -> list[int]:
    """Turn a value that passed `COLUMNS` into positions, from 0."""
    if chosen is None:
        return []
    if isinstance(chosen[0], bool | np.bool_):
        require_length(chosen, len(names), f"{option} as a mask", per="predictor")
        return np.flatnonzero(chosen).tolist()
    if isinstance(chosen[0], str):
        if len(chosen) == 1 and chosen[0].lower() == "all" and chosen[0] not in names:
            return list(range(len(names)))
        if unknown := sorted(set(chosen) - set(names)):
            hint = suggestion(unknown[0], names)
            raise OptionError(f"{option} names no predictor: {unknown[0]!r}. {hint}")
        chosen = [names.index(name) + 1 for name in chosen]
    if max(chosen) > len(names):
        raise OptionError(f"{option} must be from 1 to {len(names)}; got {max(chosen)}.")
    return sorted({index - 1 for index in chosen})
