"""From binary scores to each class's loss (Allwein et al., 2000; Escalera et al., 2010)."""

import math
from enum import IntEnum

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input, subroutine
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.ecoc.columns import Columns

_ROWS_AT_ONCE = 256  # Their sums stay in the cache.
_WORK_PER_ENTRY = 20


class Loss(IntEnum):
    HINGE = 0
    QUADRATIC = 1
    HAMMING = 2
    LINEAR = 3
    EXPONENTIAL = 4
    LOGIT = 5
    BINODEVIANCE = 6


def mean_losses(columns: Columns, scores: np.ndarray, loss: Loss, is_weighted: bool) -> np.ndarray:
    """Average each class's losses, from a row of ``scores`` per learner; give rows by classes.

    The mean is over the class's own learners if it ``is_weighted``, and else over all. A score of
    NaN is skipped, and a class that has no score left gets NaN.
    """
    scores, means = kernel_input(scores), np.empty((scores.shape[1], columns.classes))
    run_blocks(
        lambda rows: _average(columns, scores, int(loss), is_weighted, rows.start, means[rows]),
        split_into_blocks(len(means), _WORK_PER_ENTRY * len(columns.members)),
    )
    return means


@kernel
def _average(
    columns: Columns, scores: np.ndarray, loss: int, is_weighted: bool, first: int, out: np.ndarray
) -> None:
    losses = np.empty(_ROWS_AT_ONCE)
    for start in range(0, len(out), _ROWS_AT_ONCE):
        size = min(_ROWS_AT_ONCE, len(out) - start)
        sums, counts = np.zeros((columns.classes, size)), np.zeros((columns.classes, size))
        scored = np.zeros(size)
        for learner in range(len(scores)):
            own = scores[learner, first + start : first + start + size]
            for row in range(size):
                scored[row] += own[row] == own[row]
            for side in range(2):
                _losses(own, 2.0 * side - 1, loss, losses)
                for entry in range(columns.starts[learner], columns.starts[learner + 1]):
                    if columns.sides[entry] == side:
                        member = columns.members[entry]
                        _add(own, losses, sums[member], counts[member])
        for row in range(size):
            for member in range(columns.classes):
                count = counts[member, row]
                mean = sums[member, row] / (count if is_weighted else scored[row])
                out[start + row, member] = mean if count else np.nan


@subroutine
def _add(scores: np.ndarray, losses: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(scores)):
        loss, is_scored = losses[row], scores[row] == scores[row]
        sums[row] += loss if is_scored else 0.0
        counts[row] += 1.0 if is_scored else 0.0


@subroutine
def _losses(scores: np.ndarray, code: float, loss: int, out: np.ndarray) -> None:
    rows = range(len(scores))
    if loss == Loss.HINGE:
        for row in rows:
            out[row] = max(0.0, 1 - code * scores[row]) / 2
    elif loss == Loss.QUADRATIC:
        for row in rows:
            out[row] = (1 - code * (2 * scores[row] - 1)) ** 2 / 2
    elif loss == Loss.HAMMING:
        for row in rows:
            out[row] = (1 - np.sign(code * scores[row])) / 2
    elif loss == Loss.LINEAR:
        for row in rows:
            out[row] = (1 - code * scores[row]) / 2
    elif loss == Loss.EXPONENTIAL:
        for row in rows:
            out[row] = math.exp(-code * scores[row]) / 2
    else:
        slope = -code if loss == Loss.LOGIT else -2 * code
        for row in rows:
            out[row] = np.logaddexp(0.0, slope * scores[row]) / (2 * math.log(2))
