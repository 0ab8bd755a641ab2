"""Methods of support vector machines."""

from typing import Any

from mlcompat.core.objects import MatlabObject
from mlcompat.methods.lookup import method_of


def resume(model: MatlabObject, /, *arguments: object, **options: object) -> Any:
    """Train a model on from where its fit stopped, and give a new model.

    Examples
    --------
    >>> Mdl = ml.fitcsvm([1, 2, 4, 5], [0, 0, 1, 1])
    >>> ml.resume(Mdl, 100).ConvergenceInfo.ReasonForConvergence
    'DeltaGradient'
    """
    return method_of(model, "resume")(*arguments, **options)


def discardSupportVectors(model: MatlabObject, /) -> Any:
    """Give a smaller copy of a linear SVM, which predicts the same from Beta alone.

    Examples
    --------
    >>> Mdl = ml.discardSupportVectors(ml.fitcsvm([1, 2, 4, 5], [0, 0, 1, 1]))
    >>> Mdl.SupportVectors.size, Mdl.predict([2.5, 3.5]).tolist()
    (0, [0, 1])
    """
    return method_of(model, "discardSupportVectors")()
