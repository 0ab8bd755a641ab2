"""``quantile`` and ``prctile``, which interpolate differently from NumPy's default."""

import math
from typing import Annotated, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.memory import require_memory
from mlcompat.core.options import Option, matlab_call
from mlcompat.core.rules import array, choice, integer
from mlcompat.data.arrays import Data, real_array
from mlcompat.stats.dimensions import Dimension, squeezed, working_axes

_METHOD = choice("midpoint", "exact", "inclusive", "exclusive", refused=("approximate",))
_PROBABILITIES = array("probabilities from 0 to 1", lambda p: (p >= 0) & (p <= 1)) | integer(2)
_PERCENTAGES = array("percentages from 0 to 100", lambda p: (p >= 0) & (p <= 100))


class QuantileOptions(TypedDict, total=False):
    Method: Annotated[
        str,
        Option(
            "midpoint",
            _METHOD,
            "Value i of n sits at (i - 0.5)/n; at (i - 1)/(n - 1) if inclusive; "
            "at i/(n + 1) if exclusive.",
        ),
    ]


@matlab_call()
def quantile(
    A: Data, p: ArrayLike, dim: Dimension = None, *pairs: Any, **options: Unpack[QuantileOptions]
) -> Any:
    """Compute quantiles, ignoring NaN.

    Parameters
    ----------
    A : array_like
    p : float, vector or int
        Probabilities, or a count n > 1 of evenly spaced ones.
    dim : int, vector or "all", optional
        The dimensions to reduce, from 1; by default the first whose length is not 1.

    Returns
    -------
    float or ndarray
        For a matrix, one row per probability. A vector of results is flat.

    Examples
    --------
    >>> ml.quantile([2, 4, 6, 8, 10], [0.25, 0.5, 0.75])
    array([3.5, 6. , 8.5])
    """
    wanted = _PROBABILITIES.check("p", p)
    if isinstance(wanted, int):
        require_memory(64 * wanted, f"A list of {wanted} quantiles")
        wanted = np.arange(1, wanted + 1) / (wanted + 1)
    return _quantiles(real_array(A, "A"), wanted.ravel(), dim, options["Method"])


@matlab_call()
def prctile(
    A: Data, p: ArrayLike, dim: Dimension = None, *pairs: Any, **options: Unpack[QuantileOptions]
) -> Any:
    """Compute percentiles, ignoring NaN.

    Parameters
    ----------
    A : array_like
    p : float or vector
        Percentages from 0 to 100.
    dim : int, vector or "all", optional
        As for `quantile`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> ml.prctile([2, 4, 6, 8, 10], 25)
    3.5
    """
    probabilities = _PERCENTAGES.check("p", p).ravel() / 100
    return _quantiles(real_array(A, "A"), probabilities, dim, options["Method"])


def _quantiles(values: np.ndarray, p: np.ndarray, dim: Dimension, method: str) -> Any:
    values, axes = working_axes(values, dim)
    others = [axis for axis in range(values.ndim) if axis not in axes]
    shape = [values.shape[axis] for axis in others]
    length = math.prod(values.shape[axis] for axis in axes)
    slices = np.array(values.transpose(others + axes), order="C").reshape(math.prod(shape), length)
    if not length:
        slices = np.full((len(slices), 1), np.nan)
    slices.sort()
    counts = np.count_nonzero(slices == slices, axis=1, keepdims=True)
    shift = {"inclusive": -p, "exclusive": p - 1}.get(method, -0.5)
    last = np.maximum(counts - 1, 0)
    position = np.minimum(np.maximum(p * counts + shift, 0), last)
    below, which = position.astype(int), np.arange(len(slices))[:, None]
    low, high = slices[which, below], slices[which, np.ceil(position).astype(int)]
    share = position - below
    with np.errstate(invalid="ignore"):
        result = np.where(low == high, low, (1 - share) * low + share * high)
    result = result.reshape(*shape, len(p), *[1] * (len(axes) - 1))
    return squeezed(result.transpose(np.argsort(others + axes)))


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, p: ArrayLike) -> np.ndarray:
    """Place each value at the middle of its weight; with equal weights this is `quantile`."""
    order = np.argsort(values)
    shares = weights[order] / weights.max()
    ends = np.cumsum(shares)
    return np.interp(np.multiply(p, ends[-1]), ends - shares / 2, values[order])
