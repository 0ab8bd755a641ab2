"""``perfcurve``: one class's performance at every threshold."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, NotSupportedError, OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.options import Option, matlab_call, outputs
from mlcompat.core.rules import FLAG, array, choice, instance, integer
from mlcompat.core.wording import describe
from mlcompat.data.arguments import WeightsOption, read_weights
from mlcompat.data.arrays import Data, real_array, real_vector, require_length
from mlcompat.data.labels import (
    MISSING,
    codes_among,
    group,
    is_categorical,
    level_names,
    read_labels,
    respelled,
)
from mlcompat.data.tables import require_same_order
from mlcompat.engines.roc import Counts, area, sweep
from mlcompat.evaluation.metrics import (
    ALL_OR_VALUES,
    FPR,
    METRIC,
    NO_BOOTSTRAP,
    TPR,
    Curve,
    Metric,
    counted_rows,
    monotone,
)

_LABELS = instance(Collection | int | float | np.generic, "'all' or labels")
_PRIOR = choice("empirical", "uniform") | array(
    "two numbers >= 0, not both 0", lambda prior: prior.size == 2 and (prior >= 0) & prior.any()
)
_COST = array("a 2-by-2 matrix", lambda cost: cost.shape == (2, 2))


class PerfcurveOptions(WeightsOption, total=False):
    XCrit: Annotated[
        Metric, Option(FPR, METRIC, "The metric of X, which must only rise or only fall.")
    ]
    YCrit: Annotated[
        Metric, Option(TPR, METRIC, "The metric of Y. A function is called as f(C, scale, cost).")
    ]
    NegClass: Annotated[
        ArrayLike, Option("all", _LABELS, "These classes are negative; other rows are dropped.")
    ]
    Prior: Annotated[
        ArrayLike, Option("empirical", _PRIOR, "The shares of the positive and negative class.")
    ]
    Cost: Annotated[
        ArrayLike | None,
        Option(None, _COST, "Rows are the true class, positive first; by default [0 1; 1 0]."),
    ]
    ProcessNaN: Annotated[
        str,
        Option("ignore", choice("ignore", "addtofalse"), "A NaN score is dropped, or is wrong."),
    ]
    TVals: Annotated[ArrayLike, Option("all", ALL_OR_VALUES, "Give points at these thresholds.")]
    XVals: Annotated[ArrayLike, Option("all", ALL_OR_VALUES, "Give points at these values of X.")]
    UseNearest: Annotated[
        bool | str, Option(True, FLAG, "Report the data's nearest TVals or XVals, not the given.")
    ]
    NBoot: Annotated[int, Option(0, NO_BOOTSTRAP, "No bootstrap samples are drawn.")]


class _Rows(NamedTuple):
    """The rows that count. ``codes``, ``positive`` and ``negatives`` index ``levels``."""

    scores: np.ndarray
    codes: np.ndarray
    weights: np.ndarray | None
    levels: np.ndarray
    positive: int
    negatives: np.ndarray

    def counts(self, chosen: np.ndarray | slice = slice(None)) -> Counts:
        weights = None if self.weights is None else self.weights[chosen]
        return sweep(self.scores[chosen], self.codes[chosen] == self.positive, weights)


class _Points(NamedTuple):
    """Which points of the whole curve are returned, and the X and T to report for them."""

    chosen: np.ndarray | slice
    X: np.ndarray
    T: np.ndarray


@matlab_call(refuses=("Alpha", "BootType", "BootArg", "Options"))
def perfcurve(
    labels: Data,
    scores: Data,
    posclass: object,
    *pairs: object,
    nargout: int = 1,
    **options: Unpack[PerfcurveOptions],
) -> Any:
    """Compute a ROC curve, or any one metric against another, for one class against the rest.

    A row is called positive when its score is at least the threshold. There is a point for each
    distinct score, after a first point that rejects all rows.

    Parameters
    ----------
    labels : vector
    scores : vector
        Higher scores speak for the positive class.
    posclass : label
    nargout : 1 to 7

    Returns
    -------
    X, Y, T : ndarray
        By default the false and true positive rates, and the thresholds.
    AUC : float
        The area under the returned points.
    OPTROCPT : ndarray
        The point of least cost on a ROC curve; NaN for other curves.
    SUBY : ndarray
    SUBYNAMES : list of str
        Y against each negative class alone, in a column each, and those classes' names.

    Examples
    --------
    >>> X, Y, T, AUC = ml.perfcurve([1, 0, 1, 0], [0.9, 0.8, 0.6, 0.1], 1, nargout=4)
    >>> X.tolist(), Y.tolist(), AUC
    ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0], 0.75)
    """
    nargout = integer(1, 7).check("nargout", nargout)
    rows = _read_rows(labels, scores, posclass, options)
    whole = _curve(rows, options)
    chosen, X, T = _points(whole, options)
    Y = whole.take(chosen).values(options["YCrit"], "YCrit")
    is_roc = (options["XCrit"], options["YCrit"]) == (FPR, TPR)
    optimum = _optimum(whole, X, Y) if is_roc and nargout >= 5 else np.full(2, np.nan)
    by_class = _by_negative_class(rows, whole, chosen, options["YCrit"]) if nargout >= 6 else None
    names = level_names(rows.levels[rows.negatives])
    return outputs(nargout, X, Y, T, _area(X, Y), optimum, by_class, names)


def _read_rows(labels: Data, scores: Data, posclass: object, options: Mapping[str, Any]) -> _Rows:
    values = _read_scores(scores)
    require_same_order(labels, scores, "scores")
    codes, levels = group(read_labels(labels, "labels"))
    require_length(values, len(codes), "scores", per="row of labels")
    weights = options["Weights"]
    if weights is not None:
        weights = read_weights(labels, weights, len(codes))
    positive = _classes_among(levels, posclass, "posclass")
    if len(positive) != 1:
        raise OptionError(f"posclass must be one label; got {describe(posclass)}.")
    negatives, has_class = _negatives(levels, positive[0], options["NegClass"]), codes != MISSING
    if len(negatives) < len(levels) - 1:
        has_class = np.isin(codes, [*positive, *negatives])
    kept = counted_rows(has_class, values, weights, options["ProcessNaN"] == "ignore")
    weights = None if weights is None else weights[kept]
    return _Rows(values[kept], codes[kept], weights, levels, positive[0], negatives)


def _read_scores(scores: Data) -> np.ndarray:
    folds = scores if isinstance(scores, list | tuple) else ()
    if len(folds) > 1 and all(isinstance(fold, np.ndarray) and fold.size > 1 for fold in folds):
        raise NotSupportedError(
            "scores must be one vector. A list of folds asks for confidence bounds, which are not "
            "supported; concatenate the folds' labels and scores for one curve."
        )
    values = real_array(scores, "scores")
    if values.ndim == 2 and min(values.shape) > 1:
        raise DataError(
            f"scores must be a vector; got shape {values.shape}. Pass the positive class's column."
        )
    return real_vector(values, "scores")


def _classes_among(levels: np.ndarray, wanted: object, name: str) -> np.ndarray:
    """Find labels among the levels. As in MATLAB, '1' names a number and 'true' a logical."""
    labels, names = read_labels(wanted, name), level_names(levels)
    if not is_categorical(labels):
        labels = respelled(labels, levels)
        levels = np.array(names, str) if labels.dtype.kind == "U" else levels
    codes = codes_among(levels, labels, name)
    if MISSING in codes:
        raise DataError(
            f"{name} must be among the labels {describe(names)}; got {describe(wanted)}."
        )
    return codes


def _negatives(levels: np.ndarray, positive: int, wanted: object) -> np.ndarray:
    if isinstance(wanted, str) and wanted.lower() == "all":
        return np.delete(np.arange(len(levels)), positive)
    codes = _classes_among(levels, wanted, "NegClass")
    if positive in codes or not 0 < len(set(codes)) == len(codes):
        raise OptionError(
            f"NegClass must list distinct labels but posclass; got {describe(wanted)}."
        )
    return codes


def _curve(rows: _Rows, options: Mapping[str, Any]) -> Curve:
    counts, prior, cost = rows.counts(), options["Prior"], options["Cost"]
    if not (counts.positives and counts.negatives):
        absent = "a negative class" if counts.positives else "posclass"
        raise DataError(
            f"labels must hold two classes, but no row of {absent} has a score and a weight."
        )
    if isinstance(prior, str):
        prior = None if prior == "empirical" else np.ones(2)
    prior = None if prior is None else prior.ravel()
    return Curve.of(counts, prior, 1 - np.eye(2) if cost is None else cost)


def _points(whole: Curve, options: Mapping[str, Any]) -> _Points:
    X, counts = whole.values(options["XCrit"], "XCrit"), whole.counts
    along = monotone(X, "XCrit")
    thresholds, places, use_nearest = options["TVals"], options["XVals"], options["UseNearest"]
    if isinstance(places, str):
        if isinstance(thresholds, str):
            return _Points(slice(None), X, counts.thresholds)
        thresholds = thresholds[::-1]
        chosen = counts.points_near(thresholds) if use_nearest else counts.points_at(thresholds)
        return _Points(chosen, X[chosen], counts.thresholds[chosen] if use_nearest else thresholds)
    if not isinstance(thresholds, str):
        raise OptionError("TVals and XVals exclude each other; give only one.")
    places = places[:: along.sign]
    passed = np.searchsorted(along.ascending, along.sign * places, "right")
    chosen = np.maximum(along.first + passed - 1, 0)
    if use_nearest:
        chosen = np.append(0, chosen)
    return _Points(chosen, X[chosen] if use_nearest else places, counts.thresholds[chosen])


def _area(X: np.ndarray, Y: np.ndarray) -> float:
    """XVals and TVals can repeat the first point, at which a metric such as precision is NaN."""
    first = np.isfinite(Y).argmax() if np.isnan(Y[:2]).all() else 0
    return area(X[first:], Y[first:])


def _optimum(curve: Curve, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Find the first point that a line of equal cost touches, coming from the upper left."""
    (hit, miss), (false_alarm, rejection) = curve.cost
    positives, negatives = curve.scale * [curve.counts.positives, curve.counts.negatives]
    if miss > hit and positives:
        slope = (false_alarm - rejection) / (miss - hit) * negatives / positives
        costs = slope * X - Y
    else:  # Finding a positive row gains nothing, so the line has no finite slope.
        costs = (false_alarm - rejection) * negatives * X - (miss - hit) * positives * Y
    best = costs.argmin()
    return np.array([X[best], Y[best]])


def _by_negative_class(
    rows: _Rows, whole: Curve, chosen: np.ndarray | slice, metric: Metric
) -> np.ndarray:
    shape = len(whole.counts.thresholds[chosen]), len(rows.negatives)
    require_memory(8 * shape[0] * shape[1], f"SUBY, for {shape[1]} negative classes,")
    columns, is_positive = np.empty(shape, order="F"), rows.codes == rows.positive
    for column, code in enumerate(rows.negatives):
        counts = rows.counts(is_positive | (rows.codes == code))
        counts = counts.on_thresholds(whole.counts.thresholds).take(chosen)
        columns[:, column] = whole._replace(counts=counts).values(metric, "YCrit")
    return columns[:, 0] if shape[1] == 1 else columns
