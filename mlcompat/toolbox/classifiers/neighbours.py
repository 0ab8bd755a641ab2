"""The k-nearest-neighbour classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.pool import cut, run_blocks
from mlcompat.engines.neighbours import pruned_kernels as kernels
from mlcompat.toolbox.classifiers.base import Classifier, Samples
from mlcompat.toolbox.classifiers.mixture import cluster_centres

_FEWEST_SAMPLES_TO_SORT_BY_EACH = 1500


def _search(
    X: np.ndarray,
    kept: int,
    k: int,
    queries: np.ndarray | None,
    groups: np.ndarray | None,
    digest: Callable[[np.ndarray, np.ndarray, np.ndarray], Any],
) -> list[Any]:
    """Find neighbours under the first ``kept`` features, plus each later one in turn if any.

    Without ``queries``, each sample asks among those outside its group. Each block of queries goes
    to ``digest(queries, neighbours, nearest_distances)``, so that not all need to be held.
    """
    count = X.shape[1]
    barred = 0 if queries is not None else 1 if groups is None else np.bincount(groups).max()
    if k > count - barred:
        raise OptionError(f"k must be from 1 to the {count - barred} available samples; got {k}.")
    key = np.ptp(X[:kept], axis=1).argmax() if kept else 0
    order = X[key].argsort(kind="stable") if kept else np.arange(count)
    sorting = key, X[key, order] if kept else np.zeros(1)
    groups = np.arange(count) if groups is None else np.array(groups, np.int64)
    ours = theirs = kernels.lay_out(kernel_input(X), kept, order, groups, *sorting)
    if queries is not None:
        order, outside = queries[key].argsort(), np.full(queries.shape[1], -1)
        theirs = kernels.lay_out(kernel_input(queries), kept, order, outside, *sorting)

    def block(span: slice) -> Any:
        found = np.empty((max(len(X) - kept, 1), span.stop - span.start, k), np.int64)
        distances = np.empty(found.shape[:2])
        kernels.nearest(ours, theirs, span.start, found, distances)
        return digest(order[span], found, distances)

    chunks = ours[1].shape[1]
    work = count * (kept + 8 * chunks) + 100 * k * k * chunks
    return run_blocks(block, cut(len(order), work, kernels.TILE))


def nearest(
    X: np.ndarray, k: int, queries: np.ndarray | None = None, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Give each query's k nearest samples, and its squared distance to the first."""
    count = (X if queries is None else queries).shape[1]
    require_memory(24 * count * min(k, X.shape[1]), f"A list of {k} neighbours for each sample")
    found, distances = np.empty((count, min(k, X.shape[1])), np.int64), np.empty(count)

    def keep(asked: np.ndarray, neighbours: np.ndarray, nearest_distances: np.ndarray) -> None:
        found[asked], distances[asked] = neighbours[0], nearest_distances[0]

    _search(X, len(X), k, queries, groups, keep)
    return found, distances


def votes(samples: Samples, neighbours: np.ndarray) -> np.ndarray:
    """Give the winning class among the first 1, 2, ... neighbours, along the last axis."""
    codes = samples.codes.astype(np.int64, copy=False)[neighbours]
    kernels.running_votes(
        codes.reshape(-1, codes.shape[-1]), np.empty(len(samples.labels), np.int64)
    )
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
        return votes(model, nearest(model.X, self.k, X)[0])[:, -1]

    def scores(self, model: Samples, X: np.ndarray) -> np.ndarray:
        distances = [nearest(model.X[:, members], 1, X)[1] for members in model.by_class()]
        return 1 / (1 + np.array(distances))

    def leave_one_out(self, samples: Samples) -> np.ndarray:
        if self.centres is not None:
            return super().leave_one_out(samples)
        return votes(samples, nearest(samples.X, self.k, groups=samples.groups)[0])[:, -1]

    def hits(self, samples: Samples, kept: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        is_lone = not len(kept) and len(samples.codes) >= _FEWEST_SAMPLES_TO_SORT_BY_EACH
        if self.centres is not None or is_lone:
            return super().hits(samples, kept, candidates)

        def count(asked: np.ndarray, neighbours: np.ndarray, _: np.ndarray) -> np.ndarray:
            return (votes(samples, neighbours)[..., -1] == samples.codes[asked]).sum(axis=1)

        X = samples.X[[*kept, *candidates]]
        return np.sum(_search(X, len(kept), self.k, None, samples.groups, count), axis=0)

    def gains_from_threads(self, samples: Samples) -> bool:
        return self.centres is None and len(samples.codes) >= 300
