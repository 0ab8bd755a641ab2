"""A kernel density with bounds is estimated on a scale that has none."""

from collections.abc import Sequence

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.learners.naive_bayes.options import Support


def is_bounded(support: Support) -> bool:
    return not isinstance(support, str) or support == "positive"


def unbounded(X: np.ndarray, supports: Sequence[Support]) -> tuple[np.ndarray, np.ndarray]:
    """Map x to t = ln x or ln((x - L) / (U - x)), and give each row's sum of ln dt/dx.

    A value on or outside its bounds becomes Inf, where every density is 0.
    """
    bounded = [j for j, support in enumerate(supports) if is_bounded(support)]
    mapped, log_slopes = X.copy() if bounded else X, np.zeros(len(X))
    for j in bounded:
        x, support = X[:, j], supports[j]
        low, high = (0, np.inf) if isinstance(support, str) else support
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.log(x - low)
            log_slope = -t
            if high < np.inf:
                above = np.log(high - x)
                t, log_slope = t - above, log_slope - above + np.log(high - low)
        mapped[:, j] = np.where((x <= low) | (x >= high), np.inf, t)
        log_slopes += np.where(np.isfinite(log_slope), log_slope, 0)
    return kernel_input(mapped), log_slopes
