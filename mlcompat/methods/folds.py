"""Cross-validation, and the methods of a cross-validated model."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.objects import MatlabObject
from mlcompat.methods.lookup import method_of
from mlcompat.partitions.crossval import crossval as crossval_function


@functools.wraps(crossval_function, assigned=["__doc__"])
def crossval(model_or_function: Any, /, *arguments: Any, **options: Any) -> Any:
    if isinstance(model_or_function, MatlabObject):
        return method_of(model_or_function, "crossval")(*arguments, **options)
    return crossval_function(model_or_function, *arguments, **options)


def kfoldPredict(
    model: MatlabObject, /, *pairs: object, nargout: int = 1, **options: object
) -> Any:
    """Predict each row with the model that was not trained on it.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> CVMdl = ml.fitcdiscr(iris.input.T, iris.output, Leaveout="on")
    >>> ml.kfoldPredict(CVMdl)[68:73]
    array([2, 2, 3, 2, 2])
    """
    return method_of(model, "kfoldPredict", nargout)(*pairs, **options)


def kfoldLoss(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Measure the error of each fold's model on the rows that it was not trained on.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> CVMdl = ml.fitcdiscr(iris.input.T, iris.output, Leaveout="on")
    >>> round(ml.kfoldLoss(CVMdl), 4)
    0.02
    """
    return method_of(model, "kfoldLoss")(*pairs, **options)


def kfoldMargin(model: MatlabObject, /, *pairs: object, **options: object) -> np.ndarray:
    """Give each row's margin under the model that was not trained on it.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> CVMdl = ml.fitcdiscr(iris.input.T, iris.output, Leaveout="on")
    >>> ml.kfoldMargin(CVMdl)[68:73].round(2)
    array([ 0.88,  1.  , -0.65,  1.  ,  0.57])
    """
    return method_of(model, "kfoldMargin")(*pairs, **options)


def kfoldEdge(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Give the weighted mean of the out-of-fold margins.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> CVMdl = ml.fitcdiscr(iris.input.T, iris.output, Leaveout="on")
    >>> round(ml.kfoldEdge(CVMdl), 2)
    0.94
    """
    return method_of(model, "kfoldEdge")(*pairs, **options)


def kfoldfun(model: MatlabObject, /, fun: Callable[..., ArrayLike]) -> np.ndarray:
    """Call ``fun(CMP, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest)`` on each fold.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> CVMdl = ml.fitcknn(iris.input.T, iris.output, KFold=3)
    >>> ml.kfoldfun(CVMdl, lambda CMP, Xtrain, *rest: len(Xtrain))
    array([100, 100, 100])
    """
    return method_of(model, "kfoldfun")(fun)
