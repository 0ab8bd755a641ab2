"""From log scores, with a row per observation and a column per class, to probabilities."""

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.compiled.simd import NARROW, exp, load_vector, splat, store_vector, total

_ROWS_IN_CACHE = 256


def softmax(log_scores: np.ndarray) -> np.ndarray:
    """Give posteriors. A row with a NaN, or with no score above -Inf, gets NaN throughout."""
    return _normalized(kernel_input(log_scores))[0]


def log_sum_exp(log_scores: np.ndarray) -> np.ndarray:
    """Give the logarithm of each row's sum of exponentials, without overflow or underflow."""
    _, peaks, sums = _normalized(kernel_input(log_scores))
    return np.where(np.isinf(peaks), peaks, peaks + np.log(sums))


@kernel
def _normalized(log_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the posteriors, each row's largest score, and its sum of exp(score - largest)."""
    rows, classes = log_scores.shape
    posteriors, peaks, sums = np.empty((rows, classes)), np.empty(rows), np.empty(rows)
    for start in range(0, rows, _ROWS_IN_CACHE):
        stop = min(start + _ROWS_IN_CACHE, rows)
        for row in range(start, stop):
            peak = -np.inf
            for k in range(classes):
                score = log_scores[row, k]
                peak = score if (score > peak) | (score != score) else peak
            peaks[row] = peak
            for k in range(classes):
                posteriors[row, k] = log_scores[row, k] - peak
        flat = posteriors[start:stop].reshape(-1)
        whole = len(flat) - len(flat) % NARROW
        for at in range(0, whole, NARROW):
            store_vector(flat, (at,), exp(load_vector(flat, (at,), NARROW)))
        for at in range(whole, len(flat)):  # The same function, so a row's place changes no bit.
            flat[at] = total(exp(splat(flat[at], NARROW))) / NARROW
        for row in range(start, stop):
            summed = 0.0
            for k in range(classes):
                summed += posteriors[row, k]
            sums[row] = summed
            for k in range(classes):
                posteriors[row, k] /= summed
    return posteriors, peaks, sums
