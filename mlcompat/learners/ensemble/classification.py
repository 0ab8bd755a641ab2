"""Ensembles of classifiers."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack, cast

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.options import matlab_call, with_options
from mlcompat.data.dataset import Response
from mlcompat.data.labels import MISSING
from mlcompat.engines.trees.routing import Sums
from mlcompat.learners.ensemble.full import BaggedEnsemble, FullEnsemble
from mlcompat.learners.ensemble.members import (
    Member,
    ModelMembers,
    Selection,
    TreeMembers,
    class_pair,
)
from mlcompat.learners.ensemble.model import Ensemble, by_mode
from mlcompat.learners.ensemble.options import (
    CurveOptions,
    LearnersOption,
    MaskOption,
    OutOfBagLossOptions,
)
from mlcompat.learners.tree.storage import checked
from mlcompat.models.classification.classifier import NO_SCORES, Classifier, Labelled
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.scores import Scores
from mlcompat.models.model import Model
from mlcompat.models.regression.regressor import Regressor


@with_options(MaskOption, "predict", "margin", "loss", "edge")
@with_options(LearnersOption, "predict", "margin")
@with_options(CurveOptions, "loss", "edge")
class CompactClassificationEnsemble(Ensemble, Classifier):
    """An ensemble of classifiers without its training data.

    A row on which no learner votes has NaN scores. Where UseObsForLearner is the cause, the row is
    left out of a loss or an edge.
    """

    _gives_posteriors = False
    _suited_loss: str  # The default BinaryLoss of an ECOC model of such ensembles.

    def _members(self) -> TreeMembers | ModelMembers:
        count, encoding = len(self._classes), self._encoding
        if self._nodes is not None:
            trees = checked(self._nodes, encoding, 0 if self._vote == "sign" else count)
            return TreeMembers(trees, self._votes)
        shape, uses = (len(encoding.names), len(self._learners)), self.UsePredForLearner
        uses = uses if uses.size else np.ones(shape, bool)
        if uses.shape != shape:
            raise DataError("The model's UsePredForLearner does not fit its learners.")
        members = list(map(self._member, self._learners, map(np.flatnonzero, uses.T)))
        return ModelMembers(members, count, self._votes)

    def _member(self, learner: Model, columns: np.ndarray) -> Member:
        if not (
            isinstance(learner, Classifier)
            and len(learner._classes) == len(self._classes)
            and len(learner._encoding.names) == len(columns)
        ):
            raise DataError("One of the model's learners does not fit its classes or predictors.")
        return Member(learner, columns)

    def _votes(self, outputs: np.ndarray) -> np.ndarray:
        """The votes of a binary method are one column, which speaks for the first class."""
        if self._vote != "label":
            return outputs
        return np.where(outputs.argmax(axis=1) == class_pair(self._classes)[0], 1.0, -1.0)[:, None]

    def _combined(self, sums: Sums, selection: Selection) -> np.ndarray:
        combined = super()._combined(sums, selection)
        if self._vote == "output":
            return combined
        scores = np.where(np.isnan(combined), np.nan, np.full(len(self._classes), -np.inf))
        scores[:, class_pair(self._classes)] = combined * [1, -1]
        return scores

    def _learner(self, index: int) -> Model:
        response = Response(self.ResponseName, self._response.is_column)
        own = response._replace(transform="symmetricismax") if self._vote == "label" else response
        if self._nodes is None:
            return self._learners[index]._replace(_response=own)
        classes = self._classes._replace(given_cost=None)  # Cost has gone into the rows' weights.
        if self._vote != "sign":
            return self._tree(index, own, classes)
        return CompactClassifByBinaryRegr(
            _encoding=self._encoding,
            _response=response,
            _classes=classes,
            CompactRegressionLearner=cast(Regressor, self._tree(index, response, None)),
        )

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return self._outputs(matrix, {})

    def _scored(self, matrix: np.ndarray, options: Mapping[str, Any]) -> Scores:
        raw = self._outputs(matrix, options)
        if self._learners and (is_blank := np.isnan(raw[:, 0])).any():
            self._encoding.warn_of_gaps(self._encoding.gaps(matrix) & is_blank[:, None], NO_SCORES)
        return self._as_scores(raw)

    def _loss(self, rows: Labelled, options: Mapping[str, Any]) -> Any:
        function = self._loss_function(options)
        return self._measured(lambda scores, *parts: scores.loss(function, *parts), rows, options)

    def _edge(self, rows: Labelled, options: Mapping[str, Any]) -> Any:
        return self._measured(Scores.edge, rows, options)

    def _measured(
        self, measure: Callable[..., float], rows: Labelled, options: Mapping[str, Any]
    ) -> Any:
        has_label, is_masked = rows.codes != MISSING, options.get("UseObsForLearner") is not None

        def on_stage(raw: np.ndarray) -> float:
            kept = has_label & ~np.isnan(raw[:, 0]) if is_masked else has_label
            if is_masked and not rows.weights[kept].any():
                return np.nan
            return measure(self._as_scores(raw).take(kept), rows.codes[kept], rows.weights[kept])

        return by_mode(list(map(on_stage, self._stages(rows.matrix, options))), options)


class CompactClassifByBinaryRegr(Classifier):
    """A learner of GentleBoost or LogitBoost. Its tree's response is the first class's score."""

    _gives_posteriors = False
    CompactRegressionLearner: Regressor

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        scores = np.full((len(matrix), len(self._classes)), -np.inf)
        responses = self.CompactRegressionLearner._responses(matrix)
        scores[:, class_pair(self._classes)] = responses * [1, -1]
        return scores


@with_options(LearnersOption, "resubPredict", "resubMargin")
@with_options(CurveOptions, "resubLoss", "resubEdge")
class ClassificationEnsemble(FullEnsemble, FullClassifier, CompactClassificationEnsemble):
    """A boosted or random-subspace ensemble, from `fitcensemble`."""

    _compact = CompactClassificationEnsemble


class ClassificationBaggedEnsemble(BaggedEnsemble, ClassificationEnsemble):
    """An ensemble of classifiers that were fitted to samples of the rows, from `fitcensemble`."""

    @matlab_call()
    def oobPredict(
        self, *pairs: object, nargout: int = 1, **options: Unpack[LearnersOption]
    ) -> Any:
        """Predict each training row by the learners that did not see it.

        Parameters
        ----------
        nargout : 1 or 2

        Returns
        -------
        label, score
            A row that was in every sample gets NaN scores, and the class of largest Prior.

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> ml.fitcensemble(iris.input.T, iris.output, Method="Bag").oobPredict()[::50]
        array([1, 2, 3])
        """
        return self._predict(self._data.matrix, nargout, self._out_of_bag(options))

    @matlab_call()
    def oobLoss(self, *pairs: object, **options: Unpack[OutOfBagLossOptions]) -> Any:
        """Measure the loss of `oobPredict`, over the rows that some learner did not see.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> Mdl = ml.fitcensemble(iris.input.T, iris.output, Method="Bag")
        >>> Mdl.oobLoss(Mode="cumulative")[[4, 99]].round(2)
        array([0.07, 0.06])
        """
        return self._loss(self._training_rows(), self._out_of_bag(options))

    @matlab_call()
    def oobMargin(self, *pairs: object, **options: Unpack[LearnersOption]) -> np.ndarray:
        """Give each training row's margin under the learners that did not see it.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> ml.fitcensemble(iris.input.T, iris.output, Method="Bag").oobMargin()[:3]
        array([1., 1., 1.])
        """
        return self._margins(self._training_rows(), self._out_of_bag(options))

    @matlab_call()
    def oobEdge(self, *pairs: object, **options: Unpack[CurveOptions]) -> Any:
        """Average `oobMargin` with the weights, over the rows that some learner did not see.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> round(ml.fitcensemble(iris.input.T, iris.output, Method="Bag").oobEdge(), 1)
        0.9
        """
        return self._edge(self._training_rows(), self._out_of_bag(options))
