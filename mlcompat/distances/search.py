"""knnsearch and pdist2."""

from typing import Annotated, Any, Unpack

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.options import Option, at_most_one, matlab_call, outputs
from mlcompat.core.rules import COUNT, FLAG, FUNCTION, choice, is_empty
from mlcompat.data import tables
from mlcompat.data.arrays import Data, as_array, is_table, real_array, require_moderate
from mlcompat.distances.options import (
    DISTANCE,
    EXPONENT,
    NAMES,
    PARAMETER_RULES,
    CacheSizeOption,
    DistanceValue,
    SearchOptions,
    check_search,
    metric_of,
    parameter_name,
    plain_name,
    resolved_parameter,
)
from mlcompat.engines.neighbours.kernels import NONE
from mlcompat.engines.neighbours.metrics import SQUARED_EUCLIDEAN, Metric
from mlcompat.engines.neighbours.search import Neighbours, Searcher, pairwise

_PAIRWISE_DISTANCE = choice(*NAMES, "squaredeuclidean", "fastsquaredeuclidean") | FUNCTION


class KnnsearchOptions(SearchOptions, total=False):
    K: Annotated[int, Option(1, COUNT, "Find this many neighbours, or all rows if X has fewer.")]
    Distance: Annotated[
        DistanceValue,
        Option("euclidean", DISTANCE, "A function f(x, Z) gives a distance per row of Z."),
    ]
    P: Annotated[float | None, Option(None, EXPONENT, "The 'minkowski' exponent is 2 by default.")]
    IncludeTies: Annotated[
        bool | str, Option(False, FLAG, "Also find every row that is as near as the K-th.")
    ]
    SortIndices: Annotated[bool | str, Option(True, FLAG, "Results are sorted in either case.")]


class Pdist2Options(CacheSizeOption, total=False):
    Smallest: Annotated[
        int | None, Option(None, COUNT, "Keep this many smallest distances to each row of Y.")
    ]
    Largest: Annotated[
        int | None, Option(None, COUNT, "Keep this many largest distances to each row of Y.")
    ]


@matlab_call()
def knnsearch(
    X: Data, Y: Data, *pairs: object, nargout: int = 1, **options: Unpack[KnnsearchOptions]
) -> Any:
    """Find the nearest rows of X to each row of Y.

    Exact ties go to the lower row, and NaN distances come last.

    Parameters
    ----------
    X, Y : matrix
        A flat vector is one point, unless the other argument has one column or is flat too.
    nargout : 1 or 2

    Returns
    -------
    Idx : ndarray
        Rows of X, counted from 1, nearest first: a row per row of Y, or flat if K is 1. With
        IncludeTies it is a list, with a vector per row of Y.
    D : ndarray
        Their distances, in the same shape.

    Examples
    --------
    >>> ml.knnsearch([[0, 0], [3, 4], [6, 8]], [[6, 8]], K=2, nargout=2)
    (array([[3, 2]]), array([[0., 5.]]))
    """
    X, Y = _read_points(X, Y)
    distance, k = options["Distance"], min(options["K"], len(X))
    check_search(distance, options, exponent_name="P")
    given = {"Exponent": options["P"], **options}.get(parameter_name(distance) or "")
    searcher = Searcher(X, _metric(distance, given, X))
    if options["IncludeTies"]:
        return outputs(nargout, *_with_ties(searcher, Y, k))
    require_memory(24 * k * len(Y), f"Finding {k} neighbours for each of {len(Y)} rows")
    rows, distances = _completed(searcher.nearest(Y, k))
    shape = len(Y) if options["K"] == k == 1 else (len(Y), k)
    return outputs(nargout, rows.reshape(shape) + 1, distances.reshape(shape))


