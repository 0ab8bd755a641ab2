"""Methods that reduce, refit or draw a model."""

from typing import TYPE_CHECKING, Any

from mlcompat.core.objects import MatlabObject
from mlcompat.methods.lookup import method_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def compact(model: MatlabObject, /) -> Any:
    """Give a model without its training data, which predicts the same.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcdiscr(iris.input.T, iris.output)
    >>> type(ml.compact(Mdl)).__name__
    'CompactClassificationDiscriminant'
    """
    return method_of(model, "compact")()


def refit(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Fit an NCA model again, with other options.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fscnca(iris.input.T, iris.output)
    >>> ml.refit(Mdl, Lambda=0.5).FeatureWeights.round(2)
    array([0.  , 0.  , 0.47, 0.  ])
    """
    return method_of(model, "refit")(*pairs, **options)


def selectFeatures(
    model: MatlabObject, /, *pairs: object, nargout: int = 1, **options: object
) -> Any:
    """Give the features that an NCA model weights most, counted from 1.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fscnca(iris.input.T, iris.output)
    >>> ml.selectFeatures(Mdl, NumFeatures=2)
    array([4, 3])
    """
    return method_of(model, "selectFeatures", nargout)(*pairs, **options)


def plot(obj: "MatlabObject | Axes", /, *arguments: object, **options: object) -> "Axes":
    """Draw a model, a search or ROC curves, and give the Axes. As in MATLAB, those may come first.

    Examples
    --------
    >>> roc = ml.rocmetrics([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], 1)
    >>> ml.plot(roc).get_title()
    'ROC Curve'
    """
    if arguments and isinstance(arguments[0], MatlabObject) and not isinstance(obj, MatlabObject):
        return plot(arguments[0], *arguments[1:], ax=obj, **options)
    return method_of(obj, "plot")(*arguments, **options)
