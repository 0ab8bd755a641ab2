"""Recognition rates by leave-one-out and by cross-validation. Nothing here is random."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.core.notices import warn
from mlcompat.core.options import outputs
from mlcompat.core.progress import progress
from mlcompat.core.rules import COUNT, FLAG, integer, number
from mlcompat.data.labels import level_names
from mlcompat.plots.curves import plot_curves
from mlcompat.plots.scatter import plot_classes
from mlcompat.toolbox.catalogue import CATALOGUE, NameOrEstimator, engine_for, read_options
from mlcompat.toolbox.classifiers import neighbours
from mlcompat.toolbox.classifiers.base import Samples
from mlcompat.toolbox.design_sets import (
    DesignSet,
    has_field,
    labels_of,
    like_output,
    read_names,
    read_samples,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FOLDS = integer(2) | number("inf", lambda x: x == math.inf)
_RATE_LABEL = "Recognition rates (%)"


def show_samples(
    DS: DesignSet, samples: Samples, is_wrong: np.ndarray | None, ax: "Axes | None" = None
) -> None:
    if len(samples.X) < 2:
        warn("The scatter plot needs two features.")
        return
    classes = level_names(samples.labels)
    if has_field(DS, "outputName"):
        names = read_names(DS["outputName"], "DS.outputName")
        classes = names if len(names) == len(classes) else classes
    plot_classes(samples.X, samples.codes, classes, samples.names, is_wrong, ax)


def _rate_and_classes(
    DS: DesignSet, samples: Samples, predicted: np.ndarray, showPlot: bool, ax: "Axes | None"
) -> tuple[float, np.ndarray]:
    if FLAG.check("showPlot", showPlot) or ax:
        show_samples(DS, samples, predicted != samples.codes, ax)
    computed = like_output(DS["output"], labels_of(samples.labels, predicted))
    return float(np.mean(predicted == samples.codes)), computed


def perfLoo(
    DS: DesignSet,
    classifier: NameOrEstimator = "qc",
    opt: Mapping[str, Any] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
    ax: "Axes | None" = None,
) -> Any:
    """Measure a classifier by leaving out each sample, or each group of ``DS.groupId``, in turn.

    Parameters
    ----------
    DS : struct or dict
    classifier : str or estimator, default "qc"
    opt : struct or dict, optional
        The classifier's options.
    showPlot : bool, default False
        Mark the errors in a scatter plot of the first two features, on ``ax`` if given.
    nargout : 1 or 2

    Returns
    -------
    recogRate : float
    computedClass : ndarray

    Examples
    --------
    >>> ml.perfLoo(ml.prData("iris"), "knnc")
    0.96
    """
    samples = read_samples(DS)
    predicted = engine_for(classifier, opt).leave_one_out(samples)
    return outputs(nargout, *_rate_and_classes(DS, samples, predicted, showPlot, ax))


def knncLoo(
    DS: DesignSet,
    opt: Mapping[str, Any] | None = None,
    showPlot: bool = False,
    *,
    nargout: int = 1,
    ax: "Axes | None" = None,
) -> Any:
    """Measure the k-nearest-neighbour classifier by leave-one-out.

    Parameters
    ----------
    DS : struct or dict
    opt : struct or dict, optional
        knnc's options, of which only ``k`` is used.
    showPlot : bool, default False
        As for `perfLoo`.
    nargout : 1, 2 or 3

    Returns
    -------
    recogRate : float
    computed : ndarray
    nearestIndex : ndarray
        Each sample's nearest neighbour, from 1; k by samples if k > 1.

    Examples
    --------
    >>> round(ml.knncLoo(ml.prData("iris"), {"k": 5}), 4)
    0.9667
    """
    samples, k = read_samples(DS), read_options(CATALOGUE["knnc"].options, opt, "opt").k
    found = neighbours.nearest(samples.X, k, groups=samples.groups).indices
    results = _rate_and_classes(DS, samples, neighbours.votes(samples, found)[:, -1], showPlot, ax)
    return outputs(nargout, *results, (found.T if k > 1 else found[:, 0]) + 1)


def knncLooWrtK(
    DS: DesignSet, kMax: int = 15, plotOpt: bool = False, *, ax: "Axes | None" = None
) -> np.ndarray:
    """Print and return the leave-one-out rates of the nearest-neighbour rule for k = 1 to kMax.

    Parameters
    ----------
    DS : struct or dict
    kMax : int, default 15
    plotOpt : bool, default False
        Draw the rates, on ``ax`` if given.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> rates = ml.knncLooWrtK(ml.prData("iris"), 2)
    1-NNR ===> 96.00%.
    2-NNR ===> 94.67%.
    """
    samples = read_samples(DS)
    found = neighbours.nearest(samples.X, COUNT.check("kMax", kMax), groups=samples.groups).indices
    rates = (neighbours.votes(samples, found) == samples.codes[:, None]).mean(axis=0)
    for k, rate in enumerate(rates, 1):
        print(f"\t{k}-NNR ===> {100 * rate:.2f}%.")
    if FLAG.check("plotOpt", plotOpt) or ax:
        curve = np.arange(1, len(rates) + 1), 100 * rates
        ax = plot_curves({"knnc": curve}, "K", _RATE_LABEL, ax)
        ax.set_title("Recognition rates of the KNN classifier")
    return rates


def perfCv(
    DS: DesignSet,
    classifier: NameOrEstimator = "qc",
    opt: Mapping[str, Any] | None = None,
    foldNum: float = 10,
    showPlot: bool = False,
    *,
    nargout: int = 1,
    ax: "Axes | None" = None,
) -> Any:
    """Measure a classifier by cross-validation.

    The samples are sorted by class and dealt to the folds in turn; groups are dealt whole.

    Parameters
    ----------
    DS : struct or dict
    classifier : str or estimator, default "qc"
    opt : struct or dict, optional
    foldNum : int or inf, default 10
    showPlot : bool, default False
        Draw the folds' rates, on ``ax`` if given.
    nargout : 1 to 5

    Returns
    -------
    validRate, trainRate : float
    validPerFold, trainPerFold : ndarray
    computedClass : ndarray

    Examples
    --------
    >>> ml.perfCv(ml.prData("iris"), "qc")
    0.98
    """
    samples, engine = read_samples(DS), engine_for(classifier, opt)
    is_drawn = FLAG.check("showPlot", showPlot) or ax
    order = np.argsort(samples.codes, kind="stable")
    turns = np.arange(len(order)) if samples.groups is None else samples.groups[order]
    folds = turns % int(min(_FOLDS.check("foldNum", foldNum), turns.max() + 1))
    sizes, predicted = np.bincount(folds), np.empty_like(samples.codes)
    hits = np.zeros((2, len(sizes)))
    with progress("perfCv", len(sizes)) as advance:
        for fold in range(len(sizes)):
            train, test = order[folds != fold], order[folds == fold]
            scored = np.append(test, train) if nargout != 1 or is_drawn else test
            computed = engine.predict_after(samples, train, samples.X[:, scored])
            is_right, predicted[test] = computed == samples.codes[scored], computed[: len(test)]
            hits[:, fold] = is_right[: len(test)].sum(), is_right[len(test) :].sum()
            advance()
    counts = np.array([sizes, len(order) - sizes])
    valid, trained = hits / counts
    if is_drawn:
        numbers = np.arange(1, len(sizes) + 1)
        curves = {"Training": (numbers, 100 * trained), "Validation": (numbers, 100 * valid)}
        plot_curves(curves, "Fold", _RATE_LABEL, ax)
    overall = (hits.sum(axis=1) / counts.sum(axis=1)).tolist()
    computed = like_output(DS["output"], labels_of(samples.labels, predicted))
    return outputs(nargout, *overall, valid, trained, computed)
