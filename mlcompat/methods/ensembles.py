"""Methods of ensembles."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.objects import MatlabObject
from mlcompat.methods.lookup import method_of


def removeLearners(model: MatlabObject, /, idx: ArrayLike) -> Any:
    """Give a compact ensemble without the learners ``idx``, which are counted from 1.

    Examples
    --------
    >>> x = np.arange(30.0)
    >>> ml.removeLearners(ml.compact(ml.fitrensemble(x, x**2)), [1, 2, 3]).NumTrained
    97
    """
    return method_of(model, "removeLearners")(idx)


def oobPredict(model: MatlabObject, /, *pairs: object, nargout: int = 1, **options: object) -> Any:
    """Predict each training row by the learners whose samples left it out.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> ml.oobPredict(ml.fitcensemble(iris.input.T, iris.output, Method="Bag"))[::50]
    array([1, 2, 3])
    """
    return method_of(model, "oobPredict", nargout)(*pairs, **options)


def oobLoss(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Measure the error of the out-of-bag predictions.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> ml.oobLoss(ml.fitcensemble(iris.input.T, iris.output, Method="Bag")) < 0.1
    True
    """
    return method_of(model, "oobLoss")(*pairs, **options)


def oobMargin(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Give each training row's out-of-bag score for its true class, minus its best other score.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> ml.oobMargin(ml.fitcensemble(iris.input.T, iris.output, Method="Bag"))[:3]
    array([1., 1., 1.])
    """
    return method_of(model, "oobMargin")(*pairs, **options)


def oobEdge(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Give the weighted mean of the out-of-bag margins.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> round(ml.oobEdge(ml.fitcensemble(iris.input.T, iris.output, Method="Bag")), 1)
    0.9
    """
    return method_of(model, "oobEdge")(*pairs, **options)


def oobPermutedPredictorImportance(
    model: MatlabObject, /, *pairs: object, **options: object
) -> np.ndarray:
    """Measure how the out-of-bag errors of bagged trees rise when one predictor is shuffled.

    Examples
    --------
    >>> X = ml.rand(100, 3)
    >>> Mdl = ml.fitrensemble(X, X[:, 1], Method="Bag")
    >>> (ml.oobPermutedPredictorImportance(Mdl) > 1).tolist()
    [False, True, False]
    """
    return method_of(model, "oobPermutedPredictorImportance")(*pairs, **options)
