"""Neighbours under kept features and each candidate feature. ``X`` is features by samples."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.engines.neighbours import pruned_kernels as kernels

Result = TypeVar("Result")


class Block(NamedTuple):
    queries: np.ndarray
    neighbours: np.ndarray  # Candidates by queries by k.
    nearest_distances: np.ndarray  # Candidates by queries.


def search(
    X: np.ndarray,
    kept: int,
    k: int,
    queries: np.ndarray | None,
    groups: np.ndarray | None,
    summarize: Callable[[Block], Result],
) -> list[Result]:
    """Find neighbours under the first ``kept`` features, plus each later one in turn if any.

    Without ``queries``, each sample asks among those outside its group. Each block of queries goes
    to ``summarize``, so that not all need to be held.
    """
    count = X.shape[1]
    key = np.ptp(X[:kept], axis=1).argmax() if kept else 0
    order = X[key].argsort(kind="stable") if kept else np.arange(count)
    sorting = key, X[key, order] if kept else np.zeros(1)
    groups = np.arange(count) if groups is None else np.array(groups, np.int64)
    searched = asking = kernels.lay_out(kernel_input(X), kept, order, groups, *sorting)
    if queries is not None:
        order, outside = queries[key].argsort(), np.full(queries.shape[1], -1)
        asking = kernels.lay_out(kernel_input(queries), kept, order, outside, *sorting)

    def block(span: slice) -> Result:
        found = np.empty((max(len(X) - kept, 1), span.stop - span.start, k), np.int64)
        distances = np.empty(found.shape[:2])
        kernels.nearest(searched, asking, span.start, found, distances)
        return summarize(Block(order[span], found, distances))

    chunks = searched.candidates.shape[1]
    work = count * (kept + 8 * chunks) + 100 * k * k * chunks
    return run_blocks(block, split_into_blocks(len(order), work, kernels.TILE))
