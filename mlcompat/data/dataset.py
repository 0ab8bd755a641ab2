"""The training rows of a fit, as every learner gets them."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias, TypeVar, cast

import numpy as np

from mlcompat.core.objects import MatlabObject, remembered
from mlcompat.data.arguments import Arguments
from mlcompat.data.arrays import Rows, copy_by_rows, is_moderate, is_table, require_moderate
from mlcompat.data.classes import Classes
from mlcompat.data.encoding import Encoding
from mlcompat.data.labels import Labels

# The name of a ScoreTransform or ResponseTransform, or a function.
Transform: TypeAlias = str | Callable[[np.ndarray], np.ndarray]
Values = TypeVar("Values", bound=Labels)


class Response(NamedTuple):
    """How a model presents its outputs."""

    name: str = "Y"
    is_column: bool = False
    transform: Transform = "none"

    def shaped(self, values: Values) -> Values:
        """Shape per-row values as the training response was, so that the two never broadcast."""
        if isinstance(values, np.ndarray):
            return cast(Values, values.reshape((-1, 1) if self.is_column else -1))
        return values


class Predictors(MatlabObject):
    """The predictors of all rows. Folds and other subsets share one of these."""

    X: Rows
    encoding: Encoding

    @remembered
    def matrix(self) -> np.ndarray:
        matrix = self.encoding.encode(self.X)
        return matrix if matrix.flags.c_contiguous else copy_by_rows(matrix)

    @remembered
    def is_moderate(self) -> bool:
        """True if no value is missing or huge; False calls only for a closer look."""
        return is_moderate(self.matrix)

    def require_moderate(self) -> None:
        if not self.is_moderate:
            require_moderate(self.matrix, "X")


class Dataset(MatlabObject):
    """Some rows of the predictors, with a response and a weight for each.

    A subset holds row numbers, and copies the predictors only when ``matrix`` is asked for.
    """

    predictors: Predictors
    rows: np.ndarray | None  # Which rows of the predictors these are; None for all.
    y: np.ndarray  # Numbers, or the codes of `classes`.
    weights: np.ndarray  # As the learner uses them: see `Template.weighted`.
    given_weights: np.ndarray
    classes: Classes | None
    response: Response
    rows_used: np.ndarray | None  # Which of the user's rows were kept; None if all were.

    @classmethod
    def of(cls, arguments: Arguments, classes: Classes | None = None) -> Self:
        """Take the rows of a call, whose ``y`` holds numbers or else the codes of ``classes``."""
        encoding = Encoding.of(arguments.X, arguments.names, arguments.categorical)
        return cls(
            predictors=Predictors(X=arguments.X, encoding=encoding),
            rows=None,
            y=np.asarray(arguments.y),
            weights=arguments.weights,
            given_weights=arguments.weights,
            classes=classes,
            response=Response(arguments.response_name, arguments.y_is_column),
            rows_used=None,
        )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def X(self) -> Rows:
        """The predictors as the user gave them. A table cannot be read-only, so it is a copy."""
        X = self.predictors.X
        if is_table(X):
            return X.copy() if self.rows is None else X.iloc[self.rows].copy()
        return X if self.rows is None else X[self.rows]

    @remembered
    def encoding(self) -> Encoding:
        """It has only the levels of these rows, as if they had been passed on their own."""
        whole = self.predictors.encoding
        if self.rows is None or not whole.categories:
            return whole
        return whole.restricted(self.predictors.matrix[self.rows[:, None], whole.categorical])

    @property
    def matrix(self) -> np.ndarray:
        """The encoded rows, in C order. A subset makes a new copy each time."""
        if self.rows is None:
            return self.predictors.matrix
        matrix = self.predictors.matrix.take(self.rows, axis=0)
        return self.encoding.recoded(matrix, self.predictors.encoding)

    def take(self, rows: np.ndarray) -> Self:
        """Give the subset at a mask or at row numbers, such as a fold's training rows."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        weights = self.weights[rows]
        return self._replace(
            rows=rows if self.rows is None else self.rows[rows],
            y=self.y[rows],
            weights=weights,
            given_weights=weights,
            rows_used=None,
        )

    def keep(self, is_kept: np.ndarray) -> Self:
        """Drop rows that cannot be used, for good, and note which in ``rows_used``."""
        if is_kept.all():
            return self
        rows_used = np.ones(len(self), bool) if self.rows_used is None else self.rows_used.copy()
        rows_used[np.flatnonzero(rows_used)[~is_kept]] = False
        kept = self.take(is_kept)
        predictors = Predictors(X=kept.X, encoding=kept.encoding)
        return kept._replace(predictors=predictors, rows=None, rows_used=rows_used)


def classes_of(data: Dataset) -> Classes:
    """Give the classes of rows that are known to have them."""
    return cast(Classes, data.classes)
