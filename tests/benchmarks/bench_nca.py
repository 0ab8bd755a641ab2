"""NCA beside JAX, ncafs and SciPy."""

import os

import jax
import jax.numpy as jnp
import numpy as np
from ncafs import NCAFSR
from scipy.spatial.distance import cdist
from scipy.special import softmax

import mlcompat as ml
from mlcompat.selection.nca.problem import Problem
from mlcompat.solvers.quasi_newton import QuasiNewton, Settings
from tests.benchmarks.timing import Row, best_time, regression_data

jax.config.update("jax_enable_x64", True)


def row_terms(scales, X, y, row):
    gaps = jnp.abs(X - X[row])
    return gaps, jax.nn.softmax(-(gaps @ scales).at[row].set(jnp.inf)), jnp.abs(y - y[row])


def written_out(*arguments):
    gaps, shares, losses = row_terms(*arguments)
    loss = shares @ losses
    return loss, (shares * (loss - losses)) @ gaps


@jax.value_and_grad
def differentiated(*arguments):
    return jnp.dot(*row_terms(*arguments)[1:])


def jax_objective(of_row):
    """Rows go one by one: batches of rows, and features as rows, are slower."""

    @jax.jit
    def objective(w, X, y, penalty):
        losses, slopes = jax.lax.map(lambda row: of_row(w * w, X, y, row), jnp.arange(len(X)))
        return losses.mean() + penalty * w @ w, 2 * w * (slopes.mean(axis=0) + penalty)

    return objective


def fastest_jax(X, y):
    """Give the time and the objective of JAX's faster way to the gradient."""
    arguments = jnp.ones(X.shape[1]), jnp.array(X), jnp.array(y), 0.01
    ways = [jax_objective(written_out), jax_objective(differentiated)]
    times = [best_time(lambda way=way: way(*arguments)[1].block_until_ready(), 2) for way in ways]
    return min(times), ways[np.argmin(times)]


def jax_fit(objective, X, y, penalty):
    X, y = jnp.array(X), jnp.array(y)

    def evaluate(point, gradient):
        value, gradient[:] = objective(point, X, y, penalty)
        return float(value)

    settings = Settings(1000, 15, 1e-6, step_tolerance=1e-6, initial_step="auto", trial_limit=20)
    list(QuasiNewton(np.ones(X.shape[1]), settings).minimize(evaluate))


def objective_time(X, y):
    model = ml.fsrnca(X, y, FitMethod="none", Solver="lbfgs")
    objective = Problem(X, y, model.W, y).objective(model.ModelParameters)
    return best_time(lambda: objective(np.ones(X.shape[1]), np.empty(X.shape[1])), 2)


def seeded(function, *arguments, **options):
    ml.rng(1)
    return function(*arguments, **options)


def beside_ncafs(title, X, y):
    peer = best_time(lambda: NCAFSR(fit_method="full").fit(X, y), 4, warm=False)
    ours = best_time(lambda: ml.fsrnca(X, y), 4)
    return Row(f"`fsrnca` by L-BFGS, {title}", ours, "ncafs", peer, 50)


def rows():
    X, y = regression_data(7168, 32)
    one_pass = fastest_jax(X, y)[0]
    yield Row("Objective and gradient, 7168×32", objective_time(X, y), "JAX", one_pass, 10)
    ours = best_time(lambda: seeded(ml.fsrnca, X, y), 3)
    yield Row("`fsrnca` by SGD, 7168×32", ours, "5 JAX passes", 5 * one_pass, 4)

    model, queries = ml.fsrnca(X, y), X[:1024] + 0.1
    weights = model.FeatureWeights**2
    ours = best_time(lambda: model.predict(queries))
    peer = best_time(lambda: softmax(-cdist(queries * weights, X * weights, "cityblock"), 1) @ y)
    yield Row("`predict`, 1024 rows from 7168×32", ours, "SciPy", peer, 3)

    yield beside_ncafs("1000×32", *regression_data(1000, 32))
    if folder := os.environ.get("MLCOMPAT_TEST_DATA"):
        d = ml.load(f"{folder}/robotarm.npz")
        yield beside_ncafs("1000×32 of robotarm", d.Xtrain[:1000], d.ytrain[:1000])

    X, y = regression_data(200, 100)
    search = seeded(ml.ncaLambdaSearch, X, y)
    objective, folds = fastest_jax(X[:160], y[:160])[1], search.Partition.training("all").T
    cells = [(X[train], y[train], penalty) for penalty in search.Lambda for train in folds]
    ours = best_time(lambda: seeded(ml.ncaLambdaSearch, X, y))
    peer = best_time(lambda: [jax_fit(objective, *cell) for cell in cells], warm=False)
    yield Row("`ncaLambdaSearch`, 20 values × 5 folds, 200×100", ours, "JAX", peer, 10)

    X, y = regression_data(216, 4000)
    objective = fastest_jax(X, y)[1]
    peer = best_time(lambda: jax_fit(objective, X, y, 1 / 216), warm=False)
    yield Row("`fsrnca`, 216×4000", best_time(lambda: ml.fsrnca(X, y), 10), "JAX", peer, 10)

    for ragged, whole in (((1001, 33), (1024, 32)), ((1001, 5), (1024, 5))):
        times = [objective_time(*regression_data(*s)) / (s[0] ** 2 * s[1]) for s in (ragged, whole)]
        title = "Objective per pair and feature, {}×{}".format(*ragged)
        yield Row(title, times[0], "ours at {}×{}".format(*whole), times[1], None)
