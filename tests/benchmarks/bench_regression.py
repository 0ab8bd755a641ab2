"""Network training per iteration, beside JAX with optax's L-BFGS, all jitted, and scikit-learn."""

import functools
import itertools
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import optax
from sklearn.neural_network import MLPClassifier

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data, regression_data

jax.config.update("jax_enable_x64", True)
QUANTILES = np.array([0.05, 0.5, 0.95])
FIT_QUANTILES = functools.partial(ml.fitrqnet, Quantiles=QUANTILES)


def pinball(outputs, y):
    errors = y[:, None] - outputs
    return jnp.mean(errors * (QUANTILES - (errors < 0)))


def cross_entropy(outputs, y):
    return optax.softmax_cross_entropy_with_integer_labels(outputs, y - 1).mean() / 3


def jax_iteration(X, y, hidden, activation, iterations, measure=pinball):
    sizes, source = [X.shape[1], *hidden, 3], np.random.default_rng(0)
    start = [
        (source.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)), np.zeros(shape[1]))
        for shape in itertools.pairwise(sizes)
    ]

    @jax.jit
    def train(layers, X, y):
        def loss(layers):
            units = X
            for weights, biases in layers[:-1]:
                units = getattr(jax.nn, activation)(units @ weights + biases)
            return measure(units @ layers[-1][0] + layers[-1][1], y)

        def step(_, carried):
            layers, state = carried
            value, grad = optax.value_and_grad_from_state(loss)(layers, state=state)
            change, state = solver.update(
                grad, state, layers, value=value, grad=grad, value_fn=loss
            )
            return optax.apply_updates(layers, change), state

        solver = optax.lbfgs()
        return jax.lax.fori_loop(0, iterations, step, (layers, solver.init(layers)))[0]

    return best_time(lambda: jax.block_until_ready(train(start, X, y))) / iterations


def sklearn_iteration(X, y, hidden, activation, iterations):
    model = MLPClassifier(
        hidden, activation, solver="lbfgs", alpha=0, tol=0, max_iter=iterations, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # It warns of the iteration limit.
        return best_time(lambda: model.fit(X, y)) / model.n_iter_


def our_iteration(X, y, hidden, activation, iterations, learner=FIT_QUANTILES):
    def fit():
        ml.rng(0)
        options = {"LayerSizes": hidden, "Activations": activation, "IterationLimit": iterations}
        return learner(X, y, **options)

    return best_time(fit) / fit().ConvergenceInfo.Iterations


def wide_rows():
    """With few rows, the peer is the first layer's two products alone."""
    (X, y), units = regression_data(200, 50000), 10
    weights, slopes = np.ones((X.shape[1], units)), np.ones((len(X), units))
    peer = "NumPy's two products", best_time(lambda: (X @ weights, slopes.T @ X))
    ours = our_iteration(X, y, [units], "relu", 50)
    yield Row("`fitrqnet` iteration, 200×50000, [10] relu", ours, *peer)


def classifier_rows():
    for shape, hidden, iterations in ((150, 4), [10], 100), ((20000, 20), [50, 50], 20):
        problem = *class_data(*shape), hidden, "relu", iterations
        title = "`fitcnet` iteration, {}×{}, {} relu".format(*shape, hidden)
        ours = our_iteration(*problem, ml.fitcnet)
        yield Row(title, ours, "JAX", jax_iteration(*problem, cross_entropy), 2)
        yield Row(title, ours, "scikit-learn", sklearn_iteration(*problem), 2)


def rows():
    x = np.linspace(-10, 10, 800)[:, None]
    small = x, 1 + 0.05 * x[:, 0] + np.sinc(x[:, 0] / np.pi) + 0.2 * ml.randn(800, 1)[:, 0]
    for data, hidden, activations, iterations, target in (
        (small, [10], ("relu", "tanh", "sigmoid"), 200, 6),
        (regression_data(20000, 20), [50, 50], ("relu", "tanh", "sigmoid"), 100, 2),
        (regression_data(200000, 20), [50, 50], ("relu",), 20, 2),
    ):
        for activation in activations:
            problem = *data, hidden, activation, iterations
            title = "`fitrqnet` iteration, {}×{}, {} {}".format(*data[0].shape, hidden, activation)
            times = our_iteration(*problem), "JAX", jax_iteration(*problem)
            yield Row(title, *times, target if activation == "relu" else 1)
    yield from wide_rows()
    yield from classifier_rows()
