"""The k-nearest-neighbour classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.memory import require_memory
from mlcompat.engines.mixture.kmeans import cluster_centres
from mlcompat.engines.neighbours import pruned
from mlcompat.engines.neighbours.pruned_kernels import running_votes
from mlcompat.toolbox.classifiers.base import Classifier, Samples

_FEWEST_SAMPLES_TO_SORT_BY_EACH = 1500


class Neighbours(NamedTuple):
    indices: np.ndarray  # Queries by k.
    nearest_distances: np.ndarray  # These are squared.


def _require_enough(count: int, k: int, groups: np.ndarray | None, are_left_out: bool) -> None:
    if are_left_out:
        count -= 1 if groups is None else np.bincount(groups).max()
    if k > count:
        raise OptionError(f"k must be from 1 to the {count} available samples; got {k}.")


def nearest(
    X: np.ndarray, k: int, queries: np.ndarray | None = None, groups: np.ndarray | None = None
) -> Neighbours:
    """Find each query's k nearest samples. Without queries, each sample asks outside its group."""
    count = (X if queries is None else queries).shape[1]
    _require_enough(X.shape[1], k, groups, are_left_out=queries is None)
    require_memory(24 * count * k, f"A list of {k} neighbours for each sample")
    found = Neighbours(np.empty((count, k), np.int64), np.empty(count))

    def keep(block: pruned.Block) -> None:
        found.indices[block.queries] = block.neighbours[0]
        found.nearest_distances[block.queries] = block.nearest_distances[0]

    pruned.search(X, len(X), k, queries, groups, keep)
    return found


def votes(samples: Samples, neighbours: np.ndarray) -> np.ndarray:
    """Give the winning class among the first 1, 2, ... neighbours, along the last axis."""
    codes = samples.codes.astype(np.int64, copy=False)[neighbours]
    running_votes(codes.reshape(-1, codes.shape[-1]), np.empty(len(samples.labels), np.int64))
    return codes


@dataclass(frozen=True)
class NearestNeighbours(Classifier):
    """The model is the samples themselves or, with ``centres``, each class's k-means centres."""

    name = "knnc"
    k: int = 1
    centres: int | None = None

    def fit(self, samples: Samples) -> Samples:
        if self.centres is None:
            return samples
        parts = [
            cluster_centres(samples.X[:, members], min(self.centres, len(members))).T
            for members in samples.by_class()
        ]
        codes = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        return Samples(np.hstack(parts), codes, samples.labels, samples.names)

    def predict(self, model: Samples, X: np.ndarray) -> np.ndarray:
        return votes(model, nearest(model.X, self.k, X).indices)[:, -1]

    def scores(self, model: Samples, X: np.ndarray) -> np.ndarray:
        distances = [
            nearest(model.X[:, members], 1, X).nearest_distances for members in model.by_class()
        ]
        return 1 / (1 + np.array(distances))

    def leave_one_out(self, samples: Samples) -> np.ndarray:
        if self.centres is not None:
            return super().leave_one_out(samples)
        return votes(samples, nearest(samples.X, self.k, groups=samples.groups).indices)[:, -1]

    def hits(self, samples: Samples, kept: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        sorts_by_each = not len(kept) and len(samples.codes) >= _FEWEST_SAMPLES_TO_SORT_BY_EACH
        if self.centres is not None or sorts_by_each:
            return super().hits(samples, kept, candidates)

        def count(block: pruned.Block) -> np.ndarray:
            predicted = votes(samples, block.neighbours)[..., -1]
            return (predicted == samples.codes[block.queries]).sum(axis=1)

        _require_enough(len(samples.codes), self.k, samples.groups, are_left_out=True)
        X = samples.X[[*kept, *candidates]]
        return np.sum(pruned.search(X, len(kept), self.k, None, samples.groups, count), axis=0)

    def gains_from_threads(self, samples: Samples) -> bool:
        return self.centres is None and len(samples.codes) >= 300
