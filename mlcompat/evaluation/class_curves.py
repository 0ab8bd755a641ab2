"""Each class's curve against all the others, and the averages of those curves."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.objects import MatlabObject, remembered
from mlcompat.core.wording import describe
from mlcompat.data.arguments import read_weights
from mlcompat.data.arrays import Data, is_table, real_array, require_length
from mlcompat.data.classes import Classes, normalized, read_classes
from mlcompat.data.labels import (
    MISSING,
    Labels,
    codes_among,
    group,
    has_label,
    level_names,
    read_labels,
)
from mlcompat.data.tables import column_names, require_same_order, select
from mlcompat.engines.roc import leads, sweep
from mlcompat.evaluation.metrics import Curve, Metric, counted_rows


class Average(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    thresholds: np.ndarray


class _Rows(NamedTuple):
    """The rows that count, with a row of adjusted scores per class."""

    scores: np.ndarray
    codes: np.ndarray
    weights: np.ndarray | None


class ClassCurves(MatlabObject):
    """Labelled scores. With one class name, Prior and Cost are for that class and the rest."""

    ClassNames: Labels
    Labels: Labels
    Scores: np.ndarray
    Weights: np.ndarray
    Prior: np.ndarray
    Cost: np.ndarray
    _omits_nan: bool

    @remembered
    def _levels(self) -> np.ndarray:
        return _levels_of(self.ClassNames)

    @remembered
    def _rows(self) -> _Rows:
        codes = _class_codes(self.Labels, self._levels)
        scores = leads(self.Scores) if self.Scores.ndim == 2 else self.Scores[None]
        weights = None if (self.Weights == 1).all() else self.Weights
        kept = counted_rows(codes != MISSING, scores[0], weights, self._omits_nan)
        return _Rows(scores[:, kept], codes[kept], None if weights is None else weights[kept])

    @remembered
    def _curves(self) -> list[Curve]:
        rows, curves = self._rows, []
        for code, scores in enumerate(rows.scores):
            own, others = (
                self.Prior[code],
                np.where(np.arange(len(self.Prior)) == code, 0, self.Prior),
            )
            miss, false_alarm = own * self.Cost[code] @ others, own * self.Cost[:, code] @ others
            counts = sweep(scores, rows.codes == code, rows.weights)
            cost = np.array([[0, miss], [false_alarm, 0]])
            curves.append(Curve.of(counts, np.array([own, others.sum()]), cost))
        return curves

    def _operating_point(self, curve: Curve) -> Curve:
        threshold = 0.5 if self.Scores.ndim == 1 else 0.0
        return curve.take(curve.counts.points_at(np.array([threshold])))

    def _average(self, kind: str, x: Metric, y: Metric) -> Average:
        if kind == "micro":
            pooled = self._pooled()
            return Average(pooled.values(x), pooled.values(y), pooled.counts.thresholds.copy())
        distinct = np.unique(self._rows.scores)
        distinct = distinct[~np.isnan(distinct)][::-1]
        thresholds = np.append(distinct[0], distinct)
        shares = self.Prior if kind == "weighted" else np.ones(len(self.Prior))
        sums, total = np.zeros((2, len(thresholds))), 0.0
        for share, curve in zip(shares, self._curves, strict=False):
            if share and curve.counts.positives:
                points = np.append(0, curve.counts.points_at(distinct))
                sums += share * np.array([curve.values(x), curve.values(y)])[:, points]
                total += share
        return Average(sums[0] / total, sums[1] / total, thresholds)

    def _pooled(self) -> Curve:
        """Stack all the classes' problems into one."""
        scores, codes, weights = self._rows
        is_positive = codes == np.arange(len(scores))[:, None]
        weights = None if weights is None else np.tile(weights, len(scores))
        counts = sweep(scores.ravel(), is_positive.ravel(), weights)
        return Curve.of(counts, None, np.mean([curve.cost for curve in self._curves], axis=0))


def read_fields(
    labels: Data, scores: Data, class_names: Data, options: Mapping[str, Any]
) -> dict[str, object]:
    """Check and copy the fields of `ClassCurves`."""
    require_same_order(labels, scores, "Scores")
    known, names = read_labels(labels, "Labels"), read_labels(class_names, "ClassNames")
    if not 0 < len(group(names).levels) == len(names):
        raise OptionError(f"ClassNames must be distinct and not missing; got {describe(names)}.")
    levels = _levels_of(names)
    if is_table(scores) and set(column_names(scores)) == set(levels.tolist()):
        scores = select(scores, levels.tolist())
    values = _read_scores(scores, len(known), len(names))
    weights, codes = (
        read_weights(labels, options["Weights"], len(known)),
        _class_codes(known, levels),
    )
    omits_nan = options["NaNFlag"] == "omitnan"
    any_score = values if values.ndim == 1 else values.max(axis=1)
    kept = counted_rows(codes != MISSING, any_score, weights, omits_nan)
    totals = np.bincount(codes[kept], weights[kept], max(len(levels), 2))
    _check_totals(totals, levels)
    classes = _classes(levels, totals, options)
    return {
        "Labels": known,
        "Scores": values,
        "ClassNames": names,
        "Weights": weights,
        "Prior": normalized(classes.prior),
        "Cost": classes.cost,
        "_omits_nan": omits_nan,
    }


def _levels_of(names: Labels) -> np.ndarray:
    codes, levels = group(names)
    return levels[codes]


def _read_scores(scores: Data, rows: int, classes: int) -> np.ndarray:
    values = real_array(scores, "Scores")
    is_vector = values.size == max(values.shape, default=1)
    if classes == 1 and is_vector:
        values = values.reshape(-1)
    elif values.ndim != 2 or values.shape[1] != classes:
        raise DataError(
            f"Scores must have a column for each of the {classes} ClassNames; got shape "
            f"{values.shape}. With a vector of scores, name only the class that it speaks for."
        )
    require_length(values, rows, "Scores", per="row of Labels")
    return values.copy()


def _class_codes(labels: Labels, levels: np.ndarray) -> np.ndarray:
    """Number the labels. Beside a single class name, all other labels form a second class."""
    codes = codes_among(levels, labels, "Labels, beside ClassNames,")
    is_other = (codes == MISSING) & has_label(labels)
    if len(levels) > 1 and is_other.any():
        raise DataError(
            f"Labels holds {describe(level_names(group(labels[is_other]).levels))}, which "
            f"ClassNames lacks: {describe(level_names(levels))}."
        )
    return np.where(is_other, 1, codes)


def _check_totals(totals: np.ndarray, levels: np.ndarray) -> None:
    if np.count_nonzero(totals) < 2:
        raise DataError(
            "Labels must hold two classes or more, in rows that have scores and a weight; "
            f"ClassNames is {describe(level_names(levels))}."
        )
    if not totals.all():
        absent = describe(level_names(levels[totals == 0]))
        warn(f"No row is of the classes {absent}. Their AUC is NaN, and no macro average has them.")


def _classes(levels: np.ndarray, totals: np.ndarray, options: Mapping[str, Any]) -> Classes:
    """Read Prior and Cost as a fit does, with each class as one row that has its whole weight."""
    names = levels if len(levels) > 1 else np.array(["positive", "negative"])
    classes, _ = read_classes(
        names, totals, {"ClassNames": names, "Prior": options["Prior"], "Cost": options["Cost"]}
    )
    if not classes.prior[totals > 0].any():
        raise OptionError("Prior must be above 0 for a class that has rows.")
    return classes
