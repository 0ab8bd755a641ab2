"""From training rows to neighbours, and from neighbours to scores."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.structs import Struct
from mlcompat.data.encoding import Encoding
from mlcompat.distances.options import (
    DistanceValue,
    metric_of,
    parameter_name,
    resolved_parameter,
)
from mlcompat.engines.neighbours.kernels import NONE
from mlcompat.engines.neighbours.search import Neighbours, Searcher
from mlcompat.engines.neighbours.sums import class_shares
from mlcompat.learners.knn.options import WeightValue
from mlcompat.models.scaling import Scaling
from mlcompat.partitions.callbacks import same_shape


def distance_of(options: Struct, encoding: Encoding) -> DistanceValue:
    return options.Distance or ("hamming" if encoding.categories else "euclidean")


def scaling_of(
    options: Struct, encoding: Encoding, matrix: np.ndarray, weights: np.ndarray
) -> Scaling:
    """Categories are never standardized, and a constant column is only centred."""
    if not options.Standardize or encoding.categories:
        return Scaling()
    return Scaling.of(matrix, weights)


class Neighbourhood:
    """Training rows, ready to be searched under a model's options."""

    def __init__(
        self,
        options: Struct,
        encoding: Encoding,
        matrix: np.ndarray,
        scaling: Scaling,
        folds: np.ndarray | None = None,
    ) -> None:
        self._options, self._encoding, self._scaling = options, encoding, scaling
        distance, points = distance_of(options, encoding), self._points(matrix)
        given = options.get(parameter_name(distance) or "")
        self.parameter: Any = resolved_parameter(distance, given, points)
        self._searcher = Searcher(points, metric_of(distance, self.parameter, points), folds)

    def batches(
        self, matrix: np.ndarray, folds: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, Neighbours]]:
        """Yield the numbers of some encoded rows, with their neighbours outside their folds."""
        k, ties = self._options.NumNeighbors, self._options.IncludeTies
        return self._searcher.batches(self._points(matrix), k, ties, folds)

    def _points(self, matrix: np.ndarray) -> np.ndarray:
        """Give a category its own number, or else its place from 1. An unseen one comes last."""
        if not self._encoding.categories:
            return self._scaling.apply(matrix)
        points = matrix.copy()
        for column, levels, _ in self._encoding.categories:
            values = levels if levels.dtype.kind in "biuf" else np.arange(1, len(levels) + 1)
            values = np.append(values, values.max(initial=0) + 1.0)
            is_known = ~np.isnan(matrix[:, column])
            points[is_known, column] = values[matrix[is_known, column].astype(int)]
        return points


def vote(
    found: Neighbours, codes: np.ndarray, weights: np.ndarray, rule: WeightValue, class_count: int
) -> np.ndarray:
    """Give each class's share of the votes, from the neighbours' class codes and weights."""
    if rule != "equal":
        weights = weights * _closeness(found.distances, found.rows != NONE, rule)
    return class_shares(found.rows, codes, weights, class_count)


def _closeness(distances: np.ndarray, is_neighbour: np.ndarray, rule: WeightValue) -> np.ndarray:
    """Weigh by distance. Where some weights are infinite, only those neighbours vote."""
    with np.errstate(divide="ignore", over="ignore"):
        if callable(rule):
            weights = same_shape(rule(distances.copy()), distances, "DistanceWeight")
        else:
            weights = 1 / (distances if rule == "inverse" else distances * distances)
    weights[~is_neighbour] = 0
    if not (weights >= 0).all():
        raise OptionError("DistanceWeight must give weights that are >= 0 and not NaN.")
    is_infinite = np.isinf(weights)
    return np.where(is_infinite.any(axis=1, keepdims=True), is_infinite, weights)
