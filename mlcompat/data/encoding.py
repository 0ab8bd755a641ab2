"""From a user's predictors to the matrix that a learner sees: dummy columns and scaling."""

from typing import Any

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.memory import require_memory
from mlcompat.core.notices import warn
from mlcompat.core.objects import MatlabObject
from mlcompat.data import tables
from mlcompat.data.arrays import is_table, require_moderate
from mlcompat.data.dataset import Dataset, per_row, read_matrix
from mlcompat.data.labels import MISSING, codes_among, group, level_names, read_labels

_TOLERATED_SHARE = 0.1  # Of incomplete rows. Most real tables have a few, which is no news.
_MOST_COLUMNS_NAMED = 3


class Encoding(MatlabObject):
    """What a model remembers of its training predictors."""

    names: list[str]
    from_table: bool
    categorical: list[int]  # Counted from 0; the next two lists run along this one.
    levels: list[np.ndarray]
    ordinal: list[bool]
    mu: np.ndarray | None
    sigma: np.ndarray | None

    @classmethod
    def of(cls, data: Dataset) -> "Encoding":
        """Give each categorical predictor a column per level in the data; one fewer if ordinal."""
        labels = [_labels(data.X, index, data.names[index]) for index in data.categorical]
        return cls(
            names=data.names,
            from_table=is_table(data.X),
            categorical=data.categorical,
            levels=[group(each).levels for each in labels],
            ordinal=[bool(getattr(each, "ordered", False)) for each in labels],
            mu=None,
            sigma=None,
        )

    def standardized(self, matrix: np.ndarray, weights: np.ndarray) -> "Encoding":
        """Add the weighted means and deviations of complete rows; dummy columns stay as is."""
        mu, sigma = mean_and_deviation(matrix, weights)
        is_dummy = np.repeat(np.isin(range(len(self.names)), self.categorical), self._widths())
        return self._replace(
            mu=np.where(is_dummy, 0, mu), sigma=np.where(is_dummy | (sigma == 0), 1, sigma)
        )

    @property
    def width(self) -> int:
        return int(self._widths().sum())

    def expanded_names(self) -> list[str]:
        names = [[name] for name in self.names]
        for index, levels, ordinal in self._categories():
            relation, shown = (">", levels[:-1]) if ordinal else ("==", levels)
            names[index] = [f"{self.names[index]} {relation} {x}" for x in level_names(shown)]
        return [name for each in names for name in each]

    def expand(self, X: Any) -> np.ndarray:
        """Give the unscaled columns, with NaN for a missing value or an unseen level."""
        X = self.matched(X)
        if not self.categorical:
            return read_matrix(X, columns=len(self.names))
        widths = self._widths()
        starts = np.cumsum(widths) - widths
        require_memory(16 * len(X) * widths.sum(), f"X with its {widths.sum()} dummy columns")
        matrix = np.empty((len(X), widths.sum()))
        numeric = np.delete(np.arange(len(widths)), self.categorical)
        matrix[:, starts[numeric]] = (
            tables.numeric_matrix(X.iloc[:, numeric]) if is_table(X) else X[:, numeric]
        )
        for index, levels, ordinal in self._categories():
            name = self.names[index]
            codes = codes_among(levels, _labels(X, index, name), f"Column {name!r}")[:, None]
            steps = np.arange(widths[index])
            dummies = matrix[:, starts[index] : starts[index] + widths[index]]
            dummies[:] = np.where(codes > steps, 1, -1) if ordinal else codes == steps
            dummies[codes[:, 0] == MISSING] = np.nan
        return matrix

    def scale(self, matrix: np.ndarray) -> np.ndarray:
        if self.mu is None:
            return matrix
        with np.errstate(over="ignore"):  # The kernels' results show it.
            scaled = matrix - self.mu
            scaled /= self.sigma
        return scaled

    def encode(self, X: Any) -> np.ndarray:
        matrix = self.expand(X)
        require_moderate(matrix, "X")
        return self.scale(matrix)

    def require_values(self, matrix: np.ndarray) -> None:
        """Name a predictor that would cost a fit every row, as a blank column does."""
        for column in np.flatnonzero(np.isnan(matrix[0])):
            if np.isnan(matrix[:, column]).all():
                name = self.expanded_names()[column]
                raise DataError(f"Column {name!r} is empty or NaN in every row; remove it.")

    def gaps(self, matrix: np.ndarray) -> np.ndarray:
        """Mark, by row and predictor, where an expanded matrix has NaN or an unseen level."""
        widths = self._widths()
        gaps = np.zeros((len(matrix), len(widths)), bool)
        gaps[:, widths > 0] = np.isnan(matrix)[:, (np.cumsum(widths) - widths)[widths > 0]]
        return gaps

    def warn_incomplete(self, matrix: np.ndarray, consequence: str) -> None:
        """Warn if over a tenth of the rows of an expanded matrix have NaN or an unseen level.

        ``consequence`` completes "..., so", as in "they take no part in the fit".
        """
        if np.isnan(matrix).any():
            self.warn_of_gaps(self.gaps(matrix), consequence)

    def warn_of_gaps(self, gaps: np.ndarray, consequence: str) -> None:
        """Do as `warn_incomplete`, from `gaps` that may be stacked over several folds."""
        count = np.count_nonzero(gaps.any(axis=1))
        if count <= _TOLERATED_SHARE * len(gaps):
            return
        counts = gaps.sum(axis=0)
        culprits = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        named = ", ".join(repr(self.names[index]) for index in culprits[:_MOST_COLUMNS_NAMED])
        others = len(culprits[_MOST_COLUMNS_NAMED:])
        place = f"column{'s' * (len(culprits) > 1)} {named}" + f" and {others} more" * bool(others)
        unseen = " or a category not seen in training" * bool(counts[self.categorical].any())
        warn(
            f"{count} of {len(gaps)} rows have a missing value{unseen} in {place}, "
            f"so {consequence}."
        )

    def _categories(self) -> Any:
        return zip(self.categorical, self.levels, self.ordinal, strict=True)

    def _widths(self) -> np.ndarray:
        widths = np.ones(len(self.names), int)
        for index, levels, ordinal in self._categories():
            widths[index] = max(len(levels) - ordinal, 0)
        return widths

    def matched(self, X: Any) -> Any:
        """Bring new data to the training columns: by name where both sides have names."""
        if is_table(X) and (self.from_table or set(self.names) <= set(tables.column_names(X))):
            return tables.select(X, self.names)
        if self.from_table and self.categorical:
            raise DataError("X must be a table, as the model has categorical predictors from one.")
        matrix = read_matrix(X, columns=len(self.names))
        if matrix.shape[1] != len(self.names):
            raise DataError(
                f"X must have the model's {len(self.names)} predictors as its columns; "
                f"got shape {matrix.shape}."
            )
        return matrix


