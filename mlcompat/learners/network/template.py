"""How a network is set up and fitted, whatever it predicts."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from mlcompat.core.errors import FitError
from mlcompat.core.objects import remembered
from mlcompat.core.options import defaults
from mlcompat.core.repairs import repairs_are_on
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data, require_length
from mlcompat.data.dataset import Dataset
from mlcompat.data.dummies import dummy_widths
from mlcompat.engines.network.network import Network
from mlcompat.learners.network.goals import Goal
from mlcompat.learners.network.inputs import read_validation, training_rows, validation_rows
from mlcompat.learners.network.repair import repaired
from mlcompat.learners.network.training import NetworkFit, NetworkProblem
from mlcompat.models.fitting import FitOptions, fit_model
from mlcompat.models.model import FullModel
from mlcompat.models.template import Draws, Template
from mlcompat.stats.stream import current_stream


class NetworkTemplate(Template):
    """A subclass also derives from its task's template, and names its model and its `Goal`."""

    _model: ClassVar[type[FullModel]]

    def _goal(self, data: Dataset) -> Goal:
        raise NotImplementedError

    @remembered
    def options(self) -> Struct:
        """Every option, with a size and an activation for each hidden layer."""
        options = Struct(defaults(self.Options) | self.given)
        sizes, names = (np.ravel(options[name]).tolist() for name in ("LayerSizes", "Activations"))
        options.update(
            LayerSizes=sizes, Activations=names * len(sizes) if len(names) == 1 else names
        )
        if "Quantiles" in options:
            options.Quantiles = np.ravel(options.Quantiles)
        return options

    def check(self) -> None:
        layers = len(self.options.LayerSizes)
        require_length(self.options.Activations, layers, "Activations", per="hidden layer")

    @property
    def draws(self) -> Draws:
        return "planned"

    def skip(self, data: Dataset) -> None:
        self._draw_start(self._network(data))

    def fit(self, data: Dataset) -> FullModel:
        options, network = self.options, self._network(data)
        start = self._draw_start(network)
        rows, scaling = training_rows(data, options.Standardize)
        validation = options.ValidationData and validation_rows(
            data, options.ValidationData, scaling
        )
        fit = _trained(
            NetworkProblem(network, self._goal(data), start, rows, validation, options, self.given)
        )
        layers, names = list(network.split(fit.point)), options.Activations
        return self._model._fitted(
            self,
            data,
            LayerWeights=[layer.weights for layer in layers],
            LayerBiases=[layer.biases for layer in layers],
            Activations=names[0] if len(set(names)) == 1 else names,
            _convergence=fit.report,
            **scaling._asdict(),
        )

    def _network(self, data: Dataset) -> Network:
        inputs, outputs = int(dummy_widths(data.encoding).sum()), self._goal(data).loss.outputs
        return Network([inputs, *self.options.LayerSizes, outputs], self.options.Activations)

    def _draw_start(self, network: Network) -> np.ndarray:
        """Draw weights by the rule of Glorot and Bengio (2010), or of He et al. (2015)."""
        start = np.full(network.size, 1.0 if self.options.LayerBiasesInitializer == "ones" else 0.0)
        for weights, _ in network.split(start):
            if self.options.LayerWeightsInitializer == "he":
                scale, drawn = 2 / max(weights.shape[1], 1), current_stream().normals(weights.size)
            else:
                scale = 6 / sum(weights.shape)
                drawn = 2 * current_stream().uniforms(weights.size) - 1
            weights[:] = math.sqrt(scale) * drawn.reshape(weights.shape, order="F")
        return start


def _trained(problem: NetworkProblem) -> NetworkFit:
    fit = problem.solve()
    if repairs_are_on():
        fit = repaired(problem, fit)
    if fit.never_moved:
        raise FitError(
            "Training could not take a single step. Bring the data to a moderate scale "
            "(Standardize=True scales X), or change InitialStepSize."
        )
    return fit


def fit_network(kind: type[NetworkTemplate], X: Data, Y: Data, given: Mapping[str, object]) -> Any:
    """Do as `fit_model`, after reading any ValidationData in the terms of the training data."""
    if given.get("ValidationData") is not None:
        options = Struct(defaults(FitOptions) | {k: v for k, v in given.items() if v is not None})
        data = kind.of({}).read(X, Y, options)
        given = {**given, "ValidationData": read_validation(data, options)}
    return fit_model(kind, X, Y, given)
