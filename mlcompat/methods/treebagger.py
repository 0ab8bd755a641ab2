"""Methods of ``TreeBagger``."""

from typing import Any

from mlcompat.core.objects import MatlabObject
from mlcompat.data.arrays import Data
from mlcompat.methods.lookup import method_of


def error(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> Any:
    """Measure a TreeBagger's error on the rows of X, after each tree.

    Examples
    --------
    >>> x, y = [1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1]
    >>> ml.error(ml.TreeBagger(3, x, y, SampleWithReplacement="off"), [2, 4], [0, 1])
    array([0.5, 0.5, 0.5])
    """
    return method_of(model, "error")(X, *arguments, **options)


def meanMargin(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> Any:
    """Average a TreeBagger's margins on the rows of X, after each tree.

    Examples
    --------
    >>> x, y = [1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1]
    >>> ml.meanMargin(ml.TreeBagger(3, x, y, SampleWithReplacement="off"), x, y)
    array([1., 1., 1.])
    """
    return method_of(model, "meanMargin")(X, *arguments, **options)


def oobError(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Measure a TreeBagger's out-of-bag error, after each tree.

    Examples
    --------
    >>> x = np.r_[0:10, 20:30]
    >>> ml.oobError(ml.TreeBagger(30, x, x > 15, OOBPrediction="on"))[-3:]
    array([0., 0., 0.])
    """
    return method_of(model, "oobError")(*pairs, **options)


def oobMeanMargin(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Average a TreeBagger's out-of-bag margins, after each tree.

    Examples
    --------
    >>> x = np.r_[0:10, 20:30]
    >>> ml.oobMeanMargin(ml.TreeBagger(30, x, x > 15, OOBPrediction="on"))[-3:].round(2)
    array([1., 1., 1.])
    """
    return method_of(model, "oobMeanMargin")(*pairs, **options)


def quantilePredict(
    model: MatlabObject, /, X: Data, *pairs: object, nargout: int = 1, **options: object
) -> Any:
    """Predict quantiles of the response with a regression TreeBagger.

    Examples
    --------
    >>> x = np.arange(10)
    >>> B = ml.TreeBagger(3, x, x, Method="regression", SampleWithReplacement="off")
    >>> ml.quantilePredict(B, [1, 8], Quantile=[0.25, 0.5])
    array([[0.75, 2.  ],
           [5.75, 7.  ]])
    """
    return method_of(model, "quantilePredict", nargout)(X, *pairs, **options)


def quantileError(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> Any:
    """Measure the mean pinball loss of a regression TreeBagger on the rows of X.

    Examples
    --------
    >>> x = np.arange(10)
    >>> B = ml.TreeBagger(3, x, x, Method="regression", SampleWithReplacement="off")
    >>> round(ml.quantileError(B, x, x), 4)
    0.6
    """
    return method_of(model, "quantileError")(X, *arguments, **options)


def oobQuantilePredict(
    model: MatlabObject, /, *pairs: object, nargout: int = 1, **options: object
) -> Any:
    """Predict quantiles for each training row, with the trees that were grown without it.

    Examples
    --------
    >>> x = np.r_[0:30, 100:130]
    >>> B = ml.TreeBagger(30, x, x // 100, Method="regression", OOBPrediction="on")
    >>> ml.oobQuantilePredict(B)[[0, -1]]
    array([0., 1.])
    """
    return method_of(model, "oobQuantilePredict", nargout)(*pairs, **options)


def oobQuantileError(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Measure the mean pinball loss of the out-of-bag quantiles.

    Examples
    --------
    >>> x = np.r_[0:30, 100:130]
    >>> B = ml.TreeBagger(30, x, x // 100, Method="regression", OOBPrediction="on")
    >>> ml.oobQuantileError(B, Quantile=[0.1, 0.9])
    array([0., 0.])
    """
    return method_of(model, "oobQuantileError")(*pairs, **options)


def growTrees(model: MatlabObject, /, NumTrees: int, *pairs: object, **options: object) -> Any:
    """Give a TreeBagger with this many more trees.

    Examples
    --------
    >>> ml.growTrees(ml.TreeBagger(3, [1, 2, 8, 9], [0, 0, 1, 1]), 4).NumTrees
    7
    """
    return method_of(model, "growTrees")(NumTrees, *pairs, **options)


def append(model: MatlabObject, /, other: MatlabObject) -> Any:
    """Give a TreeBagger with the trees of two that were grown on the same data.

    Examples
    --------
    >>> x, y = [1, 2, 8, 9], [0, 0, 1, 1]
    >>> ml.append(ml.TreeBagger(3, x, y), ml.TreeBagger(2, x, y)).NumTrees
    5
    """
    return method_of(model, "append")(other)


def fillprox(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Give a TreeBagger with the Proximity of its training rows filled in.

    Examples
    --------
    >>> B = ml.TreeBagger(3, [1, 2, 9], [0, 0, 1], SampleWithReplacement="off")
    >>> ml.fillprox(B).Proximity[0]
    array([1., 1., 0.])
    """
    return method_of(model, "fillprox")(*pairs, **options)
