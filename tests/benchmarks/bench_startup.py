"""Import time, and the first and second run of each example in a new process."""

import os
import subprocess
import sys
import tempfile

from tests.benchmarks.timing import Row, best_time
from tests.helpers import ROOT


def python(*arguments, **settings):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **settings)


def rows():
    times = [best_time(lambda n=n: python("-c", f"import {n}"), 3) for n in ("mlcompat", "numba")]
    yield Row("`import mlcompat`", times[0], "`import numba`", times[1], 1 / 1.5)
    for script in sorted((ROOT / "examples").glob("*.py")):
        with tempfile.TemporaryDirectory() as folder:
            settings = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": folder}}
            for run in ("first ever run", "later runs"):
                seconds = best_time(lambda s=script, k=settings: python(s, **k), 0, warm=False)
                yield Row(f"`{script.name}`, {run}", seconds)
