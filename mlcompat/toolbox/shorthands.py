"""The toolbox's pair of functions for each classifier."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from mlcompat.toolbox.design_sets import DesignSet
from mlcompat.toolbox.train_eval import classifierEval, classifierTrain


def knncTrain(
    DS: DesignSet | str,
    opt: Mapping[str, object] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Train a k-nearest-neighbour classifier, with the arguments of `classifierTrain`.

    Examples
    --------
    >>> cPrm, logLike, recogRate = ml.knncTrain(ml.prData("iris"), {"k": 3}, nargout=3)
    >>> round(recogRate, 4)
    0.96
    """
    return classifierTrain("knnc", DS, opt, showPlot, nargout=nargout)


def knncEval(
    DS: DesignSet | ArrayLike, cPrm: Mapping[str, Any], showPlot: bool = False, *, nargout: int = 1
) -> Any:
    """Apply a k-nearest-neighbour classifier, with the arguments of `classifierEval`.

    Examples
    --------
    >>> DS, TS = ml.prData("iris", nargout=2)
    >>> ml.knncEval(TS.input[:, ::25], ml.knncTrain(DS))
    array([1, 2, 3])
    """
    return classifierEval("knnc", DS, cPrm, showPlot, nargout=nargout)


def svmcTrain(
    DS: DesignSet | str,
    opt: Mapping[str, object] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Train a support vector classifier, with the arguments of `classifierTrain`.

    Examples
    --------
    >>> cPrm, logLike, recogRate = ml.svmcTrain(ml.prData("iris"), {"cost": 10}, nargout=3)
    >>> round(recogRate, 4)
    1.0
    """
    return classifierTrain("svmc", DS, opt, showPlot, nargout=nargout)


def svmcEval(
    DS: DesignSet | ArrayLike, cPrm: Mapping[str, Any], showPlot: bool = False, *, nargout: int = 1
) -> Any:
    """Apply a support vector classifier, with the arguments of `classifierEval`.

    Examples
    --------
    >>> DS, TS = ml.prData("iris", nargout=2)
    >>> ml.svmcEval(DS.input[:, ::25], ml.svmcTrain(DS))
    array([1, 2, 3])
    """
    return classifierEval("svmc", DS, cPrm, showPlot, nargout=nargout)


def qcTrain(
    DS: DesignSet | str,
    opt: Mapping[str, object] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Train a quadratic classifier, with the arguments of `classifierTrain`.

    Examples
    --------
    >>> cPrm, logLike, recogRate = ml.qcTrain(ml.prData("iris"), nargout=3)
    >>> round(recogRate, 4)
    0.98
    """
    return classifierTrain("qc", DS, opt, showPlot, nargout=nargout)


def qcEval(
    DS: DesignSet | ArrayLike, cPrm: Mapping[str, Any], showPlot: bool = False, *, nargout: int = 1
) -> Any:
    """Apply a quadratic classifier, with the arguments of `classifierEval`.

    Examples
    --------
    >>> DS, TS = ml.prData("iris", nargout=2)
    >>> ml.qcEval(TS.input[:, ::25], ml.qcTrain(DS))
    array([1, 2, 3])
    """
    return classifierEval("qc", DS, cPrm, showPlot, nargout=nargout)


def nbcTrain(
    DS: DesignSet | str,
    opt: Mapping[str, object] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Train a naive Bayes classifier, with the arguments of `classifierTrain`.

    Examples
    --------
    >>> cPrm, logLike, recogRate = ml.nbcTrain(ml.prData("iris"), nargout=3)
    >>> round(recogRate, 4)
    0.96
    """
    return classifierTrain("nbc", DS, opt, showPlot, nargout=nargout)


def nbcEval(
    DS: DesignSet | ArrayLike, cPrm: Mapping[str, Any], showPlot: bool = False, *, nargout: int = 1
) -> Any:
    """Apply a naive Bayes classifier, with the arguments of `classifierEval`.

    Examples
    --------
    >>> DS, TS = ml.prData("iris", nargout=2)
    >>> ml.nbcEval(TS.input[:, ::25], ml.nbcTrain(DS))
    array([1, 2, 3])
    """
    return classifierEval("nbc", DS, cPrm, showPlot, nargout=nargout)


def gmmcTrain(
    DS: DesignSet | str,
    opt: Mapping[str, object] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Train a Gaussian mixture classifier, with the arguments of `classifierTrain`.

    Examples
    --------
    >>> opt = {"arch": {"gaussianNum": 3}}
    >>> cPrm, logLike, recogRate = ml.gmmcTrain(ml.prData("iris"), opt, nargout=3)
    >>> round(recogRate, 4)
    0.98
    """
    return classifierTrain("gmmc", DS, opt, showPlot, nargout=nargout)


def gmmcEval(
    DS: DesignSet | ArrayLike, cPrm: Mapping[str, Any], showPlot: bool = False, *, nargout: int = 1
) -> Any:
    """Apply a Gaussian mixture classifier, with the arguments of `classifierEval`.

    Examples
    --------
    >>> DS, TS = ml.prData("iris", nargout=2)
    >>> ml.gmmcEval(TS.input[:, ::25], ml.gmmcTrain(DS))
    array([1, 2, 3])
    """
    return classifierEval("gmmc", DS, cPrm, showPlot, nargout=nargout)


def lsecTrain(
    DS: DesignSet | str,
    opt: Mapping[str, object] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
) -> Any:
    """Train a least-squares classifier, with the arguments of `classifierTrain`.

    Examples
    --------
    >>> cPrm, logLike, recogRate = ml.lsecTrain(ml.prData("iris"), nargout=3)
    >>> round(recogRate, 4)
    0.9733
    """
    return classifierTrain("lsec", DS, opt, showPlot, nargout=nargout)


def lsecEval(
    DS: DesignSet | ArrayLike, cPrm: Mapping[str, Any], showPlot: bool = False, *, nargout: int = 1
) -> Any:
    """Apply a least-squares classifier, with the arguments of `classifierEval`.

    Examples
    --------
    >>> DS, TS = ml.prData("iris", nargout=2)
    >>> ml.lsecEval(TS.input[:, ::25], ml.lsecTrain(DS))
    array([1, 2, 3])
    """
    return classifierEval("lsec", DS, cPrm, showPlot, nargout=nargout)
