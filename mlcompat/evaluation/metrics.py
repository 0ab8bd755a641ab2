"""The metrics that perfcurve and rocmetrics compute from confusion counts."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, NotSupportedError, OptionError
from mlcompat.core.rules import FUNCTION, TEXT, Rule, choice, integer
from mlcompat.core.wording import describe
from mlcompat.data.arrays import is_number
from mlcompat.engines.roc import Counts

Metric = str | Callable[[np.ndarray, np.ndarray, np.ndarray], float]
FPR, TPR, PRECISION = "FalsePositiveRate", "TruePositiveRate", "PositivePredictiveValue"


class Curve(NamedTuple):
    """Counts, with what Prior and Cost make of them. The positive class comes first."""

    counts: Counts
    scale: np.ndarray
    cost: np.ndarray

    @classmethod
    def of(cls, counts: Counts, prior: np.ndarray | None, cost: np.ndarray) -> Self:
        """Scale the two classes' counts to a prior; None keeps their shares."""
        scale = np.ones(2)
        if prior is not None and counts.positives and counts.negatives:
            scale = prior * [counts.negatives, counts.positives]
        return cls(counts, scale / scale.sum(), cost)

    def take(self, points: np.ndarray | slice) -> Self:
        return self._replace(counts=self.counts.take(points))

    @property
    def tp(self) -> np.ndarray:
        return self.scale[0] * self.counts.tp

    @property
    def fn(self) -> np.ndarray:
        return self.scale[0] * self.counts.fn

    @property
    def fp(self) -> np.ndarray:
        return self.scale[1] * self.counts.fp

    @property
    def tn(self) -> np.ndarray:
        return self.scale[1] * self.counts.tn

    @property
    def total(self) -> float:
        return float(self.scale[0] * self.counts.positives + self.scale[1] * self.counts.negatives)

    def values(self, metric: Metric, option: str = "A metric") -> np.ndarray:
        """Compute a metric that passed `METRIC` at each point. 0/0 is NaN."""
        with np.errstate(invalid="ignore", divide="ignore"):
            if isinstance(metric, str):
                return _FORMULAS[metric].compute(self)
            return self._custom(metric, option)

    def _custom(self, function: Callable[..., ArrayLike], option: str) -> np.ndarray:
        counts, usage = self.counts, f"{option} must be a function f(C, scale, cost) of one number"
        matrices = np.stack([counts.tp, counts.fn, counts.fp, counts.tn], axis=1).reshape(-1, 2, 2)
        try:
            results = [function(matrix, self.scale.copy(), self.cost.copy()) for matrix in matrices]
        except TypeError as error:
            raise OptionError(f"{usage}; it failed: {error}") from error
        for result in results:
            if np.size(result) != 1 or not is_number(np.ravel(result)[0]):
                raise OptionError(f"{usage}; it gave {describe(result)}.")
        return np.array([np.ravel(result)[0] for result in results], float)


def _expected_cost(curve: Curve) -> np.ndarray:
    (hit, miss), (false_alarm, rejection) = curve.cost
    costs = curve.tp * hit + curve.fn * miss + curve.fp * false_alarm + curve.tn * rejection
    return np.asarray(costs / curve.total)


class _Formula(NamedTuple):
    short_names: tuple[str, ...]
    compute: Callable[[Curve], np.ndarray]


_FORMULAS = {
    "TruePositives": _Formula(("tp",), lambda c: c.tp),
    "FalseNegatives": _Formula(("fn",), lambda c: c.fn),
    "FalsePositives": _Formula(("fp",), lambda c: c.fp),
    "TrueNegatives": _Formula(("tn",), lambda c: c.tn),
    "SumOfTrueAndFalsePositives": _Formula(("tp+fp",), lambda c: c.tp + c.fp),
    "RateOfPositivePredictions": _Formula(("rpp",), lambda c: (c.tp + c.fp) / c.total),
    "RateOfNegativePredictions": _Formula(("rnp",), lambda c: (c.tn + c.fn) / c.total),
    "Accuracy": _Formula(("accu",), lambda c: (c.tp + c.tn) / c.total),
    TPR: _Formula(("tpr", "sens", "reca", "recall"), lambda c: c.counts.tp / c.counts.positives),
    "FalseNegativeRate": _Formula(("fnr", "miss"), lambda c: c.counts.fn / c.counts.positives),
    FPR: _Formula(("fpr", "fall"), lambda c: c.counts.fp / c.counts.negatives),
    "TrueNegativeRate": _Formula(("tnr", "spec"), lambda c: c.counts.tn / c.counts.negatives),
    PRECISION: _Formula(("ppv", "prec", "precision"), lambda c: c.tp / (c.tp + c.fp)),
    "NegativePredictiveValue": _Formula(("npv",), lambda c: c.tn / (c.tn + c.fn)),
    "ExpectedCost": _Formula(("ecost",), _expected_cost),
    "F1Score": _Formula((), lambda c: 2 * c.tp / (2 * c.tp + c.fp + c.fn)),
}
_FULL_NAMES = {
    spelling: name
    for name, formula in _FORMULAS.items()
    for spelling in (name, *formula.short_names)
}
_SPELLING = choice(*_FULL_NAMES)
METRIC_NAME = Rule(
    "a metric's full name, or one of "
    + ", ".join(repr((*formula.short_names, name)[0]) for name, formula in _FORMULAS.items()),
    lambda value: _FULL_NAMES[_SPELLING.convert(TEXT.convert(value))],
)
METRIC = METRIC_NAME | FUNCTION


def _no_bootstrap(value: object) -> int:
    if count := integer(0).convert(value):
        raise NotSupportedError(count)
    return 0


def _thresholds(value: ArrayLike) -> np.ndarray:
    values = np.asarray(value)
    if values.dtype.kind not in "iuf" or not values.size or np.isnan(values).any():
        raise ValueError
    return np.sort(values.astype(float), axis=None)


NO_BOOTSTRAP = Rule("0, as confidence bounds are not computed", _no_bootstrap)
ALL_OR_VALUES = choice("all") | Rule("numbers other than NaN", _thresholds)


class Monotone(NamedTuple):
    """A metric along a curve, times the sign that makes it ascend, without NaN at its ends."""

    ascending: np.ndarray
    sign: int
    first: int  # The point at which ``ascending`` begins.


def monotone(values: np.ndarray, option: str) -> Monotone:
    first = int(np.isnan(values[0]))
    inner = values[first : len(values) - int(np.isnan(values[-1]))]
    sign = -1 if len(inner) and inner[0] > inner[-1] else 1
    ascending = inner if sign == 1 else -inner
    if not (len(inner) and (ascending[1:] >= ascending[:-1]).all()):
        raise OptionError(f"{option} must only rise or only fall as the threshold falls.")
    return Monotone(ascending, sign, first)


def counted_rows(
    has_class: np.ndarray, scores: np.ndarray, weights: np.ndarray | None, omit_nan: bool
) -> np.ndarray | slice:
    """Choose the rows that have a class and a weight and, if NaN is omitted, a score."""
    is_counted = has_class if weights is None else has_class & (weights > 0)
    is_scored = is_counted & ~np.isnan(scores)
    if not is_scored.any():
        raise DataError("No row has a label, a weight above 0 and scores other than NaN.")
    is_counted = is_scored if omit_nan else is_counted
    return slice(None) if is_counted.all() else is_counted
