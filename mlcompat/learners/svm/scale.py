"""KernelScale="auto": a typical distance to the nearest row, estimated from a random subsample.

The sample's distances are larger than those among all rows, so a factor shrinks them.
"""

import math

import numpy as np

from mlcompat.engines.neighbours.search import pairwise
from mlcompat.stats.stream import current_stream

_MOST_DRAWN = 100


def automatic_scale(points: np.ndarray, is_positive: np.ndarray | None) -> float:
    """Take the distances between two classes or, without ``is_positive``, between two samples."""
    count, width = points.shape
    if is_positive is None:
        drawn = points[_draw_rows(count)]
        queries, samples = np.split(drawn, 2)
        factor = (len(queries) / 5000) ** (1 / width) * math.exp(7 / width**0.8)
    else:
        sides = np.flatnonzero(~is_positive), np.flatnonzero(is_positive)
        samples, queries = (points[rows[_draw_from_class(len(rows))]] for rows in sides)
        share = len(samples) * len(queries) / max(len(sides[0]) * len(sides[1]), 1)
        factor = share ** (1 / (2 * width))
    if not (len(queries) and len(samples)):
        return 1.0
    scale = float(np.median(pairwise(queries, samples).min(axis=1))) * factor
    return scale if 0 < scale < math.inf else 1.0


def skip_automatic_scale(count: int, positives: int | None) -> None:
    """Advance the stream as `automatic_scale` does."""
    if positives is None:
        _draw_rows(count)
    else:
        _draw_from_class(count - positives)
        _draw_from_class(positives)


def _draw_rows(count: int) -> np.ndarray:
    return current_stream().partial_permutation(count, 2 * min(_MOST_DRAWN, count // 2))


def _draw_from_class(count: int) -> np.ndarray:
    return current_stream().partial_permutation(count, min(_MOST_DRAWN, count))
