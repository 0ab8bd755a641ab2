"""The fitted naive Bayes models."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Unpack

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call
from mlcompat.data.arguments import LayoutOption
from mlcompat.data.arrays import Data
from mlcompat.engines.naive_bayes.levels import LevelProbabilities, Levels
from mlcompat.engines.naive_bayes.normal import Normals
from mlcompat.engines.naive_bayes.rows import columns_of
from mlcompat.engines.naive_bayes.smoothing import Cell, Densities
from mlcompat.engines.naive_bayes.tokens import TokenProbabilities
from mlcompat.engines.softmax import log_sum_exp, softmax
from mlcompat.learners.naive_bayes.options import KERNELS, SUPPORT, Support
from mlcompat.learners.naive_bayes.supports import unbounded
from mlcompat.models.classification.classifier import Classifier
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.scaling import Scaling


class Family(Protocol):
    """The fitted distributions of the predictors that share a name in DistributionNames."""

    def add_scores(self, X: np.ndarray, scores: np.ndarray) -> None: ...


class BoundedDensities(NamedTuple):
    densities: Densities
    supports: list[Support]

    def add_scores(self, X: np.ndarray, scores: np.ndarray) -> None:
        mapped, log_slopes = unbounded(X, self.supports)
        self.densities.add_scores(mapped, scores)
        scores += log_slopes[:, None]


class CompactClassificationNaiveBayes(Classifier):
    """A naive Bayes classifier without its training data.

    ``DistributionParameters[k][j]`` describes predictor j + 1 in class k + 1. It is the mean and
    the standard deviation for 'normal', the probabilities of ``CategoricalLevels[j]`` for 'mvmn',
    and the token's probability for 'mn'. For 'kernel' it is a struct of Kernel, Bandwidth,
    Support, and the sorted Points with their Weights.
    """

    _trains_on_prior = False

    DistributionNames: list[str] | str
    # Nested lists, or one array if all predictors are 'normal' or all 'mn'.
    DistributionParameters: Sequence[Sequence[Any]] | np.ndarray
    Mu: np.ndarray
    Sigma: np.ndarray
    # Each 'mvmn' predictor's levels, as encoded. Within ECOC the encoding may see numbers there.
    _levels: list[np.ndarray]

    @property
    def CategoricalPredictors(self) -> np.ndarray:
        return self._columns.get("mvmn", np.empty(0, int)) + 1

    @property
    def CategoricalLevels(self) -> list[np.ndarray]:
        """The levels of each 'mvmn' predictor; empty for the others."""
        labels = {category.column: category.levels for category in self._encoding.categories}
        listed = [np.empty(0)] * len(self._encoding.names)
        for j, levels in zip(self.CategoricalPredictors - 1, self._levels, strict=True):
            listed[j] = labels[j][levels.astype(int)] if j in labels else levels
        return listed

    @property
    def Kernel(self) -> list[str | None]:
        return self._kernel_field("Kernel", 0, None)

    @property
    def Support(self) -> list[Support | None]:
        return self._kernel_field("Support", 0, None)

    @property
    def Width(self) -> np.ndarray:
        """A row per class and a column per predictor; NaN where that is not 'kernel'."""
        classes = range(len(self._classes))
        return np.array([self._kernel_field("Bandwidth", k, np.nan) for k in classes])

    @matlab_call()
    def logp(self, X: Data, *pairs: object, **options: Unpack[LayoutOption]) -> np.ndarray:
        """Give the log density of each row, over all classes. A low one marks an outlier.

        Parameters
        ----------
        X : matrix or DataFrame

        Returns
        -------
        ndarray

        Examples
        --------
        >>> Mdl = ml.fitcnb([1, 2, 3, 7, 8, 9], ["a", "a", "a", "b", "b", "b"])
        >>> Mdl.logp([2, 5]).round(4)
        array([-1.6121, -5.4189])
        """
        return log_sum_exp(self._log_scores(self._encoded(X, options)))

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return posteriors(self._log_scores(matrix), self._classes.prior)

    def _log_scores(self, matrix: np.ndarray) -> np.ndarray:
        if "mn" in self._columns:
            require_counts(matrix, self._encoding.names)
        matrix = Scaling(self.Mu, self.Sigma).apply(matrix)
        scores = np.tile(log_prior(self._classes.prior), (len(matrix), 1))
        for name, columns in self._columns.items():
            self._families[name].add_scores(columns_of(matrix, columns), scores)
        return scores

    @remembered
    def _columns(self) -> dict[str, np.ndarray]:
        names, count = self.DistributionNames, len(self._encoding.names)
        return columns_by_name([names] * count if isinstance(names, str) else names)

    @remembered
    def _families(self) -> dict[str, Family]:
        """Check what a file may have damaged, before any kernel reads it."""
        classes, count = len(self._classes), len(self._encoding.names)
        try:
            _require([len(row) for row in self.DistributionParameters] == [count] * classes)
            _require(sum(map(len, self._columns.values())) == count)
            return {name: self._family(name, columns) for name, columns in self._columns.items()}
        except (ValueError, TypeError, LookupError) as error:
            raise DataError(
                "The model is damaged: its DistributionParameters do not match its classes, its "
                "predictors and their DistributionNames."
            ) from error

    def _family(self, name: str, columns: np.ndarray) -> Family:
        table, shape = self.DistributionParameters, (len(self._classes), len(columns))
        is_whole = len(columns) == len(table[0])
        cells: Any = table if is_whole else [[row[j] for j in columns] for row in table]
        if name == "normal":
            moments = np.asarray(cells, float).reshape(*shape, 2)
            return Normals(moments[..., 0], moments[..., 1])
        if name == "mn":
            return TokenProbabilities(np.asarray(cells, float).reshape(shape))
        if name == "mvmn":
            levels = Levels.of(self._levels)
            probabilities = np.array([np.concatenate(row) for row in cells], float)
            _require(len(self._levels) == len(columns))
            _require(probabilities.shape == (len(cells), *levels.values.shape))
            return LevelProbabilities(levels, probabilities)
        _require(name == "kernel")
        samples = [Cell(cell["Points"], cell["Weights"]) for row in cells for cell in row]
        _require(all(len(each.points) == len(each.shares) for each in samples))
        widths = np.reshape([cell["Bandwidth"] for row in cells for cell in row], shape)
        densities = Densities.of(samples, widths, [KERNELS[cell["Kernel"]] for cell in cells[0]])
        return BoundedDensities(densities, [SUPPORT.convert(cell["Support"]) for cell in cells[0]])

    def _kernel_field(self, field: str, k: int, otherwise: float | None) -> list[Any]:
        values: list[Any] = [otherwise] * len(self._encoding.names)
        for j in self._columns.get("kernel", ()):
            values[j] = self.DistributionParameters[k][j][field]
        return values

    def _displayed(self) -> dict[str, Any]:
        shown = super()._displayed() | self._properties("DistributionNames")
        shape = len(self._classes), len(self._encoding.names)
        shown["DistributionParameters"] = np.empty(shape, object)
        if "mvmn" in self._columns:
            shown |= self._properties("CategoricalLevels")
        if "kernel" in self._columns:
            shown |= self._properties("Kernel", "Support", "Width", "Mu", "Sigma")
        return shown


class ClassificationNaiveBayes(FullClassifier, CompactClassificationNaiveBayes):
    """A naive Bayes classifier, from `fitcnb`. Prior, Cost and ScoreTransform may be assigned."""

    _compact = CompactClassificationNaiveBayes


def columns_by_name(names: list[str]) -> dict[str, np.ndarray]:
    distinct = sorted(set(names))
    if len(distinct) == 1:
        return {distinct[0]: np.arange(len(names))}
    return {name: np.flatnonzero(np.array(names) == name) for name in distinct}


def log_prior(prior: np.ndarray) -> np.ndarray:
    return np.log(prior, out=np.full(prior.shape, -np.inf), where=prior > 0)


def posteriors(log_scores: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """A row that is impossible in every class gets the prior, which may differ from row to row."""
    scores = softmax(log_scores)
    if np.isnan(scores[:, 0]).any():
        is_impossible = np.isneginf(log_scores).all(axis=1)
        scores[is_impossible] = np.broadcast_to(prior, scores.shape)[is_impossible]
    return scores


def require_counts(matrix: np.ndarray, names: list[str]) -> None:
    if (is_negative := matrix < 0).any():
        row, column = np.argwhere(is_negative)[0]
        raise DataError(
            f"With DistributionNames='mn', X must hold counts >= 0; predictor {names[column]!r} "
            f"holds {matrix[row, column]:g}."
        )


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
