"""The k-nearest-neighbour classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcompat.classifiers import neighbour_kernels as kernels
from mlcompat.classifiers.base import Classifier, Samples
from mlcompat.classifiers.mixture import cluster_centres
from mlcompat.core.errors import OptionError, require_memory
from mlcompat.core.jit import kernel_input
from mlcompat.core.pool import cut, run_blocks
from mlcompat.core.simd import NARROW, aligned_zeros, padded


def _in_lanes(candidates: np.ndarray) -> np.ndarray:
    """Lay features out as chunks by samples by lanes, repeating the last to fill up."""
    chunks = -(-len(candidates) // NARROW)
    lanes = aligned_zeros(chunks, candidates.shape[1], NARROW)
    for chunk in range(chunks):
        part = candidates[chunk * NARROW : (chunk + 1) * NARROW].T
        lanes[chunk, :, : part.shape[1]], lanes[chunk, :, part.shape[1] :] = part, part[:, -1:]
    return kernel_input(lanes)


def _search(
    X: np.ndarray,
    kept: int,
    k: int,
    queries: np.ndarray | None,
    groups: np.ndarray | None,
    digest: Callable[[slice, np.ndarray, np.ndarray], Any],
) -> list[Any]:
    """Find neighbours under the first ``kept`` features plus each later one in turn.

    Without ``queries``, each sample asks among those outside its group. Each block of queries goes
    to ``digest(span, neighbours, nearest_distances)``, so that not all need to be held.
    """
    count = X.shape[1]
    ours = padded(X[:kept]), _in_lanes(X[kept:])
    if queries is not None:
        theirs = kernel_input(queries[:kept]), _in_lanes(queries[kept:])
        mates, spans = np.empty(0, int), np.zeros((queries.shape[1], 2), int)
    else:
        theirs, groups = ours, np.arange(count) if groups is None else groups
        sizes = np.bincount(groups)
        ends = np.cumsum(sizes)
        mates, spans = (
            np.argsort(groups, kind="stable"),
            np.column_stack([ends - sizes, ends])[groups],
        )
    available = count - (spans[:, 1] - spans[:, 0]).max(initial=0)
    if k > available:
        raise OptionError(f"k must be from 1 to the {available} available samples; got {k}.")
    excluded = kernel_input(mates, np.int64), kernel_input(spans, np.int64)

    def block(span: slice) -> Any:
        found = np.empty((len(X) - kept, span.stop - span.start, k), np.int64)
        distances = np.empty(found.shape[:2])
        kernels.nearest(*ours, *theirs, *excluded, span.start, found, distances)
        return digest(span, found, distances)

    work = count * (kept + 8 * len(ours[1])) + 100 * k * k * len(ours[1])
    return run_blocks(block, cut(len(spans), work, kernels.TILE))


def nearest(
    X: np.ndarray, k: int, queries: np.ndarray | None = None, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Give each query's k nearest samples, and its squared distance to the first."""
    count = (X if queries is None else queries).shape[1]
    require_memory(24 * count * min(k, X.shape[1]), f"A list of {k} neighbours for each sample")
    found, distances = np.empty((count, min(k, X.shape[1])), np.int64), np.empty(count)

    def keep(span: slice, neighbours: np.ndarray, nearest_distances: np.ndarray) -> None:
        found[span], distances[span] = neighbours[0], nearest_distances[0]

    _search(X, len(X) - 1, k, queries, groups, keep)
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
        if self.centres is not None:
            return super().hits(samples, kept, candidates)

        def count(span: slice, neighbours: np.ndarray, _: np.ndarray) -> np.ndarray:
            return (votes(samples, neighbours)[..., -1] == samples.codes[span]).sum(axis=1)

        X = samples.X[[*kept, *candidates]]
        return np.sum(_search(X, len(kept), self.k, None, samples.groups, count), axis=0)

    def gains_from_threads(self, samples: Samples) -> bool:
        return self.centres is None and len(samples.codes) >= 300
