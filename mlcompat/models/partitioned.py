"""A model per fold, for any learner."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Self, TypedDict, cast

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.cells import MadeOnDemand
from mlcompat.core.errors import FoldError
from mlcompat.core.notices import held_warnings
from mlcompat.core.objects import remembered
from mlcompat.core.options import Option
from mlcompat.core.rules import FUNCTION, choice
from mlcompat.core.wording import describe
from mlcompat.data.dataset import Dataset
from mlcompat.models.fitting import Job, compacted, fit_many
from mlcompat.models.model import HoldsData, Model
from mlcompat.models.template import Template
from mlcompat.partitions.callbacks import on_fold, stack_rows
from mlcompat.partitions.cvpartition import FOLDS, cvpartition
from mlcompat.partitions.splits import Split, splits

Folds = list[int] | str  # A value that passed `FOLDS`.
_MODE = choice("average", "individual")


class FoldOptions(TypedDict, total=False):
    Folds: Annotated[ArrayLike, Option("all", FOLDS, "The folds to use, counted from 1.")]
    Mode: Annotated[
        str, Option("average", _MODE, "Pool the folds' test rows, or give a result per fold.")
    ]


def fold_jobs(template: Template, data: Dataset, partition: cvpartition) -> list[Job]:
    return [Job(template, data, split) for split in splits(partition, len(data), data.rows_used)]


def encoded_for(model: Model, data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Encode some of the data's rows for a model that was fitted to others."""
    positions = rows if data.rows is None else data.rows[rows]
    return model._encoding.recoded(data.predictors.matrix[positions], data.predictors.encoding)


class PartitionedModel(HoldsData):
    """``Trained[i]`` is the compact model that was fitted without fold i + 1."""

    Partition: cvpartition
    # None where the folds' models draw nothing, and are better fitted again than kept.
    _trained: tuple[Model, ...] | None

    @classmethod
    def _train(cls, template: Template, data: Dataset, partition: cvpartition) -> Self:
        trained = tuple(fit_many("Folds", fold_jobs(template, data, partition), compacted))
        return cls._fitted(template, data, Partition=partition, _trained=trained)

    @property
    def CrossValidatedModel(self) -> str:
        return self._template.Method

    @property
    def KFold(self) -> int:
        return self.Partition.NumTestSets

    @remembered
    def Trained(self) -> Sequence[Any]:
        if self._trained is None:
            return MadeOnDemand(self.KFold, self._refitted)
        return tuple(self._presented(model) for model in self._trained)

    def _refitted(self, fold: int) -> Model:
        with held_warnings():  # The cross-validation has given them already.
            return self._presented(compacted(Job(self._template, self._data, self._splits[fold])))

    def _presented(self, model: Model) -> Model:
        """Give a fold's model the transform that may have been assigned since."""
        return model._replace(_response=self._response)._as_part_of(self)

    def kfoldfun(self, fun: Callable[..., ArrayLike]) -> np.ndarray:
        """Apply a function to each fold.

        Parameters
        ----------
        fun : callable
            Called as ``fun(model, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest)``. The weights are
            slices of ``W``, which sums to 1 over all rows.

        Returns
        -------
        ndarray
            A row per fold; flat if ``fun`` gives one number.

        Examples
        --------
        >>> x = ml.rand(10, 1)
        >>> CVMdl = ml.fitrqlinear(x, 2 * x, KFold=3)
        >>> CVMdl.kfoldfun(lambda model, Xa, Ya, Wa, Xb, Yb, Wb: len(Yb))
        array([3, 4, 3])
        """
        FUNCTION.check("fun", fun)
        results, variables = [], (self.X, self.Y, self.W)
        for split, model in zip(self._splits, self.Trained, strict=True):
            results.append(result := on_fold(split.place, fun, model, *split.parts(variables)))
            shape = getattr(result, "shape", ())
            if np.prod(shape) > max(shape, default=1):
                raise FoldError(
                    f"fun must return a vector; on {split.place} it gave {describe(result)}."
                )
        return stack_rows(results, [split.place for split in self._splits])

    @remembered
    def _splits(self) -> list[Split]:
        return splits(self.Partition, len(self._data), self._data.rows_used)

    @remembered
    def _fold_of_row(self) -> np.ndarray:
        """The fold that tests each row, from 1; a row that none tests has 0 or less."""
        return self.Partition.folds[self._splits[0].kept]

    def _folds(self, chosen: Folds = "all") -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
        """Yield each fold's model, its test rows' numbers, and those rows encoded for it."""
        trained = self.Trained
        for fold in dict.fromkeys(self.Partition._fold_numbers("Folds", chosen)):
            model, rows = trained[fold - 1], np.flatnonzero(self._fold_of_row == fold)
            yield model, rows, encoded_for(model, self._data, rows)

    def _warn_of_gaps(self, chosen: Folds, consequence: str) -> None:
        """Warn once, for all folds, of test rows with a missing value or an unseen level."""
        if self._trained is None and not self._encoding.categories:
            gaps = [self._encoding.gaps(self._data.matrix)]
        else:
            gaps = [model._encoding.gaps(matrix) for model, _, matrix in self._folds(chosen)]
        self._encoding.warn_of_gaps(np.concatenate(gaps), consequence)

    def _by_mode(
        self, measure: Callable[[np.ndarray], ArrayLike], options: FoldOptions
    ) -> np.ndarray:
        """Apply ``measure`` to a mask of the pooled test rows, or to each fold's."""
        folds = self.Partition._fold_numbers("Folds", cast(Folds, options["Folds"]))
        if options["Mode"] == "individual":
            return np.array([on_fold(f"fold {k}", measure, self._fold_of_row == k) for k in folds])
        if isinstance(options["Folds"], str):
            return np.asarray(measure(self._fold_of_row > 0))
        return np.asarray(measure(np.isin(self._fold_of_row, folds)))

    def _displayed(self) -> dict[str, Any]:
        names = ["CrossValidatedModel", "PredictorNames", "CategoricalPredictors", "ResponseName"]
        if not self._encoding.categories:
            names.remove("CategoricalPredictors")
        return self._properties(*names, "NumObservations", "KFold", "Partition")
