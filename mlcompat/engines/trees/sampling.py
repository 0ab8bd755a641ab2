"""The rows that one learner of an ensemble is trained on."""

import math

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input
from mlcompat.stats.stream import current_stream

_EQUAL_WITHIN = 1e-12  # Weights that were scaled class by class differ in their last bits.


def sample_size(rows: int, fraction: float) -> int:
    return math.ceil(fraction * rows)


def draw_bag(weights: np.ndarray, count: int, replace: bool) -> np.ndarray:
    """Do as `draw_rows`, but leave the rows in their own order if each is taken once.

    The order settles tied splits, and MATLAB's figures for such samples are those of row order.
    """
    rows = draw_rows(weights, count, replace)
    return rows if replace or len(rows) < len(weights) else np.arange(len(rows))


def draw_rows(weights: np.ndarray, count: int, replace: bool) -> np.ndarray:
    """Draw rows with chances in proportion to their weights, and give them in the order drawn.

    Without replacement, the draw ends early once no row with a weight is left.
    """
    stream = current_stream()
    if not replace:
        count = min(count, int(np.count_nonzero(weights)))
    if weights.min() >= weights.max() * (1 - _EQUAL_WITHIN):
        if replace:
            return (stream.uniforms(count) * len(weights)).astype(np.int64)
        return stream.partial_permutation(len(weights), count)
    uniforms = kernel_input(stream.uniforms(count))
    if replace:
        edges = np.cumsum(weights)
        return np.searchsorted(edges / edges[-1], uniforms, side="right")
    return _successive_draws(kernel_input(weights), uniforms)


@kernel
def _successive_draws(weights: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Draw without replacement from a binary tree of sums (Wong and Easton, 1980)."""
    leaves = 1
    while leaves < len(weights):
        leaves *= 2
    sums = np.zeros(2 * leaves)
    for row in range(len(weights)):
        sums[leaves + row] = weights[row]
    for node in range(leaves - 1, 0, -1):
        sums[node] = sums[2 * node] + sums[2 * node + 1]
    rows = np.empty(len(uniforms), np.int64)
    for draw in range(len(uniforms)):
        node, target = 1, uniforms[draw] * sums[1]
        while node < leaves:
            node *= 2
            if target >= sums[node] and sums[node + 1] > 0:
                target -= sums[node]
                node += 1
        rows[draw], sums[node] = node - leaves, 0
        while node > 1:
            node //= 2
            sums[node] = sums[2 * node] + sums[2 * node + 1]
    return rows
