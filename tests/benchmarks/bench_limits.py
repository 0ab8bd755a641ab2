"""Peak memory of large jobs, and the wait after Ctrl-C, each in a process of its own (Linux)."""

import signal
import time

from tests.benchmarks.timing import Row
from tests.helpers import ROOT, output_of, start_python

PRELUDE = """
import time
from tests.benchmarks.timing import class_data, regression_data
def peak(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024
def job(X, y): {call}
job(*{data}(300, {columns}))
X, y = {data}({rows}, {columns})
before, start = peak(), time.perf_counter()
print(flush=True)
"""
SELECTION = "ml.inputSelectSequential(ml.designSet(X, y), None, {!r}, plotOpt=0, Verbose=0)"
NETWORK = "ml.fitrqnet(X, y, LayerSizes=[50, 50], IterationLimit={})"
MEMORY = [
    ("`fsrnca` by SGD", "ml.fsrnca(X, y)", 50000, 32),
    ("`fsrnca`, 3 L-BFGS steps", "ml.fsrnca(X, y, Solver='lbfgs', IterationLimit=3)", 50000, 32),
    ("knnc selection", SELECTION.format("knnc"), 50000, 10),
    *(("`fitrqnet`, 20 iterations", NETWORK.format(20), rows, 20) for rows in (20000, 200000)),
]
INTERRUPTED = [
    ("`fsrnca` by L-BFGS", "ml.fsrnca(X, y, Solver='lbfgs')", 50000, 32),
    ("`ncaLambdaSearch`", "ml.ncaLambdaSearch(X, y, PassLimit=1)", 20000, 8),
    ("`fitrqnet`", NETWORK.format("len(X) // 100"), 200000, 20),
    *((name, SELECTION.format(name), 50000, 10) for name in ("knnc", "svmc")),
    ("gmmc", SELECTION.format("gmmc"), 50000, 2),
]


def started(call, rows, columns, code):
    data = "class_data" if "designSet" in call else "regression_data"
    prelude = PRELUDE.format(call=call, data=data, rows=rows, columns=columns)
    process = start_python(prelude + code, cwd=ROOT)
    process.stdout.readline()
    return process


def rows():
    for title, *job in MEMORY:
        code = "job(X, y); print(time.perf_counter() - start, before, peak())"
        seconds, before, peak = output_of(started(*job, code)).split()
        memory = f"peak {peak} MB, {before} MB before the call"
        yield Row(f"{title}, {job[1]}×{job[2]}: {memory}", float(seconds))
    for title, *job in INTERRUPTED:
        process = started(*job, "try: job(X, y)\nexcept KeyboardInterrupt: print(time.time())")
        time.sleep(2)
        sent = time.time()
        process.send_signal(signal.SIGINT)
        yield Row(f"Ctrl-C in {title}, {job[1]}×{job[2]}", float(output_of(process)) - sent)
