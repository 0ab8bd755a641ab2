"""Cross-validated classifiers."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

import numpy as np

from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call
from mlcompat.data.dataset import Dataset
from mlcompat.models.classification.classes import HasClasses
from mlcompat.models.classification.classifier import NO_SCORES, Classifier, loss_weights
from mlcompat.models.classification.options import KfoldLossOptions, NoOptions
from mlcompat.models.classification.scores import Scores
from mlcompat.models.fitting import Job, fit_many
from mlcompat.models.partitioned import FoldOptions, PartitionedModel, encoded_for, fold_jobs
from mlcompat.models.template import Template
from mlcompat.partitions.cvpartition import cvpartition
from mlcompat.partitions.splits import Split
from mlcompat.stats.dimensions import squeezed

if TYPE_CHECKING:
    from mlcompat.models.classification.template import ClassifierTemplate

Measure = Callable[[Scores, np.ndarray, np.ndarray], float]


class ClassificationPartitionedModel(PartitionedModel, HasClasses):
    """A cross-validated classifier; ``Trained`` holds each fold's compact model."""

    @classmethod
    def _train(cls, template: Template, data: Dataset, partition: cvpartition) -> Self:
        if not cast("ClassifierTemplate", template).refits_folds:
            return super()._train(template, data, partition)
        model = cls._fitted(template, data, Partition=partition, _trained=None)
        _ = model._raw_scores  # A fold that cannot be fitted must fail now.
        return model

    @matlab_call()
    def kfoldPredict(self, *pairs: object, nargout: int = 1, **options: Unpack[NoOptions]) -> Any:
        """Predict each row by the model that did not see it.

        A row in no test set gets NaN scores, and so the class of largest Prior.

        Parameters
        ----------
        nargout : 1, 2 or 3

        Returns
        -------
        label, score, cost
            As from `predict`.

        Examples
        --------
        >>> ml.fitcknn([1, 2, 4, 9, 10], [0, 0, 1, 1, 1], Leaveout="on").kfoldPredict()
        array([0, 0, 0, 1, 1])
        """
        return self._predict(nargout, options)

    @matlab_call()
    def kfoldLoss(self, *pairs: object, **options: Unpack[KfoldLossOptions]) -> Any:
        """Measure the loss on the test rows; by default, the weighted share misclassified.

        Returns
        -------
        float or ndarray
            With ``Mode="individual"``, a value per fold.

        Examples
        --------
        >>> round(ml.fitcknn([1, 2, 4, 9, 10], [0, 0, 1, 1, 1], Leaveout="on").kfoldLoss(), 4)
        0.2
        """
        scores, function = self._scored(options), self._loss_function(options)
        return self._measure(lambda part, *rows: part.loss(function, *rows), scores, options)

    @matlab_call()
    def kfoldMargin(self, *pairs: object, **options: Unpack[NoOptions]) -> np.ndarray:
        """Give each row's margin under the model that did not see it; NaN if none tests it.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> ml.fitcknn([1, 2, 4, 9, 10], [0, 0, 1, 1, 1], Leaveout="on").kfoldMargin()
        array([ 1.,  1., -1.,  1.,  1.])
        """
        return self._scored(options).margins(self._data.y)

    @matlab_call()
    def kfoldEdge(self, *pairs: object, **options: Unpack[FoldOptions]) -> Any:
        """Average the margins of the test rows, with their weights.

        Returns
        -------
        float or ndarray
            With ``Mode="individual"``, a value per fold.

        Examples
        --------
        >>> round(ml.fitcknn([1, 2, 4, 9, 10], [0, 0, 1, 1, 1], Leaveout="on").kfoldEdge(), 4)
        0.6
        """
        return self._measure(Scores.edge, self._scored(options), options)

    def _predict(self, nargout: int, options: Mapping[str, Any]) -> Any:
        return self._predictions(self._scored(options), nargout)

    def _measure(self, measure: Measure, scores: Scores, options: FoldOptions) -> Any:
        codes, weights = self._data.y, loss_weights(self._data)

        def on_rows(mask: np.ndarray) -> float:
            if mask.all():
                return measure(scores, codes, weights)
            return measure(scores.take(mask), codes[mask], weights[mask])

        results = self._by_mode(on_rows, options)
        return results if results.ndim else squeezed(results)

    def _scored(self, options: Mapping[str, Any]) -> Scores:
        """Score each row under a method's options, to which a learner may have added some."""
        raw = self._raw_scores
        if np.isnan(raw[:, 0]).any(where=self._fold_of_row > 0):
            self._warn_of_gaps("all", NO_SCORES)
        return self._as_scores(raw)

    @remembered
    def _raw_scores(self) -> np.ndarray:
        template, data = cast("ClassifierTemplate", self._template), self._data
        raw = np.full((len(data), len(self._classes)), np.nan)
        if self._trained is not None:
            for model, rows, matrix in self._folds():
                raw[rows] = model._scores(matrix)
            return raw
        is_ordinary = self.Partition.Type != "resubstitution" and self._fold_of_row.min() >= 0
        shortcut = template.out_of_fold_scores(data, self._fold_of_row) if is_ordinary else None
        if shortcut is not None:
            return shortcut
        parts = fit_many("Folds", fold_jobs(template, data, self.Partition), _test_scores)
        for fold, part in enumerate(parts, 1):
            raw[self._fold_of_row == fold] = part
        return raw

    def _are_posteriors(self) -> bool:
        return self._trained is None or cast(Classifier, self._trained[0])._are_posteriors()

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._class_summary()


def _test_scores(job: Job) -> np.ndarray:
    model: Classifier = job.fit()
    return model._scores(encoded_for(model, job.data, cast(Split, job.split).test))
