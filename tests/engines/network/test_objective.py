import numpy as np
import pytest
from scipy.special import expit, log_softmax

from mlcompat.engines.network.losses import CROSS_ENTROPY, PINBALL, Loss, WeightedRows
from mlcompat.engines.network.network import Network
from mlcompat.engines.network.objective import NetworkObjective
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


def naive_losses(loss, outputs, y):
    if loss.kind == CROSS_ENTROPY:
        return -log_softmax(outputs, axis=1) * (y[:, None] == np.arange(loss.outputs))
    errors = y[:, None] - outputs
    return errors * (loss.quantiles - (errors < 0)) if loss.kind == PINBALL else errors**2


@pytest.mark.parametrize(
    "loss",
    [
        Loss.squared(),
        Loss.pinball([0.3]),
        Loss.pinball([0.1, 0.2, 0.5, 0.8, 0.9]),
        Loss.cross_entropy(2),
        Loss.cross_entropy(7),
    ],
)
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
def test_value_and_gradient(rows, sizes, activations, loss):
    source = np.random.default_rng(rows)
    network = Network([*sizes, loss.outputs], activations)
    X, y, weights = (
        source.normal(size=(rows, sizes[0])),
        source.integers(loss.outputs, size=rows)
        if loss.kind == CROSS_ENTROPY
        else source.normal(size=rows),
        source.random(rows),
    )
    point, penalties = source.normal(size=network.size), source.random(network.size)

    def naive(parameters):
        losses = naive_losses(loss, naive_outputs(network, activations, parameters, X), y)
        return np.average(losses.mean(axis=1), weights=weights) + penalties @ parameters**2 / 2

    gradient = np.empty(network.size)
    value = NetworkObjective(network, loss, WeightedRows(X, y, weights), penalties)(point, gradient)
    assert value == pytest.approx(naive(point), rel=1e-13)
    # Many rows are checked along a few random directions only, to save time.
    directions = np.eye(network.size) if rows < 1000 else source.normal(size=(4, network.size))
    slopes = central_differences(
        lambda steps: naive(point + steps @ directions), np.zeros(len(directions)), 1e-7
    )
    np.testing.assert_allclose(directions @ gradient, slopes, atol=2e-6)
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
    data = WeightedRows(
        source.normal(size=(rows, sizes[0])), source.normal(size=rows), source.random(rows)
    )
    point, penalties = source.normal(size=network.size) / 30, source.random(network.size)

    def evaluate(thread_count):
        threads(thread_count)
        loss, gradient = Loss.pinball([0.2, 0.7][: sizes[-1]]), np.empty(network.size)
        objective = NetworkObjective(network, loss, data, penalties if is_penalised else [])
        return np.append(objective(point, gradient), gradient)

    wide = evaluate(1)
    assert np.array_equal(wide, evaluate(3))
    monkeypatch.setattr("mlcompat.engines.network.objective._FEWEST_WIDE_INPUTS", np.inf)
    np.testing.assert_allclose(wide, evaluate(1), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_activations_at_the_extremes(name):
    x = np.array([-1e100, -700, -20, -1e-200, 0, 1e-9, 20, 1e100, np.nan])[:, None]
    outputs = Network([1, 1, 1], [name]).outputs(np.array([1.0, 0, 1, 0]), x)
    np.testing.assert_allclose(outputs, FUNCTIONS[name](x), rtol=1e-15)


@pytest.mark.parametrize("classes", [2, 3, 6, 23, 200, 3000])
@pytest.mark.parametrize("spread", [0, 1, 1e5])
def test_cross_entropy_of_many_classes_and_of_extreme_outputs(classes, spread):
    network, loss = Network([1, classes], []), Loss.cross_entropy(classes)
    rows = WeightedRows(np.array([[1.0], [-2]]), np.array([0, classes - 1]), np.ones(2))
    point, gradient = spread * np.sin(np.arange(network.size)), np.empty(network.size)
    expected = naive_losses(loss, naive_outputs(network, [], point, rows.X), rows.y).mean()
    value = NetworkObjective(network, loss, rows, [])(point, gradient)
    assert value == pytest.approx(expected, rel=1e-13, abs=0) and np.isfinite(gradient).all()
