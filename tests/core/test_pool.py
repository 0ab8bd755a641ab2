import io
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mlcompat as ml
from mlcompat.core import progress
from mlcompat.core.pool import checkpoint, run_blocks, split_into_blocks
from tests.helpers import output_of, run_python, start_python

SOURCE = np.random.default_rng(0)
X = SOURCE.normal(size=(700, 9))
y = X[:, 0] * X[:, 1] + SOURCE.normal(size=700) / 4


def deterministic_work(_=None):
    weights = ml.fsrnca(X, y, IterationLimit=4).FeatureWeights
    search = ml.inputSelectSequential(ml.designSet(X, y > 0), 3, plotOpt=0, Verbose=0)
    return np.append(weights, search.allRecogRate)


def random_work():
    ml.rng(3)
    folds = ml.fitrqnet(X, y, KFold=3, IterationLimit=30, Quantiles=[0.2, 0.8]).kfoldPredict()
    search = ml.ncaLambdaSearch(X[:90], y[:90], Lambda=[0.001, 0.01], KFold=2, Solver="sgd")
    return np.concatenate([folds.ravel(), search.Loss.ravel(), [ml.rand()]])


def test_bits_do_not_depend_on_the_thread_count(threads):
    def everything():
        wide = ml.fsrnca(np.tile(X[:130], 300), y[:130], IterationLimit=3).FeatureWeights
        ml.rng(0)
        network = ml.fitrnet(np.tile(X, (9, 1)), np.tile(y, 9), LayerSizes=40, IterationLimit=5)
        return np.concatenate([deterministic_work(), random_work(), wide, network.predict(X)])

    results = []
    for count in (1, 2, 5):
        threads(count)
        results.append(everything().tobytes())
    assert len(set(results)) == 1


def test_blocks_cover_the_range_once():
    for count, work in [(0, 1), (1, 1e12), (1001, 1e5), (50000, 1e7)]:
        assert [
            i for span in split_into_blocks(count, work, 20) for i in range(count)[span]
        ] == list(range(count))


def test_a_failure_stops_the_other_threads(threads):
    def block(item):
        while item == 0:
            checkpoint()
            time.sleep(0.001)
        raise KeyError(item)

    threads(2)
    with pytest.raises(KeyError):
        run_blocks(block, range(2))


def test_several_user_threads_at_once():
    with ThreadPoolExecutor(4) as users:
        results = list(users.map(deterministic_work, range(8)))
    assert all(np.array_equal(result, deterministic_work()) for result in results)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_works():
    code = """
import multiprocessing
X = ml.rand(800, 9)
def fit(_): return ml.fsrnca(X, X[:, 0], IterationLimit=3).FeatureWeights.tolist()
before = fit(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(fit, range(2)) == [before] * 2)
"""
    assert run_python(code, NUMBA_NUM_THREADS=2) == "True"


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.parametrize(
    "call",
    [
        "ml.fsrnca(X, y, Solver='lbfgs')",
        "ml.fitrqnet(X, y, KFold=5, LayerSizes=[99, 99], IterationLimit=n)",
        "ml.inputSelectSequential(ml.designSet(X, y > 0.5), 9, 'svmc', None, 0, Verbose=0)",
    ],
)
def test_ctrl_c_ends_a_fit_that_would_take_hours(call):
    code = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    for n in (30, 100000):
        X, y = ml.rand(n, 30), ml.rand(n, 1)
        print("go", flush=True) if n > 30 else None
        {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    process = start_python(code, NUMBA_NUM_THREADS=2)
    assert process.stdout.readline() == "go\n"
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    assert output_of(process) == "interrupted"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_progress_bar_shows_only_on_a_terminal(is_terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    ml.fitrqnet(X, y, KFold=2, IterationLimit=2)
    assert ("Folds" in screen.getvalue()) == is_terminal
    assert "Iterations" not in screen.getvalue()


def test_user_threads_may_be_the_first_to_use_each_name():
    code = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(12) as threads:
    print(all(map(callable, threads.map(lambda name: getattr(ml, name), ml.__all__))))
"""
    assert run_python(code) == "True"
