"""``CompactTreeBagger``: the trees, and all that needs no training rows."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.options import matlab_call, outputs
from mlcompat.data.arguments import listed_label, read_weights
from mlcompat.data.arrays import Data, real_vector, require_length, require_moderate
from mlcompat.data.labels import MISSING, read_labels
from mlcompat.learners.treebagger.forest import Forest, text_labels
from mlcompat.learners.treebagger.options import CurveOptions, MarginOptions, PredictOptions
from mlcompat.learners.treebagger.voting import Vote, Voters
from mlcompat.models.classification.scores import Scores


class Trial(NamedTuple):
    """Rows on which to judge the trees. One without a response has no weight."""

    vote: Vote
    y: np.ndarray
    weights: np.ndarray

    def checked_weights(self) -> np.ndarray:
        if not self.weights.any():
            raise DataError("There is no row with both a response and a weight.")
        return self.weights

    def mean(self, terms: np.ndarray) -> float:
        return float((terms * self.checked_weights()).sum() / self.weights.sum())


class CompactTreeBagger(Forest):
    """A `TreeBagger` without its training rows, as its ``compact`` gives it."""

    @matlab_call()
    def predict(
        self, X: Data, *pairs: object, nargout: int = 1, **options: Unpack[PredictOptions]
    ) -> Any:
        """Average the trees' predictions. A row that no tree may predict gets DefaultYfit.

        Parameters
        ----------
        X : matrix or DataFrame
        nargout : 1, 2 or 3

        Returns
        -------
        Yfit : ndarray
            The responses or the labels. Labels are text, whatever Y was.
        scores : ndarray
            A column per class. Regression has no such output.
        stdevs : ndarray
            The standard deviation, over the trees, of the scores or the responses.

        Examples
        --------
        >>> B = ml.TreeBagger(20, np.r_[0:10, 20:30], [1] * 10 + [2] * 10)
        >>> B.predict([3, 25]).tolist(), B.predict([3, 25]).astype(float)
        (['1', '2'], array([1., 2.]))
        """
        return self._predictions(self._vote(self._encoded(X), options), nargout)

    @matlab_call()
    def error(
        self, X: Data, Y: "Data | None" = None, *pairs: object, **options: Unpack[CurveOptions]
    ) -> Any:
        """Measure the weighted share of wrong labels, or the weighted mean squared error.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            The responses or their column; by default the training response's column.

        Returns
        -------
        ndarray or float
            A value per tree, unless Mode is 'ensemble'.

        Examples
        --------
        >>> B = ml.TreeBagger(20, np.r_[0:10, 20:30], [1] * 10 + [2] * 10)
        >>> B.error([3, 4, 5, 25], [1, 1, 2, 2], Mode="ensemble")
        0.25
        """
        return self._errors(self._trial(X, Y, options), options["Mode"])

    @matlab_call()
    def margin(
        self, X: Data, Y: "Data | None" = None, *pairs: object, **options: Unpack[MarginOptions]
    ) -> np.ndarray:
        """Give each row's score for its true class, less the largest score of another class.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            As for `error`.

        Returns
        -------
        ndarray
            A column per tree, unless Mode is 'ensemble'; NaN for a row without a label.

        Examples
        --------
        >>> B = ml.TreeBagger(3, np.r_[0:10, 20:30], [1] * 10 + [2] * 10)
        >>> B.margin([3, 25], [1, 1])
        array([[ 1.,  1.,  1.],
               [-1., -1., -1.]])
        """
        self._require_method("classification", "A margin")
        return self._margins(self._trial(X, Y, options), options["Mode"])

    @matlab_call()
    def meanMargin(
        self, X: Data, Y: "Data | None" = None, *pairs: object, **options: Unpack[CurveOptions]
    ) -> Any:
        """Give the weighted mean of the margins.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            As for `error`.

        Returns
        -------
        ndarray or float
            A value per tree, unless Mode is 'ensemble'.

        Examples
        --------
        >>> B = ml.TreeBagger(3, np.r_[0:10, 20:30], [1] * 10 + [2] * 10)
        >>> B.meanMargin([3, 4, 5, 25], [1, 1, 2, 2])
        array([0.5, 0.5, 0.5])
        """
        self._require_method("classification", "A margin")
        return self._mean_margins(self._trial(X, Y, options), options["Mode"])

    # The methods on new rows and the out-of-bag ones both end in the next four.

    def _predictions(self, vote: Vote, nargout: int) -> Any:
        scores, shaped = vote.scores(), self._response.shaped
        if self._text_classes is None:
            deviations = shaped(vote.deviations(scores)) if nargout == 2 else None
            return outputs(nargout, shaped(scores), deviations)
        labels = shaped(self._text_classes.labels(self._as_scores(scores).predicted()))
        return outputs(nargout, labels, scores, vote.deviations(scores) if nargout == 3 else None)

    def _errors(self, trial: Trial, mode: str) -> Any:
        def errors(scores: np.ndarray) -> np.ndarray:
            if self._text_classes is None:
                return np.square(scores[:, 0] - trial.y)
            return self._as_scores(scores).row_losses("classiferror", trial.y)

        return _curve([trial.mean(errors(each)) for each in trial.vote.staged_scores(mode)], mode)

    def _margins(self, trial: Trial, mode: str) -> np.ndarray:
        margins = np.array([*self._staged_margins(trial, mode)]).T
        margins[trial.y == MISSING] = np.nan
        return margins[:, 0] if mode == "ensemble" else margins

    def _mean_margins(self, trial: Trial, mode: str) -> Any:
        return _curve([*map(trial.mean, self._staged_margins(trial, mode))], mode)

    def _staged_margins(self, trial: Trial, mode: str) -> Iterator[np.ndarray]:
        return (self._as_scores(each).margins(trial.y) for each in trial.vote.staged_scores(mode))

    def _as_scores(self, raw: np.ndarray) -> Scores:
        assert self._text_classes is not None
        return Scores(raw, self._text_classes, "none", are_posteriors=False)

    def _encoded(self, X: Data) -> np.ndarray:
        matrix = self._encoding.encode(X)
        require_moderate(matrix, "X")
        return matrix

    def _vote(self, matrix: np.ndarray, options: Mapping[str, Any]) -> Vote:
        voters = Voters.of(options, len(matrix), self.NumTrees)
        return Vote(self._engine, self._default_scores, matrix, voters)

    def _trial(self, X: Data, Y: "Data | None", options: Mapping[str, Any]) -> Trial:
        matrix = self._encoded(X)
        if self._text_classes is None:
            y = real_vector(self._given_response(X, Y), "Y")
            require_moderate(y, "Y")
            y, is_known = np.nan_to_num(y), ~np.isnan(y)
        else:
            labels = read_labels(self._given_response(X, listed_label(X, Y, len(matrix))), "Y")
            y = self._text_classes.codes(text_labels(labels))
            is_known = y != MISSING
        require_length(y, len(matrix), "Y")
        weights = read_weights(X, options.get("Weights"), len(y))
        return Trial(self._vote(matrix, options), y, weights * is_known)


def _curve(values: list[float], mode: str) -> Any:
    return values[0] if mode == "ensemble" else np.array(values)
