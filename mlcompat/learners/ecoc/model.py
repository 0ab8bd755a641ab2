"""The fitted ECOC classifier."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.objects import remembered
from mlcompat.core.options import defaults, outputs, with_options
from mlcompat.core.rules import integer, is_empty
from mlcompat.data.arrays import real_array
from mlcompat.engines.ecoc import coupling
from mlcompat.engines.ecoc.columns import Columns
from mlcompat.engines.ecoc.decoding import Loss, mean_losses
from mlcompat.learners.ecoc.options import (
    BINARY_LOSS,
    BinaryLossValue,
    DecodingOptions,
    LossOptions,
    PredictOptions,
)
from mlcompat.learners.ecoc.scoring import (
    Learners,
    Scorer,
    gives_probabilities,
    is_linear_svm,
    suited_loss,
)
from mlcompat.models.classification.classes import HasClasses
from mlcompat.models.classification.classifier import NO_SCORES, Classifier
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.scores import Scores
from mlcompat.partitions.statset import ParallelOption
from mlcompat.stats.stream import current_stream

DEFAULT_DECODING = defaults(DecodingOptions)
_SCORES_AT_ONCE = 2**21


class Engine(NamedTuple):
    columns: Columns
    scorer: Scorer
    is_probability: np.ndarray  # For each learner; True for an empty one.


@with_options(PredictOptions, "predict")
@with_options(LossOptions, "loss")
@with_options(DecodingOptions, "margin", "edge")
class CompactClassificationECOC(Classifier):
    """Binary learners, and the code that makes one classifier of them.

    ``predict`` has four outputs: the labels; NegLoss, each class's negated mean loss; PBScore, each
    learner's score for its positive side; and the classes' posterior probabilities.
    BinaryLoss and ScoreTransform may be assigned. A learner that had no rows on one side is None.
    """

    _gives_posteriors = False
    BinaryLearners: Learners
    CodingMatrix: np.ndarray
    LearnerWeights: np.ndarray
    _binary_loss: BinaryLossValue | None  # None for the one that suits the learners.

    def __setstate__(self, fields: Mapping[str, Any]) -> None:
        super().__setstate__(fields)
        for learner in fields.get("BinaryLearners", ()):
            if isinstance(learner, Classifier):
                learner._as_part_of(self)

    @property
    def BinaryLoss(self) -> BinaryLossValue:
        if self._binary_loss is not None:
            return self._binary_loss
        kinds = {suited_loss(each) for each in self.BinaryLearners if each is not None}
        return "hamming" if len(kinds) > 1 else next(iter(kinds), "hinge")

    @BinaryLoss.setter
    def BinaryLoss(self, value: BinaryLossValue) -> None:
        self._set_binary_loss(None if is_empty(value) else BINARY_LOSS.check("BinaryLoss", value))

    def _set_binary_loss(self, loss: BinaryLossValue | None) -> None:
        self._assign(_binary_loss=loss)

    def discardSupportVectors(self) -> Self:
        """Give the model without the support vectors of its linear SVMs; it predicts the same.

        Returns
        -------
        model

        Examples
        --------
        >>> t = ml.templateSVM(SaveSupportVectors=True)
        >>> Mdl = ml.fitcecoc([1, 2, 5, 6, 9, 10], [1, 1, 2, 2, 3, 3], Learners=t)
        >>> [len(m.BinaryLearners[0].Alpha) for m in (Mdl, Mdl.discardSupportVectors())]
        [2, 0]
        """
        learners: tuple[Any, ...] = self.BinaryLearners
        if not any(map(is_linear_svm, learners)):
            raise OptionError("discardSupportVectors needs a model with linear SVMs as learners.")
        lean = (each.discardSupportVectors() if is_linear_svm(each) else each for each in learners)
        return self._replace(BinaryLearners=tuple(lean))

    @remembered
    def _engine(self) -> Engine:
        coding, learners = self.CodingMatrix, self.BinaryLearners
        has_shapes = coding.shape == (len(self._classes), *self.LearnerWeights.shape)
        if not (has_shapes and coding.shape[1:] == (len(learners),) and len(learners)):
            raise DataError("The model's CodingMatrix does not fit its classes and learners.")
        if not all(each is None or self._suits(each) for each in learners):
            raise DataError("The model's BinaryLearners are not all binary and on its predictors.")
        if self._binary_loss is not None:
            BINARY_LOSS.check("BinaryLoss", self._binary_loss)
        is_probability = [each is None or gives_probabilities(each) for each in learners]
        scorer = Scorer(learners, self._encoding)
        return Engine(Columns.of(coding), scorer, np.array(is_probability))

    def _suits(self, learner: object) -> bool:
        return (
            isinstance(learner, Classifier)
            and len(learner._classes) == 2
            and len(learner._encoding.names) == len(self._encoding.names)
            and learner._encoding.categorical == self._encoding.categorical
        )

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return self._decoded(matrix, 1, DEFAULT_DECODING)[0]

    def _scored(self, matrix: np.ndarray, options: Mapping[str, Any]) -> Scores:
        return self._noting_gaps(matrix, self._decoded(matrix, 1, options)[0])

    def _predict(self, matrix: np.ndarray, nargout: int, options: Mapping[str, Any]) -> Any:
        negated, *others = self._decoded(matrix, decoded_count(nargout), options)
        return predictions(self, self._noting_gaps(matrix, negated), others, nargout)

    def _noting_gaps(self, matrix: np.ndarray, negated: np.ndarray) -> Scores:
        if np.isnan(negated[:, 0]).any():
            is_unscored = np.isnan(negated).all(axis=1, keepdims=True)
            self._encoding.warn_of_gaps(self._encoding.gaps(matrix) & is_unscored, NO_SCORES)
        return self._as_scores(negated)

    def _decoded(
        self, matrix: np.ndarray, count: int, options: Mapping[str, Any]
    ) -> list[np.ndarray]:
        """Give the first ``count`` of NegLoss, PBScore and Posterior.

        Rows are scored in blocks, as there may be far more learners than classes.
        """
        engine, (classes, learners) = self._engine, self.CodingMatrix.shape
        if count == 3 and not engine.is_probability.all():
            raise OptionError(
                "Posterior needs binary learners that give probabilities; "
                "for SVMs, pass FitPosterior=True to fitcecoc."
            )
        results = blank_results(len(matrix), self.CodingMatrix.shape, count)
        size = max(max(_SCORES_AT_ONCE, len(matrix) * classes) // learners, 1)
        for start in range(0, len(matrix), size):
            rows = slice(start, start + size)
            scores = engine.scorer(matrix[rows])
            results[0][rows] = 0 - self._class_losses(scores, options)  # This avoids -0.
            if count > 1:
                results[1][rows] = scores.T
            if count > 2:
                results[2][rows] = self._posteriors(results[1][rows], options)
        return results

    def _class_losses(self, scores: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        loss, engine = options["BinaryLoss"] or self.BinaryLoss, self._engine
        if callable(loss):
            return _custom_losses(loss, self.CodingMatrix, scores)
        if loss == "hamming":  # A probability speaks for the negative side below one half.
            scores = scores - 0.5 * engine.is_probability[:, None]
        is_weighted = options["Decoding"] == "lossweighted"
        return mean_losses(engine.columns, scores, Loss[loss.upper()], is_weighted)

    def _posteriors(self, chances: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        columns = self._engine.columns
        if options["PosteriorMethod"] == "qp":
            return coupling.by_least_squares(columns, chances)
        shape = len(chances), options["NumKLInitializations"], columns.classes
        require_memory(8 * np.prod(shape), f"NumKLInitializations={shape[1]}")
        starts = current_stream().uniforms(np.prod(shape)) if shape[1] else np.empty(0)
        return coupling.by_divergence(columns, chances, self.LearnerWeights, starts.reshape(shape))

    def _class_summary(self) -> dict[str, Any]:
        cells = np.array(self.BinaryLearners, object)[:, None]
        return self._properties("ClassNames", "ScoreTransform") | {"BinaryLearners": cells}

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._properties("CodingMatrix")


@with_options(PredictOptions, "resubPredict")
@with_options(LossOptions, "resubLoss")
@with_options(DecodingOptions, "resubMargin", "resubEdge")
@with_options(ParallelOption, "crossval")
class ClassificationECOC(CompactClassificationECOC, FullClassifier):
    """An ECOC classifier with its training data, from `fitcecoc`."""

    _compact = CompactClassificationECOC

    @property
    def CodingName(self) -> str:
        coding = self._template.options.Coding
        return coding if isinstance(coding, str) else "custom"

    @property
    def BinaryY(self) -> np.ndarray:
        """Each row's label for each learner: -1 or 1, or 0 if the learner did not see it."""
        return np.asarray(self.CodingMatrix[self._data.y])

    def _set_binary_loss(self, loss: BinaryLossValue | None) -> None:
        self._assign(_binary_loss=loss, _template=self._template.replace(BinaryLoss=loss))

    def _displayed(self) -> dict[str, Any]:
        shown = super()._displayed()
        del shown["CodingMatrix"]
        return shown | self._properties("CodingName")


