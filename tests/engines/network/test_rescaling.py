import numpy as np
import pytest
from scipy.optimize import approx_fprime

from mlcompat.engines.network.losses import WeightedRows
from mlcompat.engines.network.network import Network
from mlcompat.engines.network.rescaling import Rescaling

SOURCE = np.random.default_rng(10)
X, NOISE = SOURCE.normal(size=(600, 4)), SOURCE.normal(size=600)
y = X @ [3, 2, 1, 0] + NOISE
YEARS = np.c_[X, SOURCE.integers(1990, 2020, 600)]


def test_unscaling_keeps_the_predictions_and_has_the_stated_gradient():
    rows, network = WeightedRows(YEARS, 5 * y + 7, np.ones(600)), Network([5, 3, 2], ["tanh"])
    scaling, point = Rescaling.of(rows), np.sin(np.arange(network.size))

    def unscaled(point):
        point = point.copy()
        scaling.unscale(network.split(point))
        return point

    expected = network.outputs(point, scaling.scaled(rows).X) * scaling.y_unit + scaling.y_centre
    assert network.outputs(unscaled(point), YEARS) == pytest.approx(expected)
    gradient = np.cos(point)
    numeric = gradient @ approx_fprime(point, unscaled, 1e-3)
    scaling.scale_gradient(network.split(gradient))
    assert gradient == pytest.approx(numeric)
