"""Timing of our function beside its peer, warm and in the same run."""

import time
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    """One line of the table. Times are in seconds; the target is a ratio to the peer."""

    workload: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: float | None = 1


def best_time(function, budget=1.0, warm=True):
    """Give the shortest of as many runs as fit in the budget, and at least one."""
    if warm:
        function()
    times = []
    while not times or sum(times) < budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def regression_data(rows, columns):
    """Uniform predictors, of which the first few matter."""
    source = np.random.default_rng(rows + columns)
    X = source.uniform(-1.7, 1.7, (rows, columns))
    a, b, c, d = (X[:, index % columns] for index in range(4))
    return X, np.sin(2 * a) * b + 0.5 * c * d + 0.35 * source.normal(size=rows)


def class_data(rows, columns):
    """Three overlapping Gaussian classes, which differ less with each feature."""
    source = np.random.default_rng(rows + columns)
    y = source.permutation(rows) % 3 + 1
    centres = source.normal(size=(4, columns)) * 0.8 ** np.arange(columns)
    return centres[y] + source.normal(size=(rows, columns)), y
