"""Methods of rocmetrics and confusionchart."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.objects import MatlabObject
from mlcompat.methods.lookup import method_of

if TYPE_CHECKING:
    import pandas as pd


def addMetrics(obj: MatlabObject, /, metrics: object) -> Any:
    """Give a rocmetrics object whose table has further columns.

    Examples
    --------
    >>> roc = ml.rocmetrics([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], 1)
    >>> ml.addMetrics(roc, "Accuracy").Metrics.Accuracy.tolist()
    [0.5, 0.75, 0.5, 0.75, 0.5]
    """
    return method_of(obj, "addMetrics")(metrics)


def auc(obj: MatlabObject, /, type: str = "roc") -> np.ndarray:
    """Give the area under the ROC curve of each class.

    Examples
    --------
    >>> roc = ml.rocmetrics([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], 1)
    >>> ml.auc(roc)
    array([0.75])
    """
    return method_of(obj, "auc")(type)


def average(obj: MatlabObject, /, *arguments: object, nargout: int = 1, **options: object) -> Any:
    """Average the classes' ROC curves in the "micro", "macro" or "weighted" way.

    Examples
    --------
    >>> scores = [[0.9, 0.1], [0.4, 0.6], [0.6, 0.4], [0.2, 0.8]]
    >>> roc = ml.rocmetrics([0, 0, 1, 1], scores, [0, 1])
    >>> FPR, TPR, Thresholds, AUC = ml.average(roc, "macro", nargout=4)
    >>> AUC
    0.75
    """
    return method_of(obj, "average", nargout)(*arguments, **options)


def modelOperatingPoint(obj: MatlabObject, /) -> "pd.DataFrame":
    """Give, for each class, the row of the metrics at which the model itself decides.

    Examples
    --------
    >>> roc = ml.rocmetrics([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], 1)
    >>> ml.modelOperatingPoint(roc).Threshold.tolist()
    [0.6]
    """
    return method_of(obj, "modelOperatingPoint")()


def sortClasses(obj: MatlabObject, /, order: ArrayLike) -> None:
    """Reorder the classes of a confusion chart.

    Examples
    --------
    >>> chart = ml.confusionchart([1, 2, 2, 2], [1, 2, 2, 1])
    >>> ml.sortClasses(chart, "descending-diagonal")
    >>> chart.ClassLabels
    array([2, 1])
    """
    method_of(obj, "sortClasses")(order)
