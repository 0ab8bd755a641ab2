"""The confusion counts of a binary classifier at every threshold (Fawcett, 2006)."""

from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.core.pool import run_blocks

_ROWS_WORTH_A_THREAD = 100_000


class Counts(NamedTuple):
    """A row is called positive when its score is at least the threshold.

    Thresholds descend. The first point rejects all rows, and repeats the second's threshold.
    """

    thresholds: np.ndarray
    tp: np.ndarray
    fp: np.ndarray
    positives: float
    negatives: float

    @property
    def fn(self) -> np.ndarray:
        return self.positives - self.tp

    @property
    def tn(self) -> np.ndarray:
        return self.negatives - self.fp

    def take(self, points: np.ndarray | slice) -> Self:
        thresholds, tp, fp = self.thresholds[points], self.tp[points], self.fp[points]
        return self._replace(thresholds=thresholds, tp=tp, fp=fp)

    def points_at(self, thresholds: np.ndarray) -> np.ndarray:
        """Find the point that each of any thresholds gives."""
        return np.searchsorted(-self.thresholds[1:], -thresholds, "right")

    def points_near(self, thresholds: np.ndarray) -> np.ndarray:
        """Find the points with the nearest thresholds; infinity rejects all rows."""
        points = len(self.thresholds) - 1 - nearest(self.thresholds[:0:-1], thresholds)
        return np.where(thresholds == np.inf, 0, points)

    def on_thresholds(self, thresholds: np.ndarray) -> Self:
        """Count at another curve's thresholds, of which the first also rejects all rows."""
        points = np.append(0, self.points_at(thresholds[1:]))
        return self.take(points)._replace(thresholds=thresholds)


class _Ranked(NamedTuple):
    """One class's scores, ascending and without NaN."""

    scores: np.ndarray
    cumulative: np.ndarray | None  # The weight of the best 0, 1, ... rows; None for unit weights.
    unscored: float

    @property
    def total(self) -> float:
        return self.unscored + (
            len(self.scores) if self.cumulative is None else self.cumulative[-1]
        )

    def weight_of_best(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.cumulative is None else self.cumulative[rows.astype(int)]


def sweep(scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None) -> Counts:
    """Count at each distinct score. A row whose score is NaN is wrong at every threshold."""

    def rank(mask: np.ndarray) -> _Ranked:
        return _ranked(scores.compress(mask), None if weights is None else weights.compress(mask))

    masks = [is_positive, ~is_positive]
    is_large = len(scores) >= _ROWS_WORTH_A_THREAD
    positive, negative = run_blocks(rank, masks) if is_large else map(rank, masks)
    thresholds, tp, fp = (np.empty(len(scores) + 1) for _ in range(3))
    size = _merge(kernel_input(positive.scores), kernel_input(negative.scores), thresholds, tp, fp)
    tp, fp = positive.weight_of_best(tp[:size]), negative.weight_of_best(fp[:size])
    if negative.unscored:
        fp += negative.unscored
    counts = Counts(thresholds[:size], tp, fp, positive.total, negative.total)
    # Where scores tie heavily, copies let go of the unused room.
    return counts.take(np.arange(size)) if 2 * size < len(scores) else counts


def _ranked(scores: np.ndarray, weights: np.ndarray | None) -> _Ranked:
    """Sort one class's own copy of its scores. NaN sorts last."""
    if weights is None:
        scores.sort()
        scored = int(np.searchsorted(scores, np.nan))
        return _Ranked(scores[:scored], None, len(scores) - scored)
    order = scores.argsort()
    scores, weights = scores[order], weights[order]
    scored = int(np.searchsorted(scores, np.nan))
    cumulative = np.append(0, weights[:scored][::-1].cumsum())
    return _Ranked(scores[:scored], cumulative, weights[scored:].sum())


@kernel
def _merge(
    positive: np.ndarray,
    negative: np.ndarray,
    thresholds: np.ndarray,
    tp: np.ndarray,
    fp: np.ndarray,
) -> int:
    """Walk down two ascending lists, fill in a point per distinct score, and count the points."""
    i, j, point, previous = len(positive), len(negative), 0, np.nan
    tp[0] = fp[0] = 0
    while i > 0 or j > 0:
        a = positive[i - 1] if i > 0 else -np.inf
        b = negative[j - 1] if j > 0 else -np.inf
        # Which list is next cannot be predicted, so arithmetic takes the place of a branch.
        is_positive = (i > 0) & (a >= b)
        i -= is_positive
        j -= 1 - is_positive
        score = max(a, b)
        point += score != previous
        thresholds[point] = previous = score
        tp[point], fp[point] = len(positive) - i, len(negative) - j
    thresholds[0] = thresholds[1] if point else np.nan
    return point + 1


def area(x: np.ndarray, y: np.ndarray) -> float:
    """Give the trapezoid area under a curve, leaving out an end point that is NaN."""
    first, last = (int(np.isnan(x[end]) or np.isnan(y[end])) for end in (0, -1))
    x, y = x[first : len(x) - last], y[first : len(y) - last]
    if not len(x):
        return np.nan
    signed = _trapezoids(kernel_input(x), kernel_input(y))
    return float(signed if x[0] <= x[-1] else -signed)


@kernel
def _trapezoids(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for point in range(1, len(x)):
        total += (x[point] - x[point - 1]) * (y[point] + y[point - 1])
    return total / 2


def nearest(ascending: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Find the position of the value nearest to each wanted one; the last, if several are."""
    above = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    below = np.maximum(above - 1, 0)
    with np.errstate(invalid="ignore"):  # Scores may be infinite.
        is_below = wanted - ascending[below] < ascending[above] - wanted
    return np.searchsorted(ascending, ascending[np.where(is_below, below, above)], "right") - 1


def leads(scores: np.ndarray) -> np.ndarray:
    """Give each class's score less the largest other, as a row per class; NaN spoils its row."""
    by_class = np.ascontiguousarray(scores.T)
    best, second = np.full((2, len(scores)), -np.inf)
    for own in by_class:
        np.maximum(second, np.minimum(best, own), out=second)
        np.maximum(best, own, out=best)
    rivals = np.where(by_class == best, second, best)
    # Two infinite scores tie, though their difference is NaN.
    return np.subtract(by_class, rivals, out=np.zeros_like(rivals), where=by_class != rivals)
