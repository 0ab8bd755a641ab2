"""Network training per iteration, beside JAX with optax's L-BFGS, all jitted."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import optax

import mlcompat as ml
from mlcompat.engines.network.network import Network, NetworkObjective
from tests.benchmarks.timing import Row, best_time, regression_data

jax.config.update("jax_enable_x64", True)
QUANTILES = np.array([0.05, 0.5, 0.95])


def jax_iteration(X, y, hidden, activation, iterations):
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
            errors = y[:, None] - units @ layers[-1][0] - layers[-1][1]
            return jnp.mean(errors * (QUANTILES - (errors < 0)))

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


def our_iteration(X, y, hidden, activation, iterations):
    def fit():
        ml.rng(0)
        options = {"LayerSizes": hidden, "Activations": activation, "IterationLimit": iterations}
        return ml.fitrqnet(X, y, Quantiles=QUANTILES, **options)

    return best_time(fit) / fit().ConvergenceInfo.Iterations


def wide_rows():
    """With few rows, the peer is the first layer's two products alone."""
    (X, y), units = regression_data(200, 50000), 10
    weights, slopes = np.ones((X.shape[1], units)), np.ones((len(X), units))
    peer = "NumPy's two products", best_time(lambda: (X @ weights, slopes.T @ X))
    network = Network([X.shape[1], units, len(QUANTILES)], ["relu"])
    point, gradient = ml.randn(network.size, 1)[:, 0] / 200, np.empty(network.size)
    objective = NetworkObjective(network, QUANTILES, (X, y, np.ones(len(y))), np.zeros(len(point)))
    ours = best_time(lambda: objective(point, gradient))
    yield Row("`fitrqnet` loss and gradient, 200×50000, [10] relu", ours, *peer)
    ours = our_iteration(X, y, [units], "relu", 50)
    yield Row("`fitrqnet` iteration, 200×50000, [10] relu", ours, *peer)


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