def decoded_count(nargout: int) -> int:
    """Count the matrices that a prediction needs; even the labels alone need NegLoss."""
    return max(int(integer(1, 4).check("nargout", nargout)) - 1, 1)


def blank_results(rows: int, coding_shape: tuple[int, ...], count: int) -> list[np.ndarray]:
    classes, learners = coding_shape
    widths = (classes, learners, classes)[:count]
    require_memory(8 * rows * sum(widths), f"Predicting {rows} rows with {sum(widths)} scores each")
    return [np.full((rows, width), np.nan) for width in widths]


def predictions(model: HasClasses, scores: Scores, others: list[np.ndarray], nargout: int) -> Any:
    """Give the first ``nargout`` of label, NegLoss, PBScore and Posterior."""
    labels = model._response.shaped(model._classes.labels(scores.predicted()))
    negated = None if nargout == 1 else scores.values().copy()
    return outputs(nargout, labels, negated, *others, *[None] * (2 - len(others)))


def _custom_losses(function: Any, coding: np.ndarray, scores: np.ndarray) -> np.ndarray:
    codes, losses = np.where(coding == 0, np.nan, coding), np.empty((scores.shape[1], len(coding)))
    codes.flags.writeable = False
    for row, own in enumerate(scores.T):
        try:
            result = function(codes, own.copy())
        except TypeError as error:
            raise OptionError(f"BinaryLoss is called as f(M, s); it failed: {error}") from error
        values = real_array(result, "The result of BinaryLoss")
        if values.size != len(coding):
            raise OptionError(
                f"BinaryLoss must return a loss for each of the {len(coding)} classes; "
                f"got shape {values.shape}."
            )
        if np.isnan(values).all() and not np.isnan(own).any():
            raise OptionError(
                "BinaryLoss returned NaN for every class. M holds NaN in place of 0, so use "
                "functions that omit it, such as np.nanmedian(..., axis=1)."
            )
        losses[row] = values.ravel()
    return losses
