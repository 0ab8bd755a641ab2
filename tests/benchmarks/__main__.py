"""Print the table of timings: ``python -m tests.benchmarks [suite ...]``.

A suite is a module ``bench_<suite>.py`` whose ``rows()`` yields `Row` objects.
"""

import importlib
import sys
from pathlib import Path

SUITES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{float(format(seconds / scale, '.3g')):g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def line(row):
    if row.peer is None:
        return f"| {row.workload} | {duration(row.ours)} | | | | |"
    ratio = row.peer / row.ours
    shown = f"{ratio:.3g}" if ratio < 100 else f"{ratio:.0f}"
    target = f"{row.target:.3g}x" if row.target else ""
    target += ", **missed**" if ratio < (row.target or 0) else ""
    cells = (row.workload, duration(row.ours), row.peer_name, duration(row.peer), shown + "x")
    return f"| {' | '.join(cells)} | {target} |"


for suite in sys.argv[1:] or SUITES:
    print(f"\n### {suite}\n\n| Workload | mlcompat | Peer | Its time | Ratio | Target |")
    print("|---|---:|---|---:|---:|---|")
    for row in importlib.import_module(f"tests.benchmarks.bench_{suite}").rows():
        print(line(row), flush=True)
