"""predict, loss, margin and edge, for every classifier."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Unpack

import numpy as np

from mlcompat.core.options import matlab_call
from mlcompat.data.arguments import LayoutOption, listed_label, oriented, read_weights
from mlcompat.data.arrays import Data, require_length, require_moderate
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.data.labels import MISSING, read_labels
from mlcompat.models.classification.classes import HasClasses
from mlcompat.models.classification.options import EdgeOptions, LossOptions
from mlcompat.models.classification.scores import Scores

NO_SCORES = "they get no scores, and the label of the class with the largest Prior"


class Labelled(NamedTuple):
    """Rows on which to judge a classifier. A row without a label has no weight."""

    matrix: np.ndarray
    codes: np.ndarray
    weights: np.ndarray


class Classifier(HasClasses):
    """A learner's compact class adds its own fields and `_scores`."""

    # True for probabilities, which give the label of least expected cost; else the highest wins.
    _gives_posteriors: ClassVar[bool] = True

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        """Score encoded rows, with a column for every class; NaN for a row that has no scores."""
        raise NotImplementedError

    @matlab_call()
    def predict(
        self, X: Data, *pairs: object, nargout: int = 1, **options: Unpack[LayoutOption]
    ) -> Any:
        """Predict classes. A row that gets no scores is given the class of largest Prior.

        Parameters
        ----------
        X : matrix or DataFrame
        nargout : 1, 2 or 3

        Returns
        -------
        label : ndarray or Categorical
            Of the training labels' type and shape.
        score : ndarray
            A column per class, in the order of ClassNames.
        cost : ndarray
            The expected cost of each label, from a model whose scores are probabilities.

        Examples
        --------
        >>> Mdl = ml.fitcknn([1, 2, 3, 10], ["a", "a", "b", "b"], NumNeighbors=3)
        >>> label, score = Mdl.predict([0, 9], nargout=2)
        >>> label.tolist(), score.round(2).tolist()
        (['a', 'b'], [[0.67, 0.33], [0.33, 0.67]])
        """
        return self._predict(self._encoded(X, options), nargout, options)

    @matlab_call()
    def loss(
        self, X: Data, Y: "Data | None" = None, *pairs: object, **options: Unpack[LossOptions]
    ) -> Any:
        """Measure the loss on labelled rows; by default, the weighted share that is misclassified.

        The weights are rescaled so that each class has the model's Prior. Where the classes have
        other shares than in training, the loss therefore differs from the plain error rate.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The labels or their column; by default the training response's column.

        Returns
        -------
        float

        Examples
        --------
        >>> Mdl = ml.fitcknn([1, 2, 9, 10], ["a", "a", "b", "b"])
        >>> Mdl.loss([0, 3, 4, 8], ["a", "a", "b", "b"])
        0.25
        """
        return self._loss(self._labelled(X, Y, options), options)

    @matlab_call()
    def margin(
        self, X: Data, Y: "Data | None" = None, *pairs: object, **options: Unpack[LayoutOption]
    ) -> np.ndarray:
        """Give each row's score for its true class, less the largest score of another class.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            As for `loss`.

        Returns
        -------
        ndarray
            NaN for a row without a label.

        Examples
        --------
        >>> ml.fitcknn([1, 2, 9, 10], ["a", "a", "b", "b"]).margin([0, 4], ["a", "b"])
        array([ 1., -1.])
        """
        return self._margins(self._labelled(X, Y, options), options)

    @matlab_call()
    def edge(
        self, X: Data, Y: "Data | None" = None, *pairs: object, **options: Unpack[EdgeOptions]
    ) -> Any:
        """Average the margins, with the weights of `loss`.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            As for `loss`.

        Returns
        -------
        float

        Examples
        --------
        >>> Mdl = ml.fitcknn([1, 2, 9, 10], ["a", "a", "b", "b"])
        >>> Mdl.edge([0, 3, 4, 8], ["a", "a", "b", "b"])
        0.5
        """
        return self._edge(self._labelled(X, Y, options), options)

    # The methods on new rows and those on the training rows both end in the next four.

    def _predict(self, matrix: np.ndarray, nargout: int, options: Mapping[str, Any]) -> Any:
        return self._predictions(self._scored(matrix, options), nargout)

    def _loss(self, rows: Labelled, options: Mapping[str, Any]) -> Any:
        scores = self._scored(rows.matrix, options)
        if not (has_label := rows.codes != MISSING).all():
            scores, rows = scores.take(has_label), Labelled(*(part[has_label] for part in rows))
        return scores.loss(self._loss_function(options), rows.codes, rows.weights)

    def _margins(self, rows: Labelled, options: Mapping[str, Any]) -> np.ndarray:
        margins = self._scored(rows.matrix, options).margins(rows.codes)
        return np.where(rows.codes == MISSING, np.nan, margins)

    def _edge(self, rows: Labelled, options: Mapping[str, Any]) -> Any:
        return self._scored(rows.matrix, options).edge(rows.codes, rows.weights)

    def _scored(self, matrix: np.ndarray, options: Mapping[str, Any]) -> Scores:
        """Score rows under a method's options, to which a learner may have added some."""
        raw = self._scores(matrix)
        if np.isnan(raw[:, 0]).any():
            self._encoding.warn_of_gaps(self._encoding.gaps(matrix), NO_SCORES)
        return self._as_scores(raw)

    def _are_posteriors(self) -> bool:
        return self._gives_posteriors

    def _encoded(self, X: Data, options: Mapping[str, Any]) -> np.ndarray:
        matrix = self._encoding.encode(oriented(X, options))
        require_moderate(matrix, "X")
        return matrix

    def _labelled(self, X: Data, Y: "Data | None", options: Mapping[str, Any]) -> Labelled:
        matrix, classes = self._encoded(X, options), self._classes
        Y = listed_label(X, Y, len(matrix))
        codes = classes.codes(read_labels(self._given_response(X, Y), "Y"))
        require_length(codes, len(matrix), "Y")
        weights = read_weights(X, options.get("Weights"), len(codes)) * (codes != MISSING)
        known = np.maximum(codes, 0)
        totals = classes.totals(known, weights)
        return Labelled(matrix, codes, classes.reweighted(known, weights, totals))

    def _displayed(self) -> dict[str, Any]:
        return super()._displayed() | self._class_summary()


def loss_weights(data: Dataset) -> np.ndarray:
    """Rescale training weights to the prior, which those of a discriminant do not follow."""
    classes = classes_of(data)
    return classes.reweighted(data.y, data.weights, classes.totals(data.y, data.weights))
