"""Timing of our function beside its peer, warm and in the same run."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    """One line of the table. Times are in seconds; the target is a ratio to the peer."""

    workload: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: float = 1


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