class EncodedModel(MatlabObject):
    """The properties of any model that takes predictors."""

    encoding: Encoding
    ResponseName: str

    @property
    def PredictorNames(self) -> list[str]:
        return list(self.encoding.names)

    @property
    def ExpandedPredictorNames(self) -> list[str]:
        return self.encoding.expanded_names()

    @property
    def CategoricalPredictors(self) -> np.ndarray:
        return np.array(self.encoding.categorical, int) + 1

    def _responses(self, X: Any, Y: Any) -> Any:
        """Give the responses that go with X: by default, its column of the training response."""
        return per_row(X, self.ResponseName if Y is None and is_table(X) else Y, "Y")

    @property
    def Mu(self) -> np.ndarray:
        return np.empty(0) if self.encoding.mu is None else self.encoding.mu

    @property
    def Sigma(self) -> np.ndarray:
        return np.empty(0) if self.encoding.sigma is None else self.encoding.sigma


class HoldsData(MatlabObject):
    """The properties of any model that keeps its training rows."""

    data: Dataset

    @property
    def NumObservations(self) -> int:
        return len(self.data)

    @property
    def RowsUsed(self) -> np.ndarray:
        """Which of the given rows were kept; empty if all were."""
        return np.empty(0, bool) if self.data.rows_used is None else self.data.rows_used

    @property
    def X(self) -> Any:
        return self.data.public_X()

    @property
    def Y(self) -> Any:
        return self.data.like_response(self.data.y)

    @property
    def W(self) -> np.ndarray:
        return self.data.like_response(self.data.weights / self.data.weights.sum())


def mean_and_deviation(matrix: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted, by column; equal weights give the divisor n - 1, and a constant column 0."""
    shares = weights / weights.sum()
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    mean = np.where(low == high, low, _column_sums(shares[:, None] * matrix))
    span = np.where(low == high, 1, high - low)  # Keeps the squares of tiny values from vanishing.
    centred = matrix - mean
    centred /= span
    spread = _column_sums(shares[:, None] * centred * centred)
    return mean, span * np.sqrt(spread / (1 - np.square(shares).sum() or 1))


def _column_sums(terms: np.ndarray) -> np.ndarray:
    """Add row by row whatever the layout; einsum and BLAS round differently on each kind of CPU."""
    return np.ascontiguousarray(terms).sum(axis=0)


def _labels(X: Any, index: int, name: str) -> Any:
    return read_labels(X.iloc[:, index] if is_table(X) else X[:, index], f"Column {name!r}")
