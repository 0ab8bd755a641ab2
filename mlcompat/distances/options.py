"""MATLAB's distances by name, with their parameters."""

import functools
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.options import Option
from mlcompat.core.rules import COUNT, FUNCTION, POSITIVE, Rule, array, choice, number
from mlcompat.data.arrays import real_array, require_length
from mlcompat.engines.neighbours import metrics
from mlcompat.engines.neighbours.metrics import Metric
from mlcompat.stats.moments import mean_and_deviation

DistanceValue: TypeAlias = str | Callable[[np.ndarray, np.ndarray], ArrayLike]

_PLAIN = {
    "euclidean": metrics.EUCLIDEAN,
    "cityblock": metrics.CITY_BLOCK,
    "chebychev": metrics.CHEBYSHEV,
    "cosine": metrics.COSINE,
    "correlation": metrics.CORRELATION,
    "spearman": metrics.SPEARMAN,
    "hamming": metrics.HAMMING,
    "jaccard": metrics.JACCARD,
}
NAMES = (*_PLAIN, "minkowski", "seuclidean", "mahalanobis", "fasteuclidean", "fastseuclidean")
TREE_DISTANCES = ("euclidean", "cityblock", "chebychev", "minkowski")
DISTANCE = choice(*NAMES) | FUNCTION
EXPONENT = number("a number > 0", lambda exponent: exponent > 0)
_COV = array("a positive definite matrix")
_SCALE = array("a number >= 0 per column", lambda scale: scale >= 0)
PARAMETER_RULES: dict[str, Rule] = {"Exponent": EXPONENT, "Cov": _COV, "Scale": _SCALE}
_DISTANCE_OF = {"Exponent": "minkowski", "Cov": "mahalanobis", "Scale": "seuclidean"}
_METHOD = choice("kdtree", "exhaustive")


class CacheSizeOption(TypedDict, total=False):
    CacheSize: Annotated[
        float | str,
        Option(1000.0, POSITIVE | choice("maximal"), "This has no effect, as no cache is needed."),
    ]


class SearchOptions(CacheSizeOption, total=False):
    Cov: Annotated[
        ArrayLike | None,
        Option(None, _COV, "The covariance for 'mahalanobis' is that of X by default."),
    ]
    Scale: Annotated[
        ArrayLike | None,
        Option(None, _SCALE, "'seuclidean' divides by these; by default, by X's deviations."),
    ]
    NSMethod: Annotated[
        str | None,
        Option(None, _METHOD, "Both methods find the same rows, so the faster one is used."),
    ]
    BucketSize: Annotated[int, Option(50, COUNT, "This has no effect on results or speed.")]


def plain_name(distance: DistanceValue) -> str:
    """Name a distance without its "fast", which is exact here; a function has no name."""
    return distance.removeprefix("fast") if isinstance(distance, str) else ""


def parameter_name(distance: DistanceValue) -> str | None:
    """Name the option that holds a distance's parameter, if it has one."""
    name = plain_name(distance)
    return next((option for option, owner in _DISTANCE_OF.items() if owner == name), None)


def check_search(
    distance: DistanceValue, given: Mapping[str, Any], exponent_name: str = "Exponent"
) -> None:
    """Refuse a parameter or an NSMethod that does not go with the distance."""
    for option, owner in _DISTANCE_OF.items():
        name = exponent_name if option == "Exponent" else option
        if given.get(name) is not None and plain_name(distance) != owner:
            raise OptionError(f"{name} goes only with Distance={owner!r}; got {distance!r}.")
    if given.get("NSMethod") == "kdtree" and distance not in TREE_DISTANCES:
        raise OptionError(
            f"NSMethod 'kdtree' takes only the Distance {', '.join(TREE_DISTANCES)}; got "
            f"{distance!r}. Use NSMethod='exhaustive'."
        )


def resolved_parameter(distance: DistanceValue, given: Any, X: np.ndarray) -> Any:
    """Give a distance's parameter: the given one, checked against X, or else X's default."""
    option, columns = parameter_name(distance), X.shape[1]
    if option == "Exponent":
        return 2.0 if given is None else given
    if option == "Scale":
        scale = mean_and_deviation(X, np.ones(len(X)))[1] if given is None else np.ravel(given)
        require_length(scale, columns, "Scale", per="column of X")
        return scale
    if option == "Cov":
        return _covariance(X) if given is None else _checked_covariance(given, columns)
    return np.empty(0)


def metric_of(distance: DistanceValue, parameter: Any, X: np.ndarray) -> Metric:
    """Take a `resolved_parameter`."""
    if callable(distance):
        return metrics.EUCLIDEAN._replace(function=functools.partial(_called, distance))
    name = plain_name(distance)
    if name == "minkowski":
        return metrics.minkowski(parameter, X.shape[1])
    if name == "seuclidean":
        return metrics.scaled_euclidean(parameter)
    if name == "mahalanobis":
        return metrics.mahalanobis(_cholesky(parameter), mean_and_deviation(X, np.ones(len(X)))[0])
    return _PLAIN[name]


def _covariance(X: np.ndarray) -> np.ndarray:
    complete = X[~np.isnan(X).any(axis=1)]
    if len(complete) <= X.shape[1]:
        raise DataError(
            f"The covariance for 'mahalanobis' is singular, as X has {X.shape[1]} columns and only "
            f"{len(complete)} complete rows. Give Cov, or use another distance."
        )
    require_memory(24 * X.shape[1] ** 2, "The covariance of X")
    return np.atleast_2d(np.cov(complete - complete[0], rowvar=False))


def _checked_covariance(given: np.ndarray, columns: int) -> np.ndarray:
    matrix = np.atleast_2d(given)
    if matrix.shape != (columns, columns):
        raise OptionError(f"Cov must be {columns}-by-{columns}; got shape {np.shape(given)}.")
    deviations = np.sqrt(np.abs(matrix.diagonal()))
    if (np.abs(matrix - matrix.T) > 1e-8 * np.outer(deviations, deviations)).any():
        raise OptionError("Cov must be symmetric.")
    return matrix


def _cholesky(covariance: np.ndarray) -> np.ndarray:
    try:
        factor = np.linalg.cholesky(covariance)
        # Rounding can leave a column that depends on others a trace of variance of its own.
        if (factor.diagonal() ** 2 > 1e-14 * covariance.diagonal()).all():
            return factor
    except np.linalg.LinAlgError:
        pass
    raise DataError(
        "Cov, the covariance for 'mahalanobis', is singular or not positive definite. Remove "
        "columns that are constant or depend on others, or use another distance."
    )


def _called(function: Callable[..., ArrayLike], row: np.ndarray, rows: np.ndarray) -> np.ndarray:
    try:
        result = function(row, rows)
    except TypeError as error:
        raise OptionError(f"Distance is called as f(x, Z); it failed: {error}") from error
    distances = real_array(result, "The result of Distance").ravel()
    require_length(distances, len(rows), "The result of Distance", per="row of Z in f(x, Z)")
    return distances
