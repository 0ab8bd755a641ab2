"""``zscore``, which divides by n - 1 where NumPy divides by n."""

import math
from typing import Any

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.notices import warn
from mlcompat.core.options import outputs
from mlcompat.core.rules import FLAG, is_empty
from mlcompat.data.arrays import Data, real_array
from mlcompat.stats.dimensions import Dimension, squeezed, working_axes


def zscore(X: Data, flag: int | None = 0, dim: Dimension = None, *, nargout: int = 1) -> Any:
    """Centre and scale; a constant becomes 0.

    As in MATLAB, one NaN or Inf makes its whole column NaN. We add a warning.

    Parameters
    ----------
    X : array_like
    flag : 0 or 1, default 0
        The deviation divides by n - 1 for 0, by n for 1.
    dim : int, vector or "all", optional
        The dimensions to work along, from 1; by default the first whose length is not 1.
    nargout : 1, 2 or 3

    Returns
    -------
    Z : ndarray
        Shaped as X.
    mu, sigma : float or ndarray

    Examples
    --------
    >>> ml.zscore([1, 2, 3])
    array([-1.,  0.,  1.])
    """
    original = real_array(X, "X")
    if not original.size:
        raise DataError(f"X is empty; its shape is {original.shape}.")
    is_population = not is_empty(flag) and FLAG.check("flag", flag)
    values, axes = working_axes(original, dim)
    along: dict[str, Any] = {"axis": tuple(axes), "keepdims": True}
    count = math.prod(values.shape[axis] for axis in axes)
    with np.errstate(all="ignore"):
        # Shifting by a member makes a constant exactly 0, and a power of two rescales exactly.
        first = values[tuple(slice(1 if axis in axes else None) for axis in range(values.ndim))]
        scores = values - first
        shift = scores.mean(**along)
        scores -= shift
        spread, unit = np.square(scores).sum(**along), 1.0  # Not einsum, which varies by CPU.
        if not 1e-250 < spread.min() <= spread.max() < 1e250:
            unit = np.ldexp(1.0, np.frexp(np.abs(scores).max(**along))[1])
            spread = np.square(scores / unit).sum(**along)
        sigma = unit * np.sqrt(spread / (count if is_population else max(count - 1, 1)))
        scores /= np.where(sigma == 0, 1, sigma)
    if np.isnan(sigma).any():
        warn("X holds NaN or Inf, so the scores of those columns are NaN.")
    return outputs(
        nargout, scores.reshape(original.shape), squeezed(first + shift), squeezed(sigma)
    )
