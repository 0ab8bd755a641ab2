"""Import time, and the first and second run of each example in a new process."""

import os
import subprocess
import sys
import tempfile

from tests.benchmarks.timing import Row, best_time
from tests.helpers import ROOT


def seconds(folder, *arguments, budget=0):
    """Time Python with its bytecode cached, as it is for an installed package."""
    settings = {"NUMBA_CACHE_DIR": folder, "PYTHONPYCACHEPREFIX": f"{folder}/../bytecode"}
    environment = os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}
    options = {"cwd": folder, "env": environment, "check": True, "capture_output": True}
    return best_time(lambda: subprocess.run([sys.executable, *arguments], **options), budget, False)


def rows():
    with tempfile.TemporaryDirectory() as top:
        folder = tempfile.mkdtemp(dir=top)
        seconds(folder, "-m", "mlcompat", "demo")
        times = [
            seconds(folder, "-c", f"import {name}", budget=4) for name in ("mlcompat", "numba")
        ]
        yield Row("`import mlcompat`", times[0], "`import numba`", times[1], 1 / 1.5)
        everything = seconds(folder, "-c", "from mlcompat import *", budget=4)
        yield Row("`from mlcompat import *`", everything, "`import numba`", times[1], None)
        for script in sorted((ROOT / "examples").glob("*.py")):
            folder = tempfile.mkdtemp(dir=top)
            for run in ("first ever run", "later runs"):
                yield Row(f"`{script.name}`, {run}", seconds(folder, script))
