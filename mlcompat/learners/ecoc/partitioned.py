"""The cross-validated ECOC classifier."""

import functools
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.notices import held_warnings
from mlcompat.core.objects import remembered
from mlcompat.core.options import with_options
from mlcompat.learners.ecoc.codings import coding_matrix, is_random
from mlcompat.learners.ecoc.model import (
    DEFAULT_DECODING,
    CompactClassificationECOC,
    blank_results,
    decoded_count,
    predictions,
)
from mlcompat.learners.ecoc.options import (
    BinaryLossValue,
    DecodingOptions,
    LossOptions,
    PredictOptions,
)
from mlcompat.models.classification.classifier import NO_SCORES
from mlcompat.models.classification.partitioned import ClassificationPartitionedModel
from mlcompat.models.classification.scores import Scores
from mlcompat.models.fitting import Job, fit_many
from mlcompat.models.model import Model
from mlcompat.models.partitioned import encoded_for, fold_jobs
from mlcompat.partitions.splits import Split


@with_options(PredictOptions, "kfoldPredict")
@with_options(LossOptions, "kfoldLoss")
@with_options(DecodingOptions, "kfoldMargin", "kfoldEdge")
class ClassificationPartitionedECOC(ClassificationPartitionedModel):
    """A cross-validated ECOC classifier. ``kfoldPredict`` has the four outputs of ``predict``.

    BinaryLoss and ScoreTransform may be assigned. CodingMatrix and BinaryY are empty where each
    fold has drawn a coding of its own.
    """

    @property
    def BinaryLoss(self) -> BinaryLossValue:
        return cast(CompactClassificationECOC, self.Trained[0]).BinaryLoss

    @BinaryLoss.setter
    def BinaryLoss(self, value: BinaryLossValue) -> None:
        self._assign(_template=self._template.replace(BinaryLoss=value))

    @remembered
    def CodingMatrix(self) -> np.ndarray:
        coding = self._template.options.Coding
        if is_random(coding):
            first, *others = (model.CodingMatrix for model in self.Trained)
            is_shared = all(np.array_equal(first, other) for other in others)
            return np.asarray(first) if is_shared else np.empty((0, 0), int)
        return coding_matrix(coding, len(self._classes))

    @property
    def BinaryY(self) -> np.ndarray:
        """Each row's label for each learner: -1 or 1, or 0 if the learner does not see it."""
        coding = self.CodingMatrix
        return coding[self._data.y] if coding.size else coding

    def _presented(self, model: Model) -> Model:
        return super()._presented(model._replace(_binary_loss=self._template.options.BinaryLoss))

    def _are_posteriors(self) -> bool:
        return False

    def _predict(self, nargout: int, options: Mapping[str, Any]) -> Any:
        if (count := decoded_count(nargout)) == 1:
            return predictions(self, self._scored(options), [], nargout)
        negated, *others = self._decoded_again(count, options)
        return predictions(self, self._noting_gaps(negated), others, nargout)

    def _scored(self, options: Mapping[str, Any]) -> Scores:
        is_default = all(options[k] == DEFAULT_DECODING[k] for k in ("BinaryLoss", "Decoding"))
        negated = self._raw_scores if is_default else self._decoded_again(1, options)[0]
        return self._noting_gaps(negated)

    def _noting_gaps(self, negated: np.ndarray) -> Scores:
        if np.isnan(negated).all(axis=1).any(where=self._fold_of_row > 0):
            self._warn_of_gaps("all", NO_SCORES)
        return self._as_scores(negated)

    @remembered
    def _raw_scores(self) -> np.ndarray:
        return self._decoded(1, DEFAULT_DECODING)[0]

    def _decoded_again(self, count: int, options: Mapping[str, Any]) -> list[np.ndarray]:
        with held_warnings():  # Folds that are fitted anew have given their warnings before.
            return self._decoded(count, options)

    def _decoded(self, count: int, options: Mapping[str, Any]) -> list[np.ndarray]:
        """Give the first ``count`` of NegLoss, PBScore and Posterior for each fold's test rows."""
        if self._trained is None:
            work = functools.partial(_fit_and_decode, count, options)
            parts = fit_many("Folds", fold_jobs(self._template, self._data, self.Partition), work)
        else:
            parts = [model._decoded(matrix, count, options) for model, _, matrix in self._folds()]
        if count > 1 and len({part[1].shape[1] for part in parts}) > 1:
            raise OptionError(
                "The folds' random codings differ in size, so their binary scores form no matrix; "
                "pass one matrix from designecoc as Coding."
            )
        learners = parts[0][1].shape[1] if count > 1 else 0
        results = blank_results(len(self._data), (len(self._classes), learners), count)
        for fold, part in enumerate(parts, 1):
            for result, values in zip(results, part, strict=True):
                result[self._fold_of_row == fold] = values
        return results


def _fit_and_decode(count: int, options: Mapping[str, Any], job: Job) -> list[np.ndarray]:
    model: CompactClassificationECOC = job.fit()
    matrix = encoded_for(model, job.data, np.flatnonzero(cast(Split, job.split).test))
    return model._decoded(matrix, count, options)
