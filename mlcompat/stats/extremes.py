"""``maxk`` and ``mink``, in which equal values keep their order."""

from typing import Annotated, Any, TypedDict, Unpack

import numpy as np

from mlcompat.core.options import Option, matlab_call, outputs
from mlcompat.core.rules import choice, integer
from mlcompat.data.arrays import Data, real_array
from mlcompat.stats.dimensions import ONE_DIMENSION, working_axes


class ExtremeOptions(TypedDict, total=False):
    ComparisonMethod: Annotated[
        str, Option("auto", choice("auto", "real", "abs"), "'abs' compares magnitudes.")
    ]


@matlab_call()
def maxk(
    A: Data,
    k: int,
    dim: int | None = None,
    *pairs: Any,
    nargout: int = 1,
    **options: Unpack[ExtremeOptions],
) -> Any:
    """Find the k largest values. With k = len(A) this is MATLAB's descending sort, but for NaN.

    Parameters
    ----------
    A : array_like
        NaN comes last.
    k : int
    dim : int, optional
        From 1; by default the first dimension whose length is not 1.
    nargout : 1 or 2

    Returns
    -------
    values : ndarray
    indices : ndarray
        From 1.

    Examples
    --------
    >>> ml.maxk([0, 1, 0], 3, nargout=2)[1]
    array([2, 1, 3])
    """
    return outputs(nargout, *_first(A, k, dim, -1, options["ComparisonMethod"]))


@matlab_call()
def mink(
    A: Data,
    k: int,
    dim: int | None = None,
    *pairs: Any,
    nargout: int = 1,
    **options: Unpack[ExtremeOptions],
) -> Any:
    """Find the k smallest values.

    Parameters
    ----------
    A, k, dim, nargout
        As for `maxk`.

    Returns
    -------
    values, indices : ndarray

    Examples
    --------
    >>> ml.mink([3, 1, 2], 2)
    array([1., 2.])
    """
    return outputs(nargout, *_first(A, k, dim, 1, options["ComparisonMethod"]))


def _first(A: Data, k: int, dim: int | None, sign: int, method: str) -> tuple[Any, Any]:
    k = integer(0).check("k", k)
    dim = None if dim is None else ONE_DIMENSION.check("dim", dim)
    values, (axis,) = working_axes(real_array(A, "A"), dim)
    keys = sign * (np.abs(values) if method == "abs" else values)
    if values.size == values.shape[axis]:
        values, keys = values.ravel(), keys.ravel()
        # Only values that can be among the first k need sorting.
        limit = np.partition(keys, k)[k] if k < len(keys) else np.nan
        hopeful = np.flatnonzero(~(keys > limit))
        order = hopeful[np.argsort(keys[hopeful], kind="stable")[:k]]
        return values[order], order + 1
    order = np.argsort(keys, axis, kind="stable").take(range(min(k, values.shape[axis])), axis)
    chosen = np.take_along_axis(values, order, axis)
    is_vector = chosen.size == max(chosen.shape)
    return (chosen.ravel(), order.ravel() + 1) if is_vector else (chosen, order + 1)
