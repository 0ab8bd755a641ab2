"""Cross-validated ensembles."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

import numpy as np

from mlcompat.core.notices import warnings_once
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call, with_options
from mlcompat.core.rules import COUNT
from mlcompat.core.structs import Struct
from mlcompat.data.dataset import Dataset
from mlcompat.learners.ensemble.full import FullEnsemble, plot_losses
from mlcompat.learners.ensemble.options import FoldModeOption, PrintOption
from mlcompat.models.classification.partitioned import ClassificationPartitionedModel, Measure
from mlcompat.models.classification.scores import Scores
from mlcompat.models.fitting import Job, fit_many
from mlcompat.models.model import Model
from mlcompat.models.partitioned import FoldOptions, PartitionedModel, fold_jobs
from mlcompat.models.regression.partitioned import RegressionPartitionedModel
from mlcompat.models.template import Template
from mlcompat.partitions.cvpartition import cvpartition
from mlcompat.tasks.runner import run_tasks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mlcompat.learners.ensemble.template import EnsembleTemplate


class PartitionedEnsemble(PartitionedModel):
    """It keeps the folds' full ensembles, which share its rows, so that they can be resumed."""

    @classmethod
    def _train(cls, template: Template, data: Dataset, partition: cvpartition) -> Self:
        trained = tuple(fit_many("Folds", fold_jobs(template, data, partition), Job.fit))
        return cls._fitted(template, data, Partition=partition, _trained=trained)

    @property
    def CrossValidatedModel(self) -> str:
        return str(self._template.options.Method)

    @property
    def ModelParameters(self) -> Struct:
        return cast("EnsembleTemplate", self._template).parameters

    @property
    def NumTrainedPerFold(self) -> np.ndarray:
        return np.array([model.NumTrained for model in self._ensembles])

    @remembered
    def Trainable(self) -> Sequence[Any]:
        """Each fold's full ensemble."""
        return tuple(PartitionedModel._presented(self, model) for model in self._ensembles)

    @matlab_call()
    def resume(
        self, NumLearningCycles: int, *pairs: object, **options: Unpack[PrintOption]
    ) -> Self:
        """Train more learners in each fold, and give a new cross-validated ensemble.

        Parameters
        ----------
        NumLearningCycles : int
            The number of learners to add.

        Returns
        -------
        partitioned ensemble

        Examples
        --------
        >>> x = np.arange(60.0)
        >>> ml.fitrensemble(x, x**2, NumLearningCycles=10, KFold=3).resume(5).NumTrainedPerFold
        array([15, 15, 15])
        """
        count = COUNT.check("NumLearningCycles", NumLearningCycles)
        template = cast("EnsembleTemplate", self._template).extended(count)
        tasks = [functools.partial(each.resume, count, **options) for each in self._ensembles]
        with warnings_once():
            in_order, verbose = template.draws == "unknown", options["NPrint"] != "off"
            trained = run_tasks("Folds", tasks, in_order=in_order, verbose=verbose)
        return self._replace(_template=template, _trained=tuple(trained))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the cross-validated loss against the number of learners.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> x = np.arange(60.0)
        >>> ml.fitrensemble(x, x**2, KFold=3).plot().get_ylabel()
        'Cross-validated mean squared error'
        """
        curves = {"Cross-validated": cast(Any, self).kfoldLoss(Mode="cumulative")}
        return plot_losses(curves, self._template.Type, ax)

    @property
    def _ensembles(self) -> tuple[FullEnsemble, ...]:
        return cast(tuple[FullEnsemble, ...], self._trained)

    def _presented(self, model: Model) -> Model:
        return super()._presented(cast(FullEnsemble, model).compact())

    def _stages(self, options: Mapping[str, Any], width: int) -> Iterator[np.ndarray]:
        """Give all rows' outputs with 1, 2, ... learners, in one array that is updated in place.

        A fold that stopped early keeps its last outputs.
        """
        folds = list(self._folds(options["Folds"]))
        stages = [(rows, model._stages(matrix, options)) for model, rows, matrix in folds]
        pooled = np.full((len(self._data), width), np.nan)
        for _ in range(max(model.NumTrained for model, _, _ in folds)):
            for rows, own in stages:
                if (outputs := next(own, None)) is not None:
                    pooled[rows] = outputs
            yield pooled

    def _displayed(self) -> dict[str, Any]:
        shown = list(super()._displayed().items())
        place = [name for name, _ in shown].index("Partition") + 1
        return dict([*shown[:place], ("NumTrainedPerFold", self.NumTrainedPerFold), *shown[place:]])


@with_options(FoldModeOption, "kfoldLoss", "kfoldEdge")
class ClassificationPartitionedEnsemble(PartitionedEnsemble, ClassificationPartitionedModel):
    """A cross-validated ensemble of classifiers.

    ``Trained`` holds each fold's compact ensemble, and ``Trainable`` its full one.
    """

    def _measure(self, measure: Measure, scores: Scores, options: FoldOptions) -> Any:
        on_folds = functools.partial(super()._measure, measure, options=options)
        if options["Mode"] != "cumulative":
            return on_folds(scores)
        stages = self._stages(options, len(self._classes))
        return np.array([on_folds(self._as_scores(raw)) for raw in stages], float)


@with_options(FoldModeOption, "kfoldLoss")
class RegressionPartitionedEnsemble(PartitionedEnsemble, RegressionPartitionedModel):
    """A cross-validated ensemble of regression trees.

    ``Trained`` holds each fold's compact ensemble, and ``Trainable`` its full one.
    """

    def _loss(self, options: Mapping[str, Any]) -> Any:
        if options["Mode"] != "cumulative":
            return super()._loss(options)
        data, model = self._data, self.Trained[0]

        def on_rows(responses: np.ndarray, mask: np.ndarray) -> Any:
            predictions = model._transformed(responses[mask])
            return model._measure(data.y[mask], predictions, data.weights[mask], options)[0]

        measures = (functools.partial(on_rows, each) for each in self._stages(options, 1))
        return np.array([self._by_mode(each, cast(FoldOptions, options)) for each in measures])
