"""A model per fold, for any learner."""

import functools
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Protocol, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import FoldError
from mlcompat.core.options import Option
from mlcompat.core.rules import FUNCTION, choice
from mlcompat.core.structs import Struct
from mlcompat.core.wording import describe
from mlcompat.data.dataset import Dataset
from mlcompat.data.encoding import HoldsData
from mlcompat.partitions.callbacks import on_fold, stack_rows
from mlcompat.partitions.cvpartition import FOLDS, cvpartition
from mlcompat.partitions.splits import Split, splits
from mlcompat.tasks.runner import run_tasks


class Learner(Protocol):
    """What cross-validation needs of a model class."""

    def _draw(self, data: Dataset, parameters: Mapping[str, Any]) -> Any:
        """Take all that the fit needs from the random stream."""

    def _fit(self, data: Dataset, parameters: Mapping[str, Any], drawn: Any) -> Any:
        """Give a model that has ``compact()``, without touching the stream."""


class FoldOptions(TypedDict, total=False):
    Folds: Annotated[ArrayLike, Option("all", FOLDS, "The folds to use, from 1.")]
    Mode: Annotated[
        str,
        Option(
            "average",
            choice("average", "individual"),
            "The loss pooled over the folds' test rows, or a row per fold.",
        ),
    ]


class PartitionedModel(HoldsData):
    """``Trained[i]`` is the compact model that was fitted without fold i + 1."""

    CrossValidatedModel: str
    ModelParameters: Struct
    Partition: cvpartition
    Trained: tuple[Any, ...]

    @classmethod
    def _train(
        cls,
        name: str,
        learner: Learner,
        data: Dataset,
        parameters: Mapping[str, Any],
        partition: cvpartition,
    ) -> Self:
        """Draw for each fold in order, so that the folds can then be fitted side by side."""
        tasks = []
        for split in splits(partition, len(data), data.rows_used):
            drawn = learner._draw(data.take(split.train), parameters)
            tasks.append(functools.partial(_fit_fold, learner, data, split, parameters, drawn))
        trained = run_tasks("Folds", tasks, verbose=bool(parameters.get("Verbose")))
        return cls(
            data=data,
            CrossValidatedModel=name,
            ModelParameters=Struct(parameters),
            Partition=partition,
            Trained=tuple(trained),
        )

    @property
    def KFold(self) -> int:
        return len(self.Trained)

    @property
    def PredictorNames(self) -> list[str]:
        return list(self.data.names)

    @property
    def ResponseName(self) -> str:
        return self.data.response_name

    @property
    def CategoricalPredictors(self) -> np.ndarray:
        return np.array(self.data.categorical, int) + 1

    def kfoldfun(self, fun: Callable[..., Any]) -> np.ndarray:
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
        results, variables, folds = [], (self.data.X, self.Y, self.W), self._splits("all")
        for split, model in zip(folds, self.Trained, strict=True):
            results.append(result := on_fold(split.place, fun, model, *split.parts(variables)))
            shape = getattr(result, "shape", ())
            if np.prod(shape) > max(shape, default=1):
                raise FoldError(
                    f"fun must return a vector; on {split.place} it gave {describe(result)}."
                )
        return stack_rows(results, [split.place for split in folds])

    def _splits(self, chosen: Any) -> list[Split]:
        folds = self.Partition._fold_numbers("Folds", chosen)
        return splits(self.Partition, len(self.data), self.data.rows_used, folds)

    def _out_of_fold(
        self, predict: Callable[[Any, Any], np.ndarray], chosen: Any = "all"
    ) -> np.ndarray:
        """Give each row the outputs of ``predict(model, X)`` by the model that did not see it."""
        outputs = np.empty(0)
        for split in self._splits(chosen):
            test = split.test
            part = predict(self.Trained[split.fold - 1], self.data.X[test])
            if not outputs.size:
                outputs = np.full((len(self.data), part.shape[1]), np.nan)
            outputs[test] = part
        return outputs

    def _fold_losses(
        self,
        predict: Callable[[Any, Any], np.ndarray],
        score: Callable[[Any, np.ndarray, np.ndarray], np.ndarray],
        options: Mapping[str, Any],
    ) -> np.ndarray:
        """Apply ``score(y, outputs, weights)`` to the pooled test rows, or fold by fold."""
        outputs = self._out_of_fold(predict, options["Folds"])

        def score_rows(rows: np.ndarray) -> np.ndarray:
            return score(self.data.y[rows], outputs[rows], self.data.weights[rows])

        folds = self._splits(options["Folds"])
        if options["Mode"] == "individual":
            return np.array([on_fold(split.place, score_rows, split.test) for split in folds])
        return score_rows(functools.reduce(np.logical_or, (split.test for split in folds)))

    def _displayed(self) -> dict[str, Any]:
        names = ["CrossValidatedModel", "PredictorNames", "CategoricalPredictors", "ResponseName"]
        if not self.data.categorical:
            names.remove("CategoricalPredictors")
        return self._properties(*names, "NumObservations", "KFold", "Partition")


def _fit_fold(
    learner: Learner, data: Dataset, split: Split, parameters: Mapping[str, Any], drawn: Any
) -> Any:
    return learner._fit(data.take(split.train), parameters, drawn).compact()
