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
def first_maxima(values: np.ndarray, fallback: int) -> tuple[np.ndarray, np.ndarray]:
    """Find each row's first maximum, and its lead over the runner-up.

    NaN is passed over. A row with nothing above -inf gets the ``fallback``, and a lead of NaN.
    """
    chosen, leads = np.empty(len(values), np.int64), np.empty(len(values))
    for row in range(len(values)):
        best, highest, second = fallback, -np.inf, -np.inf
        for column in range(values.shape[1]):
            value = values[row, column]
            lower = highest if value > highest else value
            second = lower if lower > second else second
            best = column if value > highest else best
            highest = value if value > highest else highest
        chosen[row], leads[row] = best, highest - second
    return chosen, leads
