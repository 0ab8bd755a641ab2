"""k-means (Lloyd, 1982) from a farthest-first start. ``X`` is features by samples."""

import math

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input, subroutine
from mlcompat.core.pool import run_blocks, split_into_blocks

_MOST_STEPS = 200
_EPSILON = 2.0**-52


def cluster_centres(X: np.ndarray, count: int) -> np.ndarray:
    """Run k-means from the two samples farthest apart, then each farthest from the centres."""
    X = kernel_input(X)
    pairs = run_blocks(
        lambda span: _farthest_pair(X, span.start, span.stop),
        split_into_blocks(X.shape[1], 4 * X.size),
    )
    _, first, second = max(pairs, key=lambda pair: pair[0])
    chosen = [first, second][:count]
    nearest, owners = np.empty((2, X.shape[1]))
    while len(chosen) < count:
        _assign(X, X.T[chosen].copy(), nearest, owners)
        chosen.append(nearest.argmax())
    centres = X.T[chosen].copy()
    _lloyd(X, centres, _MOST_STEPS)
    return centres


@subroutine
def _distances_from(X: np.ndarray, centre: np.ndarray, start: int, out: np.ndarray) -> None:
    for k in range(np.uint64(start), np.uint64(len(out))):
        out[k] = 0
    for a in range(len(X)):
        own = centre[a]
        for k in range(np.uint64(start), np.uint64(len(out))):
            out[k] += (X[a, k] - own) * (X[a, k] - own)


@kernel
def _farthest_pair(X: np.ndarray, start: int, stop: int) -> tuple[float, int, int]:
    """Find the first longest distance from a sample in ``start:stop`` to a later one."""
    scratch = np.empty((2, max(X.shape)))
    centre, distances = scratch[0, : len(X)], scratch[1, : X.shape[1]]
    longest, first, second = -1.0, 0, 0
    for sample in range(start, stop):
        for a in range(len(X)):
            centre[a] = X[a, sample]
        _distances_from(X, centre, sample, distances)
        for other in range(sample, X.shape[1]):
            if distances[other] > longest:
                longest, first, second = distances[other], sample, other
    return longest, first, second


@kernel
def _assign(X: np.ndarray, centres: np.ndarray, nearest: np.ndarray, owners: np.ndarray) -> None:
    """Fill in each sample's squared distance to its nearest centre, and that centre."""
    distances = np.empty(X.shape[1])
    for centre in range(len(centres)):
        _distances_from(X, centres[centre], np.int64(0), distances)
        for k in range(len(distances)):
            if centre == 0 or distances[k] < nearest[k]:
                nearest[k], owners[k] = distances[k], centre


@kernel
def _lloyd(X: np.ndarray, centres: np.ndarray, steps: int) -> None:
    """Move each centre to the mean of its samples until the distortion stands still."""
    scratch, sums = np.empty((2, X.shape[1])), np.empty((len(centres), len(X) + 1))
    nearest, owners, before = scratch[0], scratch[1], math.inf
    for _ in range(steps):
        _assign(X, centres, nearest, owners)
        for centre in range(len(centres)):
            for a in range(len(X) + 1):
                sums[centre, a] = 0
        distortion = 0.0
        for k in range(len(owners)):
            distortion += nearest[k]
            sums[int(owners[k]), -1] += 1
            for a in range(len(X)):
                sums[int(owners[k]), a] += X[a, k]
        for centre in range(len(centres)):
            if sums[centre, -1] == 0:  # A centre without samples stays where it is.
                continue
            for a in range(len(X)):
                centres[centre, a] = sums[centre, a] / sums[centre, -1]
        if abs(before - distortion) < _EPSILON:
            break
        before = distortion
