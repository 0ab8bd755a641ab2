"""How the predictors of each distribution are fitted, on all rows or fold by fold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.objects import remembered
from mlcompat.core.structs import Struct
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.engines.naive_bayes import levels, normal, smoothing, tokens
from mlcompat.engines.naive_bayes.rows import Folds, Sample
from mlcompat.learners.naive_bayes.model import require_counts
from mlcompat.learners.naive_bayes.options import KERNELS, Support, per_predictor, width_matrix
from mlcompat.learners.naive_bayes.supports import is_bounded, unbounded
from mlcompat.models.scaling import Scaling

Cells = Sequence[Sequence[Any]] | np.ndarray  # Classes by a family's predictors.


class FamilyFit:
    """The fit of the predictors that share a name in DistributionNames."""

    def __init__(self, data: Dataset, whole: Sample, columns: np.ndarray, options: Struct) -> None:
        self.classes, self.names = classes_of(data), data.encoding.names
        self.sample, self.columns, self.options = whole.columns(columns), columns, options

    def parameters(self) -> Cells:
        """Give these predictors' part of DistributionParameters."""
        raise NotImplementedError

    def fields(self) -> dict[str, object]:
        """Give the model's other fields that only this family fills."""
        return {}

    def add_out_of_fold_scores(self, folds: Folds, scores: np.ndarray) -> None:
        """Add the log densities, or NaN for a fold that has to be fitted on its own."""
        raise NotImplementedError

    def _refuse(self, is_faulty: np.ndarray, problem: str) -> None:
        """Name the first class and predictor at fault. A class without rows is never at fault."""
        is_faulty = is_faulty & (self.classes.prior > 0)[:, None]
        if is_faulty.any():
            k, j = np.argwhere(is_faulty)[0]
            name = repr(self.names[self.columns[j]])
            raise DataError(problem.format(predictor=name, label=self.classes.name(k)))

    def _require_values(self, is_empty: np.ndarray) -> None:
        self._refuse(is_empty, "Predictor {predictor} is NaN in every row of class {label}.")


class NormalFit(FamilyFit):
    def parameters(self) -> Cells:
        normals = normal.fit(self.sample)
        self._require_values(np.isnan(normals.means))
        self._refuse(
            normals.deviations == 0,
            "Predictor {predictor} has zero variance in the training rows of class {label}, so no "
            "normal distribution fits it. Remove it, or name 'kernel' or 'mvmn' for it in "
            "DistributionNames.",
        )
        return np.stack(normals, axis=2)

    def add_out_of_fold_scores(self, folds: Folds, scores: np.ndarray) -> None:
        normal.add_out_of_fold_scores(self.sample, folds, scores)


class KernelFit(FamilyFit):
    def __init__(self, data: Dataset, whole: Sample, columns: np.ndarray, options: Struct) -> None:
        super().__init__(data, whole, columns, options)
        self.kernels: list[str] = self._own("Kernel", "normal")
        self.supports: list[Support] = self._own("Support", "unbounded")
        self.shapes = [KERNELS[name] for name in self.kernels]
        self.widths = width_matrix(options.Width, whole.classes, len(self.names))[:, columns]
        self.scaling = self._scaling(whole.X, data.weights) if options.Standardize else Scaling()
        scaled = whole._replace(X=self.scaling.apply(whole.X)).columns(columns)
        self.sample = scaled._replace(X=unbounded(scaled.X, self.supports)[0])
        if np.isinf(self.sample.X).any():
            row, j = np.argwhere(np.isinf(self.sample.X))[0]
            raise DataError(
                f"Predictor {self.names[columns[j]]!r} holds {scaled.X[row, j]:g}, which is not "
                f"strictly inside its Support, {np.asarray(self.supports[j]).tolist()!r}."
            )

    def parameters(self) -> Cells:
        densities = smoothing.fit(self.sample, self.widths, self.shapes)
        self._require_values(densities.sizes == 0)

        def cell(k: int, j: int) -> Struct:
            points, weights = densities.cell(k, j)
            return Struct(
                Kernel=self.kernels[j],
                Bandwidth=float(densities.widths[k, j]),
                Support=self.supports[j],
                Points=points,
                Weights=weights,
            )

        return [[cell(k, j) for j in range(len(self.columns))] for k in range(len(self.classes))]

    def fields(self) -> dict[str, object]:
        return self.scaling._asdict()

    def add_out_of_fold_scores(self, folds: Folds, scores: np.ndarray) -> None:
        smoothing.add_out_of_fold_scores(self.sample, self.widths, self.shapes, folds, scores)

    def _own(self, option: str, default: str) -> list[Any]:
        values = per_predictor(option, self.options[option], len(self.names))
        return [default if values[j] is None else values[j] for j in self.columns]

    def _scaling(self, X: np.ndarray, weights: np.ndarray) -> Scaling:
        """Leave out the bounded predictors, whose mapping is free of units already."""
        Mu, Sigma = np.zeros(X.shape[1]), np.ones(X.shape[1])
        for j, support in zip(self.columns, self.supports, strict=True):
            rows = ~np.isnan(X[:, j]) & (weights > 0)
            if rows.any() and not is_bounded(support):
                Mu[[j]], Sigma[[j]] = Scaling.of(X[rows, j, None], weights[rows], np.zeros(1, bool))
        return Scaling(Mu, Sigma)


class LevelFit(FamilyFit):
    @remembered
    def _fitted(self) -> levels.LevelProbabilities:
        return levels.fit(self.sample)

    def parameters(self) -> Cells:
        return [self._fitted.levels.split(row) for row in self._fitted.probabilities]

    def fields(self) -> dict[str, object]:
        return {"_levels": self._fitted.levels.split(self._fitted.levels.values)}

    def add_out_of_fold_scores(self, folds: Folds, scores: np.ndarray) -> None:
        levels.add_out_of_fold_scores(self.sample, folds, scores)


class TokenFit(FamilyFit):
    def __init__(self, data: Dataset, whole: Sample, columns: np.ndarray, options: Struct) -> None:
        super().__init__(data, whole, columns, options)
        require_counts(whole.X, self.names)

    def parameters(self) -> Cells:
        (probabilities,) = tokens.fit(self.sample)
        self._refuse(np.isnan(probabilities), "Every row of class {label} has a missing count.")
        return probabilities

    def add_out_of_fold_scores(self, folds: Folds, scores: np.ndarray) -> None:
        tokens.add_out_of_fold_scores(self.sample, folds, scores)


FAMILIES = {"normal": NormalFit, "kernel": KernelFit, "mvmn": LevelFit, "mn": TokenFit}
