import numpy as np
import pytest
from scipy.special import expit

from mlcompat.engines.network.network import Network, NetworkObjective
from tests.helpers import central_differences

FUNCTIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "sigmoid": expit,
    "none": lambda z: z,
}


def naive_outputs(network, activations, parameters, X):
    for (weights, biases), name in zip(
        network.split(parameters), [*activations, "none"], strict=True
    ):
        X = FUNCTIONS[name](X @ weights.T + biases)
    return X


@pytest.mark.parametrize("quantiles", [[], [0.3], [0.1, 0.2, 0.5, 0.8, 0.9]])
@pytest.mark.parametrize(
    ("rows", "sizes", "activations"),
    [
        (1, [1], []),
        (33, [3, 5], ["relu"]),
        (257, [1, 4], ["tanh"]),
        (40, [4, 1], ["sigmoid"]),
        (300, [2, 6, 3, 7, 2], ["tanh", "relu", "none", "sigmoid"]),
        (9001, [7, 9, 5], ["sigmoid", "tanh"]),
    ],
)
def test_value_and_gradient(rows, sizes, activations, quantiles):
    source = np.random.default_rng(rows)
    network = Network([*sizes, len(quantiles) or 1], activations)
    X, y, weights = (
        source.normal(size=(rows, sizes[0])),
        source.normal(size=rows),
        source.random(rows),
    )
    point, penalties = source.normal(size=network.size), source.random(network.size)

    def naive(parameters):
        errors = y[:, None] - naive_outputs(network, activations, parameters, X)
        losses = errors * (quantiles - 1.0 * (errors < 0)) if quantiles else errors**2
        return np.average(losses.mean(axis=1), weights=weights) + penalties @ parameters**2 / 2

    gradient = np.empty(network.size)
    value = NetworkObjective(network, quantiles, (X, y, weights), penalties)(point, gradient)
    assert value == pytest.approx(naive(point), rel=1e-13)
    np.testing.assert_allclose(gradient, central_differences(naive, point, 1e-7), atol=2e-6)
    expected = naive_outputs(network, activations, point, X)
    np.testing.assert_allclose(network.outputs(point, X), expected, atol=1e-13)


@pytest.mark.parametrize("is_penalised", [False, True])
@pytest.mark.parametrize(
    ("rows", "sizes", "activations"),
    [(1, [1024, 1], []), (37, [2100, 10, 2], ["relu"]), (700, [1055, 5, 70, 2], ["tanh", "relu"])],
)
def test_wide_inputs_agree_with_narrow_ones_on_any_threads(
    rows, sizes, activations, is_penalised, threads, monkeypatch
):
    source, network = np.random.default_rng(rows), Network(sizes, activations)
    data = source.normal(size=(rows, sizes[0])), source.normal(size=rows), source.random(rows)
    point, penalties = source.normal(size=network.size) / 30, source.random(network.size)

    def evaluate(thread_count):
        threads(thread_count)
        quantiles, gradient = [0.2, 0.7][: sizes[-1]], np.empty(network.size)
        objective = NetworkObjective(network, quantiles, data, penalties if is_penalised else [])
        return np.append(objective(point, gradient), gradient)

    wide = evaluate(1)
    assert np.array_equal(wide, evaluate(3))
    monkeypatch.setattr("mlcompat.engines.network.network._FEWEST_WIDE_INPUTS", np.inf)
    np.testing.assert_allclose(wide, evaluate(1), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_activations_at_the_extremes(name):
    x = np.array([-1e100, -700, -20, -1e-200, 0, 1e-9, 20, 1e100, np.nan])[:, None]
    outputs = Network([1, 1, 1], [name]).outputs(np.array([1.0, 0, 1, 0]), x)
    np.testing.assert_allclose(outputs, FUNCTIONS[name](x), rtol=1e-15)
