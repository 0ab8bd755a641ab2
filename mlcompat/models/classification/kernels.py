"""From scores to classes. Rounding decides ties here, so every sum runs in class order."""

import numpy as np

from mlcompat.compiled.jit import kernel


@kernel
def expected_costs(posteriors: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Give ``posteriors @ cost``, without fused or regrouped arithmetic."""
    expected = np.zeros(posteriors.shape)
    for row in range(len(posteriors)):
        for true in range(len(cost)):
            posterior = posteriors[row, true]
            if posterior != 0:
                for predicted in range(len(cost)):
                    expected[row, predicted] += posterior * cost[true, predicted]
    return expected


@kernel
def first_extremes(values: np.ndarray, sign: float, fallback: int) -> np.ndarray:
    """Find each row's first maximum of ``sign * values``; a row of NaN gets the ``fallback``."""
    chosen = np.empty(len(values), np.int64)
    for row in range(len(values)):
        best, best_value = fallback, np.nan
        for column in range(values.shape[1]):
            value = sign * values[row, column]
            # The second test holds for the first value that is not NaN.
            is_better = (value > best_value) | ((best_value != best_value) & (value == value))
            best = column if is_better else best
            best_value = value if is_better else best_value
        chosen[row] = best
    return chosen
