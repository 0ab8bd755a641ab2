"""From a user's predictors to a matrix of numbers.

A categorical predictor is encoded as the position of its level, from 0. A missing value is NaN,
and a level that the training rows lacked is `UNSEEN`.
"""

from typing import NamedTuple, Self

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.notices import warn
from mlcompat.core.objects import MatlabObject
from mlcompat.data import tables
from mlcompat.data.arguments import read_matrix
from mlcompat.data.arrays import Data, Rows, is_table
from mlcompat.data.labels import (
    MISSING,
    Labels,
    codes_among,
    group,
    has_label,
    read_labels,
)

UNSEEN = MISSING
# Real data often lacks a few values, as carbig does; that is not worth a warning.
_TOLERATED_SHARE = 0.1
_MOST_COLUMNS_NAMED = 3


class Category(NamedTuple):
    """One categorical predictor."""

    column: int  # Counted from 0.
    levels: np.ndarray
    is_ordinal: bool


class Encoding(MatlabObject):
    """What a model remembers of its training predictors."""

    names: list[str]
    from_table: bool
    categories: tuple[Category, ...]

    @classmethod
    def of(cls, X: Rows, names: list[str], categorical: list[int]) -> Self:
        """Find the levels that occur in the categorical columns."""
        columns = {column: _labels(X, column, names[column]) for column in categorical}
        categories = tuple(
            Category(column, group(labels).levels, bool(getattr(labels, "ordered", False)))
            for column, labels in columns.items()
        )
        return cls(names=names, from_table=is_table(X), categories=categories)

    @property
    def categorical(self) -> list[int]:
        return [category.column for category in self.categories]

    def encode(self, X: Data) -> np.ndarray:
        """Encode new rows. A float64 matrix without categories is not copied."""
        X = self.matched(X)
        if not self.categories:
            return read_matrix(X, columns=len(self.names))
        matrix = np.empty(X.shape)
        numeric = np.delete(np.arange(len(self.names)), self.categorical)
        matrix[:, numeric] = (
            tables.numeric_matrix(X.iloc[:, numeric]) if is_table(X) else X[:, numeric]
        )
        for column, levels, _ in self.categories:
            labels = _labels(X, column, self.names[column])
            codes = codes_among(levels, labels, f"Column {self.names[column]!r}")
            matrix[:, column] = np.where(has_label(labels), codes, np.nan)
        return matrix

    def matched(self, X: Data) -> Rows:
        """Bring new data to the training columns: by name where both sides have names."""
        X = tables.as_row(X, self.names)
        if is_table(X) and (self.from_table or set(self.names) <= set(tables.column_names(X))):
            return tables.select(X, self.names)
        if self.from_table and self.categories:
            raise DataError("X must be a table, as the model has categorical predictors from one.")
        matrix = read_matrix(X, columns=len(self.names))
        if matrix.shape[1] != len(self.names):
            raise DataError(
                f"X must have the model's {len(self.names)} predictors as its columns; "
                f"got shape {matrix.shape}."
            )
        return matrix

    def restricted(self, codes: np.ndarray) -> Self:
        """Keep only the levels that occur in ``codes``, which has a column per category."""
        kept = tuple(
            category._replace(levels=category.levels[np.unique(column[column >= 0]).astype(int)])
            for category, column in zip(self.categories, codes.T, strict=True)
        )
        return self._replace(categories=kept)

    def recoded(self, matrix: np.ndarray, source: "Encoding") -> np.ndarray:
        """Translate rows that ``source`` encoded, such as a fold's test rows, to our levels."""
        if not self.categories or self is source:
            return matrix
        matrix = matrix.copy()
        for ours, theirs in zip(self.categories, source.categories, strict=True):
            codes = matrix[:, ours.column]
            positions = codes_among(ours.levels, theirs.levels, self.names[ours.column])
            is_known = codes >= 0
            codes[is_known] = positions[codes[is_known].astype(int)]
        return matrix

    def gaps(self, matrix: np.ndarray) -> np.ndarray:
        """Mark the missing values and unseen levels of encoded rows."""
        gaps = np.isnan(matrix)
        gaps[:, self.categorical] |= matrix[:, self.categorical] == UNSEEN
        return gaps

    def require_values(self, gaps: np.ndarray) -> None:
        """Name a predictor that would cost a fit every row, as a blank column does."""
        if (is_blank := gaps.all(axis=0)).any():
            name = self.names[is_blank.argmax()]
            raise DataError(f"Column {name!r} is empty or NaN in every row; remove it.")

    def warn_of_gaps(self, gaps: np.ndarray, consequence: str) -> None:
        """Warn if over a tenth of the rows have `gaps`. ``consequence`` completes "..., so"."""
        count = np.count_nonzero(gaps.any(axis=1))
        if count <= _TOLERATED_SHARE * len(gaps):
            return
        counts = gaps.sum(axis=0)
        culprits = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        named = ", ".join(repr(self.names[index]) for index in culprits[:_MOST_COLUMNS_NAMED])
        if others := len(culprits[_MOST_COLUMNS_NAMED:]):
            named += f" and {others} more"
        noun = "column" if len(culprits) == 1 else "columns"
        unseen = " or a category not seen in training" if counts[self.categorical].any() else ""
        warn(
            f"{count} of {len(gaps)} rows have a missing value{unseen} in {noun} {named}, "
            f"so {consequence}."
        )


def _labels(X: Rows, column: int, name: str) -> Labels:
    return read_labels(X.iloc[:, column] if is_table(X) else X[:, column], f"Column {name!r}")
