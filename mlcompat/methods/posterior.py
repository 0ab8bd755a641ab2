"""The method that turns an SVM's scores into probabilities."""

from typing import Any

from mlcompat.core.objects import MatlabObject
from mlcompat.methods.lookup import method_of


def fitPosterior(
    model: MatlabObject, /, *arguments: object, nargout: int = 1, **options: object
) -> Any:
    """Give a copy of a two-class SVM whose scores are posterior probabilities.

    Examples
    --------
    >>> X, Y = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]
    >>> ml.fitPosterior(ml.compact(ml.fitcsvm(X, Y)), X, Y).predict([3.5], nargout=2)[1].round(2)
    array([[0.5, 0.5]])
    """
    return method_of(model, "fitPosterior", nargout)(*arguments, **options)
