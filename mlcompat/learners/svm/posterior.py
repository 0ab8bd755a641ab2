"""``fitPosterior`` and ``fitSVMPosterior``: from an SVM's scores to probabilities."""

from typing import Any, TypeVar, Unpack

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.objects import MatlabObject
from mlcompat.core.options import matlab_call, outputs
from mlcompat.core.structs import Struct
from mlcompat.core.wording import describe
from mlcompat.data.arrays import Data
from mlcompat.data.labels import MISSING
from mlcompat.engines.sigmoid import fit_sigmoid
from mlcompat.models.classification.classes import HasClasses
from mlcompat.models.classification.classifier import Classifier
from mlcompat.models.classification.full import FullClassifier
from mlcompat.models.classification.partitioned import ClassificationPartitionedModel
from mlcompat.models.classification.transforms import posterior_transform
from mlcompat.partitions.splits import CrossvalOptions, requested_split

Scored = TypeVar("Scored", bound=HasClasses)

_JUST_ABOVE_ZERO = 1e-9


class HasPosterior(Classifier):
    """An SVM, full or compact."""

    @matlab_call()
    def fitPosterior(
        self,
        X: "Data | None" = None,
        Y: "Data | None" = None,
        *pairs: object,
        nargout: int = 1,
        **options: Unpack[CrossvalOptions],
    ) -> Any:
        """Give a copy of a two-class SVM whose scores are posterior probabilities.

        The new ScoreTransform is a sigmoid or, if the classes are perfectly separated, a step. A
        full model fits it to out-of-fold scores, from 10 folds unless an option says otherwise.

        Parameters
        ----------
        X : matrix or DataFrame, optional
        Y : vector or str, optional
            Rows to fit the transform on. A compact model needs them.
        nargout : 1 or 2

        Returns
        -------
        ScoreMdl : model
        ScoreParameters : Struct
            The transform's Type and parameters.

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> X, Y = iris.input.T[50:], iris.output[50:]
        >>> _ = ml.rng(1)
        >>> ScoreMdl, fit = ml.fitcsvm(X, Y, Standardize=True).fitPosterior(nargout=2)
        >>> fit.Type, ScoreMdl.predict(X[0], nargout=2)[1].round(2)
        ('sigmoid', array([[1., 0.]]))
        """
        _require_two_classes(self)
        if X is not None:
            if chosen := requested_split(options):
                raise OptionError(f"fitPosterior takes either X and Y or {chosen}, not both.")
            rows = self._labelled(X, Y, {})
            return outputs(nargout, *_with_posterior(self, self._scores(rows.matrix), rows.codes))
        if not isinstance(self, FullClassifier):
            raise OptionError("fitPosterior of a compact model needs the rows X and Y.")
        scores, codes = self.crossval(**options)._raw_scores.copy(), self._data.y
        # A class's only row is held out from a model that never saw the class. That model's
        # score would turn the sigmoid round, so the row counts as just on its side of the boundary.
        is_alone = np.bincount(codes)[codes] == 1
        scores[is_alone, 1] = np.where(codes[is_alone], _JUST_ABOVE_ZERO, -_JUST_ABOVE_ZERO)
        return outputs(nargout, *_with_posterior(self, scores, codes))


@matlab_call()
def fitSVMPosterior(
    model: MatlabObject,
    X: "Data | None" = None,
    Y: "Data | None" = None,
    *pairs: object,
    nargout: int = 1,
    **options: Unpack[CrossvalOptions],
) -> Any:
    """Do as ``fitPosterior``, also for a cross-validated SVM.

    Parameters
    ----------
    model : SVM classifier
        Full, compact or cross-validated. The last gets the transform of its out-of-fold scores.
    X : matrix or DataFrame, optional
    Y : vector or str, optional
        As for ``fitPosterior``.
    nargout : 1 or 2

    Returns
    -------
    ScoreMdl : model
    ScoreParameters : Struct

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> _ = ml.rng(1)
    >>> CVMdl = ml.fitcsvm(iris.input.T[50:], iris.output[50:], Standardize=True, KFold=5)
    >>> ml.kfoldPredict(ml.fitSVMPosterior(CVMdl), nargout=2)[1][0].round(2)
    array([1., 0.])
    """
    if isinstance(model, HasPosterior):
        return model.fitPosterior(X, Y, nargout=nargout, **options)
    if not isinstance(model, ClassificationPartitionedModel) or model.CrossValidatedModel != "SVM":
        got = type(model).__name__ if isinstance(model, MatlabObject) else describe(model)
        raise OptionError(f"fitSVMPosterior needs a model from fitcsvm; got {got}.")
    if X is not None or requested_split(options):
        raise OptionError("fitSVMPosterior of a cross-validated model takes no other argument.")
    _require_two_classes(model)
    return outputs(nargout, *_with_posterior(model, model._raw_scores, model._data.y))


def _require_two_classes(model: HasClasses) -> None:
    if len(model._classes) != 2:
        raise DataError("Posterior probabilities need an SVM of two classes; this model has one.")


def _with_posterior(model: Scored, raw: np.ndarray, codes: np.ndarray) -> tuple[Scored, Struct]:
    is_known = (codes != MISSING) & ~np.isnan(raw[:, 1])
    if not is_known.any():
        raise DataError("X and Y have no row with both a score and a label.")
    if model.ScoreTransform not in ("none", "identity"):
        warn("The model already had a ScoreTransform, which is now replaced.")
    fit = _fit_transform(raw[is_known, 1], codes[is_known] == 1, float(model._classes.prior[1]))
    kind, *parameters = dict(fit).values()
    response = model._response._replace(transform=posterior_transform(kind, *parameters))
    return model._replace(_response=response), fit


def _fit_transform(scores: np.ndarray, is_positive: np.ndarray, prior: float) -> Struct:
    if is_positive.all() or not is_positive.any():
        return Struct(Type="constant", PredictedClass=1 if is_positive[0] else -1)
    low, high = float(scores[~is_positive].max()), float(scores[is_positive].min())
    if low < high:
        warn(
            "Classes are perfectly separated. The optimal score-to-posterior transformation is "
            "a step function."
        )
        return Struct(Type="step", LowerBound=low, UpperBound=high, PositiveClassProbability=prior)
    slope, intercept = fit_sigmoid(scores, is_positive)
    return Struct(Type="sigmoid", Slope=slope, Intercept=intercept)
