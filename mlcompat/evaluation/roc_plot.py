"""What the plot of a rocmetrics object shows."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.options import Option, at_most_one, defaults
from mlcompat.core.rules import FLAG, choice, instance, list_of
from mlcompat.core.wording import describe
from mlcompat.data.labels import MISSING, codes_among, level_names, read_labels
from mlcompat.engines.roc import area
from mlcompat.evaluation.class_curves import ClassCurves
from mlcompat.evaluation.metrics import FPR, METRIC_NAME, PRECISION, TPR
from mlcompat.plots.roc import Line, plot_roc

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AVERAGE = choice("micro", "macro", "weighted")
_AVERAGES = list_of(choice("none", "micro", "macro", "weighted"))
_NAMES = instance(Collection | int | float | np.generic, "some of the ClassNames")
_AVERAGE_NAMES = {
    "micro": "Micro-average",
    "macro": "Macro-average",
    "weighted": "Weighted macro-average",
}
_TITLES = {(FPR, TPR): "ROC Curve", (TPR, PRECISION): "Precision-Recall Curve"}
_AREA_NAMES = {(FPR, TPR): "AUC", (TPR, PRECISION): "PR-AUC"}


class PlotOptions(TypedDict, total=False):
    ClassNames: Annotated[
        ArrayLike | None,
        Option(None, _NAMES, "Draw these classes; by default all. [] draws only the averages."),
    ]
    AverageCurveType: Annotated[
        str | Sequence[str] | None, Option(None, _AVERAGES, "Draw these averages too.")
    ]
    AverageROCType: Annotated[
        str | Sequence[str] | None, Option(None, _AVERAGES, "This is AverageCurveType's old name.")
    ]
    ShowModelOperatingPoint: Annotated[
        bool | str | None, Option(None, FLAG, "Mark that point; by default only on a ROC curve.")
    ]
    ShowDiagonalLine: Annotated[
        bool | str | None, Option(None, FLAG, "Draw the diagonal; by default only on a ROC curve.")
    ]
    XAxisMetric: Annotated[str, Option(FPR, METRIC_NAME, "This metric runs across.")]
    YAxisMetric: Annotated[str, Option(TPR, METRIC_NAME, "This metric runs upward.")]


def plot_class_curves(curves: ClassCurves, given: Mapping[str, Any], ax: "Axes | None") -> "Axes":
    options = defaults(PlotOptions) | {k: value for k, value in given.items() if value is not None}
    metrics = x, y = options["XAxisMetric"], options["YAxisMetric"]
    marks, diagonal = (
        metrics == (FPR, TPR) if options[name] is None else options[name]
        for name in ("ShowModelOperatingPoint", "ShowDiagonalLine")
    )
    asked = at_most_one(options, ("AverageCurveType", "AverageROCType"))
    kinds = [kind for kind in dict.fromkeys(options[asked] if asked else ()) if kind != "none"]
    only_averages = kinds and "ClassNames" in given and given["ClassNames"] is None
    classes, names = [], level_names(curves._levels)
    for code in () if only_averages else _chosen(curves._levels, options["ClassNames"]):
        curve = curves._curves[code]
        line, point = _line(names[code], curve.values(x), curve.values(y), metrics), None
        if marks:
            operating = curves._operating_point(curve)
            point = operating.values(x)[0], operating.values(y)[0]
        classes.append(line._replace(point=point))
    averages = [_line(_AVERAGE_NAMES[k], *curves._average(k, x, y)[:2], metrics) for k in kinds]
    ax = plot_roc(classes, averages, diagonal, ax)
    ax.set(title=_TITLES.get(metrics, "Performance Curve"), xlabel=_spaced(x), ylabel=_spaced(y))
    return ax


def _chosen(levels: np.ndarray, wanted: ArrayLike | None) -> list[int]:
    if wanted is None:
        return list(range(len(levels)))
    codes = codes_among(levels, read_labels(wanted, "ClassNames"), "ClassNames")
    if MISSING in codes or not len(codes):
        known = describe(level_names(levels))
        raise OptionError(f"ClassNames must be among {known}; got {describe(wanted)}.")
    return list(dict.fromkeys(codes.tolist()))


def _line(name: str, x: np.ndarray, y: np.ndarray, metrics: tuple[str, str]) -> Line:
    if metrics not in _AREA_NAMES:
        return Line(name, "", x, y)
    size = f"{area(x, y):.4g}".replace("nan", "NaN")
    return Line(name, f" ({_AREA_NAMES[metrics]} = {size})", x, y)


def _spaced(metric: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", " ", metric)
