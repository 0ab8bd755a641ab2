"""``maxk`` and ``mink``, in which equal values keep their order."""

import math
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
    """Find the k largest values. With k = len(A) this is a descending sort with NaN last.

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
    lines = values.swapaxes(axis, -1)
    count, k = math.prod(lines.shape[:-1]), min(k, lines.shape[-1])
    keys = np.multiply(np.abs(lines) if method == "abs" else lines, sign, order="C")
    order = _smallest(keys.reshape(count, lines.shape[-1]), k).reshape(*lines.shape[:-1], k)
    order = order.swapaxes(axis, -1)
    chosen = values[order] if values.ndim == 1 else np.take_along_axis(values, order, axis)
    is_vector = count == 1 or chosen.size == max(chosen.shape)
    return (chosen.ravel(), order.ravel() + 1) if is_vector else (chosen, order + 1)


def _smallest(keys: np.ndarray, k: int) -> np.ndarray:
    """Give the positions of each row's k smallest keys; of a long row, sort only those near."""
    if keys.shape[1] < 1000 + 4 * k:
        return keys.argsort(kind="stable")[:, :k]
    rows, columns = np.nonzero(~(keys > np.partition(keys, k)[:, k, None]))
    order = np.lexsort((keys[rows, columns], rows))
    return columns[order[rows.searchsorted(np.arange(len(keys)))[:, None] + np.arange(k)]]
