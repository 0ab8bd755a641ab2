"""Methods of a fitted model, on new rows and on its training rows."""

from typing import Any

import numpy as np

from mlcompat.core.objects import MatlabObject
from mlcompat.data.arrays import Data
from mlcompat.methods.lookup import method_of


def predict(
    model: MatlabObject, /, X: Data, *pairs: object, nargout: int = 1, **options: object
) -> Any:
    """Predict the class or the response of each row of X.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcdiscr(iris.input.T, iris.output)
    >>> ml.predict(Mdl, [[50, 34, 15, 2], [65, 30, 55, 20]])
    array([1, 3])
    """
    return method_of(model, "predict", nargout)(X, *pairs, **options)


def loss(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> Any:
    """Measure a model's error on the rows of X, whose true responses follow X.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcnb(iris.input.T, iris.output)
    >>> round(ml.loss(Mdl, iris.input.T, iris.output), 4)
    0.04
    """
    return method_of(model, "loss")(X, *arguments, **options)


def margin(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> np.ndarray:
    """Give each row's score for its true class, minus its best other score.

    Examples
    --------
    >>> Mdl = ml.fitcknn([[1], [2], [3], [4], [5]], [0, 0, 1, 0, 1], NumNeighbors=3)
    >>> ml.margin(Mdl, [[1], [5]], [0, 0]).round(4)
    array([ 0.3333, -0.3333])
    """
    return method_of(model, "margin")(X, *arguments, **options)


def edge(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> float:
    """Give the weighted mean of the margins of the rows of X.

    Examples
    --------
    >>> Mdl = ml.fitcknn([[1], [2], [3], [4], [5]], [0, 0, 1, 0, 1], NumNeighbors=3)
    >>> round(ml.edge(Mdl, [[1], [5]], [0, 1]), 4)
    0.3333
    """
    return method_of(model, "edge")(X, *arguments, **options)


def resubPredict(
    model: MatlabObject, /, *pairs: object, nargout: int = 1, **options: object
) -> Any:
    """Predict the class or the response of each training row.

    Examples
    --------
    >>> Mdl = ml.fitcknn([[1], [2], [3], [4], [5]], [0, 0, 1, 0, 1], NumNeighbors=3)
    >>> ml.resubPredict(Mdl)
    array([0, 0, 0, 1, 1])
    """
    return method_of(model, "resubPredict", nargout)(*pairs, **options)


def resubLoss(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Measure a model's error on its training rows.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcdiscr(iris.input.T, iris.output)
    >>> round(ml.resubLoss(Mdl), 4)
    0.02
    """
    return method_of(model, "resubLoss")(*pairs, **options)


def resubMargin(model: MatlabObject, /, *pairs: object, **options: object) -> np.ndarray:
    """Give the margin of each training row.

    Examples
    --------
    >>> Mdl = ml.fitcknn([[1], [2], [3], [4], [5]], [0, 0, 1, 0, 1], NumNeighbors=3)
    >>> ml.resubMargin(Mdl).round(2)
    array([ 0.33,  0.33, -0.33, -0.33,  0.33])
    """
    return method_of(model, "resubMargin")(*pairs, **options)


def resubEdge(model: MatlabObject, /, *pairs: object, **options: object) -> float:
    """Give the weighted mean of the margins of the training rows.

    Examples
    --------
    >>> Mdl = ml.fitcknn([[1], [2], [3], [4], [5]], [0, 0, 1, 0, 1], NumNeighbors=3)
    >>> round(ml.resubEdge(Mdl), 4)
    0.0667
    """
    return method_of(model, "resubEdge")(*pairs, **options)


def mahal(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> np.ndarray:
    """Give the squared Mahalanobis distance from each row of X to each class mean.

    Examples
    --------
    >>> Mdl = ml.fitcdiscr([[0], [2], [10], [12]], [1, 1, 2, 2])
    >>> ml.mahal(Mdl, [[3]])
    array([[ 2., 32.]])
    """
    return method_of(model, "mahal")(X, *arguments, **options)


def logp(model: MatlabObject, /, X: Data, *arguments: object, **options: object) -> np.ndarray:
    """Give the logarithm of the model's probability density at each row of X.

    Examples
    --------
    >>> Mdl = ml.fitcdiscr([[0], [2], [10], [12]], [1, 1, 2, 2])
    >>> ml.logp(Mdl, [[1]]).round(4)
    array([-1.9587])
    """
    return method_of(model, "logp")(X, *arguments, **options)