@matlab_call()
def pdist2(
    X: Data,
    Y: Data,
    Distance: DistanceValue = "euclidean",
    DistParameter: "Data | None" = None,
    *pairs: object,
    nargout: int = 1,
    **options: Unpack[Pdist2Options],
) -> Any:
    """Measure the distance from each row of X to each row of Y.

    Parameters
    ----------
    X, Y : matrix
        A flat vector is one point, unless the other argument has one column or is flat too. Two
        flat vectors of the same length could be either, so give those as rows or as columns.
    Distance : str or callable
        One of `knnsearch`'s distances, or 'squaredeuclidean'.
    DistParameter : number, vector or matrix, optional
        The exponent of 'minkowski', the scale of 'seuclidean' or the covariance of 'mahalanobis'.
        By default it is 2, or comes from X.
    nargout : 1 or 2

    Returns
    -------
    D : ndarray
        A row per row of X and a column per row of Y; NaN where either row holds NaN. With
        Smallest or Largest it has that many rows, and each column is sorted.
    I : ndarray
        With Smallest or Largest, the rows of X, counted from 1. Ties go to the lower row.

    Examples
    --------
    >>> ml.pdist2([[0, 0], [3, 4]], [[0, 0], [6, 8]], "cityblock")
    array([[ 0., 14.],
           [ 7.,  7.]])
    """
    _refuse_ambiguous(as_array(X, "X").shape, as_array(Y, "Y").shape)
    X, Y = _read_points(X, Y)
    distance = _PAIRWISE_DISTANCE.check("Distance", "euclidean" if is_empty(Distance) else Distance)
    metric = _metric(distance, _checked_parameter(distance, DistParameter), X)
    if (end := at_most_one(options, ("Smallest", "Largest"))) is None:
        if COUNT.check("nargout", nargout) > 1:
            raise OptionError("pdist2 has a second output only with Smallest or Largest.")
        require_memory(8 * len(X) * len(Y), f"A {len(X)}-by-{len(Y)} matrix of distances")
        return pairwise(Y, X, metric).T if callable(distance) else pairwise(X, Y, metric)
    k, searcher = min(options["Smallest"] or options["Largest"] or 0, len(X)), Searcher(X, metric)
    require_memory(24 * k * len(Y), f"Keeping {k} distances for each of {len(Y)} rows")
    rows, distances = _completed(
        (searcher.farthest if end == "Largest" else searcher.nearest)(Y, k)
    )
    return outputs(nargout, distances.T, rows.T + 1)


def _refuse_ambiguous(first: tuple[int, ...], second: tuple[int, ...]) -> None:
    if first == second and len(first) == 1 and first[0] > 1:
        raise DataError(
            f"X and Y are both flat, so each could be one point or {first[0]} points. Pass rows, "
            "as in pdist2([x], [y]), or columns, as in pdist2(x[:, None], y[:, None])."
        )


def _checked_parameter(distance: DistanceValue, value: Any) -> Any:
    if is_empty(value):
        return None
    if (name := parameter_name(distance)) is None:
        raise OptionError(f"The Distance {distance!r} takes no DistParameter.")
    return PARAMETER_RULES[name].check("DistParameter", value)


def _metric(distance: DistanceValue, given: Any, X: np.ndarray) -> Metric:
    if plain_name(distance) == "squaredeuclidean":
        return SQUARED_EUCLIDEAN
    return metric_of(distance, resolved_parameter(distance, given, X), X)


def _read_points(X: Data, Y: Data) -> tuple[np.ndarray, np.ndarray]:
    """Read two sets of points. A flat vector is one point if the other set has several columns."""
    if is_table(X):
        Y = tables.as_row(Y, tables.column_names(X))
    if is_table(X) and is_table(Y) and set(tables.column_names(X)) == set(tables.column_names(Y)):
        Y = tables.select(Y, tables.column_names(X))
    both = _numbers(X, "X"), _numbers(Y, "Y")
    are_wide = any(each.ndim == 2 and each.shape[1] != 1 for each in both)
    X, Y = (
        each if each.ndim == 2 else each.reshape((1, -1) if are_wide else (-1, 1)) for each in both
    )
    if X.shape[1] != Y.shape[1] or not X.shape[1]:
        raise DataError(
            f"X and Y must have the same columns, at least one; got shapes {X.shape} and {Y.shape}."
        )
    return X, Y


def _numbers(points: Data, name: str) -> np.ndarray:
    values = tables.numeric_matrix(points) if is_table(points) else real_array(points, name)
    if values.ndim > 2:
        raise DataError(f"{name} must be a matrix; got shape {values.shape}.")
    require_moderate(np.atleast_1d(values), name)
    return values


def _completed(found: Neighbours) -> Neighbours:
    """Fill up short lists with the rows whose distance is NaN, in their order."""
    for query in np.flatnonzero((found.rows[:, -1:] == NONE).any(axis=1)):
        rows = found.rows[query]
        is_empty_rank = rows == NONE
        rows[is_empty_rank] = np.setdiff1d(np.arange(len(rows)), rows)[: is_empty_rank.sum()]
    return found


def _with_ties(searcher: Searcher, Y: np.ndarray, k: int) -> tuple[list[Any], list[Any]]:
    rows: list[Any] = [None] * len(Y)
    distances = rows.copy()
    for queries, found in searcher.batches(Y, k, ties=True):
        counts = np.maximum((found.rows != NONE).sum(axis=1), k)
        _completed(Neighbours(found.rows[:, :k], found.distances[:, :k]))
        for query, count, own_rows, own_distances in zip(queries, counts, *found, strict=True):
            rows[query], distances[query] = own_rows[:count] + 1, own_distances[:count].copy()
    return rows, distances
