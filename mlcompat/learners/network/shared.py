"""How a network is set up, trained and shown, whatever its loss."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.core.errors import FitError, OptionError
from mlcompat.core.repairs import repairs_are_on
from mlcompat.core.rules import choice
from mlcompat.core.structs import ReadOnlyStruct, Struct
from mlcompat.core.wording import describe
from mlcompat.data import tables
from mlcompat.data.arrays import is_table, require_length, require_moderate
from mlcompat.data.dataset import Dataset, per_row, read_matrix, read_numbers, read_weights
from mlcompat.data.encoding import Encoding
from mlcompat.engines.network.network import Network
from mlcompat.engines.network.rescaling import Rows
from mlcompat.learners.network import history
from mlcompat.learners.network.training import NetworkProblem, repaired
from mlcompat.models.regression.options import NetworkOptions
from mlcompat.models.regression.regressor import Regressor, oriented
from mlcompat.models.regression.template import RegressionLearner, complete_rows, read_training_data
from mlcompat.plots.curves import plot_curves
from mlcompat.stats.stream import current_stream

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Layered(Regressor):
    """The properties of a network. Weights are outputs by inputs."""

    OutputLayerActivation = "none"

    @property
    def LayerSizes(self) -> Any:
        hidden = self.sizes[1:-1]
        return hidden[0] if len(hidden) == 1 else np.array(hidden)

    @property
    def Activations(self) -> str | list[str]:
        return self.activations[0] if len(set(self.activations)) == 1 else list(self.activations)

    @property
    def LayerWeights(self) -> list[np.ndarray]:
        return [weights for weights, _ in self._network().split(self.parameters)]

    @property
    def LayerBiases(self) -> list[np.ndarray]:
        return [biases for _, biases in self._network().split(self.parameters)]

    def _layout(self) -> dict[str, Any]:
        return self._properties("LayerSizes", "Activations", "OutputLayerActivation")


class NetworkLearner(Layered, RegressionLearner):
    _options = NetworkOptions
    Solver = "LBFGS"

    @property
    def TrainingHistory(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self.report.History, columns=history.COLUMNS, copy=True)
        return table.astype({"Iteration": int})

    @property
    def ConvergenceInfo(self) -> Struct:
        return ReadOnlyStruct(self.report | {"History": self.TrainingHistory})

    def plot(
        self, kind: str = "bands", ax: "Axes | None" = None, predictor: int | str = 1
    ) -> "Axes":
        """Draw the predictions over the training data, or the training history.

        Parameters
        ----------
        kind : "bands" or "history"
        ax : matplotlib Axes, optional
        predictor : int or str, default 1
            The horizontal axis of the bands.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> x = ml.rand(20, 1)
        >>> ml.fitrqnet(x, 2 * x, StoreHistory=True).plot("history").get_xlabel()
        'Iteration'
        """
        if choice("bands", "history").check("kind", kind) == "bands":
            return self._plot_bands(predictor, ax)
        if not len(self.report.History):
            raise OptionError("There is no history to plot; fit with StoreHistory=True.")
        column = dict(zip(history.COLUMNS, self.report.History.T, strict=True))
        curves = {
            name: (column["Iteration"], column[f"{name}Loss"])
            for name in ("Training", "Validation")
            if not np.isnan(column[f"{name}Loss"]).all()
        }
        return plot_curves(curves, "Iteration", "Loss", ax)

    @classmethod
    def _from_arguments(cls, X: Any, Y: Any, options: Mapping[str, Any]) -> Any:
        data = read_training_data(X, Y, options)
        hidden, names = (np.ravel(options[name]).tolist() for name in ("LayerSizes", "Activations"))
        if len(names) > 1:
            require_length(names, len(hidden), "Activations", per="hidden layer")
        resolved = {
            "LayerSizes": hidden,
            "Activations": names * (len(hidden) // len(names)),
            "ValidationData": _read_validation(data, options),
        }
        return cls._from_call(data, {**options, **resolved})

    @classmethod
    def _draw(cls, data: Dataset, parameters: Mapping[str, Any]) -> np.ndarray:
        sizes = _sizes(Encoding.of(data).width, parameters)
        network = Network(sizes, parameters["Activations"])
        start = np.full(network.size, float(parameters["LayerBiasesInitializer"] == "ones"))
        for weights, _ in network.split(start):
            if parameters["LayerWeightsInitializer"] == "he":
                scale, drawn = 2 / max(weights.shape[1], 1), current_stream().normals(weights.size)
            else:
                scale = 6 / sum(weights.shape)
                drawn = 2 * current_stream().uniforms(weights.size) - 1
            weights[:] = math.sqrt(scale) * drawn.reshape(weights.shape, order="F")
        return start

    @classmethod
    def _train(
        cls, rows: Rows, encoding: Encoding, parameters: Mapping[str, Any], drawn: Any
    ) -> dict[str, Any]:
        sizes = _sizes(encoding.width, parameters)
        network = Network(sizes, parameters["Activations"])
        validation = _validation_rows(encoding, parameters)
        problem = NetworkProblem(network, drawn, rows, validation, parameters)
        fit = problem.solve()
        if repairs_are_on():
            fit = repaired(problem, fit)
        if fit.never_moved:
            raise FitError(
                "Training could not take a single step. Bring X and Y to a moderate scale "
                "(Standardize=True scales X), or change InitialStepSize."
            )
        return {
            "sizes": sizes,
            "activations": parameters["Activations"],
            "parameters": fit.point,
            "report": fit.report,
        }


def _sizes(width: int, parameters: Mapping[str, Any]) -> list[int]:
    return [width, *parameters["LayerSizes"], len(parameters["Quantiles"]) or 1]


def _read_validation(data: Dataset, options: Mapping[str, Any]) -> tuple[Any, ...] | None:
    """Copy ValidationData into predictors, responses and weights."""
    parts = options["ValidationData"]
    if parts is None:
        return None
    if is_table(parts):
        column = options["Weights"]
        has_weights = isinstance(column, str) and column in tables.column_names(parts)
        parts = parts, data.response_name, column if has_weights else None
    if not isinstance(parts, list | tuple) or len(parts) not in (2, 3):
        raise OptionError(
            f"ValidationData must be a table, (X, Y) or (X, Y, weights); got {describe(parts)}."
        )
    X, Y, weights = (*parts, None)[:3]
    name = "The response in ValidationData"
    y = read_numbers(per_row(X, Y, name), name)
    require_moderate(y, name)
    weights = read_weights(X, weights, len(y))
    X = X if is_table(X) else read_matrix(oriented(X, options), columns=len(data.names))
    require_length(y, len(X), name)
    return Encoding.of(data).matched(X).copy(), y, weights


def _validation_rows(encoding: Encoding, parameters: Mapping[str, Any]) -> Rows | None:
    if parameters["ValidationData"] is None:
        return None
    X, y, weights = parameters["ValidationData"]
    rows = complete_rows(matrix := encoding.encode(X), y, weights, "ValidationData")
    encoding.warn_incomplete(matrix, "those rows of ValidationData are left out")
    return rows
