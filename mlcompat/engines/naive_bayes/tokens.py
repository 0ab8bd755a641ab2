"""One multinomial distribution over all predictors, which count tokens, with add-one smoothing."""

from typing import NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel
from mlcompat.compiled.simd import NARROW, fma, load_vector, padded, splat, store_vector
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.naive_bayes.rows import CANCELLATION, Folds, Sample, row_numbers

# A class's tally is its weighted count of each token, and then these two.
_ROWS, _WEIGHT = -2, -1
_WORK_PER_ENTRY = 20


class TokenProbabilities(NamedTuple):
    probabilities: np.ndarray  # Classes by tokens; NaN for a class without a complete row.

    def add_scores(self, X: np.ndarray, scores: np.ndarray) -> None:
        """A row with a missing count gets NaN."""
        logs = _logs(self.probabilities)
        blocks = split_into_blocks(len(X), X.shape[1] * (_WORK_PER_ENTRY + scores.shape[1]))
        run_blocks(lambda block: _add_scores(X, row_numbers(block), logs, scores), blocks)


def fit(sample: Sample) -> TokenProbabilities:
    tally = _tally(*sample, row_numbers(slice(0, len(sample.X))))
    return TokenProbabilities(_probabilities(tally))


def add_out_of_fold_scores(sample: Sample, folds: Folds, scores: np.ndarray) -> None:
    """Score each fold by the whole tally less its own. A fold that needs a fit gets NaN."""
    whole, tested = _tally(*sample, row_numbers(slice(0, len(sample.X)))), folds.tested()

    def add(block: slice) -> None:
        for fold, rows in tested[block]:
            rest, trains = whole - _tally(*sample, rows), folds.trains[fold]
            # Smoothing gives each token the weight of a row, so only larger losses matter.
            is_kept = rest + 1 / len(sample.X) > CANCELLATION * whole
            if is_kept[trains].all() and (rest[trains, _WEIGHT] > CANCELLATION).all():
                _add_scores(sample.X, rows, _logs(_probabilities(rest)), scores)
            else:
                scores[rows] = np.nan

    run_blocks(add, split_into_blocks(len(tested), sample.X.size / len(tested) * _WORK_PER_ENTRY))


def _probabilities(tally: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        counts = 1 + np.maximum(tally[:, :_ROWS], 0) * tally[:, [_ROWS]] / tally[:, [_WEIGHT]]
        return counts / counts.sum(axis=1, keepdims=True)


def _logs(probabilities: np.ndarray) -> np.ndarray:
    """Give tokens by classes."""
    return padded(np.log(np.where(probabilities > 0, probabilities, 1)).T)


@kernel
def _tally(
    X: np.ndarray, y: np.ndarray, shares: np.ndarray, classes: int, rows: np.ndarray
) -> np.ndarray:
    """Leave out the rows with a missing count."""
    tally = np.zeros((classes, X.shape[1] + 2))
    for row in rows:
        counts, own, share, gaps = X[row], tally[y[row]], shares[row], 0
        for j in range(len(counts)):
            gaps += np.isnan(counts[j])
        if not gaps:
            for j in range(len(counts)):
                own[j] += share * counts[j]
            own[_ROWS] += 1
            own[_WEIGHT] += share
    return tally


@kernel
def _add_scores(X: np.ndarray, rows: np.ndarray, logs: np.ndarray, scores: np.ndarray) -> None:
    classes, results = scores.shape[1], np.zeros(NARROW)
    for row in rows:
        for first in range(0, classes, NARROW):
            summed = splat(0.0, NARROW)
            for j in range(X.shape[1]):
                summed = fma(load_vector(logs, (j, first), NARROW), X[row, j], summed)
            store_vector(results, (0,), summed)
            for k in range(first, min(first + NARROW, classes)):
                scores[row, k] += results[k - first]
