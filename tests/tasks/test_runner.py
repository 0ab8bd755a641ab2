"""Tasks that run side by side give what the loop gives: results, warnings, errors and stream."""

import functools
import multiprocessing
import os
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlcompat as ml
from mlcompat.core import memory, notices
from mlcompat.core.repairs import repairs_are_on
from mlcompat.tasks.runner import run_tasks
from tests.core.test_pool import random_work
from tests.helpers import run_python

PARALLEL = ml.statset(UseParallel=True)


def draw(count):
    return ml.rand(1, count).tolist() if count else None


def network_error(Xtrain, ytrain, Xtest, ytest):
    return ml.fitrnet(Xtrain, ytrain, IterationLimit=3).loss(Xtest, ytest)


def nested_error(Xtrain, ytrain, Xtest, ytest):
    return ml.fitrqlinear(Xtrain, ytrain, KFold=2).kfoldLoss()


def impure(Xtrain, Xtest):
    return int.from_bytes(os.urandom(6))


def failing_loss(a, b):
    raise ZeroDivisionError("in the loss")


def warn_with(number):
    notices.warn(f"Fold {number} lost {number / 7:.2e} of column 'x{number % 2}'.")


@pytest.fixture(scope="module", params=["threads", "spawn", "dask"])
def executor(request):
    if request.param == "dask":
        import distributed

        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
        with distributed.LocalCluster(n_workers=2, **local) as cluster, cluster.get_client() as c:
            yield c.get_executor()
    elif request.param == "spawn":
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        with ThreadPoolExecutor(3) as pool:
            yield pool


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=8), st.booleans())
def test_right_and_wrong_guesses_both_give_the_loop(counts, has_skips):
    tasks = [functools.partial(draw, drawn) for drawn, _ in counts]
    skips = [functools.partial(draw, guessed) for _, guessed in counts]
    ml.rng(1)
    expected = [task() for task in tasks], ml.rand()
    ml.rng(1)
    assert (run_tasks("", tasks, skips if has_skips else None), ml.rand()) == expected


def test_a_failure_on_a_wrong_guess_does_not_count(threads):
    def needs_the_second_number():
        assert round(ml.rand(), 4) == 0.9058
        return "fine"

    threads(2)
    assert run_tasks("", [ml.rand, needs_the_second_number], [int, int])[1] == "fine"


def test_the_first_error_in_order_is_raised():
    tasks = [int, functools.partial(int, "x"), functools.partial(divmod, 1, 0)]
    with pytest.raises(ValueError, match="invalid literal"):
        run_tasks("", tasks)


def test_parpool_gives_local_results_and_raises_a_tasks_error(executor):
    expected, X = random_work(), ml.rand(30, 2)
    with ml.parpool(executor):
        assert random_work().tobytes() == expected.tobytes()
        with pytest.raises(ZeroDivisionError, match="in the loss"):
            ml.ncaLambdaSearch(X, X[:, 0], Lambda=0.1, LossFunction=failing_loss)


def test_a_function_that_draws_gives_the_serial_result(executor):
    X = ml.rand(30, 2)

    def losses(**options):
        ml.rng(2)
        return ml.crossval(network_error, X, X[:, 0], KFold=4, **options).tolist(), ml.rand()

    assert losses(Options=PARALLEL) == losses()
    with ml.parpool(executor):
        assert losses(Options=PARALLEL) == losses()


def test_like_warnings_reach_the_caller_once(executor):
    with warnings.catch_warnings(record=True, action="always") as caught, ml.parpool(executor):
        run_tasks("", [functools.partial(warn_with, number) for number in range(5)])
    assert [str(each.message)[:6] for each in caught] == ["Fold 0", "Fold 1"]
    assert {each.filename for each in caught} == {__file__}


def test_the_switch_for_repairs_reaches_the_workers(executor):
    with ml.parpool(executor):
        with ml.repairs("off"):
            assert run_tasks("", [repairs_are_on] * 4) == [False] * 4
        assert run_tasks("", [repairs_are_on] * 4) == [True] * 4


def test_a_second_call_gets_fresh_results(executor):
    folds = {"Partition": ml.cvpartition(9, KFold=3), "Options": PARALLEL}
    with ml.parpool(executor):
        first, second = (ml.crossval(impure, np.arange(9), **folds) for _ in range(2))
    assert not set(first) & set(second)


def test_data_goes_to_each_worker_about_once():
    X, sent = ml.rand(4000, 10), []

    class Counting(ProcessPoolExecutor):
        def submit(self, *call):
            sent.append(len(pickle.dumps(call)))
            return super().submit(*call)

    with Counting(2, multiprocessing.get_context("spawn")) as pool, ml.parpool(pool):
        ml.fitrqlinear(X, X[:, 0], KFold=20, IterationLimit=2)
    assert sum(sent) < 6 * X.nbytes


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_worker_may_itself_cross_validate():
    code = """
import multiprocessing, concurrent.futures
from tests.tasks.test_runner import PARALLEL, nested_error
X = ml.rand(40, 2)
def losses():
    ml.rng(1)
    return ml.crossval(nested_error, X, X[:, 0], KFold=3, Options=PARALLEL).tolist()
here = losses()
with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
    with ml.parpool(pool):
        print(losses() == here)
"""
    assert run_python(code) == "True"


def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    (script := tmp_path / "script.py").write_text("""
import multiprocessing, concurrent.futures, mlcompat as ml
x = ml.rand(20, 1)
with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
    with ml.parpool(pool):
        ml.fitrqlinear(x, x, KFold=2)
""")
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert '__name__ == "__main__"' in ended.stderr.strip().splitlines()[-1]


@pytest.mark.parametrize("warm_up", ["", "fit()"])
def test_a_fit_may_outlive_the_main_thread(warm_up):
    code = f"""
import threading
def fit():
    x = ml.rand(40, 1)
    return ml.fitrqlinear(x, x, KFold=4).KFold
def late():
    threading.main_thread().join()
    print(fit())
{warm_up}
threading.Thread(target=late).start()
"""
    assert run_python(code, NUMBA_NUM_THREADS=2) == "4"


def test_a_containers_memory_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "unlimited").write_text("max\n")
    (tmp_path / "limit").write_text("500000000\n")
    paths = [tmp_path / name for name in ("absent", "unlimited", "limit")]
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", paths)
    with pytest.raises(ml.SizeError, match=r"has 0\.5 GB"):
        ml.rand(10**8, 1)


def test_parpool_of_a_number_is_refused_without_a_with_block():
    with pytest.raises(ml.OptionError, match="executor"):
        ml.parpool(4)
